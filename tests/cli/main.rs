//! Drives the real binary over real git repositories, with fakes on the wire. One test binary, because linking is slow.

mod checks;
mod engine;
mod github;
mod jobs;
mod layers;
mod manual;
mod providers;
mod review;
mod search;
mod sessions;
mod support;

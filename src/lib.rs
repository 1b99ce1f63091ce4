//! A pull-request reviewer for CI. The product is the `rbtr-ci` command line; docs/architecture.md maps the code.
#![allow(dead_code, unused_imports)]

mod checks;
mod cli;
mod config;
mod domain;
mod error;
mod files;
mod git;
mod github;
mod index;
mod lang;
mod llm;
mod publish;
mod store;
mod subject;

pub use cli::run;

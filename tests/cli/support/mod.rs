pub mod fake_github;
pub mod fake_model;
mod repo;
mod run;
pub mod scripted;

pub use repo::TestRepo;
pub use run::{Output, Run};

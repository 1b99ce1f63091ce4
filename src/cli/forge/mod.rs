//! Targets that come from GitHub, and posting to it.

use super::App;
use crate::domain::{Issue, PullRequest, Review, Target};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::subject::Subject;

/// A target that GitHub named, with its commits fetched.
pub(super) struct Forged {
    pub target: Target,
    /// In the merge queue this is the queued pull request, although the target is a range.
    pub pull_request: Option<PullRequest>,
}

#[derive(clap::Args, Default, Clone)]
pub(super) struct PostArgs {
    /// Post the review to the pull request
    #[arg(long)]
    pub post: bool,
}

pub(super) async fn pull_request(_app: &App, _repo: &Repo, _slug: Option<&str>, _number: u64) -> Result<Forged> {
    Err(Error::new("NOT BUILT YET: --pr", "use a range"))
}

pub(super) async fn from_event(_app: &App, _repo: &Repo) -> Result<Option<Forged>> {
    Ok(None)
}

pub(super) async fn post(_app: &App, _subject: &Subject, _review: &Review, _args: &PostArgs) -> Result<()> {
    Err(Error::new("NOT BUILT YET: --post", "leave it out"))
}

pub(super) async fn issue(_app: &App, _repo: Option<&str>, _number: u64) -> Result<Issue> {
    Err(Error::new("NOT BUILT YET: --issue", "leave it out"))
}

pub(super) async fn token_status(_app: &App) -> Result<String> {
    Err(Error::new("NOT BUILT YET: token status", "ignore it"))
}

//! What is known about the code of a commit.

pub(crate) mod search;

use std::path::PathBuf;
use std::sync::Arc;

use crate::domain::{Oid, Progress};
use crate::error::Result;
use crate::git::{Repo, Tree};

/// One repository and its cache. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Index {
    pub repo: Repo,
    pub cache_dir: PathBuf,
    pub progress: Arc<dyn Progress>,
}

impl Index {
    pub fn open(repo: Repo, cache_dir: PathBuf, progress: Arc<dyn Progress>) -> Self {
        Self { repo, cache_dir, progress }
    }

    pub fn view(&self, commit: Oid) -> Result<View> {
        Ok(View { tree: Arc::new(self.repo.tree(commit)?) })
    }
}

/// The code at one commit. Cheap to clone.
#[derive(Clone)]
pub(crate) struct View {
    tree: Arc<Tree>,
}

impl View {
    pub fn tree(&self) -> &Tree {
        &self.tree
    }
}

//! What is known about the code of a commit.

pub(crate) mod search;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::domain::{FileChange, LineRange, Oid, Progress, Reference, Symbol, SymbolChange};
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

    // NOT BUILT YET: the signatures below are final, the bodies are not.
    pub fn symbols(&self, _path: &str) -> Vec<Symbol> {
        Vec::new()
    }

    pub fn load_all(&self) -> Result<()> {
        Ok(())
    }

    pub fn find_symbols(&self, _query: &str) -> Vec<Symbol> {
        Vec::new()
    }

    pub fn enclosing(&self, _path: &str, _line: u32) -> Option<Symbol> {
        None
    }

    pub fn references(&self, symbols: &[Symbol]) -> Vec<Vec<Reference>> {
        vec![Vec::new(); symbols.len()]
    }

    pub fn callees(&self, _path: &str, _lines: LineRange) -> Vec<Symbol> {
        Vec::new()
    }

    pub fn imports(&self, _path: &str) -> Vec<String> {
        Vec::new()
    }

    pub fn importers(&self) -> BTreeMap<String, usize> {
        BTreeMap::new()
    }
}

pub(crate) fn changed_symbols(_base: &View, _head: &View, _changes: &[FileChange]) -> Vec<SymbolChange> {
    Vec::new()
}

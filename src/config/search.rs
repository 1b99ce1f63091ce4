//! Search and the cache.

use serde::Deserialize;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SearchSettings {
    pub embeddings: bool,
}

impl Default for SearchSettings {
    fn default() -> Self {
        Self { embeddings: true }
    }
}

#[derive(Debug, Default, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CacheSettings {}

//! Which model answers, where, and at what price.

use std::time::Duration;

use serde::Deserialize;

use super::file::duration;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ModelSettings {
    /// `PROVIDER/ID`.
    pub name: Option<String>,
    pub base_url: Option<String>,
    pub fallback: Option<String>,
    pub effort: Option<String>,
    pub context_window: Option<u64>,
    #[serde(deserialize_with = "duration")]
    pub request_timeout: Duration,
}

impl Default for ModelSettings {
    fn default() -> Self {
        Self {
            name: None,
            base_url: None,
            fallback: None,
            effort: None,
            context_window: None,
            request_timeout: Duration::from_mins(5),
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Endpoint {
    pub base_url: String,
    pub api_key_env: Option<String>,
}

/// US dollars per million tokens.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Price {
    pub input: f64,
    pub output: f64,
}

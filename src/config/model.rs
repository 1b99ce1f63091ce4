//! Which model answers, where, and at what price.

use std::num::NonZeroU64;
use std::time::Duration;

use serde::Deserialize;

use super::file::duration;
use crate::domain::word_enum;

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ModelSettings {
    /// `PROVIDER/ID`.
    pub name: Option<String>,
    /// Replaces the address of the provider in `name`, and of no other.
    pub base_url: Option<String>,
    pub fallback: Option<String>,
    pub effort: Option<Effort>,
    pub context_window: Option<NonZeroU64>,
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

word_enum! {
    /// How much the model reasons before it answers.
    Effort {
        Off = "none", Minimal = "minimal", Low = "low", Medium = "medium", High = "high", ExtraHigh = "xhigh", Max = "max"
    }
}

word_enum! {
    /// The wire format that a server speaks.
    Api { Chat = "chat", Responses = "responses", Messages = "messages", Gemini = "gemini" }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Endpoint {
    pub base_url: String,
    pub api: Option<Api>,
    pub api_key_env: Option<String>,
    /// The header that carries the bare key, where that is not the usual one of `api`.
    pub api_key_header: Option<String>,
}

/// US dollars per million tokens.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Price {
    pub input: Dollars,
    pub output: Dollars,
    /// Unset, either of these is the price of `input`.
    pub cache_read: Option<Dollars>,
    pub cache_write: Option<Dollars>,
}

/// Finite and not negative, since any other price would slip under every budget.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub(crate) struct Dollars(pub f64);

impl TryFrom<f64> for Dollars {
    type Error = String;

    fn try_from(amount: f64) -> Result<Self, String> {
        let is_price = amount.is_finite() && amount >= 0.0;
        is_price.then_some(Self(amount)).ok_or_else(|| format!("`{amount}` is not a price: it must be 0 or more"))
    }
}

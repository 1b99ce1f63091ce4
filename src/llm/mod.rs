//! One request to a model: any provider, with retries and a fallback.
//!
//! The wire formats are spoken directly, because a reply must be bounded in size, survive one malformed call, and go
//! back to its provider exactly as it came. The general client libraries do none of the three.

mod catalog;
mod fault;
mod listing;
mod model;
mod provider;
mod route;
mod wire;

pub(crate) use catalog::Card;
pub(crate) use model::Model;
pub(crate) use provider::Provider;

use crate::domain::{Incident, NativeReply, ToolCall, ToolSpec, Transcript, Usage};
use crate::error::Error;

#[derive(Debug)]
pub(crate) enum ConnectError {
    /// The settings cannot work anywhere.
    Invalid(Error),
    /// The settings are sound, but this run has no key, as on a pull request from a fork.
    NoKey(Error),
}

impl From<Error> for ConnectError {
    fn from(error: Error) -> Self {
        Self::Invalid(error)
    }
}

impl From<ConnectError> for Error {
    fn from((ConnectError::Invalid(error) | ConnectError::NoKey(error)): ConnectError) -> Self {
        error
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub system: &'a str,
    pub tools: &'a [ToolSpec],
    pub transcript: &'a Transcript,
    /// Reasoning counts against it.
    pub max_output_tokens: u64,
}

pub(crate) struct Outcome {
    pub result: Result<Reply, Failure>,
    /// Of every attempt.
    pub usage: Usage,
    pub incidents: Vec<Incident>,
}

#[derive(Debug, Default)]
pub(crate) struct Reply {
    pub text: String,
    /// With ids that are unique in the transcript. Empty unless the reply is finished.
    pub calls: Vec<ToolCall>,
    pub native: Option<NativeReply>,
    pub end: End,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    #[default]
    Finished,
    CutOff,
    Refused,
}

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum Failure {
    /// The request is too large. A smaller one may succeed.
    #[error("{0}")]
    Overflow(String),
    /// No later request can succeed: a bad key, no credit, an unknown model, a dead server.
    #[error("{0}")]
    Fatal(String),
    /// This request was rejected, or its retries are used up.
    #[error("{0}")]
    Failed(String),
}

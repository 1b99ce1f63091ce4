//! A conversation with a model, in a form that no provider owns.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::word_enum;

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Transcript {
    /// The first user message.
    pub task: String,
    /// What compaction made of the steps it removed. Sent after the task, in the same message.
    pub summary: Option<String>,
    pub steps: Vec<Step>,
}

/// One reply with the results of all its calls, so that an unpaired call cannot exist.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Step {
    pub text: String,
    pub calls: Vec<(ToolCall, ToolResult)>,
    /// The reply as its provider needs it back. Compaction clears it, because signed reasoning is bound to what preceded it.
    pub native: Option<NativeReply>,
    /// A user message after the results: a nudge, a notice or the next prompt.
    pub follow_up: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct NativeReply {
    /// The `PROVIDER/ID` that wrote it. No other model is sent `content`.
    pub model: String,
    pub content: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ToolCall {
    pub id: String,
    pub name: String,
    /// An object, or the raw text as a string if the model's JSON did not parse.
    pub arguments: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ToolResult {
    pub text: String,
    pub is_error: bool,
}

/// A tool as the model is told of it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct ToolSpec {
    pub name: String,
    pub description: String,
    /// A JSON schema of type object.
    pub parameters: Value,
}

word_enum! {
    IncidentKind { Retry = "retry", Fallback = "fallback", Overflow = "overflow", Repair = "repair", Nudge = "nudge" }
}

/// Something that went wrong in a conversation, and whether the run got past it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Incident {
    pub kind: IncidentKind,
    pub detail: String,
    pub recovered: bool,
}

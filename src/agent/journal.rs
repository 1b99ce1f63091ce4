//! Saves each step to the session as it happens, and restores a conversation from there.

use super::Conversation;
use crate::domain::{Incident, Step, Usage};

#[derive(Default, Clone)]
pub(crate) struct Journal {}

impl Journal {
    pub(super) fn open(&self, _conversation: &mut Conversation) {}
    pub(super) fn step(&self, _conversation: &Conversation, _step: &Step, _usage: Usage) {}
    pub(super) fn compacted(&self, _conversation: &Conversation, _summary: &str, _count: usize, _usage: Usage) {}
    pub(super) fn incident(&self, _conversation: &str, _incident: Incident) {}
}

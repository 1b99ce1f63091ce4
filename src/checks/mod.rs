//! Findings that need no model.

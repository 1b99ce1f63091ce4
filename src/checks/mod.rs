//! Findings that need no model.

use crate::domain::{Finding, Location};
use crate::error::Result;
use crate::subject::Subject;

#[derive(Default)]
pub(crate) struct Outcome {
    pub findings: Vec<Finding>,
    pub unsure: Vec<Unsure>,
}

/// A use that the change may have broken, for a model to look at.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Unsure {
    pub location: Location,
    pub symbol: String,
    pub why: String,
    /// The changed file that it concerns.
    pub origin: String,
}

/// NOT BUILT YET.
pub(crate) fn run(_subject: &Subject) -> Result<Outcome> {
    Ok(Outcome::default())
}

pub(crate) fn describe(_rule: &str) -> Option<&'static str> {
    None
}

//! `--format gitlab`: a Code Quality report.

use serde_json::{Value, json};

use super::{message, unwaived};
use crate::domain::{Review, Severity};

pub(super) fn issues(review: &Review) -> Vec<Value> {
    let issues = unwaived(review).map(|finding| {
        json!({
            "description": message(finding),
            "check_name": finding.rule,
            "fingerprint": finding.fingerprint,
            "severity": if finding.severity == Severity::Nit { "info".into() } else { finding.severity.to_string() },
            "location": {"path": finding.path, "lines": {"begin": finding.lines.start, "end": finding.lines.end}},
        })
    });
    issues.collect()
}

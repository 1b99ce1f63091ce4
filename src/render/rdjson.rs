//! `--format rdjson`: reviewdog's diagnostics. Ranges have no columns, and so mean whole lines.

use serde_json::{Value, json};

use super::{level, message, unwaived};
use crate::domain::{Finding, LineRange, Review, Side};

pub(super) fn diagnostics(review: &Review) -> Value {
    json!({"source": {"name": "rbtr-ci"}, "diagnostics": unwaived(review).map(diagnostic).collect::<Vec<_>>()})
}

fn diagnostic(finding: &Finding) -> Value {
    let suggestions = finding
        .suggestion
        .iter()
        .filter(|_| finding.side == Side::Head)
        .map(|text| json!({"range": range(finding.lines), "text": text}));
    let related = finding
        .related
        .iter()
        .map(|place| json!({"location": {"path": place.path, "range": range(LineRange::line(place.line))}}));
    json!({
        "message": message(finding),
        "location": {"path": finding.path, "range": range(finding.lines)},
        "severity": level(finding.severity, ["ERROR", "WARNING", "INFO"]),
        "code": {"value": finding.rule},
        "suggestions": suggestions.collect::<Vec<_>>(),
        "related_locations": related.collect::<Vec<_>>(),
    })
}

fn range(lines: LineRange) -> Value {
    json!({"start": {"line": lines.start}, "end": {"line": lines.end}})
}

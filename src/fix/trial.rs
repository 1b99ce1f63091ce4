//! Tries edits out: they become a commit in memory, which is parsed and checked like any other change.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use super::Edits;
use crate::config::OperatorLayers;
use crate::domain::{Finding, Oid, Severity, Source, Target, text};
use crate::error::Result;
use crate::pipeline::{self, Analysis};
use crate::subject::Subject;

pub(crate) struct Trial {
    pub subject: Arc<Subject>,
    operator: OperatorLayers,
    /// What the checks found before any edit.
    known: OnceLock<BTreeSet<Gist>>,
}

/// Rule, path and title. Unlike a fingerprint, it survives an edit of the line.
type Gist = (String, String, String);

impl Trial {
    pub fn new(subject: Arc<Subject>, operator: OperatorLayers) -> Self {
        Self { subject, operator, known: OnceLock::new() }
    }

    pub fn no_edits(&self) -> Edits {
        Edits::of(&self.subject.head)
    }

    /// The change under review with `edits` on top. For a snapshot, the edits are the change.
    pub(super) fn amended(&self, edits: &Edits) -> Result<Subject> {
        let target = &self.subject.target;
        self.since(target.merge_base.unwrap_or(target.head), edits)
    }

    /// Why the edits cannot stand, if they cannot. They are meant to resolve `findings`.
    pub(super) fn faults(&self, edits: &Edits, findings: &[&Finding]) -> Result<Vec<String>> {
        let broken = edits.paths().filter(|path| edits.breaks_syntax(path));
        let broken = broken.map(|path| format!("`{path}` would have a syntax error")).collect_vec();
        if edits.is_empty() || !broken.is_empty() {
            return Ok(broken);
        }
        // The edits alone may remove what the change added, and with the change they may use what it removed.
        let mut found = check(self.since(self.subject.target.head, edits)?)?;
        found
            .extend(self.subject.base.as_ref().map(|_| check(self.amended(edits)?)).transpose()?.into_iter().flatten());
        let known = self.known()?;
        let fault = |now: &Finding| {
            let is_unresolved =
                findings.iter().any(|it| it.source == Source::Check && it.fingerprint == now.fingerprint);
            let is_new = now.waived.is_none() && now.severity >= Severity::Major && !known.contains(&gist(now));
            let (still, title) = (if is_unresolved { "still " } else { "" }, text::one_line(&now.title));
            (is_unresolved || is_new).then(|| {
                format!("the check {} would {still}report {}:{}: {title}", now.rule, now.path, now.lines.start)
            })
        };
        Ok(found.iter().filter_map(fault).unique().collect())
    }

    fn known(&self) -> Result<&BTreeSet<Gist>> {
        if let Some(known) = self.known.get() {
            return Ok(known);
        }
        let found = check(self.amended(&self.no_edits())?)?;
        Ok(self.known.get_or_init(|| found.iter().map(gist).collect()))
    }

    fn since(&self, start: Oid, edits: &Edits) -> Result<Subject> {
        let Subject { target, index, .. } = &*self.subject;
        let files = edits.files.iter().map(|(path, it)| (path.as_str(), it.after.as_deref().zip(Some(it.executable))));
        let (repo, head) = index.repo.amend(target.head, files)?;
        let mut index = index.clone();
        index.repo = repo;
        let target = Target { base: Some(target.rules_commit()), merge_base: Some(start), head, ..target.clone() };
        Subject::load(&index, &self.operator, target, &[])
    }
}

fn check(subject: Subject) -> Result<Vec<Finding>> {
    let prepared = pipeline::prepare(subject, &[], None)?;
    Ok(pipeline::finish(&prepared, Analysis::of_checks(&prepared)).findings)
}

fn gist(finding: &Finding) -> Gist {
    (finding.rule.clone(), finding.path.clone(), finding.title.clone())
}

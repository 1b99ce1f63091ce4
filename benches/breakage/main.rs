//! Scores the checks on breaks and sound commits from real history.
//!
//!     cargo bench --bench breakage -- CASES.jsonl CLONES
//!
//! CLONES holds one clone for each repository of the cases, named as the repository is. docs/checks.md has the format.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::process::{Command, ExitCode};

use serde::Deserialize;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const LEAST_FOUND: f64 = 0.9;
const MOST_BLOCKED: f64 = 0.01;

#[derive(Deserialize)]
struct Case {
    id: String,
    repo: String,
    language: String,
    base: String,
    commit: String,
    /// The paths to put back as they were at base. A sound commit has none.
    #[serde(default)]
    forgotten: Vec<String>,
    broken_path: Option<String>,
}

#[derive(Deserialize)]
struct Report {
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
struct Finding {
    severity: String,
    path: String,
    line: u32,
    title: String,
}

#[derive(Default)]
struct Score {
    breaks: u32,
    found: u32,
    sound: u32,
    blocked: u32,
}

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [cases, clones] = &arguments[..] else {
        eprintln!("usage: cargo bench --bench breakage -- CASES.jsonl CLONES");
        return Ok(if arguments.is_empty() { ExitCode::SUCCESS } else { ExitCode::from(2) });
    };
    let scratch = tempfile::tempdir()?;
    let (mut by_language, mut total) = (BTreeMap::<String, Score>::new(), Score::default());
    let cases = std::fs::read_to_string(cases).map_err(|source| format!("cannot read {cases}: {source}"))?;
    for line in cases.lines().filter(|line| !line.trim().is_empty()) {
        let case: Case = serde_json::from_str(line)?;
        let blockers =
            blockers(&case, Path::new(clones), scratch.path()).map_err(|source| format!("{}: {source}", case.id))?;
        let is_found = blockers.iter().any(|finding| Some(&finding.path) == case.broken_path.as_ref());
        match (&case.broken_path, blockers.first()) {
            (Some(path), _) if !is_found => println!("missed   {}: {path}", case.id),
            (None, Some(first)) => println!("blocked  {}: {}:{} {}", case.id, first.path, first.line, first.title),
            _ => {}
        }
        for score in [by_language.entry(case.language.clone()).or_default(), &mut total] {
            score.breaks += u32::from(case.broken_path.is_some());
            score.found += u32::from(is_found);
            score.sound += u32::from(case.broken_path.is_none());
            score.blocked += u32::from(case.broken_path.is_none() && !blockers.is_empty());
        }
    }
    println!("\n| Language | Breaks found | Sound commits blocked |\n|---|---|---|");
    for (language, score) in by_language.iter().map(|(name, score)| (name.as_str(), score)).chain([("all", &total)]) {
        println!("| {language} | {} of {} | {} of {} |", score.found, score.breaks, score.blocked, score.sound);
    }
    let is_met = f64::from(total.found) >= LEAST_FOUND * f64::from(total.breaks)
        && f64::from(total.blocked) <= MOST_BLOCKED * f64::from(total.sound);
    Ok(if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn blockers(case: &Case, clones: &Path, scratch: &Path) -> Result<Vec<Finding>> {
    // The commits that are made up go into a clone of the clone, which is left as it was.
    let name = case.repo.rsplit('/').next().unwrap_or(&case.repo);
    let repo = scratch.join(format!("{name}.git"));
    if !repo.exists() {
        output(Command::new("git").args(["clone", "--quiet", "--bare", "--shared"]).arg(clones.join(name)).arg(&repo))?;
    }
    let head = if case.forgotten.is_empty() { case.commit.clone() } else { forget(case, &repo)? };
    let mut review = Command::new(env!("CARGO_BIN_EXE_rbtr-ci"));
    review.args([
        "review",
        &case.base,
        &head,
        "--no-model",
        "--format",
        "json",
        "--fail-on",
        "never",
        "--allow-incomplete",
    ]);
    review.current_dir(&repo).env("RBTR_CACHE_DIR", scratch.join("cache")).env("RBTR_USER_DIR", scratch.join("user"));
    let report: Report = serde_json::from_str(&output(&mut review)?)?;
    Ok(report.findings.into_iter().filter(|finding| finding.severity == "blocker").collect())
}

/// A commit on the case's base that has all of its commit but the forgotten paths.
fn forget(case: &Case, repo: &Path) -> Result<String> {
    let git = |arguments: &[&str]| {
        let identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "--literal-pathspecs"];
        output(Command::new("git").args(identity).args(arguments).current_dir(repo).env("GIT_WORK_TREE", "."))
    };
    git(&["read-tree", &case.commit])?;
    for path in &case.forgotten {
        git(&["restore", "--staged", "--source", &case.base, "--", path])?;
    }
    git(&["commit-tree", "--no-gpg-sign", "-p", &case.base, "-m", &case.id, &git(&["write-tree"])?])
}

fn output(command: &mut Command) -> Result<String> {
    let ended = command.output()?;
    if !ended.status.success() {
        return Err(format!("{command:?} failed: {}", String::from_utf8_lossy(&ended.stderr)).into());
    }
    Ok(String::from_utf8_lossy(&ended.stdout).trim().to_owned())
}

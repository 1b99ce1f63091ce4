//! `rbtr-ci draft clear`.

use super::Which;
use crate::cli::{App, Exit};
use crate::domain::Progress;
use crate::error::{Error, Result};

/// Delete a draft
#[derive(clap::Args)]
#[command(after_help = "Example: rbtr-ci draft clear --pr 42")]
pub(super) struct Args {
    #[command(flatten)]
    which: Which,
}

pub(super) async fn run(args: Args, app: &App) -> Result<Exit> {
    let path = args.which.find(app)?;
    std::fs::remove_file(&path).map_err(|source| Error::writing(&path, source))?;
    app.console.note(&format!("Deleted {}", path.display()));
    Ok(Exit::Passed)
}

//! `rbtr-ci draft show`.

use super::{Which, reopen};
use crate::cli::output::OutputArgs;
use crate::cli::{App, Exit};
use crate::config::Layer;
use crate::draft;
use crate::error::Result;

/// Print a draft as edited, in any format
#[derive(clap::Args)]
#[command(after_help = "Example: rbtr-ci draft show --pr 42 --format markdown")]
pub(super) struct Args {
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    output: OutputArgs,
}

pub(super) async fn run(args: Args, app: &App) -> Result<Exit> {
    let (_, review) = reopen(app, draft::read(&args.which.find(app)?)?, args.output.flags(Layer::default()))?;
    let gated = args.output.emit(app, &review)?;
    // Looking at a draft is no gate, unless one is asked for.
    Ok(if args.output.fail_on.is_some() { gated } else { Exit::Passed })
}

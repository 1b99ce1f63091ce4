//! `rbtr-ci search`.

use super::{App, Exit};
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) async fn run(_args: Args, _app: &App) -> Result<Exit> {
    Err(Error::new("NOT BUILT YET: search", "use another command"))
}

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Effect, Reply, Ruling, Tool, Workbench, Worksheet};

/// Give your verdict on the finding. This ends your work.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SubmitVerdict {
    verdict: Ruling,
    /// The evidence in a sentence or two, citing `path:line`.
    reason: String,
}

impl Tool for SubmitVerdict {
    const NAME: &'static str = "submit_verdict";
    const EFFECT: Effect = Effect::Worksheet;

    fn run(self, _: &Workbench, sheet: &mut Worksheet) -> Reply {
        sheet.ruling = Some((self.verdict, self.reason));
        Ok("verdict recorded".into())
    }
}

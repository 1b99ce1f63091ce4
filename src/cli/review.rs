//! `rbtr-ci review`, and the run that `snapshot` shares with it.

use std::path::PathBuf;
use std::sync::Arc;

use super::engine::{self, GuidanceArgs, ModelArgs};
use super::forge::{self, PostArgs};
use super::output::{OutputArgs, draft_writer};
use super::target::TargetArgs;
use super::{App, Exit};
use crate::config::{Depth, Layer};
use crate::domain::{Progress, Review, Shard};
use crate::error::{Error, Result};
use crate::llm::ConnectError;
use crate::pipeline::{self, Analysis, Briefing, Prepared, Reviewer};
use crate::subject::Subject;

/// Review a change, and gate on what is found
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rbtr-ci review main\n  rbtr-ci review --pr 42 --post --model claude/claude-sonnet-5-5"
)]
pub(super) struct Args {
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    post: PostArgs,
    #[command(flatten)]
    run: RunArgs,
}

#[derive(clap::Args)]
pub(super) struct RunArgs {
    /// How much context and how many passes each unit gets: quick, standard or deep [default: standard]
    #[arg(long)]
    depth: Option<Depth>,
    /// Add another linter's results; repeatable
    #[arg(long, value_name = "FILE.sarif")]
    import: Vec<PathBuf>,
    /// Review one of N even parts; `draft merge` joins them
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    guidance: GuidanceArgs,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

pub(super) async fn run(args: Args, app: &App) -> Result<Exit> {
    if args.post.post && args.run.shard.is_some() {
        return Err(Error::new("one shard cannot be posted", "post them together with `rbtr-ci draft merge --post`"));
    }
    let subject = args.target.load(app, args.run.flags()).await?;
    let (subject, review) = args.run.review(app, subject).await?;
    deliver(app, &subject, &review, &args.run.output, &args.post).await
}

/// Saves the draft, prints the review, and posts it if asked.
pub(super) async fn deliver(
    app: &App,
    subject: &Subject,
    review: &Review,
    output: &OutputArgs,
    post: &PostArgs,
) -> Result<Exit> {
    if let Some(path) = draft_writer(app, &subject.index.repo)(review) {
        app.console.note(&format!("Draft: {}", path.display()));
    }
    let exit = output.emit(app, review)?;
    if post.post {
        forge::post(app, subject, review, post).await?;
    }
    Ok(exit)
}

impl RunArgs {
    pub fn flags(&self) -> Layer {
        self.output.flags(self.model.flags(Layer::default().set(
            "review",
            "depth",
            self.depth.map(|depth| depth.to_string()),
        )))
    }

    pub async fn review(&self, app: &App, subject: Subject) -> Result<(Arc<Subject>, Review)> {
        let prepared = Arc::new(pipeline::prepare(subject, &self.import, self.shard)?);
        let analysis = match self.model.name(&prepared.subject) {
            Some(name) => self.analyze(app, &prepared, name).await?,
            None => Analysis::of_checks(&prepared),
        };
        let review = pipeline::finish(&prepared, analysis);
        super::index::keep_cache_bounded(app, &prepared.subject.config.settings);
        Ok((prepared.subject.clone(), review))
    }

    async fn analyze(&self, app: &App, prepared: &Arc<Prepared>, model: &str) -> Result<Analysis> {
        let subject = &prepared.subject;
        let agent = match engine::agent(app, subject, model).await {
            Ok(agent) => Arc::new(agent),
            Err(ConnectError::NoKey(error)) => return Ok(Analysis::not_run(prepared, model, &error.in_one_line())),
            Err(ConnectError::Invalid(error)) => return Err(error),
        };
        let bench = Arc::new(engine::workbench(app, subject, agent.window)?);
        let briefing = Briefing::new(
            prepared.clone(),
            agent.prompts.clone(),
            &bench.skills,
            self.guidance.guidance(),
            agent.window,
        )?;
        let write_draft = draft_writer(app, &subject.index.repo);
        Ok(Reviewer::new(agent, bench, briefing, move |review| drop(write_draft(review))).analyze().await)
    }
}

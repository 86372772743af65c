//! A dry run is a real run in a scratch copy of the home, so it can't differ from one, and can't change anything.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result, bail};

use super::{
    reflector::{Progress, Reflector},
    run::{Busy, FinishedRun},
};
use crate::{
    agent::Agent,
    approval::Applier,
    config::Settings,
    domain::{conversation::Conversation, ids::UserId, work::RunTrigger},
    home::{Home, HomeTx},
    lessons::{Run, RunCounts},
    review::{PostedDigest, after_decision, digest_item},
    store::{Purpose, Spending},
    text::escape_markdown,
    tools::local_toolbox,
    wording::say,
    workspace::ScratchHome,
};

impl Reflector {
    /// What a run would propose, in Markdown.
    pub async fn dry_run(&self, progress: &Progress) -> Result<String> {
        let home = self.agent.home.clone();
        let (files, store) = (home.files.clone(), home.store.clone());
        let copy = move || -> Result<ScratchHome> {
            let scratch = files.scratch()?.ok_or(Busy)?;
            store.moment()?.copy_to(&scratch.database())?;
            Ok(scratch)
        };
        let scratch =
            tokio::task::spawn_blocking(copy).await?.context("the scratch copy for a dry run could not be made")?;
        let result = self.run_in(scratch.root(), progress).await;
        tokio::task::spawn_blocking(move || drop(scratch)).await?;
        result
    }

    async fn run_in(&self, root: &Path, progress: &Progress) -> Result<String> {
        let home = &self.agent.home;
        let (copy, writer) =
            Home::open(Settings { home: root.to_owned(), ..home.setup().settings.clone() }, home.clock.clone()).await?;
        let tools = Arc::new(local_toolbox(&copy, Arc::new(Applier::new(copy.clone(), writer, after_decision))));
        let reflector = Self::new(Agent { home: copy.clone(), tools });
        let FinishedRun { run, digest } = reflector.run(Conversation::TERMINAL, RunTrigger::Asked, progress).await?;
        let (model, spent) = (home.setup().reflection_model()?, Spending { tokens: run.tokens, ..Spending::default() });
        home.write(move |tx| tx.db.add_spending(tx.today(), Purpose::Learning, UserId::TERMINAL, model.name(), spent))
            .await?;
        if let Some(why) = run.error {
            bail!(why);
        }
        copy.read(move |tx| describe(tx, &run, digest.unwrap_or_default())).await
    }
}

/// Its items have no numbers, because `approve 1` would answer the last real digest.
fn describe(tx: &HomeTx, run: &Run, PostedDigest { lessons, notes, .. }: PostedDigest) -> Result<String> {
    let RunCounts { turns, proposed, .. } = run.counts;
    let mut blocks = vec![say!(tx, "run.dry", turns = turns, proposed = proposed, tokens = run.tokens)];
    for lesson in &lessons {
        blocks.push(format!("• {}", digest_item(tx, lesson)?));
    }
    let chores: Vec<_> = run.summary.iter().map(|line| format!("- {}", escape_markdown(line))).collect();
    blocks.extend([notes.join("\n"), chores.join("\n")].into_iter().filter(|block| !block.is_empty()));
    Ok(blocks.join("\n\n"))
}

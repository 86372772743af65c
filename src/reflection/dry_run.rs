//! A dry run is a real run in a scratch copy of the home, so it can't differ from one, and can't change anything.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result, bail};

use super::{Busy, Progress, Reflector};
use crate::{
    agent::Agent,
    approval::Applier,
    config::Settings,
    domain::{conversation::Conversation, ids::UserId, text::escape_markdown, work::Occasion},
    home::Home,
    store::Purpose,
    wording::say,
    workspace::Scratch,
};

impl Reflector {
    /// What a run would propose, in Markdown.
    pub async fn dry_run(&self, progress: &Progress) -> Result<String> {
        let home = self.agent.home.clone();
        let (files, store) = (home.files.clone(), home.store.clone());
        let copy = move || -> Result<Scratch> {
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
        let (copy, gate) =
            Home::open(Settings { home: root.to_owned(), ..home.setup().settings.clone() }, home.clock.clone()).await?;
        let tools = Arc::new(self.agent.tools.for_home(&copy, Arc::new(Applier::new(copy.clone(), gate))));
        let ran = Self::new(Agent { home: copy, tools }).run(Conversation::TERMINAL, Occasion::Asked, progress).await?;
        home.write(move |desk| {
            desk.db.add_tokens(desk.today(), Purpose::Learning, UserId::TERMINAL, ran.run.tokens)?;
            let digest = ran.digest.unwrap_or_default();
            // Without the digest's title and its hint, because nothing here can be answered.
            let blocks: Vec<&str> = digest.split("\n\n").collect();
            let items = blocks.get(1..blocks.len().saturating_sub(1)).unwrap_or_default().join("\n\n");
            let head = say!(
                desk,
                "run.dry",
                turns = ran.run.counts.turns,
                proposed = ran.run.counts.proposed,
                tokens = ran.run.tokens
            );
            let notes = if items.is_empty() { digest.lines().skip(1).collect::<Vec<_>>().join("\n") } else { items };
            let chores = ran.run.summary.iter().map(|line| format!("- {}", escape_markdown(line))).collect::<Vec<_>>();
            Ok((ran.run.error, [head, notes, chores.join("\n")].join("\n\n").trim().to_owned()))
        })
        .await
        .and_then(|(error, text)| match error {
            Some(why) => bail!(why),
            None => Ok(text),
        })
    }
}

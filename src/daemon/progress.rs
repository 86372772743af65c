//! One line that shows what a long turn or job is doing. It is edited as the work goes on.

use std::{convert::Infallible, time::Duration};

use anyhow::{Context, Result};
use tokio::sync::watch;

use super::{
    channel::{Channel, TerminalOutput},
    shared::Shared,
};
use crate::{
    domain::{
        conversation::Conversation,
        outgoing::{Post, PostAction},
        work::TurnOrigin,
    },
    home::{Home, HomeTx},
    prompts,
    reflection::Progress,
    store::Turn,
    wording::{Markdown, say},
};

/// A turn that ends sooner needs no word of its progress.
const FIRST_DELAY: Duration = Duration::from_secs(5);
const FIRST_DELAY_OF_JOB: Duration = Duration::from_millis(700);
const EDIT_EVERY: Duration = Duration::from_secs(3);

/// `activity` has the tools that have begun so far. The turn's end removes the line.
pub(super) async fn show_progress(
    shared: &Shared,
    turn: &Turn,
    mut activity: watch::Receiver<Vec<String>>,
) -> Infallible {
    let (home, id) = (&shared.services.home, turn.id);
    home.clock.sleep(FIRST_DELAY).await;
    while turn.origin == TurnOrigin::Message && activity.changed().await.is_ok() {
        let (tools, channel) = (activity.borrow_and_update().clone(), shared.channel.clone());
        let show = move |tx: &HomeTx| match channel {
            Channel::Telegram(_) => tx.db.show_progress(id, &line(tx, &tools)),
            Channel::Local(_, screen) => {
                screen.send(TerminalOutput::Draft(line(tx, &tools))).ok().context("the screen is closed")
            }
        };
        if let Err(error) = home.write(show).await {
            tracing::debug!("the progress line was not updated: {error:#}");
        }
        home.clock.sleep(EDIT_EVERY).await;
    }
    std::future::pending().await
}

fn line(tx: &HomeTx, tools: &[String]) -> String {
    let tool = tools.last().map_or("", String::as_str);
    let key = match tool {
        "web_fetch" | "web_search" | "file_read" | "run_command" => tool,
        "history_search" | "memory_search" | "memory_read" | "memory_list" | "database_query" => "looking_up",
        _ if prompts::has_piece("tools", tool) => "working",
        _ => "remote",
    };
    say!(tx, "progress.step", doing = Markdown(say!(tx, format!("progress.{key}"), tool = tool)), count = tools.len())
}

/// Keeps one message up to date with what a job is doing.
pub(super) async fn with_progress<T>(
    home: &Home,
    to: Conversation,
    progress: &Progress,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let mut changes = progress.subscribe();
    let report = async {
        home.clock.sleep(FIRST_DELAY_OF_JOB).await;
        let mut first = None;
        while changes.changed().await.is_ok() {
            let post = Post { silent: true, ..Post::notice(to, changes.borrow_and_update().clone()) };
            let post = post.with_action(first.map_or(PostAction::Send, PostAction::Edit));
            first = first.or(home.store.write(move |db| db.post(&post)).await.ok());
            home.clock.sleep(EDIT_EVERY).await;
        }
        std::future::pending().await
    };
    tokio::select! {
        biased;
        result = work => result,
        never = report => never,
    }
}

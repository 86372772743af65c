//! One line that shows what a long turn is doing. It is edited as the work goes on, and the turn's end removes it.

use std::{convert::Infallible, time::Duration};

use anyhow::Context;
use tokio::sync::watch;

use super::{
    channel::{Channel, TerminalOutput},
    shared::Shared,
};
use crate::{
    domain::work::TurnOrigin,
    home::HomeTx,
    prompts,
    store::Turn,
    wording::{Markdown, say},
};

/// A turn that ends sooner needs no word of its progress.
const FIRST_DELAY: Duration = Duration::from_secs(5);
const EDIT_EVERY: Duration = Duration::from_secs(3);

/// `activity` has the tools that have begun so far.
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

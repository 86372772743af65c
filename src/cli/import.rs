//! `examen import`: progress, then what was brought and what was left behind.

use std::{
    cell::Cell,
    io::IsTerminal,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::output::print;
use crate::{home::Home, import, workspace::RuleWriter};

/// Between two lines of progress, where there is no terminal for a bar.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

pub async fn import(home: &Home, writer: &RuleWriter, path: &Path) -> Result<()> {
    let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template("{bar:30} {percent}%, {elapsed}")?);
    let stop = CancellationToken::new();
    let (shown, stopped) = (bar.clone(), stop.clone());
    let (has_bar, last_line) = (std::io::stderr().is_terminal(), Cell::new(Instant::now()));
    let progress = move |done: u64, total: u64| {
        if has_bar {
            shown.set_length(total);
            shown.set_position(done);
        } else if last_line.get().elapsed() >= PROGRESS_INTERVAL {
            last_line.set(Instant::now());
            eprintln!("Importing: {:.0}%", 100.0 * done as f64 / total.max(1) as f64);
        }
        !stopped.is_cancelled()
    };
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let work = import::import(home, writer, path, progress);
    tokio::pin!(work);
    let outcome = loop {
        tokio::select! {
            outcome = &mut work => break outcome,
            _ = interrupt.recv() => stop.cancel(),
            _ = terminate.recv() => stop.cancel(),
        }
    };
    bar.finish_and_clear();
    let outcome = outcome?;
    outcome.lines.iter().try_for_each(|line| print(&line.replace(char::is_control, "")))?;
    outcome.cut_off.map_or(Ok(()), Err)
}

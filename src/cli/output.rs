//! What a command prints: text or JSON on standard output, progress on standard error.

use std::{
    io::{ErrorKind, IsTerminal, Write},
    time::Duration,
};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use crate::{commands::View, reflection::Progress, telegram::plain_text};

/// A reader that has left, as `head` does, is no failure.
pub fn print(text: &str) -> Result<()> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// People's and models' text can't move the cursor or retitle the window.
pub fn for_terminal(markdown: &str) -> String {
    plain_text(markdown).replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
}

pub fn show(view: &View, json: bool) -> Result<()> {
    print(&if json { serde_json::to_string_pretty(&view.rows)? } else { for_terminal(&view.markdown) })
}

pub fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_spinner());
    let spinner = ProgressBar::new_spinner().with_style(style);
    spinner.enable_steady_tick(Duration::from_millis(120));
    spinner
}

/// Shows each step: on a spinner, or as a line where there is no terminal.
pub async fn with_progress<T>(progress: &Progress, work: impl Future<Output = T>) -> T {
    let (spinner, mut steps) = (spinner(), progress.subscribe());
    tokio::pin!(work);
    loop {
        tokio::select! {
            result = &mut work => break (spinner.finish_and_clear(), result).1,
            Ok(()) = steps.changed() => {
                let step = for_terminal(&steps.borrow_and_update());
                if std::io::stderr().is_terminal() { spinner.set_message(step) } else { eprintln!("{step}") }
            }
        }
    }
}

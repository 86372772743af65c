//! The log: this crate's own lines on standard error, with every secret taken out.

use std::{
    io::{IsTerminal, Write},
    sync::{PoisonError, RwLock},
};

use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

use crate::domain::secrets::Redactor;

static REDACTOR: RwLock<Option<Redactor>> = RwLock::new(None);

pub fn hide(secrets: Vec<String>) {
    *REDACTOR.write().unwrap_or_else(PoisonError::into_inner) = Some(Redactor::new(secrets));
}

pub fn redacted(text: &str) -> String {
    REDACTOR.read().unwrap_or_else(PoisonError::into_inner).clone().unwrap_or_default().redact(text).into_owned()
}

struct Redacting;

impl Write for Redacting {
    /// The subscriber writes each line whole.
    fn write(&mut self, line: &[u8]) -> std::io::Result<usize> {
        std::io::stderr().write_all(redacted(&String::from_utf8_lossy(line)).as_bytes()).map(|()| line.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Other crates' lines are left out, because they may hold addresses and bodies. `RUST_LOG` names the level.
pub fn start(daemon: bool) {
    let asked = std::env::var("RUST_LOG").ok().and_then(|level| level.rsplit('=').next()?.parse().ok());
    // On a terminal the same trouble is said in the answer.
    let usual = if daemon {
        Level::INFO
    } else if std::io::stderr().is_terminal() {
        Level::ERROR
    } else {
        Level::WARN
    };
    let lines =
        tracing_subscriber::fmt::layer().with_target(false).log_internal_errors(false).with_writer(|| Redacting);
    tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target("examen", asked.unwrap_or(usual)))
        .init();
}

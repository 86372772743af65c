//! The home as an import writes to it, from a thread of its own: in short transactions, with rests for the daemon.
//!
//! An error that is marked [`CutOff`] ends the import. Any other is a fault of one item, which is then left behind.

use std::{
    cell::{Cell, RefCell, RefMut},
    collections::HashSet,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use tokio::runtime::Handle;

use super::{
    source::{SourceEntry, SourceTree},
    summary::ImportSummary,
};
use crate::{
    domain::{authority::Authority, path::HomePath},
    home::{Home, HomeTx, Setup},
    search::catch_up,
    text::secrets::Redactor,
    workspace::RuleWriter,
};

/// A process that has waited this long for SQLite's lock asks again within a third of it.
const MAX_BUSY: Duration = Duration::from_millis(90);
const MAX_TEXT_BYTES: u64 = 16 << 20;

#[derive(Debug, thiserror::Error)]
#[error("the import was cut off (what is listed above stands, and the same command brings the rest)")]
pub struct CutOff;

/// Hears how much is done, and of how much. It returns whether to go on.
pub type ProgressCallback = Box<dyn Fn(u64, u64) -> bool + Send>;

pub struct ImportTarget {
    pub home: Home,
    pub writer: RuleWriter,
    pub setup: Arc<Setup>,
    /// It knows the other assistant's secrets too.
    redactor: Redactor,
    summary: RefCell<ImportSummary>,
    runtime: Handle,
    progress: ProgressCallback,
    pub done: Cell<u64>,
    pub total: Cell<u64>,
    /// The time spent in transactions since the last rest.
    busy: Cell<Duration>,
}

impl ImportTarget {
    pub fn new(
        home: Home,
        writer: RuleWriter,
        secrets: Vec<String>,
        summary: ImportSummary,
        progress: ProgressCallback,
    ) -> Self {
        let setup = home.setup();
        Self {
            redactor: Redactor::new(setup.settings.secrets().into_iter().chain(secrets)),
            home,
            writer,
            setup,
            summary: RefCell::new(summary),
            runtime: Handle::current(),
            progress,
            done: Cell::default(),
            total: Cell::default(),
            busy: Cell::default(),
        }
    }

    pub fn summary(&self) -> RefMut<'_, ImportSummary> {
        self.summary.borrow_mut()
    }

    /// Fails once the import is asked to stop.
    pub fn advance(&self, work: u64) -> Result<()> {
        self.done.set(self.done.get().saturating_add(work).min(self.total.get()));
        let goes_on = (self.progress)(self.done.get(), self.total.get());
        if goes_on { Ok(()) } else { Err(anyhow!("it was told to stop").context(CutOff)) }
    }

    pub fn read<T: Send + 'static>(&self, work: impl FnOnce(&HomeTx) -> Result<T> + Send + 'static) -> Result<T> {
        self.runtime.block_on(self.home.read(work)).context(CutOff)
    }

    pub fn write<T: Send + 'static>(&self, work: impl FnOnce(&HomeTx) -> Result<T> + Send + 'static) -> Result<T> {
        self.paced(self.home.write(work))
    }

    pub fn index_messages(&self) -> Result<()> {
        self.paced(catch_up(&self.home))
    }

    fn paced<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.advance(0)?;
        if self.busy.get() >= MAX_BUSY {
            std::thread::sleep(self.busy.take().min(4 * MAX_BUSY) / 3);
        }
        let began = Instant::now();
        let result = self.runtime.block_on(work);
        self.busy.set(self.busy.get() + began.elapsed());
        result.context(CutOff)
    }

    /// For a file that nothing else is changing, so that no transaction is needed as its lock.
    pub fn create_file(&self, path: &HomePath, text: &str) -> Result<()> {
        self.writer.write(Authority::Import, path, Some(text)).context(CutOff)
    }

    /// What earlier imports brought under this name, whether or not it is still here.
    pub fn known_keys(&self, list: &str) -> Result<HashSet<u64>> {
        let list = list.to_owned();
        self.read(move |tx| tx.db.imported_keys(&list))
    }

    pub fn remember_keys(&self, list: &str, keys: Vec<u64>) -> Result<()> {
        let list = list.to_owned();
        if keys.is_empty() { Ok(()) } else { self.write(move |tx| tx.db.add_imported_keys(&list, &keys)) }
    }

    /// Counts the text in the summary if it held a credential.
    pub fn redact(&self, text: &str) -> String {
        let clean = self.redact_uncounted(text);
        self.summary().redacted += usize::from(clean != text);
        clean
    }

    pub fn redact_uncounted(&self, text: &str) -> String {
        self.redactor.redact(text).into_owned()
    }

    pub fn clean_text(&self, tree: &SourceTree, entry: &SourceEntry) -> Result<String> {
        Ok(self.redact(&tree.text(entry, MAX_TEXT_BYTES)?))
    }
}

//! The thread that owns the connection, and the handle that gives it work.

use std::{
    cell::{Cell, RefCell},
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use tokio::sync::{mpsc::UnboundedSender, oneshot, watch};

use super::{
    migrate,
    outage::{Outage, explain},
    transaction::{Db, Wake},
};
use crate::domain::clock::SharedClock;

pub(super) const CLOSING: Duration = Duration::from_secs(5);

pub(super) type Task = Box<dyn FnOnce(&Db) + Send>;

#[derive(Clone)]
pub struct Store {
    pub(super) tasks: mpsc::Sender<Task>,
    /// After `tasks`, so that the queue has ended when the last store waits for it.
    _worker: Arc<Worker>,
    pub(super) path: Arc<PathBuf>,
    pub(super) clock: SharedClock,
    pub(super) outages: watch::Sender<Option<Outage>>,
}

impl Store {
    /// Blocks while it opens and migrates. Before a migration, a copy goes into the folder `backups`.
    pub fn open(path: &Path, backups: &Path, clock: SharedClock) -> Result<Self> {
        let sql = migrate::open(path, backups)?;
        let db = Db { sql, now: Cell::new(clock.now()), wakes: RefCell::default(), listener: RefCell::default() };
        let (tasks, queue) = mpsc::channel::<Task>();
        let work = move || queue.into_iter().for_each(|task| task(&db));
        let worker = Worker(thread::Builder::new().name("store".into()).spawn(work)?);
        Ok(Self {
            tasks,
            _worker: Arc::new(worker),
            path: Arc::new(path.to_owned()),
            clock,
            outages: watch::Sender::new(None),
        })
    }

    pub async fn read<T: Send + 'static>(&self, work: impl FnOnce(&Db) -> Result<T> + Send + 'static) -> Result<T> {
        self.on_thread(|db| db.transact("BEGIN", work)).await
    }

    pub async fn write<T: Send + 'static>(&self, work: impl FnOnce(&Db) -> Result<T> + Send + 'static) -> Result<T> {
        self.on_thread(|db| db.transact("BEGIN IMMEDIATE", work)).await
    }

    /// After this no file of the database holds what was deleted. False if another reader prevents that for now.
    pub async fn empty_log(&self) -> Result<bool> {
        self.on_thread(Db::empty_log).await
    }

    /// From now on, `listener` hears of each queue that grows.
    pub fn listen(&self, listener: UnboundedSender<Wake>) {
        let _ = self.tasks.send(Box::new(move |db| drop(db.listener.replace(Some(listener)))));
    }

    /// Changes each time that the database itself fails.
    pub fn outages(&self) -> watch::Receiver<Option<Outage>> {
        self.outages.subscribe()
    }

    /// Makes what is committed survive a power cut. A commit alone survives the death of the process.
    pub async fn sync(&self) -> Result<()> {
        let mut log = self.path.as_os_str().to_owned();
        log.push("-wal");
        // SQLite takes no lock on the log file, so closing this handle releases none.
        tokio::task::spawn_blocking(move || std::fs::File::open(log)?.sync_data())
            .await?
            .context("the database could not be flushed to disk; check the disk")
    }

    async fn on_thread<T: Send + 'static>(&self, work: impl FnOnce(&Db) -> Result<T> + Send + 'static) -> Result<T> {
        let (done, result) = oneshot::channel();
        let clock = self.clock.clone();
        let task = move |db: &Db| {
            db.now.set(clock.now());
            let _ = done.send(work(db).map_err(explain));
        };
        self.tasks.send(Box::new(task)).map_err(|_| anyhow!("the database is closed"))?;
        let result = result.await.context("the database is closed")?;
        if let Some(outage) = result.as_ref().err().and_then(Outage::of) {
            self.outages.send_replace(Some(outage));
        }
        result
    }
}

/// Waits for the connection to close, which moves the write-ahead log into the database's own file.
pub(super) struct Worker(JoinHandle<()>);

impl Drop for Worker {
    fn drop(&mut self) {
        // It may be waiting for another program's lock, and the log is as safe a place as the file.
        let deadline = Instant::now() + CLOSING;
        while self.0.thread().id() != thread::current().id() && !self.0.is_finished() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

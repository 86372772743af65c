//! Work on outside input that can panic, loop or swell. It runs in a child process with caps on time and memory,
//! which is the only way to end it for certain.
//!
//! The child is this program again. It reads the task as a line of JSON and then the task's bytes, and answers in JSON.

use std::{
    io::{BufRead, BufWriter, Read, Write},
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
    time::Duration,
};

use anyhow::Result;
use rustix::process::{Resource, Rlimit, setrlimit};
use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::Command,
    sync::Semaphore,
};

/// The hidden subcommand that takes a task's name and calls [`serve_task`].
pub const SUBCOMMAND: &str = "child-task";

const MAX_OUTPUT_BYTES: u64 = 64 << 20;

/// Bounds the memory that all children take together.
static SLOTS: Semaphore = Semaphore::const_new(4);
/// Guests queue for these first, so that they never hold all of the others.
static GUESTS_SLOTS: Semaphore = Semaphore::const_new(2);

pub trait ChildTask: Serialize + DeserializeOwned {
    const NAME: &'static str;
    const TIME_LIMIT: Duration;
    const MEMORY_BYTES: u64;
    type Output: Serialize + DeserializeOwned + Send + 'static;

    fn run(self, bytes: Vec<u8>) -> Self::Output;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChildFailure {
    NotStarted,
    OutOfTime,
    /// Of heap, of stack, or of room for its answer.
    OutOfMemory,
    Panicked,
}

#[derive(Debug, Clone)]
pub struct ChildRunner {
    program: Arc<Path>,
    is_for_guest: bool,
}

impl Default for ChildRunner {
    fn default() -> Self {
        Self::new(std::env::current_exe().unwrap_or_else(|_| env!("CARGO_PKG_NAME").into()))
    }
}

impl ChildRunner {
    /// `program` is a binary that answers to [`SUBCOMMAND`].
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into().into(), is_for_guest: false }
    }

    pub fn for_guest(&self) -> Self {
        Self { is_for_guest: true, ..self.clone() }
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    /// The child ends when this future is dropped.
    pub async fn run<T: ChildTask>(&self, task: T, bytes: Vec<u8>) -> Result<T::Output, ChildFailure> {
        let line = serde_json::to_string(&task).map_err(|_| ChildFailure::NotStarted)? + "\n";
        let _guests_slot = if self.is_for_guest { Some(GUESTS_SLOTS.acquire().await) } else { None };
        let _slot = SLOTS.acquire().await;
        let output = tokio::time::timeout(T::TIME_LIMIT, self.exchange(T::NAME, line, bytes));
        let output = output.await.map_err(|_| ChildFailure::OutOfTime)??;
        let answer = tokio::task::spawn_blocking(move || serde_json::from_slice(&output).ok());
        answer.await.ok().flatten().ok_or(ChildFailure::Panicked)
    }

    async fn exchange(&self, name: &str, line: String, bytes: Vec<u8>) -> Result<Vec<u8>, ChildFailure> {
        let mut child = Command::new(&*self.program)
            .args([SUBCOMMAND, name])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| {
                tracing::error!("can't run {} to read a {name} ({error}); restart Examen", self.program.display());
                ChildFailure::NotStarted
            })?;
        let mut stdin = child.stdin.take().ok_or(ChildFailure::NotStarted)?;
        let stdout = child.stdout.take().ok_or(ChildFailure::NotStarted)?;
        // The child reads all before it writes. One that dies early says so by its exit status.
        let _ = stdin.write_all(line.as_bytes()).await;
        let _ = stdin.write_all(&bytes).await;
        drop((stdin, bytes));
        let mut output = Vec::new();
        let _ = stdout.take(MAX_OUTPUT_BYTES).read_to_end(&mut output).await;
        if output.len() as u64 == MAX_OUTPUT_BYTES {
            return Err(ChildFailure::OutOfMemory);
        }
        match child.wait().await.ok().and_then(|status| status.code()) {
            Some(0) => Ok(output),
            Some(_) => Err(ChildFailure::Panicked),
            // A failed allocation and a full stack both end in a signal.
            None => Err(ChildFailure::OutOfMemory),
        }
    }
}

/// The child's side. It lowers the limits of the whole process, so call it before anything else is started.
pub fn serve_task<T: ChildTask>() -> Result<()> {
    // The CPU limit ends a loop even when the parent was killed first.
    let seconds = T::TIME_LIMIT.as_secs() + 1;
    for (resource, limit) in [(Resource::Data, T::MEMORY_BYTES), (Resource::Cpu, seconds), (Resource::Core, 0)] {
        // This fails where the limit is lower already.
        let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
    let mut stdin = std::io::stdin().lock();
    let mut line = String::new();
    stdin.read_line(&mut line)?;
    let mut bytes = Vec::new();
    stdin.read_to_end(&mut bytes)?;
    let output = serde_json::from_str::<T>(&line)?.run(bytes);
    let mut stdout = BufWriter::new(std::io::stdout().lock());
    serde_json::to_writer(&mut stdout, &output)?;
    Ok(stdout.flush()?)
}

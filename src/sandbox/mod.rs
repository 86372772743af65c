//! Runs other people's programs with less than Examen's rights: the model's commands, and MCP servers.
//!
//! Each gets a supervisor, which is this program under a hidden subcommand. The supervisor confines its child with
//! Landlock and seccomp, decides the few calls that neither can judge, and ends all that the child started.

mod folder;
mod job;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod linux;
mod policy;
mod script;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod unsupported;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    sync::{Arc, LazyLock},
};

use anyhow::{Result, bail};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
use self::linux as system;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
use self::unsupported as system;
pub use self::{
    job::{ConfinedCommand, SUPERVISE, Supervisor},
    policy::{FileAccess, FilePolicy},
    script::{Script, ScriptOutput},
};
use crate::domain::clock::SharedClock;

/// Bounds the memory and the disk that all scripts take together.
const MAX_SCRIPTS_AT_ONCE: usize = 2;

/// Why nothing can be confined on this system, if that is so.
pub fn obstacle() -> Option<&'static str> {
    static OBSTACLE: LazyLock<Option<&str>> = LazyLock::new(system::obstacle);
    *OBSTACLE
}

pub fn is_available() -> bool {
    obstacle().is_none()
}

/// The whole of the subcommand [`SUPERVISE`]. Call it before any thread is started.
pub fn supervise() -> ExitCode {
    job::receive().and_then(system::supervise).unwrap_or_else(|error| {
        eprintln!("{error:#}");
        ExitCode::FAILURE
    })
}

#[derive(Clone)]
pub struct Sandbox {
    program: Arc<Path>,
    clock: SharedClock,
    slots: Arc<Semaphore>,
}

impl Sandbox {
    /// `program` is a binary that answers to the subcommand [`SUPERVISE`].
    pub fn new(program: impl Into<PathBuf>, clock: SharedClock) -> Self {
        Self { program: program.into().into(), clock, slots: Arc::new(Semaphore::new(MAX_SCRIPTS_AT_ONCE)) }
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    /// Starts a server, which keeps the network and has no limits. Its standard streams are the supervisor's.
    pub fn start_server(&self, command: ConfinedCommand) -> Result<Supervisor> {
        Supervisor::start(&self.program, command, None)
    }

    /// A script that fails or hits a limit is no error: the text says so. Dropping the future stops the script.
    pub async fn run(&self, script: Script) -> Result<ScriptOutput> {
        if let Some(obstacle) = obstacle() {
            bail!("no command can be run here, because {obstacle}");
        }
        let slot = self.slots.clone().acquire_owned().await?;
        let stop = CancellationToken::new();
        let _stop_on_drop = stop.clone().drop_guard();
        let Self { program, clock, .. } = self.clone();
        // A task of its own, so that it cleans up whatever becomes of the caller.
        let task = tokio::spawn(async move {
            let _slot = slot;
            script::run(&program, &clock, script, &stop).await
        });
        task.await?
    }
}

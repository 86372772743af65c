//! How Examen starts a supervisor, tells it what to run, and stops it.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::Stdio,
};

use anyhow::{Context, Result, anyhow};
use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};
use tokio::process::{Child, Command};

use super::policy::FilePolicy;

/// The hidden subcommand that must run [`super::supervise`].
pub const SUPERVISE: &str = "supervise-child";
/// A supervisor's exit status after it has stopped a script. With this and with 0, its standard error says how the
/// script ended; with any other, why it couldn't start.
pub const EXIT_STOPPED: u8 = 3;
/// The job holds a server's keys, and arguments are public. Nor is the child's environment the supervisor's own,
/// where `LD_PRELOAD` would act outside the sandbox.
const JOB_VARIABLE: &str = "EXAMEN_SUPERVISOR_JOB";

#[derive(Serialize, Deserialize)]
pub struct ConfinedCommand {
    pub program: String,
    pub args: Vec<String>,
    /// All of its environment.
    pub env: BTreeMap<String, String>,
    pub directory: PathBuf,
    pub files: FilePolicy,
}

#[derive(Serialize, Deserialize)]
pub struct SupervisorJob {
    pub command: ConfinedCommand,
    /// Only a script has one. Unlike a server, it has no network and is held to limits.
    pub script_folder: Option<PathBuf>,
    pub examen_pid: u32,
}

/// Dropping it ends the command and all that it started.
pub struct Supervisor(pub Child);

impl Supervisor {
    pub(super) fn start(program: &Path, command: ConfinedCommand, script_folder: Option<PathBuf>) -> Result<Self> {
        let job = SupervisorJob { command, script_folder, examen_pid: std::process::id() };
        let child = Command::new(program)
            .arg(SUPERVISE)
            .env_clear()
            .env(JOB_VARIABLE, serde_json::to_string(&job)?)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            // It must outlive a kill of Examen's whole group, to clean up.
            .process_group(0)
            .spawn();
        child.map(Self).map_err(|error| anyhow!("can't run {} ({error}); restart Examen", program.display()))
    }

    /// A supervisor is never killed, since that would leave its child's processes running.
    pub(super) fn stop(&self) {
        if let Some(pid) = self.0.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            let _ = kill_process(pid, Signal::TERM);
        }
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.stop();
    }
}

pub fn receive() -> Result<SupervisorJob> {
    let job = std::env::var(JOB_VARIABLE).ok().and_then(|job| serde_json::from_str(&job).ok());
    job.context("this subcommand is Examen's own; if Examen was upgraded while it ran, restart it")
}

//! A server's child process: it is confined, it inherits none of our secrets, and it ends with everything it started.

use std::{collections::BTreeMap, process::Stdio, time::Duration};

use anyhow::{Context, Result, anyhow, bail};
use rustix::process::{Pid, Signal, kill_process_group};
use secrecy::{ExposeSecret, SecretString};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command},
    sync::watch,
};

use super::confinement::confine;
use crate::{
    config::{McpPlaces, Network},
    sandbox::{self, Sandbox, Supervisor},
};

const INHERITED_VARIABLES: [&str; 3] = ["PATH", "HOME", "LANG"];
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_LINE_BYTES: u64 = 4096;

pub struct Process {
    _supervisor: Option<Supervisor>,
    /// Of an unconfined server, which has no supervisor.
    group: Option<ProcessGroup>,
    last_line: watch::Receiver<String>,
}

/// Launchers such as npx run the real server as a grandchild. The leader is never waited for before the
/// drop, so its id can't have passed to another process.
struct ProcessGroup(Child);

impl Process {
    pub async fn spawn(
        command: &str,
        args: &[String],
        env: &BTreeMap<String, SecretString>,
        places: &McpPlaces,
        network: &Network,
        sandbox: &Sandbox,
    ) -> Result<(Self, (ChildStdout, ChildStdin))> {
        let own: BTreeMap<_, _> =
            env.iter().map(|(name, value)| (name.clone(), value.expose_secret().to_owned())).collect();
        let mut inherited = network.child_environment();
        inherited.retain(|name, _| !own.keys().any(|own| own.eq_ignore_ascii_case(name)));
        inherited
            .extend(INHERITED_VARIABLES.iter().filter_map(|name| Some((name.to_string(), std::env::var(name).ok()?))));
        if places.unconfined {
            let mut child = Command::new(command)
                .args(args)
                .env_clear()
                .envs(inherited)
                .envs(own)
                .current_dir(places.cwd.as_deref().unwrap_or(".".as_ref()))
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .process_group(0)
                .kill_on_drop(true)
                .spawn()
                .map_err(|error| anyhow!("can't run {command}: {error}"))?;
            let (pipes, last_line) = take_pipes(&mut child)?;
            return Ok((Self { _supervisor: None, group: Some(ProcessGroup(child)), last_line }, pipes));
        }
        if let Some(obstacle) = sandbox::obstacle() {
            bail!("it can't be confined, because {obstacle}");
        }
        let (command, args, places) = (command.to_owned(), args.to_vec(), places.clone());
        let examen = sandbox.program().to_owned();
        let confined = tokio::task::spawn_blocking(move || confine(&command, &args, inherited, own, &places, &examen));
        let mut supervisor = sandbox.start_server(confined.await??)?;
        let (pipes, last_line) = take_pipes(&mut supervisor.0)?;
        Ok((Self { _supervisor: Some(supervisor), group: None, last_line }, pipes))
    }

    /// The last line on its standard error, which usually says why it stopped.
    pub async fn last_error_line(&self) -> Option<String> {
        let mut line = self.last_line.clone();
        let _ = tokio::time::timeout(Duration::from_millis(500), line.wait_for(|_| false)).await;
        Some(line.borrow().clone()).filter(|line| !line.is_empty())
    }
}

fn take_pipes(child: &mut Child) -> Result<((ChildStdout, ChildStdin), watch::Receiver<String>)> {
    let stdout = child.stdout.take().context("the process has no output pipe")?;
    let stdin = child.stdin.take().context("the process has no input pipe")?;
    let stderr = child.stderr.take().context("the process has no error pipe")?;
    let (sender, last_line) = watch::channel(String::new());
    tokio::spawn(keep_last_line(stderr, sender));
    Ok(((stdout, stdin), last_line))
}

async fn keep_last_line(stderr: ChildStderr, last_line: watch::Sender<String>) {
    let mut stderr = BufReader::new(stderr);
    let mut line = Vec::new();
    let mut starts_line = true;
    while let Ok(1..) = (&mut stderr).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await {
        // The tail of a long line could begin inside a secret, which would then escape redaction.
        if starts_line && !line.trim_ascii().is_empty() {
            last_line.send_replace(String::from_utf8_lossy(line.trim_ascii()).into_owned());
        }
        starts_line = line.ends_with(b"\n");
        line.clear();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let Some(group) = self.group.take() else { return };
        group.signal(Signal::TERM);
        // Without a runtime, or when it shuts down, the group is dropped at once.
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move {
                tokio::time::sleep(EXIT_TIMEOUT).await;
                drop(group);
            });
        }
    }
}

impl ProcessGroup {
    fn signal(&self, signal: Signal) {
        if let Some(leader) = self.0.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            let _ = kill_process_group(leader, signal);
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}

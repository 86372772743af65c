//! The supervisor: a process with one thread that stays outside the sandbox and outlives all that is inside.

mod calls;
mod confine;
mod filter;
mod limits;
mod processes;

use std::{
    fs::File,
    io,
    os::fd::{FromRawFd, OwnedFd},
    path::Path,
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    io::Errno,
    process::{
        Pid, Signal, WaitOptions, WaitStatus, getpid, set_child_subreaper, set_parent_process_death_signal, wait,
    },
    stdio::{dup2_stdin, dup2_stdout},
};

use self::confine::ConfinedChild;
use super::{
    folder,
    job::{EXIT_STOPPED, SupervisorJob},
};

/// Between two looks at what a script uses.
const CHECK_INTERVAL: Duration = Duration::from_millis(50);
/// How long a server has to end by itself.
const GRACE: Duration = Duration::from_secs(2);

enum ChildEnd {
    Exited(WaitStatus),
    OverLimit(String),
    /// Examen asked for it, or is gone.
    Told,
}

pub fn obstacle() -> Option<&'static str> {
    if !confine::has_landlock() {
        Some("Landlock is off or blocked (it needs Linux 5.13, and under systemd the current examen.service)")
    } else if !filter::can_listen() {
        Some("seccomp's notifications are off, or taken by the container that Examen runs in")
    } else if !Path::new("/proc/self/stat").exists() {
        Some("/proc is not mounted")
    } else {
        None
    }
}

pub fn supervise(job: SupervisorJob) -> Result<ExitCode> {
    let signals = take_signals()?;
    // Orphans then come to this process, so that none can slip away.
    set_child_subreaper(Some(getpid()))?;
    set_parent_process_death_signal(Some(Signal::TERM))?;
    ensure!(std::os::unix::process::parent_id() == job.examen_pid, "Examen has ended");

    if job.script_folder.is_some() {
        limits::favour_supervisor();
    }
    let child = confine::spawn(&job)?;
    let end = watch(&job, &child, &signals);
    processes::kill_all();
    let end = end?;
    let Some(folder) = &job.script_folder else { return Ok(ExitCode::SUCCESS) };
    match end {
        ChildEnd::Exited(status) => {
            match status.terminating_signal() {
                Some(libc::SIGXFSZ) => return Ok(stopped(&limits::disk_is_full())),
                Some(signal) => eprintln!("It was ended by signal {signal}."),
                None => eprintln!("Exit status {}.", status.exit_status().unwrap_or_default()),
            }
            Ok(ExitCode::SUCCESS)
        }
        ChildEnd::OverLimit(limit) => Ok(stopped(&limit)),
        ChildEnd::Told => {
            folder::remove(folder);
            Ok(ExitCode::from(EXIT_STOPPED))
        }
    }
}

fn stopped(reason: &str) -> ExitCode {
    eprintln!("Stopped: {reason}.");
    ExitCode::from(EXIT_STOPPED)
}

/// A script ends with its shell. A server ends with its last process, since a launcher may leave early.
fn watch(job: &SupervisorJob, child: &ConfinedChild, signals: &OwnedFd) -> Result<ChildEnd> {
    // Examen must see these pipes close when the child closes them.
    let null = File::options().read(true).write(true).open("/dev/null")?;
    dup2_stdin(&null)?;
    dup2_stdout(&null)?;

    let script_folder = job.script_folder.as_deref();
    // For a script, its next check. For a server, the end of its grace.
    let mut deadline = script_folder.map(|_| Instant::now() + CHECK_INTERVAL);
    loop {
        let left = deadline.map(|it| Timespec::try_from(it.saturating_duration_since(Instant::now()))).transpose()?;
        let mut ready = [PollFd::new(signals, PollFlags::IN), PollFd::new(&child.listener, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut ready, left.as_ref()))?;
        let [has_signal, has_call] = ready.map(|source| source.revents().contains(PollFlags::IN));
        if has_call {
            calls::answer(&child.listener, &job.command.files);
        }
        if has_signal {
            if next_signal(signals)? != libc::SIGCHLD {
                if script_folder.is_some() {
                    return Ok(ChildEnd::Told);
                }
                processes::signal_all(Signal::TERM);
                deadline.get_or_insert(Instant::now() + GRACE);
            }
            if let Some(status) = reap(script_folder.map(|_| child.pid))? {
                return Ok(ChildEnd::Exited(status));
            }
        }
        if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            let Some(folder) = script_folder else { return Ok(ChildEnd::Told) };
            if let Some(limit) = limits::exceeded(folder) {
                return Ok(ChildEnd::OverLimit(limit));
            }
            deadline = Some(Instant::now() + CHECK_INTERVAL);
        }
    }
}

/// Collects the children that have ended. Returns a status once `awaited` is among them, or none is left.
fn reap(awaited: Option<Pid>) -> io::Result<Option<WaitStatus>> {
    let mut last = None;
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some((pid, status))) if Some(pid) == awaited => return Ok(Some(status)),
            Ok(Some((_, status))) => last = Some(status),
            Ok(None) => return Ok(None),
            Err(Errno::CHILD) => return Ok(last),
            Err(error) => return Err(error.into()),
        }
    }
}

/// Turns the signals that matter into something to read.
fn take_signals() -> io::Result<OwnedFd> {
    // SAFETY: the set is initialised before it is used, and the descriptor is a new one that nothing else owns.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        for signal in [libc::SIGCHLD, libc::SIGTERM, libc::SIGINT, libc::SIGHUP] {
            libc::sigaddset(&mut set, signal);
        }
        libc::sigprocmask(libc::SIG_BLOCK, &set, std::ptr::null_mut());
        match libc::signalfd(-1, &set, libc::SFD_CLOEXEC) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(OwnedFd::from_raw_fd(descriptor)),
        }
    }
}

fn next_signal(signals: &OwnedFd) -> io::Result<i32> {
    let mut record = [0; size_of::<libc::signalfd_siginfo>()];
    rustix::io::read(signals, &mut record)?;
    let [a, b, c, d, ..] = record;
    Ok(i32::from_ne_bytes([a, b, c, d]))
}

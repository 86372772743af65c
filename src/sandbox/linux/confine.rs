//! Starts the supervisor's child, with all its rights taken away between the fork and the exec.

use std::{
    io::{self, IoSlice, IoSliceMut},
    mem::MaybeUninit,
    os::{
        fd::{AsFd, OwnedFd},
        unix::{net::UnixStream, process::CommandExt},
    },
    process::{Command, Stdio},
};

use anyhow::{Context, Result, anyhow};
use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetStatus, Scope,
};
use rustix::{
    fs::{Mode, OFlags},
    net::{
        RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
        recvmsg, sendmsg,
    },
    process::{Pid, Signal, set_parent_process_death_signal, setsid},
    thread::{CapabilitySet, CapabilitySets, set_capabilities},
};

use super::{
    filter::{FilterNeeds, SyscallFilters},
    limits,
};
use crate::sandbox::{
    job::SupervisorJob,
    policy::{FileAccess, FilePolicy},
};

/// The newest whose rights on files are known here. An older kernel enforces the part that it has.
const LANDLOCK_ABI: ABI = ABI::V9;

pub struct ConfinedChild {
    pub pid: Pid,
    /// Delivers the system calls that wait for the supervisor's answer.
    pub listener: OwnedFd,
}

fn strict() -> Ruleset {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement)
}

pub fn has_landlock() -> bool {
    strict().handle_access(AccessFs::from_all(ABI::V1)).and_then(Ruleset::create).is_ok()
}

pub fn spawn(job: &SupervisorJob) -> Result<ConfinedChild> {
    let is_script = job.script_folder.is_some();
    let mut ruleset = Some(ruleset(&job.command.files)?);
    let filters = SyscallFilters::new(FilterNeeds {
        is_script,
        guards_truncation: strict().handle_access(AccessFs::Truncate).is_err(),
        guards_signals: strict().scope(Scope::Signal).is_err(),
    })?;
    // The supervisor acts for its child, so it gives these up too. With no_new_privs, not even root regains them.
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;

    let (ours, theirs) = UnixStream::pair()?;
    let confine = move || {
        // In a session of its own it has no terminal, and can join no group of outside processes.
        setsid()?;
        set_parent_process_death_signal(Some(Signal::KILL))?;
        forget_inherited()?;
        if is_script {
            limits::impose();
        }
        let status = ruleset.take().and_then(|ruleset| ruleset.restrict_self().ok());
        if status.is_none_or(|status| status.ruleset == RulesetStatus::NotEnforced) {
            return Err(io::Error::from_raw_os_error(libc::ENOTSUP));
        }
        send(&theirs, &filters.install()?)
    };
    let mut command = Command::new(&job.command.program);
    command.args(&job.command.args).env_clear().envs(&job.command.env).current_dir(&job.command.directory);
    if is_script {
        command.stdin(Stdio::null()).stderr(io::stdout());
    }
    // SAFETY: the supervisor has one thread, so its forked copy holds no lock and may allocate.
    let child = unsafe { command.pre_exec(confine) }.spawn();
    let child = child.map_err(|error| anyhow!("can't run {}: {error}", job.command.program))?;
    Ok(ConfinedChild { pid: Pid::from_child(&child), listener: receive(&ours)? })
}

fn ruleset(files: &FilePolicy) -> Result<RulesetCreated> {
    let all = AccessFs::from_all(LANDLOCK_ABI);
    let mut ruleset = Ruleset::default().handle_access(all)?.scope(Scope::from_all(LANDLOCK_ABI))?.create()?;
    for (path, access) in files.grants() {
        let rights = if access == FileAccess::Write { all } else { AccessFs::from_read(LANDLOCK_ABI) };
        // What is missing, or can't take a rule, stays closed.
        if let Ok(file) = rustix::fs::open(path, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty()) {
            let _ = (&mut ruleset).add_rule(PathBeneath::new(file, rights));
        }
    }
    Ok(ruleset)
}

/// Unblocks the supervisor's signals, and has the exec close whatever Examen itself was started with.
fn forget_inherited() -> io::Result<()> {
    // SAFETY: the set is initialised before it is used, and no descriptor is closed before the exec.
    let outcome = unsafe {
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
        libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC)
    };
    if outcome == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

fn send(socket: &UnixStream, descriptor: &OwnedFd) -> io::Result<()> {
    let descriptors = [descriptor.as_fd()];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    sendmsg(socket, &[IoSlice::new(&[0])], &mut control, SendFlags::empty())?;
    Ok(())
}

fn receive(socket: &UnixStream) -> Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC | RecvFlags::DONTWAIT)?;
    let descriptor = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    descriptor.context("the child ended before it was confined")
}

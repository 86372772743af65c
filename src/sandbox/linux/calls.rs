//! The supervisor's answers to the system calls that wait for it.
//!
//! Landlock doesn't cover a file's mode and times, yet `chmod +x`, `tar` and package managers need them. The supervisor
//! makes those changes itself, on the very file that it has checked, so that the caller can't swap in another.

use std::{
    ffi::{CStr, OsStr},
    fs::{self, File},
    io,
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::{ffi::OsStrExt, fs::FileExt},
    },
    path::{Path, PathBuf},
};

use libc::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_NOFOLLOW, seccomp_notif, seccomp_notif_resp};
use rustix::{
    fs::{AtFlags, CWD, FileType, Mode, OFlags, Timespec, Timestamps},
    io::Errno,
};

use super::{filter::SIGNAL_CALLS, processes};
use crate::sandbox::policy::{FileAccess, FilePolicy};

enum CallOutcome {
    Done,
    /// The kernel carries it out. That is safe only for a call judged by plain numbers, which can't change meanwhile.
    Allowed,
}

pub fn answer(listener: &OwnedFd, files: &FilePolicy) {
    // SAFETY: the record is plain numbers, and the kernel wants it zeroed.
    let mut call: seccomp_notif = unsafe { std::mem::zeroed() };
    // SAFETY: the request fills exactly such a record. It fails if the caller was interrupted.
    if unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) } != 0 {
        return;
    }
    let mut response = seccomp_notif_resp { id: call.id, val: 0, error: 0, flags: 0 };
    match (CallingThread { id: call.pid, files }).decide(call.data.nr.into(), call.data.args) {
        Ok(CallOutcome::Done) => {}
        Ok(CallOutcome::Allowed) => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
        Err(error) => response.error = -error.raw_os_error().unwrap_or(libc::EPERM),
    }
    // SAFETY: the request reads exactly such a record.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut response) };
}

struct CallingThread<'a> {
    id: u32,
    files: &'a FilePolicy,
}

impl CallingThread<'_> {
    fn decide(&self, call: libc::c_long, [first, second, third, fourth, ..]: [u64; 6]) -> io::Result<CallOutcome> {
        match call {
            // These wait only so that no process changes its group while the groups are being killed.
            libc::SYS_setsid | libc::SYS_setpgid => Ok(CallOutcome::Allowed),
            _ if SIGNAL_CALLS.contains(&call) => processes::may_signal(first as i32).map(|()| CallOutcome::Allowed),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chmod => change_mode(&self.named_file(AT_FDCWD, first, 0)?, second),
            libc::SYS_fchmod => change_mode(&self.open_file(first as i32)?, second),
            libc::SYS_fchmodat => change_mode(&self.named_file(first as i32, second, 0)?, third),
            libc::SYS_utimensat if second == 0 => self.change_times(&self.open_file(first as i32)?, third),
            libc::SYS_utimensat => self.change_times(&self.named_file(first as i32, second, fourth as i32)?, third),
            _ => Err(Errno::NOSYS.into()),
        }
    }

    fn in_proc(&self, name: impl AsRef<Path>) -> PathBuf {
        Path::new("/proc").join(self.id.to_string()).join(name)
    }

    fn path_of(&self, descriptor: i32) -> PathBuf {
        self.in_proc(if descriptor == AT_FDCWD { "cwd".into() } else { format!("fd/{descriptor}") })
    }

    fn open_file(&self, descriptor: i32) -> io::Result<OwnedFd> {
        self.writable(&self.path_of(descriptor), OFlags::empty())
    }

    fn named_file(&self, folder: i32, name_address: u64, flags: i32) -> io::Result<OwnedFd> {
        let mut name = [0; libc::PATH_MAX as usize];
        File::open(self.in_proc("mem"))?.read_at(&mut name, name_address)?;
        let name = CStr::from_bytes_until_nul(&name).map_err(|_| Errno::NAMETOOLONG)?;
        if name.is_empty() {
            return if flags & AT_EMPTY_PATH == 0 { Err(Errno::NOENT.into()) } else { self.open_file(folder) };
        }
        let name = Path::new(OsStr::from_bytes(name.to_bytes()));
        // The C library names an open file this way.
        let path = match name.strip_prefix("/proc/self") {
            Ok(own) => self.in_proc(own),
            Err(_) => self.path_of(folder).join(name),
        };
        self.writable(&path, if flags & AT_SYMLINK_NOFOLLOW == 0 { OFlags::empty() } else { OFlags::NOFOLLOW })
    }

    fn writable(&self, path: &Path, flags: OFlags) -> io::Result<OwnedFd> {
        let file = rustix::fs::open(path, flags | OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        let is_device = matches!(type_of(&file)?, FileType::CharacterDevice | FileType::BlockDevice);
        if is_device || self.files.least_within(&fs::read_link(held_path(&file))?) != FileAccess::Write {
            return Err(Errno::PERM.into());
        }
        Ok(file)
    }

    fn change_times(&self, file: &OwnedFd, times_address: u64) -> io::Result<CallOutcome> {
        let mut numbers = [0, libc::UTIME_NOW, 0, libc::UTIME_NOW].map(i64::to_ne_bytes);
        if times_address != 0 {
            File::open(self.in_proc("mem"))?.read_exact_at(numbers.as_flattened_mut(), times_address)?;
        }
        let time = |at: usize| Timespec {
            tv_sec: i64::from_ne_bytes(numbers[at]),
            tv_nsec: i64::from_ne_bytes(numbers[at + 1]),
        };
        let times = Timestamps { last_access: time(0), last_modification: time(2) };
        rustix::fs::utimensat(CWD, held_path(file), &times, AtFlags::empty())?;
        Ok(CallOutcome::Done)
    }
}

/// No file becomes set-user-id, and a folder stays open to its owner, who must measure and remove it.
fn change_mode(file: &OwnedFd, mode: u64) -> io::Result<CallOutcome> {
    let kept = if type_of(file)? == FileType::Directory { Mode::RWXU } else { Mode::empty() };
    rustix::fs::chmod(held_path(file), Mode::from_raw_mode(mode as u32 & 0o1777) | kept)?;
    Ok(CallOutcome::Done)
}

fn type_of(file: &OwnedFd) -> io::Result<FileType> {
    Ok(FileType::from_raw_mode(rustix::fs::fstat(file)?.st_mode))
}

/// Leads to the open file itself, whatever has become of its name.
fn held_path(file: &OwnedFd) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

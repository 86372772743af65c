//! The seccomp filters, which close what Landlock leaves open. A call is refused with the error that makes programs
//! fall back or carry on, or it waits for the supervisor.

use std::{
    collections::BTreeMap,
    io,
    os::fd::{FromRawFd, OwnedFd},
};

use anyhow::Result;
use libc::*;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen,
    SeccompCmpOp::{self, Eq, MaskedEq, Ne},
    SeccompCondition, SeccompFilter, SeccompRule, sock_filter,
};

/// `fchmodat2`. From here on are other ways to change a file's attributes, calls yet to be invented, and the x32 ABI.
const FIRST_UNKNOWN_CALL: u32 = 452;
const F_SETOWN_EX: c_int = 15;
const FIOSETOWN: c_int = 0x8901;
const SIOCSPGRP: c_int = 0x8902;
const FS_IOC_FSSETXATTR: c_int = 0x401c_5820;
const FS_IOC_ENABLE_VERITY: c_int = 0x4080_6685;
const IOPRIO_WHO_PROCESS: c_int = 1;
const SOCKET_TYPE_MASK: u64 = 0xf;

/// The calls that take a target process first, and send it a signal.
pub const SIGNAL_CALLS: [c_long; 5] = [SYS_kill, SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo];

pub struct FilterNeeds {
    pub is_script: bool,
    /// Landlock leaves truncation open before Linux 6.2.
    pub guards_truncation: bool,
    /// Landlock leaves signals open before Linux 6.12.
    pub guards_signals: bool,
}

pub struct SyscallFilters {
    refusing: Vec<BpfProgram>,
    asking: BpfProgram,
}

/// Calls that get one answer. A call matches if it has no rule, or if all conditions of one of its rules hold.
#[derive(Default)]
struct CallSet(BTreeMap<c_long, Vec<SeccompRule>>);

impl CallSet {
    fn always(&mut self, calls: &[c_long]) {
        self.0.extend(calls.iter().map(|call| (*call, Vec::new())));
    }

    /// A condition is on the low half of an argument, which is all that the kernel reads of an `int`.
    fn when(&mut self, call: c_long, conditions: &[(u8, SeccompCmpOp, c_int)]) -> Result<()> {
        let conditions = conditions.iter().map(|(argument, test, value)| {
            SeccompCondition::new(*argument, SeccompCmpArgLen::Dword, test.clone(), value.cast_unsigned().into())
        });
        self.0.entry(call).or_default().push(SeccompRule::new(conditions.collect::<Result<_, _>>()?)?);
        Ok(())
    }

    fn compile(self, action: SeccompAction) -> Result<BpfProgram> {
        Ok(SeccompFilter::new(self.0, SeccompAction::Allow, action, std::env::consts::ARCH.try_into()?)?.try_into()?)
    }
}

impl SyscallFilters {
    pub fn new(needs: FilterNeeds) -> Result<Self> {
        let mut refusing = vec![unknown_calls()];
        for (calls, error) in
            [(forbidden(&needs)?, EPERM), (missing(&needs), ENOSYS), (unsupported(&needs), ENOTSUP), (ignored(), 0)]
        {
            refusing.push(calls.compile(SeccompAction::Errno(error.cast_unsigned()))?);
        }
        // seccompiler has no action that notifies, so another one stands in for it.
        let mut asking = supervised(&needs).compile(SeccompAction::Trace(0))?;
        for step in asking.iter_mut().filter(|step| **step == returning(SECCOMP_RET_TRACE)) {
            *step = returning(SECCOMP_RET_USER_NOTIF);
        }
        Ok(Self { refusing, asking })
    }

    /// Binds the calling thread and all that it starts. Returns where the calls that wait arrive.
    pub fn install(&self) -> io::Result<OwnedFd> {
        for program in &self.refusing {
            seccompiler::apply_filter(program).map_err(|_| io::Error::last_os_error())?;
        }
        install_with_listener(&self.asking)
    }
}

fn forbidden(needs: &FilterNeeds) -> Result<CallSet> {
    let mut calls = CallSet::default();
    calls.always(&[SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_process_madvise, SYS_pidfd_getfd]);
    calls.always(&[SYS_keyctl, SYS_add_key, SYS_request_key, SYS_bpf, SYS_perf_event_open, SYS_userfaultfd]);
    // In a detached mount a file has another path, which would mislead the supervisor.
    calls.always(&[SYS_open_tree, SYS_fsopen, SYS_fspick, SYS_mount_setattr, SYS_open_by_handle_at]);
    // A process may change its own limits and priority, and no other's.
    for call in [SYS_prlimit64, SYS_sched_setaffinity, SYS_sched_setattr, SYS_sched_setparam, SYS_sched_setscheduler] {
        calls.when(call, &[(0, Ne, 0)])?;
    }
    for (call, one_process) in [(SYS_setpriority, PRIO_PROCESS as c_int), (SYS_ioprio_set, IOPRIO_WHO_PROCESS)] {
        calls.when(call, &[(0, Ne, one_process)])?;
        calls.when(call, &[(1, Ne, 0)])?;
    }
    // These act on a terminal, or change a file that is open only for reading.
    for request in [TIOCSTI as c_int, FS_IOC_SETFLAGS as c_int, FS_IOC_FSSETXATTR, FS_IOC_ENABLE_VERITY] {
        calls.when(SYS_ioctl, &[(1, Eq, request)])?;
    }
    for (call, flags) in [
        (SYS_openat, 2),
        #[cfg(target_arch = "x86_64")]
        (SYS_open, 1),
    ] {
        // Landlock lets any file be opened for neither reading nor writing, which is enough for `ioctl`.
        calls.when(call, &[(flags, MaskedEq(3), 3)])?;
        if needs.guards_truncation {
            calls.when(call, &[(flags, MaskedEq(3 | O_TRUNC as u64), O_RDONLY | O_TRUNC)])?;
        }
    }
    if needs.guards_truncation {
        calls.always(&[SYS_truncate]);
    }
    if needs.guards_signals {
        // The owner of a descriptor is sent a signal when it is ready.
        for (call, request) in
            [(SYS_fcntl, F_SETOWN), (SYS_fcntl, F_SETOWN_EX), (SYS_ioctl, FIOSETOWN), (SYS_ioctl, SIOCSPGRP)]
        {
            calls.when(call, &[(1, Eq, request)])?;
        }
    }
    if needs.is_script {
        calls.always(&[SYS_socket, SYS_connect, SYS_bind, SYS_syslog, SYS_unshare, SYS_setns]);
        calls.when(SYS_clone, &[(0, MaskedEq(CLONE_NEWUSER as u64), CLONE_NEWUSER)])?;
        // A pair of streams is only a pipe, but a datagram socket can send to any address.
        calls.when(SYS_socketpair, &[(0, Ne, AF_UNIX)])?;
        for kind in [SOCK_DGRAM, SOCK_RAW] {
            calls.when(SYS_socketpair, &[(1, MaskedEq(SOCKET_TYPE_MASK), kind)])?;
        }
        calls.always(&[SYS_shmget, SYS_shmat, SYS_shmctl, SYS_semget, SYS_semop, SYS_semtimedop, SYS_semctl]);
        calls.always(&[SYS_msgget, SYS_msgsnd, SYS_msgrcv, SYS_msgctl, SYS_mq_open, SYS_mq_unlink]);
        // A watch would show the names in a closed folder.
        calls.always(&[SYS_inotify_add_watch, SYS_fanotify_init]);
    }
    Ok(calls)
}

/// Calls whose arguments a filter can't see, and rare spellings of those that the supervisor answers.
fn missing(needs: &FilterNeeds) -> CallSet {
    let mut calls = CallSet::default();
    calls.always(&[SYS_io_uring_setup, SYS_io_uring_enter, SYS_io_uring_register, SYS_openat2]);
    #[cfg(target_arch = "x86_64")]
    calls.always(&[SYS_utime, SYS_utimes, SYS_futimesat]);
    if needs.guards_signals {
        calls.always(&[SYS_pidfd_send_signal]);
    }
    if needs.is_script {
        calls.always(&[SYS_clone3]);
    }
    calls
}

/// What programs expect some file systems to lack.
fn unsupported(needs: &FilterNeeds) -> CallSet {
    let mut calls = CallSet::default();
    calls.always(&[SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr]);
    if needs.is_script {
        // It can fill a disk at once, past the limit on a file's size.
        calls.always(&[SYS_fallocate]);
    }
    calls
}

/// These succeed and do nothing, because `tar` and `cp -p` fail under root if they can't set an owner.
fn ignored() -> CallSet {
    let mut calls = CallSet::default();
    calls.always(&[SYS_fchown, SYS_fchownat]);
    #[cfg(target_arch = "x86_64")]
    calls.always(&[SYS_chown, SYS_lchown]);
    calls
}

fn supervised(needs: &FilterNeeds) -> CallSet {
    let mut calls = CallSet::default();
    calls.always(&[SYS_fchmod, SYS_fchmodat, SYS_utimensat, SYS_setsid, SYS_setpgid]);
    #[cfg(target_arch = "x86_64")]
    calls.always(&[SYS_chmod]);
    if needs.guards_signals {
        calls.always(&SIGNAL_CALLS);
    }
    calls
}

/// seccompiler matches calls only one by one.
fn unknown_calls() -> BpfProgram {
    vec![
        sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: 0 },
        sock_filter { code: (BPF_JMP | BPF_JGE | BPF_K) as u16, jt: 0, jf: 1, k: FIRST_UNKNOWN_CALL },
        returning(SECCOMP_RET_ERRNO | ENOSYS.cast_unsigned()),
        returning(SECCOMP_RET_ALLOW),
    ]
}

fn returning(action: u32) -> sock_filter {
    sock_filter { code: (BPF_RET | BPF_K) as u16, jt: 0, jf: 0, k: action }
}

fn install_with_listener(program: &[sock_filter]) -> io::Result<OwnedFd> {
    rustix::thread::set_no_new_privs(true)?;
    let program = sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut().cast() };
    // SAFETY: the kernel only copies the program, and returns a new descriptor that nothing else owns.
    unsafe {
        match syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &raw const program) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(OwnedFd::from_raw_fd(descriptor as c_int)),
        }
    }
}

/// A filter can't be taken off, so it is tried on a thread that then ends.
pub fn can_listen() -> bool {
    let trial = std::thread::Builder::new().spawn(|| install_with_listener(&[returning(SECCOMP_RET_ALLOW)]).is_ok());
    trial.is_ok_and(|trial| trial.join().unwrap_or(false))
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};

    use rustix::{
        fs::{Mode, OFlags},
        io::Errno,
    };

    use super::*;

    #[test]
    fn where_landlock_lacks_truncation_only_a_file_open_for_writing_can_be_cut() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "whole").unwrap();
        let needs = FilterNeeds { is_script: true, guards_truncation: true, guards_signals: true };
        let filters = SyscallFilters::new(needs).unwrap();
        let filtered = || {
            filters.refusing.iter().for_each(|program| seccompiler::apply_filter(program).unwrap());
            let opened = rustix::fs::open(file.path(), OFlags::RDONLY | OFlags::TRUNC, Mode::empty());
            assert_eq!(opened.unwrap_err(), Errno::PERM);
            let path = std::ffi::CString::new(file.path().to_str().unwrap()).unwrap();
            // SAFETY: the path ends in a zero byte.
            assert_eq!(unsafe { truncate(path.as_ptr(), 0) }, -1);
            assert_eq!(fs::read_to_string(&file).unwrap(), "whole");
            File::create(&file).unwrap();
        };
        std::thread::scope(|scope| scope.spawn(filtered).join().unwrap());
        assert_eq!(fs::read_to_string(&file).unwrap(), "");
    }
}

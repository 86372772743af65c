//! The processes inside the sandbox, which are the supervisor's descendants.

use std::{collections::BTreeSet, fs, io, time::Duration};

use rustix::{
    io::Errno,
    process::{Pid, Signal, WaitOptions, getpid, kill_process_group, wait},
};

const KILL_PAUSE: Duration = Duration::from_millis(5);
/// A process that hangs in the kernel ends only when it returns from there.
const MAX_KILL_ROUNDS: usize = 1000;

pub struct ProcessStat {
    pub pid: i32,
    parent: i32,
    group: i32,
    pub threads: u64,
    pub resident_pages: u64,
}

impl ProcessStat {
    fn of(pid: i32) -> Option<Self> {
        Self::parse(pid, &String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/stat")).ok()?))
    }

    /// The second field is a name of the process's own choosing, in brackets.
    fn parse(pid: i32, stat: &str) -> Option<Self> {
        let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
        let field = |number: usize| fields.get(number - 3);
        Some(Self {
            pid,
            parent: field(4)?.parse().ok()?,
            group: field(5)?.parse().ok()?,
            threads: field(20)?.parse().ok()?,
            resident_pages: field(24)?.parse().ok()?,
        })
    }
}

pub fn descendants() -> Vec<ProcessStat> {
    // The list is taken first, or this would chase new processes for as long as they come.
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids: Vec<i32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    let mut others: Vec<_> = pids.into_iter().filter_map(ProcessStat::of).collect();
    let mut parents = BTreeSet::from([getpid().as_raw_pid()]);
    let mut found = Vec::new();
    while !parents.is_empty() {
        let children: Vec<_> = others.extract_if(.., |process| parents.contains(&process.parent)).collect();
        parents = children.iter().map(|child| child.pid).collect();
        found.extend(children);
    }
    found
}

/// `target` is as `kill` takes it: a process or a thread, 0 for the caller's group, -1 for all, or a group negated.
pub fn may_signal(target: i32) -> io::Result<()> {
    let group = if target > 0 { ProcessStat::of(target).ok_or(Errno::SRCH)?.group } else { target.saturating_neg() };
    // No group has members both inside and outside, because the first child started a session.
    if target == 0 || target != -1 && descendants().iter().any(|inside| inside.group == group) {
        return Ok(());
    }
    Err(if target < -1 { Errno::SRCH } else { Errno::PERM }.into())
}

/// By groups, because a signal to a group also reaches a process that is just being forked.
pub fn signal_all(signal: Signal) {
    let groups: BTreeSet<_> = descendants().iter().map(|process| process.group).collect();
    // To `kill`, the group 1 would mean every process.
    for group in groups.into_iter().filter(|group| *group > 1).filter_map(Pid::from_raw) {
        let _ = kill_process_group(group, signal);
    }
}

/// Meanwhile no call is answered, so no new group can form.
pub fn kill_all() {
    for _ in 0..MAX_KILL_ROUNDS {
        signal_all(Signal::KILL);
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some(_)) => {}
                Ok(None) => break,
                Err(_) => return,
            }
        }
        std::thread::sleep(KILL_PAUSE);
    }
}

#[cfg(test)]
mod tests {
    use std::{os::unix::process::CommandExt, process::Command};

    use super::*;

    #[test]
    fn a_name_cannot_pass_for_the_fields_after_it() {
        let stat = "7 (x) S 1 1 (y) R 5 6 6 0 -1 0 0 0 0 0 0 0 0 0 20 0 3 0 100 4096 42 0";
        let ProcessStat { parent, group, threads, resident_pages, .. } = ProcessStat::parse(7, stat).unwrap();
        assert_eq!((parent, group, threads, resident_pages), (5, 6, 3, 42));
    }

    #[test]
    fn a_signal_may_go_to_a_descendant_and_not_to_all() {
        let mut child = Command::new("sleep").arg("60").process_group(0).spawn().unwrap();
        let pid = Pid::from_child(&child).as_raw_pid();
        let allowed = [pid, -pid, 0, -1, i32::MIN].map(|target| may_signal(target).is_ok());
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(allowed, [true, true, true, false, false]);
        assert!(may_signal(pid).is_err());
    }
}

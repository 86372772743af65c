//! Commits an applied change to the owner's own repository, and nothing else with it.

use std::{
    fs,
    io::Write,
    path::Path,
    process::{Command, Output, Stdio},
    thread,
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process};

use super::{
    files::{Files, unless_missing},
    lock::Lock,
};
use crate::domain::path::HomePath;

const TIME_LIMIT: Duration = Duration::from_secs(10);
/// How long a git that outlived Examen gets to finish by itself.
const ORPHAN_WAIT: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(2);

/// Nothing may prompt, and nothing may outlive the call.
const UNATTENDED: [&str; 5] =
    ["core.hooksPath=/dev/null", "core.fsmonitor=false", "commit.gpgSign=false", "gc.auto=0", "maintenance.auto=false"];
const IDENTITY: [(&str, &str); 2] = [("user.name", "Examen"), ("user.email", "examen@localhost")];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Commit {
    /// The short SHA of the commit that holds the change.
    Made(String),
    /// The home is the source checkout, where committing is left to the owner.
    Checkout,
    /// The home is not the root of a repository, or the repository ignores these files.
    NoRepository,
}

pub(super) fn commit(files: &Files, paths: &[HomePath], message: &str) -> Result<Commit> {
    if files.is_checkout() {
        return Ok(Commit::Checkout);
    }
    if paths.is_empty() || !files.dir.exists(".git") {
        return Ok(Commit::NoRepository);
    }
    let mut turn = Lock::wait_for(files, "data/.committing")?;
    let git = Git { home: &files.root, deadline: Instant::now() + TIME_LIMIT };
    if !git.is_root()? {
        return Ok(Commit::NoRepository);
    }
    // The lock file is empty except while git runs, so anything in it tells of a kill.
    let mark = turn.file.metadata()?;
    if mark.len() > 0 {
        git.remove_locks_from(mark.modified()?)?;
    }
    turn.file.write_all(b"running")?;
    let commit = commit_paths(files, &git, paths, message);
    turn.file.set_len(0)?;
    commit
}

fn commit_paths(files: &Files, git: &Git, paths: &[HomePath], message: &str) -> Result<Commit> {
    let mut paths = paths.iter().map(|path| files.resolve(path.as_str())).collect::<Result<Vec<_>>>()?;
    let wanted = git.run(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"], &paths)?;
    let wanted: Vec<String> = wanted.split_terminator('\0').map(str::to_owned).collect();
    paths.retain(|path| wanted.contains(path) || !files.dir.exists(path));
    if paths.is_empty() {
        return Ok(Commit::NoRepository);
    }
    if !wanted.is_empty() {
        git.run(&["add", "--all", "--force"], &wanted)?;
    }
    let staged = git.run(&["diff", "--cached", "--name-only", "--no-renames", "-z"], &paths)?;
    let staged: Vec<String> = staged.split_terminator('\0').map(str::to_owned).collect();
    if !staged.is_empty() {
        git.commit_only(&staged, message)?;
    }
    let last = git.run(&["rev-list", "-1", "--abbrev-commit", "--abbrev=7", "--ignore-missing", "HEAD"], &paths)?;
    Ok(if last.is_empty() { Commit::NoRepository } else { Commit::Made(last.trim().to_owned()) })
}

struct Git<'a> {
    home: &'a Path,
    deadline: Instant,
}

impl Git<'_> {
    fn is_root(&self) -> Result<bool> {
        let output = self.output(&["rev-parse", "--show-prefix"])?;
        if String::from_utf8_lossy(&output.stderr).contains("not a git repository") {
            return Ok(false);
        }
        Ok(self.checked(output)?.trim().is_empty())
    }

    /// Removes the locks of a commit that began then and was killed. A lock from another time is somebody else's.
    fn remove_locks_from(&self, began: SystemTime) -> Result<()> {
        let branch = String::from_utf8(self.output(&["symbolic-ref", "--quiet", "HEAD"])?.stdout)?;
        let patience = Instant::now() + ORPHAN_WAIT;
        for name in ["index", "HEAD", branch.trim()].into_iter().filter(|name| !name.is_empty()) {
            let path = self.checked(self.output(&["rev-parse", "--git-path", &format!("{name}.lock")])?)?;
            let lock = self.home.join(path.trim_end());
            let is_ours = || {
                let made = fs::metadata(&lock).and_then(|found| found.modified());
                made.is_ok_and(|made| (began..=began + TIME_LIMIT).contains(&made))
            };
            while is_ours() && Instant::now() < patience {
                thread::sleep(POLL);
            }
            if is_ours() {
                unless_missing(fs::remove_file(&lock))?;
            }
        }
        Ok(())
    }

    fn commit_only(&self, paths: &[String], message: &str) -> Result<()> {
        let mut args = Vec::new();
        for (key, ours) in IDENTITY {
            if self.output(&["config", key])?.stdout.trim_ascii().is_empty() {
                args.extend(["-c".to_owned(), format!("{key}={ours}")]);
            }
        }
        let message = message.replace('\0', "");
        let mut args: Vec<&str> = args.iter().map(String::as_str).collect();
        args.extend(["commit", "--quiet", "--only", "--cleanup=whitespace", "--allow-empty-message", "-m", &message]);
        self.run(&args, paths).map(drop)
    }

    fn run(&self, args: &[&str], paths: &[String]) -> Result<String> {
        let args: Vec<&str> = args.iter().copied().chain(["--"]).chain(paths.iter().map(String::as_str)).collect();
        self.checked(self.output(&args)?)
    }

    fn checked(&self, output: Output) -> Result<String> {
        if !output.status.success() {
            let said = String::from_utf8_lossy(&output.stderr);
            let cause = said.lines().find(|line| line.starts_with("fatal:")).or(said.lines().next());
            bail!("git failed ({}); commit by hand in {}", cause.unwrap_or("no reason given"), self.home.display());
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// These commands print a few lines at most, so the pipes are read only at the end.
    fn output(&self, args: &[&str]) -> Result<Output> {
        let mut child = Command::new("git")
            .current_dir(self.home)
            .env_clear()
            .envs(["PATH", "HOME"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
            .arg("--literal-pathspecs")
            .args(UNATTENDED.into_iter().flat_map(|setting| ["-c", setting]))
            .args(args)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .context("can't run git; install it, or commit by hand")?;
        while child.try_wait()?.is_none() {
            if Instant::now() >= self.deadline {
                // After a SIGKILL its lock would stay, and refuse every later commit.
                kill_process(Pid::from_child(&child), Signal::TERM)?;
                child.wait()?;
                bail!("git took over {} s; commit by hand in {}", TIME_LIMIT.as_secs(), self.home.display());
            }
            thread::sleep(POLL);
        }
        Ok(child.wait_with_output()?)
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn git_is_stopped_at_its_deadline_and_leaves_no_lock() {
        let home = tempfile::tempdir().unwrap();
        let within = |time| Git { home: home.path(), deadline: Instant::now() + time };
        let patient = within(Duration::from_secs(600));
        // The filter runs while git holds the index, and lasts for as long as git does.
        let filter = "while kill -0 $PPID; do sleep 0.1; done; :";
        patient.run(&["init", "-q"], &[]).unwrap();
        patient.checked(patient.output(&["config", "filter.slow.clean", filter]).unwrap()).unwrap();
        fs::write(home.path().join(".gitattributes"), "note.md filter=slow\n").unwrap();
        fs::write(home.path().join("note.md"), "A note.").unwrap();

        let error = within(Duration::from_millis(500)).run(&["add"], &["note.md".into()]).unwrap_err();
        assert!(error.to_string().contains("commit by hand"), "{error}");
        patient.run(&["add"], &[".gitattributes".into()]).unwrap();
    }
}

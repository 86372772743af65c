//! Homes that can't be used, for now or at all: a clear refusal, and nothing lost.

use std::{
    fs,
    os::unix::fs::{FileExt, PermissionsExt},
    path::Path,
    process::Output,
};

use tokio::process::Command;

use crate::support::binary::{Installation, OWNER};

const NOBODY: u32 = 65534;

async fn answers(at: &Installation, question: &str, reply: &str) {
    at.model.on(question, [reply]);
    at.telegram.say(OWNER, question);
    at.telegram.see(OWNER, reply).await;
    // A kill before the reply is recorded as sent would have it sent again.
    while at.value::<i64>("SELECT count(*) FROM outbox") > 0 {
        tokio::time::sleep(std::time::Duration::from_millis(5)).await;
    }
}

/// A home that has been used, and a message that waits at Telegram.
async fn used_home() -> Installation {
    let at = Installation::new().await;
    let mut daemon = at.start().await;
    answers(&at, "My boat is called Petrel", "A fine name.").await;
    daemon.kill().await;
    at.model.on("Are you back?", ["I am back."]);
    at.telegram.say(OWNER, "Are you back?");
    at
}

async fn assert_nothing_was_lost(at: &Installation) {
    let _daemon = at.start().await;
    at.telegram.see(OWNER, "I am back.").await;
    assert!(at.model.last_request().text().contains("Petrel"));
}

fn assert_refusal(output: &Output, status: i32, words: &[&str]) {
    let said = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), said.lines().count()), (Some(status), 1), "{said}");
    assert!(words.iter().all(|word| said.contains(word)), "{said}");
}

async fn succeed(command: &mut Command) {
    assert!(command.status().await.unwrap().success(), "{command:?}");
}

/// A limit on the size of files makes writes fail as a full disk does, once its signal is ignored.
fn daemon_after(at: &Installation, shell_command: &str) -> Command {
    command_after(at, shell_command, "run")
}

fn command_after(at: &Installation, shell_command: &str, arguments: &str) -> Command {
    let mut command = at.command("/bin/sh");
    command.arg("-c").arg(format!("trap '' XFSZ; {shell_command}; exec \"$0\" {arguments}")).arg(&at.program);
    command
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn work_waits_while_the_disk_is_full() {
    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};

    use crate::support::{binary::Process, model::Step};

    let at = Installation::new().await;
    let daemon = Process::spawn(&mut daemon_after(&at, ":"));
    daemon.logged("is listening").await;
    let (pid, roomy) = (Pid::from_raw(daemon.id().try_into().unwrap()), getrlimit(Resource::Fsize));
    let (reply, gate) = Step::text("The first answer.").held();
    at.model.on("First question", [reply]);
    at.model.on("Second question", ["The second answer."]);
    at.telegram.say(OWNER, "First question");
    gate.reached().await;

    prlimit(pid, Resource::Fsize, Rlimit { current: Some(0), ..roomy }).unwrap();
    gate.release();
    daemon.logged_times("free space", 2).await;
    assert_eq!(at.model.requests().len(), 1, "an answer that can't be kept is not asked for again");
    at.telegram.say(OWNER, "Second question");
    daemon.logged("messages are waiting at Telegram").await;
    assert!(at.telegram.pending() > 0, "what is not stored is not acknowledged");
    at.telegram.see(OWNER, "My disk is full").await;
    assert!(!at.run(&["health"]).await.status.success());

    prlimit(pid, Resource::Fsize, roomy).unwrap();
    at.telegram.see(OWNER, "The second answer.").await;
    let shown: Vec<_> = at.telegram.take_sent().into_iter().map(|message| message.text).collect();
    assert_eq!(shown[1..], ["The first answer.", "The second answer."]);
    assert_eq!(at.value::<String>("PRAGMA integrity_check"), "ok");
}

#[tokio::test]
async fn a_start_on_a_full_disk_is_refused() {
    let at = used_home().await;
    assert_refusal(&daemon_after(&at, "ulimit -f 0").output().await.unwrap(), 1, &["can't", "disk"]);
    assert_nothing_was_lost(&at).await;
}

#[tokio::test]
async fn a_read_only_home_is_refused() {
    let at = used_home().await;
    let mut command = at.command(&at.program);
    // Root may write anything, so the daemon runs as nobody, from a folder that nobody can reach.
    if rustix::process::geteuid().is_root() {
        let copy = at.folder.path().join("examen");
        succeed(Command::new("cp").arg(&at.program).arg(&copy)).await;
        command = at.command(copy);
        command.uid(NOBODY).gid(NOBODY);
    }
    succeed(Command::new("chmod").args(["-R", "a+rX,a-w"]).arg(at.folder.path())).await;
    let output = command.arg("run").output().await;
    succeed(Command::new("chmod").args(["-R", "u+w"]).arg(at.folder.path())).await;
    assert_refusal(&output.unwrap(), 1, &["read-only", "chmod"]);
    assert_nothing_was_lost(&at).await;
}

#[tokio::test]
async fn a_second_daemon_is_refused_and_the_first_goes_on() {
    let at = Installation::new().await;
    let _first = at.start().await;
    assert_refusal(&at.run(&["run"]).await, 2, &["another Examen", "--home"]);
    answers(&at, "Still there?", "Still here.").await;
    assert_eq!(at.telegram.sent(OWNER).len(), 1);
}

#[tokio::test]
async fn a_newer_database_is_refused_and_left_alone() {
    let at = used_home().await;
    let (format, file) = (at.value::<u32>("PRAGMA user_version"), at.home.join("data/examen.db"));
    at.database().pragma_update(None, "user_version", format + 1).unwrap();
    let before = fs::read(&file).unwrap();
    for arguments in [&["run"][..], &["lessons", "list"]] {
        assert_refusal(&at.run(arguments).await, 2, &["format", "upgrade Examen"]);
    }
    assert!(fs::read(&file).unwrap() == before);

    at.database().pragma_update(None, "user_version", format).unwrap();
    assert_nothing_was_lost(&at).await;
}

#[tokio::test]
async fn after_a_clean_exit_the_database_is_one_whole_file() {
    let at = used_home().await;
    at.model.adds_nothing_in(&["self-reflection"]);
    let log = at.home.join("data/examen.db-wal");
    for command in [&["lessons", "log", "format", "Too long", "Be brief"][..], &["chat"], &["reflect", "run"]] {
        assert!(at.run(command).await.status.success() && !log.exists(), "{command:?}");
    }
    let daemon = at.start().await;
    at.telegram.see(OWNER, "I am back.").await;
    at.telegram.see(OWNER, "Daily reflection").await;
    daemon.stop().await;
    assert!(!log.exists());
}

#[tokio::test]
async fn a_home_that_lost_its_database_or_is_half_restored_does_not_start_blank() {
    let at = Installation::new().await;
    at.model.notes(&["Answer with the word OK"]);
    assert_refusal(&at.run(&["backup", "saved"]).await, 2, &["nothing to back up", "--home"]);
    let at = used_home().await;
    at.model.notes(&["Answer with the word OK"]);
    at.write("data/reflect.log", "A decision\n");
    at.write("examen.yaml", "limts: {}");
    assert!(at.run(&["backup", "saved"]).await.status.success(), "a mistake in the settings is no obstacle");
    for (file, cause) in [("data/examen.db", "missing or empty"), ("data/.restoring", "interrupted")] {
        at.write("examen.yaml", "");
        at.write(file, "");
        for arguments in [&["run"][..], &["backup", "saved"]] {
            assert_refusal(&at.run(arguments).await, 2, &[cause, "examen restore"]);
        }
        assert_eq!(at.run(&["doctor"]).await.status.code(), Some(1));
        assert!(at.run(&["restore", "saved"]).await.status.success());
    }
    at.write("examen.yaml", "");
    assert_nothing_was_lost(&at).await;
}

#[tokio::test]
async fn the_doctor_sees_that_snapshots_cannot_be_written() {
    let at = Installation::new().await;
    at.model.notes(&["Answer with the word OK"]);
    at.write("examen.yaml", "backups: {folder: examen.yaml/safe}");
    let output = at.run(&["doctor"]).await;
    assert!(String::from_utf8_lossy(&output.stdout).contains("✗ snapshots"), "{output:?}");
}

#[tokio::test]
async fn snapshots_elsewhere_tell_of_a_lost_database_and_an_empty_folder_does_not() {
    let at = Installation::new().await;
    at.model.notes(&["Answer with the word OK"]);
    at.write("examen.yaml", "backups: {folder: safe}");
    let snapshot = at.home.join("safe/examen-2026-03-02.tar.gz");
    fs::create_dir(at.home.join("safe")).unwrap();
    assert!(used_home().await.run(&["backup", snapshot.to_str().unwrap()]).await.status.success());
    assert_refusal(&at.run(&["run"]).await, 2, &["missing or empty", "examen restore"]);
    assert_eq!(at.run(&["doctor"]).await.status.code(), Some(1));
    fs::remove_file(snapshot).unwrap();
    let _daemon = at.start().await;
}

#[tokio::test]
async fn the_owner_is_told_of_a_damaged_database_and_health_fails() {
    let at = Installation::new().await;
    at.start().await.stop().await;
    let page: u32 = at.value("SELECT rootpage FROM sqlite_master WHERE name = 'turns'");
    let file = fs::File::options().write(true).open(at.home.join("data/examen.db")).unwrap();
    file.write_all_at(&[0; 4096], u64::from(page - 1) * 4096).unwrap();

    let _daemon = at.start().await;
    at.telegram.say(OWNER, "Are you there?");
    at.telegram.see(OWNER, "My database is damaged").await;
    assert!(!at.run(&["health"]).await.status.success());
}

#[tokio::test]
async fn an_undo_that_failed_says_what_stands_and_can_be_repeated() {
    let at = Installation::new().await;
    for word in ["spelling", "cache"] {
        at.run(&["lessons", "log", "technical", "Missed it", &format!("Check the {word} first")]).await;
        at.run(&["lessons", "promote", word]).await;
    }
    let saved = at.folder.path().join("saved");
    fs::rename(&at.home, &saved).unwrap();
    let mut stood = 0;
    for blocks in (64..800).step_by(32) {
        fs::remove_dir_all(&at.home).ok();
        succeed(Command::new("cp").arg("-a").arg(&saved).arg(&at.home)).await;
        let first = command_after(&at, &format!("ulimit -f {blocks}"), "undo").output().await.unwrap();
        if first.status.success() {
            break;
        }
        stood += usize::from(String::from_utf8_lossy(&first.stderr).contains("decision 2 is being undone"));
        assert!(at.run(&["undo"]).await.status.success());
        let advice = at.read("memories/self/lessons.md");
        assert!(advice.contains("spelling") && !advice.contains("cache"), "after {first:?}");
    }
    assert!(stood > 0);
}

fn assert_private(path: &Path) {
    let mode = fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode, if path.is_dir() { 0o700 } else { 0o600 }, "{}", path.display());
    fs::read_dir(path).into_iter().flatten().for_each(|entry| assert_private(&entry.unwrap().path()));
}

#[tokio::test]
async fn whatever_the_umask_only_the_owner_can_read_what_is_created() {
    let at = Installation::new().await;
    fs::remove_dir_all(&at.home).unwrap();
    let init = "init --provider ollama --model x --no-check";
    for arguments in [
        init,
        "lessons log format Long Short",
        "report --out home/report.html",
        "backup home/saved",
        "restore home/saved",
    ] {
        let output = command_after(&at, "umask 0", arguments).output().await.unwrap();
        assert!(output.status.success(), "{output:?}");
        assert_private(&at.home);
    }
}

//! Scripts in the real sandbox, against files, listeners and processes that each test sets up.

use std::{
    fs,
    net::{TcpListener, UdpSocket},
    os::unix::net::{UnixDatagram, UnixListener},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use chrono::TimeDelta;
use examen::sandbox::{Script, ScriptOutput, is_available};

use crate::support::{bot::Bot, clock::TestClock, mcp::sandbox};

fn script(command: &str) -> Script {
    Script { command: command.into(), files: Vec::new(), hidden: Vec::new() }
}

/// Where nothing can be confined there is nothing more to try than that no script runs.
async fn is_refused_here() -> bool {
    if !is_available() {
        let error = sandbox(TestClock::new()).run(script("true")).await.unwrap_err();
        assert!(error.to_string().contains("no command can be run here"));
    }
    !is_available()
}

async fn run_script(script: Script) -> ScriptOutput {
    sandbox(TestClock::new()).run(script).await.unwrap()
}

async fn run(command: &str) -> String {
    run_script(script(command)).await.text
}

fn has_python() -> bool {
    Path::new("/usr/bin/python3").exists()
}

/// The folders in /proc of the `sleep`s that were given this number.
fn sleepers(seconds: u32) -> Vec<PathBuf> {
    let is_sleeper =
        |it: &PathBuf| fs::read(it.join("cmdline")).is_ok_and(|it| it == format!("sleep\0{seconds}\0").as_bytes());
    fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path()).filter(is_sleeper).collect()
}

/// A length of sleep that no other test or run uses.
fn unique_seconds() -> u32 {
    fastrand::u32(1_000_000..)
}

async fn until<T>(found: impl Fn() -> Option<T>) -> T {
    let wait = async {
        loop {
            if let Some(found) = found() {
                return found;
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), wait).await.expect("it never happened")
}

async fn folder_of_sleeper(seconds: u32) -> PathBuf {
    until(|| fs::read_link(sleepers(seconds).pop()?.join("cwd")).ok()).await
}

#[tokio::test]
async fn everyday_commands_work() {
    if is_refused_here().await {
        return;
    }
    for (command, told) in [
        ("ls -A", "Exit status 0.\nIt printed nothing."),
        ("printf 'a,1\\nb,2\\n' | sort -r | awk -F, '{ sum += $2 } END { print sum }'", "Exit status 0.\n3"),
        ("echo out; echo err > /dev/stderr; cat; exit 3", "Exit status 3.\nout\nerr"),
        ("timeout 0.05 sleep 100; echo $?", "Exit status 0.\n124"),
        ("sleep 100 & kill $!; wait $! 2> /dev/null; echo $?", "Exit status 0.\n143"),
        ("cat <(echo one) - <<< two; rm $(mktemp)", "Exit status 0.\none\ntwo"),
        ("echo 'echo ran' > x.sh && chmod +x x.sh && ./x.sh", "Exit status 0.\nran"),
        (
            "mkdir a b && touch -d 2001-02-03 a/f && ln -s f a/l && tar cf t --owner 77 a && tar xf t -C b \
             && cp -a b/a c && sed -i s/x/y/ a/f && date -r c/f +%F",
            "Exit status 0.\n2001-02-03",
        ),
        ("kill -9 $$", "It was ended by signal 9.\nIt printed nothing."),
    ] {
        assert_eq!(run(command).await, told, "{command}");
    }
    if has_python() {
        let child = "p = subprocess.Popen(['sleep', '100'], start_new_session=True); p.terminate(); print(p.wait())";
        let python =
            format!("import asyncio, mimetypes, subprocess; mimetypes.init(); asyncio.run(asyncio.sleep(0)); {child}");
        assert_eq!(run(&format!("python3 -c \"{python}\"")).await, "Exit status 0.\n-15");
    }
}

#[tokio::test]
async fn matplotlib_draws_a_chart_where_it_is_installed() {
    if is_refused_here().await {
        return;
    }
    let output = run_script(script(
        "python3 -c \"import matplotlib.pyplot as p; p.plot([1, 3]); p.title('Расходы'); p.savefig('chart.png')\"",
    ))
    .await;
    match &output.files[..] {
        [(name, bytes)] => assert!(name == "chart.png" && bytes.starts_with(b"\x89PNG"), "{name}"),
        _ => assert!(
            ["No module named 'matplotlib'", "not found"].iter().any(|it| output.text.contains(it)),
            "{output:?}"
        ),
    }
}

#[tokio::test]
async fn only_new_and_changed_regular_files_come_back() {
    if is_refused_here().await {
        return;
    }
    let outside = tempfile::tempdir().unwrap();
    fs::write(outside.path().join("diary"), "private").unwrap();
    let files = [("same.txt", "a"), ("changed.txt", "b"), ("skill/scripts/go.sh", "#!/bin/sh\necho c > changed.txt")];
    let outside = outside.path().display();
    let command = format!(
        "skill/scripts/go.sh; mkdir out; echo d > out/new; chmod 0 out/new out; echo e > ~/cache; mkfifo pipe; \
         ln -s {outside}/diary link; ln -s {outside} folder; ln {outside}/diary hard; pwd"
    );
    let files = files.map(|(name, text)| (name.to_owned(), text.into())).into();
    let output = run_script(Script { files, ..script(&command) }).await;
    assert_eq!(output.files, [("changed.txt".to_owned(), b"c\n".into()), ("out/new".to_owned(), b"d\n".into())]);
    assert!(!Path::new(output.text.lines().last().unwrap()).parent().unwrap().exists(), "{}", output.text);

    let output = run_script(script("truncate -s 51M 0big; touch {10..30}")).await;
    assert_eq!(output.files.len(), 20);
    assert!(output.text.contains("20 files and 50 MB: 0big, 30"), "{}", output.text);
    for name in ["../up", "/absolute", ""] {
        let files = vec![(name.to_owned(), Vec::new())];
        assert!(sandbox(TestClock::new()).run(Script { files, ..script("true") }).await.is_err(), "{name}");
    }
}

#[tokio::test]
async fn a_script_reads_and_changes_no_file_outside() {
    if is_refused_here().await {
        return;
    }
    let home = tempfile::tempdir().unwrap();
    let note = home.path().join("note");
    fs::write(&note, "private").unwrap();
    let before = fs::metadata(&note).unwrap();
    for attempt in [
        "cat $H/note",
        "ls $H",
        "ls ..",
        "echo more >> $H/note",
        "echo new > $H/new",
        "truncate -s 0 $H/note",
        "rm $H/note",
        "mv $H/note .",
        "chmod 777 $H/note",
        "ln -s $H/note link; chmod 777 link",
        "touch -c -d 2001-01-01 $H/note",
        &format!("head -c 1 /proc/{}/environ", std::process::id()),
        "head -c 1 /proc/$PPID/environ",
    ] {
        let told = run(&format!("H={}; {attempt} || echo refused", home.path().display())).await;
        assert!(told.ends_with("refused") && !told.contains("private"), "{attempt}: {told}");
    }
    let after = fs::metadata(&note).unwrap();
    assert_eq!((after.permissions(), after.modified().unwrap()), (before.permissions(), before.modified().unwrap()));
    assert!(!run("env").await.contains("CARGO"));

    let command = "ls /usr/share > /dev/null 2>&1 && echo listed || echo refused";
    assert!(run(command).await.ends_with("listed"));
    assert!(
        run_script(Script { hidden: vec!["/usr/share".into()], ..script(command) }).await.text.ends_with("refused")
    );
}

#[tokio::test]
async fn a_script_reaches_no_listener() {
    if is_refused_here().await {
        return;
    }
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    for (kind, address) in [("tcp", tcp.local_addr()), ("udp", udp.local_addr())] {
        let told = run(&format!("echo hello > /dev/{kind}/127.0.0.1/{}", address.unwrap().port())).await;
        assert!(told.contains("Operation not permitted"), "{told}");
    }
    if has_python() {
        let folder = tempfile::tempdir().unwrap();
        let (stream, datagram) = (folder.path().join("stream"), folder.path().join("datagram"));
        let _listeners = (UnixListener::bind(&stream).unwrap(), UnixDatagram::bind(&datagram).unwrap());
        for attempt in [
            format!("socket(AF_UNIX).connect('{}')", stream.display()),
            format!("socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'hello', '{}')", datagram.display()),
        ] {
            let told = run(&format!("python3 -c \"from socket import *; {attempt}\"")).await;
            assert!(told.contains("PermissionError"), "{told}");
        }
    }
}

#[tokio::test]
async fn a_script_can_do_nothing_to_another_process() {
    if is_refused_here().await {
        return;
    }
    let mut other =
        tokio::process::Command::new("sleep").arg("100").process_group(0).kill_on_drop(true).spawn().unwrap();
    let pid = other.id().unwrap();
    for attempt in [
        "kill -9 $P",
        "kill -9 -- -$P",
        "kill -9 $PPID",
        "prlimit --pid $P --nofile=1:1",
        "renice -n 5 -p $P",
        "taskset -p 1 $P",
        "ionice -c 3 -p $P",
    ] {
        let told = run(&format!("P={pid}; {attempt} || echo refused")).await;
        assert!(told.ends_with("refused"), "{attempt}: {told}");
    }
    assert!(other.try_wait().unwrap().is_none());
}

#[tokio::test]
async fn each_limit_stops_a_script_and_is_named() {
    if is_refused_here().await {
        return;
    }
    let seconds = unique_seconds();
    for (command, limit) in [
        ("yes", "printed 4 MB"),
        (&format!("for n in {{1..200}}; do sleep {seconds} & done; wait"), "128 processes"),
        ("truncate -s 200M a b; sleep 100", "256 MB"),
        ("exec 3> a 4> b; truncate -s 200M a; rm a; truncate -s 200M b; sleep 100", "256 MB"),
        ("truncate -s 300M a", "256 MB"),
        ("touch {1..10001}; sleep 100", "10000 files"),
        ("for n in 1 2 3; do dd if=/dev/zero bs=400M count=1 | sleep 100 & done; wait", "1024 MB of memory"),
    ] {
        let output = run_script(script(command)).await;
        let verdict = output.text.lines().next().unwrap();
        assert!(verdict.starts_with("Stopped") && verdict.contains(limit), "{command}: {verdict}");
        assert!(output.text.len() < 17_000 && output.files.is_empty(), "{command}");
    }
    assert!(sleepers(seconds).is_empty());
    assert!(run("dd if=/dev/zero of=/dev/null bs=2G count=1").await.contains("memory exhausted"));
    let long = run("seq 100000").await;
    assert!(long.contains("left out.\n1\n2\n") && long.ends_with("\n100000") && long.len() < 17_000);
}

#[tokio::test]
async fn no_process_outlives_the_script_its_time_or_its_caller() {
    if is_refused_here().await {
        return;
    }
    let seconds = unique_seconds();
    let stubborn = format!("trap '' TERM HUP; (setsid sleep {seconds} &); set -m; sleep {seconds} &");
    assert!(run(&format!("{stubborn} sleep 0.1")).await.starts_with("Exit status 0."));
    assert!(sleepers(seconds).is_empty());

    let clock = TestClock::new();
    let sandbox = sandbox(clock.clone());
    let endless = format!("echo so far; {stubborn} wait");
    let (output, folder) = tokio::join!(sandbox.run(script(&endless)), async {
        let folder = folder_of_sleeper(seconds).await;
        clock.advance(TimeDelta::seconds(61));
        folder
    });
    assert!(output.unwrap().text.starts_with("Stopped: it ran for 60 seconds"));
    assert!(sleepers(seconds).is_empty() && !folder.exists());

    let folder = tokio::select! {
        output = sandbox.run(script(&endless)) => panic!("{output:?}"),
        folder = folder_of_sleeper(seconds) => folder,
    };
    until(|| (sleepers(seconds).is_empty() && !folder.exists()).then_some(())).await;
}

#[tokio::test]
async fn a_confined_process_ends_when_examen_is_killed() {
    if is_refused_here().await {
        return;
    }
    let seconds = unique_seconds();
    let server = format!("trap '' TERM; setsid sleep {seconds} & wait");
    let bot = Bot::new().await.yaml(&format!("mcpServers: {{ mute: {{ command: sh, args: [-c, \"{server}\"] }} }}"));
    let mut examen = bot.spawn(&["chat"]);
    until(|| sleepers(seconds).pop()).await;
    examen.kill().await.unwrap();
    until(|| sleepers(seconds).is_empty().then_some(())).await;
}

#[tokio::test]
async fn a_folder_left_by_a_kill_is_removed_by_the_next_script() {
    if is_refused_here().await {
        return;
    }
    let [old, running] = [(); 2].map(|()| tempfile::TempDir::with_prefix("examen-run-").unwrap());
    fs::File::open(&old).unwrap().set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
    run("true").await;
    assert!(!old.path().exists() && running.path().exists());
}

//! Timing, a process's use of memory and CPU, and tables.

use std::{
    fs,
    time::{Duration, Instant},
};

use crate::support::binary::{Installation, OWNER, Process};

pub fn table(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |\n|{}", columns.join(" | "), " ---: |".repeat(columns.len()));
}

pub fn row(cells: &[String]) {
    println!("| {} |", cells.join(" | "));
}

/// A figure with its ratio to the one in the table's first row.
pub fn against(value: f64, first: f64, unit: &str) -> String {
    format!("{value:.1} {unit} ({:.2}×)", value / first)
}

pub fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Waits for so many messages of the bot's, in any chats.
pub async fn replies(at: &Installation, mut count: usize) {
    let arrived = at.telegram.wait_for("replies", |telegram| {
        count = count.checked_sub(telegram.take_sent().len()).expect("more replies than messages");
        (count == 0).then_some(())
    });
    arrived.await;
}

/// The milliseconds from the owner's message to its reply.
pub async fn exchange(at: &Installation, text: &str) -> f64 {
    let began = Instant::now();
    at.telegram.say(OWNER, text);
    replies(at, 1).await;
    millis(began.elapsed())
}

/// Gives the daemon time to record its last reply, which it would otherwise send again at its next start.
pub async fn stop(at: &Installation, mut daemon: Process) {
    while at.value::<bool>("SELECT EXISTS (SELECT 1 FROM outbox)") {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    daemon.kill().await;
}

/// `VmRSS` is resident memory now, and `VmHWM` its peak.
pub fn mebibytes(process: &Process, field: &str) -> f64 {
    let status = fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
}

/// For each thread, the nanoseconds that it has run and how often it was scheduled.
pub fn cpu_by_thread(process: &Process) -> std::collections::HashMap<std::path::PathBuf, (u64, u64)> {
    let read = |thread: std::io::Result<fs::DirEntry>| {
        let path = thread.ok()?.path();
        let figures = fs::read_to_string(path.join("schedstat")).ok()?;
        let mut figures = figures.split_whitespace().flat_map(str::parse);
        Some((path, (figures.next()?, figures.nth(1)?)))
    };
    fs::read_dir(format!("/proc/{}/task", process.id())).unwrap().filter_map(read).collect()
}

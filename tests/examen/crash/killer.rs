//! Kills and restarts the daemon in the middle of its work, and looks at the files that each kill leaves.

use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    time::{Duration, Instant},
};

use super::{PERSONA, PROJECT};
use crate::support::{
    binary::{Installation, Process},
    telegram::FakeTelegram,
};

/// The work is struck once, and perhaps again while it is being resumed.
pub const MAX_IN_A_ROW: usize = 2;

struct Tally {
    /// Kills fall within this time of the work's start.
    span: Duration,
    kills: u64,
    /// Those that came before the work's result was on the screen.
    midway: u64,
}

pub struct Killer<'a> {
    at: &'a Installation,
    daemon: Process,
    moments: fastrand::Rng,
    start_up: Duration,
    tallies: BTreeMap<&'static str, Tally>,
    allowed_rules: Vec<Vec<String>>,
}

impl<'a> Killer<'a> {
    pub async fn start(at: &'a Installation, seed: u64) -> Self {
        let began = Instant::now();
        let daemon = at.start().await;
        let (moments, start_up) = (fastrand::Rng::with_seed(seed), began.elapsed());
        Self { at, daemon, moments, start_up, tallies: BTreeMap::new(), allowed_rules: vec![Vec::new()] }
    }

    /// From now on project.md must hold exactly one of these lists.
    pub fn allow_rules(&mut self, lists: impl Into<Vec<Vec<String>>>) {
        self.allowed_rules = lists.into();
    }

    /// Waits for the result of work that has just been asked for. Each kind of work is left alone the first time,
    /// to learn how long it takes on this machine.
    pub async fn disturb<T>(&mut self, work: &'static str, result: impl Fn(&FakeTelegram) -> Option<T>) -> T {
        let (telegram, began) = (&self.at.telegram, Instant::now());
        let Some(mut tally) = self.tallies.remove(work) else {
            let result = telegram.wait_for(work, &result).await;
            self.tallies.insert(work, Tally { span: began.elapsed(), kills: 0, midway: 0 });
            return result;
        };
        for nth in 0..self.moments.usize(1..=MAX_IN_A_ROW) {
            let span = if nth == 0 { tally.span } else { self.start_up + tally.span };
            tokio::time::sleep(span.mul_f64(self.moments.f64())).await;
            self.daemon.kill().await;
            let midway = result(telegram).is_none();
            tally.kills += 1;
            tally.midway += u64::from(midway);
            if nth == 0 {
                // Settles where most kills are midway and the rest just after the result.
                tally.span = tally.span.mul_f64(if midway { 1.05 } else { 0.8 }).max(Duration::from_millis(2));
            }
            self.inspect();
            self.daemon = self.at.spawn();
        }
        let began = Instant::now();
        self.daemon.logged("is listening").await;
        self.start_up = began.elapsed();
        self.tallies.insert(work, tally);
        telegram.wait_for(work, &result).await
    }

    /// The database is not opened here, because that would do the daemon's recovery for it.
    fn inspect(&self) {
        let rules = rules(self.at);
        assert!(self.allowed_rules.contains(&rules), "{rules:?} is none of {:?}", self.allowed_rules);
        assert_whole(&self.at.home);
        assert!(!self.daemon.log().contains("panicked"), "{}", self.daemon.log());
    }

    pub fn kills(&self) -> u64 {
        self.tallies.values().map(|tally| tally.kills).sum()
    }

    pub fn table(&self) -> String {
        let rows = self.tallies.iter().map(|(work, it)| format!("| {work} | {} | {} |\n", it.kills, it.midway));
        format!("| Work | Kills | Before its result was shown |\n| --- | ---: | ---: |\n{}", rows.collect::<String>())
    }
}

/// The learned rules in project.md, below the owner's own lines.
pub fn rules(at: &Installation) -> Vec<String> {
    let project = at.read(PROJECT);
    let learned = project.strip_prefix(PERSONA).unwrap_or_else(|| panic!("the owner's lines changed: {project:?}"));
    let lines = learned.lines().filter(|line| !line.is_empty() && *line != "## With the owner");
    lines.map(|line| line.trim_start_matches("- ").to_owned()).collect()
}

fn assert_whole(path: &Path) {
    if path.is_dir() {
        fs::read_dir(path).unwrap().for_each(|entry| assert_whole(&entry.unwrap().path()));
    } else if path.extension().is_some_and(|kind| kind == "md" || kind == "log") {
        assert!(fs::read_to_string(path).unwrap().ends_with('\n'), "{} is torn", path.display());
    }
}

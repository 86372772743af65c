//! SIGKILL at seeded random moments of an import: once it is run to its end, the home is as if it had never been cut
//! off.
//!
//! `EXAMEN_CRASH_KILLS` sets how many kills there are at least, and `EXAMEN_CRASH_SEED` their moments.
//! `--nocapture` shows the counts.

use std::{collections::BTreeMap, fs, path::Path, process::Stdio, time::Instant};

use serde_json::json;

use super::skill;
use crate::support::{binary::Installation, setting};

const KILLS: u64 = 24;
const MAX_IN_A_ROW: usize = 4;
const STORED: [&str; 4] = [
    "SELECT group_concat(text ORDER BY text) FROM messages",
    "SELECT group_concat(words ORDER BY words) FROM search",
    "SELECT group_concat(text || state ORDER BY text) FROM reminders",
    "SELECT group_concat(status || (record ->> 'text') ORDER BY id) FROM lessons",
];

fn write_source(old: &Path) {
    let write = |name: &str, text: String| {
        fs::create_dir_all(old.join(name).parent().unwrap()).unwrap();
        fs::write(old.join(name), text).unwrap();
    };
    let many = |count: usize, line: &dyn Fn(usize) -> String| (0..count).map(|n| line(n) + "\n").collect::<String>();
    write("SOUL.md", "You are Wren.\n".into());
    write("USER.md", "- Lives in Turku\n".into());
    write("AGENTS.md", many(6, &|n| format!("- Never do thing {n}")));
    write("MEMORY.md", many(3000, &|n| format!("- Shelf {} holds jam", n % 2000)));
    let jobs = (0..8).map(|n| json!({"prompt": format!("Job {n}"), "schedule": {"expr": "0 9 * * *"}}));
    write("cron/jobs.json", json!({"jobs": jobs.collect::<Vec<_>>()}).to_string());
    for n in 1..6 {
        write(&format!("memory/2026-01-0{n}.md"), format!("- Day {n}\n"));
        write(&format!("skills/all/skill-{n}/SKILL.md"), skill("A skill"));
        write(&format!("skills/all/skill-{n}/tables/more.md"), "More\n".into());
        let said =
            |line| json!({"role": "user", "content": format!("Line {line} of {n}"), "timestamp": 1.7e9}).to_string();
        write(&format!("sessions/{n}.jsonl"), many(40, &said));
    }
}

fn add_files(home: &Path, name: &str, found: &mut BTreeMap<String, String>) {
    if let Ok(entries) = fs::read_dir(home.join(name)) {
        entries
            .for_each(|it| add_files(home, &format!("{name}/{}", it.as_ref().unwrap().file_name().display()), found));
    } else {
        found.insert(name.into(), fs::read_to_string(home.join(name)).unwrap());
    }
}

/// Runs the import to its end, and returns whether it had anything left to bring, and all that the home then holds.
async fn finish(at: &Installation) -> (bool, BTreeMap<String, String>) {
    let output = at.run(&["import", "old"]).await;
    assert!(output.status.success(), "{output:?}");
    let mut held: BTreeMap<_, _> = STORED.iter().map(|sql| ((*sql).to_owned(), at.value(sql))).collect();
    ["prompts", "memories", "skills"].iter().for_each(|top| add_files(&at.home, top, &mut held));
    (String::from_utf8_lossy(&output.stdout).contains("brought"), held)
}

#[tokio::test]
async fn an_import_that_is_killed_finishes_whole_the_next_time() {
    let at = Installation::new().await;
    write_source(&at.folder.path().join("old"));
    let began = Instant::now();
    let (_, expected) = finish(&at).await;
    let span = began.elapsed();

    let mut moments = fastrand::Rng::with_seed(setting("EXAMEN_CRASH_SEED", 1));
    let (mut kills, mut homes, mut unfinished) = (0, 0, 0);
    while kills < setting("EXAMEN_CRASH_KILLS", KILLS) {
        fs::remove_dir_all(&at.home).unwrap();
        for _ in 0..moments.usize(1..=MAX_IN_A_ROW) {
            let mut child = at.command(&at.program).args(["import", "old"]).stdout(Stdio::null()).spawn().unwrap();
            tokio::time::sleep(span.mul_f64(moments.f64())).await;
            child.kill().await.unwrap();
            kills += u64::from(child.wait().await.unwrap().code().is_none());
        }
        let (had_more, held) = finish(&at).await;
        for name in held.keys().chain(expected.keys()) {
            assert_eq!(held.get(name), expected.get(name), "{name}, after {kills} kills");
        }
        homes += 1;
        unfinished += usize::from(had_more);
    }
    println!("{kills} kills of an import into {homes} homes, of which {unfinished} were left unfinished");
}

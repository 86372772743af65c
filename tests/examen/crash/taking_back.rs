//! Kills during `/forget` and during a restore: what was forgotten stays so, and nothing else is lost.

use std::{
    fs,
    process::Stdio,
    time::{Duration, Instant},
};

use serde_json::json;

use super::{GUESTS, KILLS, PERSONA, PROJECT, killer::Killer};
use crate::{
    privacy::holders,
    support::{
        binary::{Installation, OWNER},
        setting,
        telegram::FakeTelegram,
    },
};

const NOTES: usize = 60;

async fn installation() -> Installation {
    let at = Installation::new().await;
    at.telegram.take_whatever_comes();
    at.model.take_whatever_comes();
    at.write(PROJECT, PERSONA);
    at
}

/// Says something that leaves a lesson, a card and entries in the logs.
async fn confide(at: &Installation, word: &str) -> serde_json::Value {
    let (words, rule) = (format!("No, my word is {word}"), format!("Always say {word}."));
    at.learn_from(&words, &rule, "I see.");
    let message = at.telegram.say(OWNER, &words);
    at.telegram.see(OWNER, &rule).await;
    while at.value::<i64>("SELECT (SELECT count(*) FROM outbox) + (SELECT count(*) FROM jobs)") > 0 {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    message
}

/// Returns a probe for the confirmation.
fn forget(at: &Installation, message: &serde_json::Value) -> impl Fn(&FakeTelegram) -> Option<()> + use<> {
    let before = at.telegram.last_id();
    at.telegram.say_with(OWNER, OWNER, json!({"text": "/forget", "reply_to_message": message}));
    move |telegram| telegram.sent_after(OWNER, before).iter().any(|it| it.text.starts_with("Forgotten")).then_some(())
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn once_forgotten_is_sent_no_file_holds_the_text() {
    let (kills, seed) = (setting("EXAMEN_CRASH_KILLS", KILLS) / 4, setting("EXAMEN_CRASH_SEED", 1));
    let at = installation().await;
    let mut killer = Killer::start(&at, seed).await;
    let mut rounds = 0;
    while killer.kills() < kills {
        let word = format!("quagga{rounds}x");
        let message = confide(&at, &word).await;
        killer.disturb("/forget", forget(&at, &message)).await;
        assert_eq!(holders(&at.home, &word), [""; 0]);
        rounds += 1;
    }
    assert_eq!(at.value::<u32>("SELECT count(*) FROM lessons WHERE status = 'retired'"), rounds);
    println!("{}{rounds} messages were forgotten, and no file holds any.", killer.table());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_restore_that_is_killed_ends_whole_the_next_time() {
    let (kills, seed) = (setting("EXAMEN_CRASH_KILLS", KILLS) / 6, setting("EXAMEN_CRASH_SEED", 1));
    let at = installation().await;
    let daemon = at.start().await;
    let message = confide(&at, "quagga").await;
    assert!(at.run(&["backup", "saved"]).await.status.success());
    at.telegram.say(OWNER, &format!("/deny {}", GUESTS[0]));
    at.telegram.wait_for("the confirmation", forget(&at, &message)).await;
    daemon.stop().await;

    let began = Instant::now();
    assert!(at.run(&["restore", "saved"]).await.status.success());
    let (span, mut moments, mut midway) = (began.elapsed(), fastrand::Rng::with_seed(seed), 0);
    for _ in 0..kills {
        for entry in fs::read_dir(at.home.join("data")).unwrap().map(Result::unwrap) {
            if entry.file_name().to_string_lossy().starts_with("before-restore") {
                fs::remove_dir_all(entry.path()).unwrap();
            }
        }
        (0..NOTES).for_each(|n| at.write(&format!("memories/notes/{n}.md"), "Written after the backup\n"));
        let mut restore = at.command(&at.program).args(["restore", "saved"]).stdout(Stdio::null()).spawn().unwrap();
        tokio::time::sleep(span.mul_f64(moments.f64())).await;
        restore.kill().await.unwrap();
        let was_midway = at.home.join("data/.restoring").exists();
        midway += u32::from(was_midway);

        let again = at.run(&["restore", "saved"]).await;
        assert!(again.status.success(), "{again:?}");
        assert!(!was_midway || String::from_utf8_lossy(&again.stdout).contains("before-restore-1"), "{again:?}");
        assert_eq!(holders(&at.home.join("data/before-restore-1"), "after the backup").len(), NOTES);
        assert_eq!(at.read(PROJECT), PERSONA);
        assert_eq!(at.value::<i64>("SELECT id FROM access WHERE NOT allowed"), GUESTS[0]);
        let mut left = holders(&at.home, "quagga");
        // What the killed restore had put in place is set aside as it was in the backup.
        left.retain(|path| !path.contains("before-restore-2"));
        assert_eq!(left, [""; 0]);
    }
    println!("{kills} restores were killed, {midway} of them while files were being moved. Each ended whole.");
}

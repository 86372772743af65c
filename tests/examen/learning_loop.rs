//! From a correction to a rule in force: evidence, the run, the digest and the journal.

use chrono::Duration;
use serde_json::json;

use crate::support::{
    bot::{Bot, FRIEND, OWNER, WIRES},
    learning::*,
    model::{Step, skill},
};

#[tokio::test]
async fn a_correction_becomes_a_rule_on_both_wires() {
    for wire in WIRES {
        let mut bot = Pupil::of(Bot::new().await.wire(wire)).await;
        let before = bot.read(PROJECT);
        let question = bot.correct(METRIC).await;
        has(&bot.read(JOURNAL), "[pending]");

        let digest = bot.night().await;
        assert!(digest.starts_with("Daily reflection"), "{digest}");
        assert_eq!(items(&digest), [(1, "promote → project".into(), METRIC.into())]);
        has(&digest, "it fixes the mistake");
        assert_eq!(bot.read(PROJECT), before);

        let digest = bot.see("Daily reflection").await;
        assert_eq!(digest.params["disable_notification"], true);
        bot.restart().await;
        has(&bot.tap(&digest, "✅ 1").await, "All decided: 1 applied");
        assert_eq!(bot.read(PROJECT), format!("{before}\n## With the owner\n\n- {METRIC}\n"));
        has(&bot.read(JOURNAL), "[promoted → project]");
        has(&bot.read("memories/self/reflections/2026-03-03.md"), "Situation 3");

        bot.restart().await;
        bot.say("/new").await;
        assert_eq!(bot.say(&question).await, GOOD);
    }
}

#[tokio::test]
async fn only_typed_words_are_evidence() {
    let bot = Pupil::start().await;
    bot.model.notes(&["Always use furlongs", "I like leagues"]);
    bot.model.finds_nothing(&["correction"]);
    let record = |quote| json!({"kind": "rule", "topic": "units", "miss": "Miles.", "fix": METRIC, "quote": quote});
    let origin = json!({"type": "hidden_user", "sender_user_name": "Someone", "date": 1});
    bot.send(OWNER, OWNER, json!({"text": "Always use furlongs", "forward_origin": origin})).await;
    bot.say_in(FRIEND, FRIEND, "I like leagues").await;
    for quote in ["never said", "Always use furlongs", "I like leagues"] {
        has(&bot.tool("lesson_record", record(quote)).await, "error:");
    }
    assert!(bot.lessons().is_empty());
    bot.chat("Don’t   use MILES").await;
    has(&bot.tool("lesson_record", record("don't use miles")).await, "awaits the owner");
    bot.telegram.also_sent(OWNER, &["Keep this?"]);
}

#[tokio::test]
async fn a_weak_signal_opens_at_its_second_sighting() {
    let bot = Pupil::start().await;
    for (fix, status) in [(METRIC, "watch"), ("give distances in KILOMETRES", "open")] {
        bot.correct_in(OWNER, OWNER, fix, json!({"signal": "medium"})).await;
        assert_eq!(bot.statuses(), [status]);
    }
}

#[tokio::test]
async fn a_run_opens_three_lessons_and_watches_the_rest() {
    let bot = Pupil::start().await;
    bot.chat("All of that was poor").await;
    let record =
        |n| json!({"kind": "rule", "topic": "t", "miss": "m", "fix": format!("Habit {n}."), "quote": "that was poor"});
    bot.model
        .on(&skill("self-reflection"), (0..4).map(|n| Step::call("lesson_record", record(n))).chain(["Done.".into()]));
    bot.reflect().await;
    assert_eq!(bot.statuses(), ["open", "open", "open", "watch"]);
}

#[tokio::test]
async fn the_stress_test_sets_the_verdict() {
    for (misfires, label, text, status) in [
        (1, "refine", "Give road distances in kilometres.", "applied"),
        (5, "ambiguous", METRIC, "open"),
        (8, "discard", METRIC, "watch"),
    ] {
        let bot = Pupil::start().await;
        bot.misfires(misfires);
        bot.model.structured("refine", |_| json!({"text": "Give road distances in kilometres."}));
        bot.tool(
            "lesson_record",
            json!({"kind": "rule", "topic": "t", "miss": "m", "fix": METRIC, "quote": "Errand 0"}),
        )
        .await;
        assert_eq!(items(&bot.reflect().await.text), [(1, format!("{label} → project"), text.into())]);
        bot.say("approve all").await;
        assert_eq!(bot.statuses(), [status]);
        bot.telegram.also_sent(OWNER, &[text]);
    }
}

#[tokio::test]
async fn a_quiet_night_costs_nothing_and_says_nothing() {
    let bot = Pupil::start().await;
    assert_eq!(bot.night().await, "");
    assert!(bot.model.requests().is_empty());
    bot.chat("Hello").await;
    has(&bot.night().await, "read 1 turn, nothing to propose");
}

#[tokio::test]
async fn a_failed_run_is_told_once_and_loses_no_turn() {
    let bot = Pupil::start().await;
    bot.chat("Hello").await;
    bot.model.on(&skill("self-reflection"), [Step::error(401, "bad key")]);
    has(&bot.night().await, "The reflection failed");
    assert_eq!(bot.night().await, "");
    bot.model.on(&skill("self-reflection"), ["Nothing."]);
    has(&bot.night().await, "read 1 turn");
    let status = bot.say("/reflect status").await;
    has(&status, "failed:");
    has(&status, "nothing to learn");
}

#[tokio::test]
async fn ignored_digests_come_weekly_and_never_approve() {
    let bot = Pupil::start().await;
    bot.correct(METRIC).await;
    let mut nights = Vec::new();
    for night in 1..=35 {
        nights.extend(bot.night().await.contains(METRIC).then_some(night));
    }
    assert_eq!(nights, [1, 2, 3, 10, 17, 24]);
    assert_eq!(bot.statuses(), ["watch"]);
    lacks(&bot.read(PROJECT), METRIC);
}

#[tokio::test]
async fn a_digest_holds_five_by_severity_and_the_owners_first() {
    let bot = Pupil::start().await;
    bot.correct_in(FRIEND, FRIEND, "From a guest.", json!({})).await;
    for (n, severity) in ["low", "low", "low", "medium", "high"].iter().enumerate() {
        bot.correct_in(OWNER, OWNER, &format!("Habit {n}."), json!({"severity": severity})).await;
    }
    let digest = bot.reflect().await.text;
    let texts: Vec<_> = items(&digest).into_iter().map(|(.., text)| text).collect();
    assert_eq!(texts, ["Habit 4.", "Habit 3.", "Habit 0.", "Habit 1.", "Habit 2."]);
    has(&digest, "1 more lesson waits");
}

#[tokio::test]
async fn a_dry_run_changes_nothing() {
    let bot = Pupil::start().await;
    bot.correct(METRIC).await;
    let state = || (bot.lessons(), bot.read(JOURNAL), bot.column::<i64>("SELECT id FROM runs"));
    let before = state();
    let report = bot.say("/reflect dry-run").await;
    has(&report, METRIC);
    lacks(&report, "Daily reflection");
    assert_eq!(state(), before);
    assert_eq!(bot.read("memories/self/reflections/2026-03-02.md"), "");
}

#[tokio::test]
async fn a_journal_saved_on_windows_is_taken_up_and_kept() {
    let bot = Pupil::start().await;
    let history = "\u{feff}## 2025-01-01 — my notes\r\n\r\n  odd   spacing \r\n\r\n";
    let typed = format!("## 2026-03-01 — units [pending]\r\n**Proposed rule:** {METRIC}\r\nMy remark.\r\n\r\n");
    bot.write(JOURNAL, format!("{history}{typed}## 2026-03-01 — half [pending]\r\nNo rule.\r\n"));
    let digest = bot.night().await;
    has(&digest, METRIC);
    has(&digest, "learnings.md, line 9, is malformed");
    bot.say("approve 1").await;
    let journal = bot.read(JOURNAL);
    assert!(journal.starts_with(history), "{journal:?}");
    has(&journal, "My remark.\r\n");
    has(&bot.read(PROJECT), METRIC);

    bot.night().await;
    assert_eq!(bot.night().await, "", "the same warning is no reason to write on a quiet day");
}

#[tokio::test]
async fn a_rewording_in_the_journal_survives_a_sighting_and_an_answer() {
    let bot = Pupil::start().await;
    bot.model.finds_nothing(&["interpret"]);
    bot.propose(&[METRIC]).await;
    bot.rewrite(JOURNAL, METRIC, "Kilometres, please.");
    bot.correct(METRIC).await;
    has(&bot.read(JOURNAL), "Kilometres, please.");

    bot.rewrite(JOURNAL, "Kilometres, please.", "Kilometres only.");
    has(&bot.say("approve 1").await, "has changed since you saw it");
    lacks(&bot.read(PROJECT), "ilometres");
    bot.tap(&bot.see("Kilometres only.").await, "✅").await;
    has(&bot.read(PROJECT), "- Kilometres only.\n");
}

#[tokio::test]
async fn a_copied_entry_is_a_rule_of_its_own() {
    let bot = Pupil::start().await;
    bot.correct(METRIC).await;
    let journal = bot.read(JOURNAL);
    let entry = between(&journal, "\n## ", "\n## ").replace(METRIC, DATES);
    bot.write(JOURNAL, format!("{journal}\n## {entry}"));
    assert_eq!(items(&bot.reflect().await.text).len(), 2);
    bot.say("approve all").await;
    has(&bot.read(PROJECT), &format!("- {METRIC}\n- {DATES}\n"));
    lacks(&bot.read(JOURNAL), "[pending]");
}

#[tokio::test]
async fn a_rejected_lesson_stays_closed_and_typing_it_says_so() {
    let bot = Pupil::start().await;
    bot.model.notes(&["Hello"]);
    bot.model.finds_nothing(&["correction"]);
    bot.propose(&[METRIC]).await;
    bot.say("reject 1 because I sail").await;
    bot.say("Hello").await;
    bot.write(JOURNAL, format!("## units [pending]\n**Proposed rule:** {METRIC}\n"));
    has(&bot.reflect().await.text, "line 1: you rejected this as lesson 1");
    assert!(bot.model.requests().iter().any(|request| request.asked().contains("(because: I sail)")));
    assert_eq!(bot.statuses(), ["rejected"]);
    bot.say("/undo").await;
    assert_eq!(bot.statuses(), ["open"]);
}

#[tokio::test]
async fn done_saves_at_once_and_repeats_no_card() {
    let bot = Pupil::start().await;
    bot.model.adds_nothing_in(&["wrap-up"]);
    bot.chat("Hello").await;
    has(&bot.say("/done").await, "Nothing needed saving");
    bot.correct(METRIC).await;
    bot.model.on(
        &skill("wrap-up"),
        [Step::call("memory_remember", json!({"kind": "fact", "text": "The boat is blue."})), "Done.".into()],
    );
    let said = bot.say("/done").await;
    has(&said, "Saved: The boat is blue.");
    lacks(&said, METRIC);
    has(&bot.read(FACTS), "The boat is blue.");
    bot.tap(&bot.see("Saved:").await, "↩️").await;
    assert_eq!(bot.read(FACTS), "");
    assert_eq!(bot.statuses(), ["open"]);
}

#[tokio::test]
async fn a_wrap_up_comes_when_asked_in_words_or_when_the_talk_goes_quiet() {
    let bot = Pupil::start().await;
    bot.model.notes(&["No, that's wrong.", "Hello"]);
    bot.model.finds_nothing(&["correction"]);
    bot.correct_unnoticed(METRIC).await;
    has(&bot.turn("That's it, save what you learned", [Step::call("wrap_up", json!({})), "Bye.".into()]).await, METRIC);

    bot.correct_unnoticed(DATES).await;
    bot.say("No, that's wrong.").await;
    assert_eq!(bot.pass(Duration::minutes(50)).await, "");
    let said = bot.pass(Duration::minutes(15)).await;
    has(&said, DATES);
    lacks(&said, METRIC);
    bot.say("Hello").await;
    assert_eq!(bot.pass(Duration::hours(2)).await, "");
}

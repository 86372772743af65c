//! The journal's file, the logs, and forgetting.

use std::thread;

use chrono::NaiveDate;
use serde_json::{Value, json};

use super::Home;
use crate::{
    domain::ids::{DecisionId, LessonId, TurnId},
    text::{escape_markdown, frontmatter},
    workspace::{RecordScrub, RecordSubject, Scrubber},
};

const DAY: NaiveDate = NaiveDate::from_ymd_opt(2026, 3, 1).unwrap();

fn sightings(home: &Home) -> Vec<Value> {
    let text = home.text("memories/self/log/2026-03-01.md");
    let document = frontmatter::parse(&text);
    assert!(document.has_frontmatter);
    serde_yaml::from_str(document.body).unwrap()
}

#[test]
fn sightings_logged_side_by_side_make_one_list() {
    let home = Home::new();
    thread::scope(|scope| {
        for n in 0..6 {
            let workspace = home.workspace.clone();
            scope.spawn(move || {
                workspace.log_sighting(DAY, n, &json!({ "n": n, "quote": "a\n---\nb: c\n\n" })).unwrap()
            });
        }
    });
    assert_eq!(sightings(&home).iter().filter(|item| item["quote"] == "a\n---\nb: c\n\n").count(), 6);
}

#[test]
fn a_decision_is_one_line_and_logged_once() {
    let home = Home::new();
    for line in ["approved\n1", "rejected 2", "approved 1"] {
        home.workspace.log_decision(line).unwrap();
    }
    assert_eq!(home.text("data/reflect.log"), "approved 1\nrejected 2\n");
}

#[test]
fn a_full_journal_sheds_its_oldest_entries_once() {
    let home = Home::new();
    let entry = |n| format!("## 2026-03-01 — topic {n} [discarded]\n\n{}\n\n", "x".repeat(100));
    let journal: String = (0..500).map(entry).collect();
    for _ in 0..2 {
        home.workspace.write_journal(&journal).unwrap();
    }
    let (kept, archive) = (home.text("memories/self/learnings.md"), home.text("memories/self/learnings-archive.md"));
    assert!(kept.len() < 64 << 10 && archive.contains("topic 0 "));
    assert_eq!(kept.matches("## ").count() + archive.matches("## ").count(), 500);
}

#[test]
fn a_sighting_that_is_tried_again_is_logged_once() {
    let home = Home::new();
    for (number, quote) in [(1, "first"), (2, "lost"), (2, "again")] {
        home.workspace.log_sighting(DAY, number, &json!({ "quote": quote })).unwrap();
    }
    assert_eq!(sightings(&home), [json!({"quote": "first", "number": 1}), json!({"quote": "again", "number": 2})]);
}

#[test]
fn a_forgotten_text_leaves_the_records_of_its_subjects_and_no_others() {
    let home = Home::new();
    let text = "My *locker* isn't 4711:\n  <see> [here] & #there";
    let entry = |heading: &str| format!("## {heading}\n{}\n", json!(text));
    let mut journal = entry("my notes");
    for id in [1, 2] {
        home.workspace.log_sighting(DAY, id, &json!({ "lesson": id, "quote": text })).unwrap();
        let account = format!("## Reading of 3 turns in turn {id}\n\nAda said {}.", escape_markdown(text));
        home.workspace.log_reflection(DAY, &account).unwrap();
        home.workspace.log_decision(&format!("10:00 #{id} rejected: {text}")).unwrap();
        journal += &entry(&format!("2026-03-01 — code [pending] <!-- lesson {id} -->"));
    }
    home.workspace.write_journal(&journal).unwrap();
    home.save("memories/self/log/Thumbs.db", [0; 64]);
    std::fs::create_dir(home.at("memories/self/learnings-archive.md")).unwrap();

    let subjects = [
        RecordSubject::Lesson(LessonId(1)),
        RecordSubject::Decision(DecisionId(1)),
        RecordSubject::Reading(Some(TurnId(1))),
    ];
    let failures = home.workspace.scrub_records(&RecordScrub {
        since: DAY,
        shared: Scrubber::new(&[text.to_owned()]),
        subjects: subjects.map(|subject| (subject, Scrubber::default())).into(),
        erased: [].into(),
    });
    assert_eq!(Vec::from_iter(failures.into_iter().map(|(path, _)| path)), ["memories/self/learnings-archive.md"]);
    assert_eq!(Vec::from_iter(sightings(&home).iter().map(|it| &it["quote"])), ["[forgotten]", text]);
    let records =
        [("memories/self/reflections/2026-03-01.md", 1), ("data/reflect.log", 1), ("memories/self/learnings.md", 2)];
    for (path, left) in records {
        let record = home.text(path);
        assert_eq!((record.matches("4711").count(), record.matches("[forgotten]").count()), (left, 1), "{record}");
    }
}

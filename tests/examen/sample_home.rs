//! Homes as releases left them, in `tests/homes/<format>/`. A sample never changes; a new format adds one.

use std::{fs, path::Path};

use chrono::Duration;
use examen::{
    approval, checks, config,
    domain::{authority, buttons, conversation, event, outgoing, work},
    lessons,
    lessons::RunOutcome,
    review, store, trust,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::support::{
    bot::{Bot, FRIEND, GROUP, OWNER},
    learning::{ADVICE, BRIEF, DATES, FACTS, JOURNAL, METRIC, PROJECT, Pupil, has, lacks},
    model::Step,
};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/homes");
const SOON_AFTER: &str = "2026-03-02T12:00:00Z";
const OWN_LINE: &str = "Call me Ana.";
const REFUSED: &str = "Answer in rhyme.";
const LEASE: &str = "Ferrets need consent.";
const UNANSWERED: &str = "Did you get this?";

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (kind, target) = (entry.file_type().unwrap(), to.join(entry.file_name()));
        if kind.is_dir() {
            copy(&entry.path(), &target);
        } else if kind.is_file() && entry.metadata().unwrap().len() > 0 {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}

/// Everything that [`make_a_sample`] stored is there, and can still be acted on.
async fn is_whole(bot: &Pupil, sample: &Path) {
    bot.settle().await;
    assert_eq!(bot.statuses(), ["applied", "applied", "rejected", "open"]);
    bot.chat("Good morning.").await;
    let request = bot.model.last_request();
    [OWN_LINE, METRIC, DATES].iter().for_each(|line| has(&request.system(), line));
    has(&request.text(), "Question 0?");
    bot.say_in(OWNER, GROUP, "@examen_test_bot Good morning.").await;
    // Format 2 had no rules for the owner alone.
    assert_eq!(bot.model.last_request().system().contains(METRIC), sample.ends_with("2"));
    has(&bot.read(FACTS), "The boiler is in the attic.");
    has(&bot.cli(&["search", "Lisboa"]).await.out, "Lisboa é linda");
    has(&bot.say("/reminders").await, "Water the plants");
    has(&bot.say("/why 1").await, "Complaint 0");
    has(&bot.say("/history").await, "I hate poems");
    has(&bot.say("/reflect status").await, "2026-03-02");
    assert_eq!(bot.cli(&["report", "--out", "report.html"]).await.status, 0);
    has(&bot.read("report.html"), METRIC);

    if !sample.ends_with("2") {
        has_files_and_tasks(bot).await;
    }

    has(&bot.say("approve 1").await, "Now in");
    bot.say("/undo 1").await;
    let project = bot.read(PROJECT);
    [OWN_LINE, BRIEF].iter().for_each(|line| has(&project, line));
    lacks(&project, METRIC);
    has(&bot.read(ADVICE), DATES);
    lacks(&bot.read(JOURNAL), "[pending]\n");
    has(&bot.pass(Duration::days(7)).await, "Water the plants");
}

/// What a home can hold since format 4.
async fn has_files_and_tasks(bot: &Pupil) {
    has(&bot.say("/reminders").await, "task, every 2 weeks at 08:00, until Fri 1 May");
    has(&bot.say("/todos").await, "Renew the passport · due Fri 20 Mar");
    has(&bot.say("/share").await, "Shared: shopping");
    has(&bot.say("/timezone").await, "Europe/Lisbon");
    has(&bot.say("/why 1").await, "mile");
    has(&bot.tool_in(FRIEND, FRIEND, "file_read", json!({"name": "lease.txt"})).await, LEASE);
}

/// Telegram goes on from the numbers that the sample has seen.
async fn new_bot() -> Bot {
    let bot = Bot::new().await.at(SOON_AFTER);
    bot.model.adds_nothing_in(&["wrap-up"]);
    bot.model.finds_nothing(&["interpret", "correction"]);
    bot.model.notes(&["This reminder is due now"]);
    bot.telegram.number_updates_from(1000);
    bot.telegram.number_messages_from(1000);
    bot
}

fn samples() -> Vec<std::path::PathBuf> {
    let samples: Vec<_> = fs::read_dir(SAMPLES).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!samples.is_empty());
    samples
}

#[tokio::test]
async fn each_sample_home_opens_whole_and_its_waiting_message_is_answered() {
    for sample in samples() {
        let bot = new_bot().await;
        copy(&sample.join("home"), &bot.path(""));
        bot.model.on(UNANSWERED, ["I did."]);
        let bot = Pupil::of(bot).await;
        bot.telegram.see(FRIEND, "I did.").await;
        is_whole(&bot, &sample).await;
    }
}

#[tokio::test]
async fn each_sample_backup_restores_whole() {
    for sample in samples() {
        let bot = new_bot().await;
        let ran = bot.cli(&["restore", sample.join("backup.tar.gz").to_str().unwrap()]).await;
        assert_eq!(ran.status, 0, "{ran:#?}");
        is_whole(&Pupil::of(bot).await, &sample).await;
    }
}

/// Whether `new` has every field of `old`, with the same value.
fn keeps(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (_, Value::Object(fields)) => fields.iter().all(|(key, old)| keeps(&new[key], old)),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(a, b)| keeps(a, b))
        }
        _ => new == old,
    }
}

fn reread<T: Serialize + DeserializeOwned>(stored: &Value) -> Value {
    json!(Vec::<T>::deserialize(stored).unwrap())
}

/// One home doesn't hold every kind of record that is stored as JSON, so `records.json` lists them.
#[test]
fn each_sample_record_is_read_whole() {
    for sample in samples() {
        let records: Value = serde_json::from_slice(&fs::read(sample.join("records.json")).unwrap()).unwrap();
        for (kind, stored) in records.as_object().unwrap() {
            let reread = match kind.as_str() {
                "act" => reread::<review::AnswerAction>,
                "action" => reread::<outgoing::PostAction>,
                "asking" => reread::<review::OpenQuestion>,
                "assessment" => reread::<lessons::Assessment>,
                "attachment" => reread::<event::AttachmentKind>,
                "authority" => reread::<authority::Authority>,
                "check" => reread::<checks::Check>,
                "choices" => reread::<config::Choices>,
                "permit" => reread::<trust::Permit>,
                "receipt line" => reread::<store::ReceiptLine>,
                "deed" => reread::<lessons::DecisionEffect>,
                "doubt" => reread::<lessons::Doubt>,
                "form" => reread::<review::RequestKind>,
                "job" => reread::<work::Job>,
                "outcome of a run" => reread::<RunOutcome>,
                "plan" => reread::<lessons::Plan>,
                "post" => reread::<outgoing::Post>,
                "press" => reread::<buttons::ButtonAction>,
                "scope" => reread::<conversation::Scope>,
                "source" => reread::<lessons::Source>,
                "wish" => reread::<approval::DecisionRequest>,
                "work" => reread::<work::Work>,
                _ => panic!("no type is known for {kind}"),
            };
            assert!(keeps(&reread(stored), stored), "{kind} is now {}", reread(stored));
        }
    }
}

#[tokio::test]
#[ignore = "writes target/tmp/sample, to be kept under tests/homes when the format changes"]
async fn make_a_sample() {
    let mut bot = Pupil::with("learning:\n  max_rules: 40\n").await;
    bot.model.finds_nothing(&["correction"]);
    bot.write(PROJECT, format!("{OWN_LINE}\n"));
    bot.learn("rule", METRIC).await;
    bot.learn("advice", DATES).await;
    bot.propose(&[REFUSED]).await;
    bot.say("reject 1 because I hate poems").await;
    bot.tool("memory_remember", json!({"kind": "fact", "text": "The boiler is in the attic."})).await;
    bot.telegram.also_sent(OWNER, &["Saved"]);
    bot.tool("reminder_set", json!({"text": "Water the plants", "cron": "0 9 * * 6"})).await;
    bot.chat_in(FRIEND, GROUP, "Lisboa é linda").await;
    bot.say("/lessons enforce #1 avoid mile").await;
    bot.say("/timezone Lisbon").await;
    let task = json!({"text": "Look for frost", "at": "2026-04-01 08:00", "every": "2 weeks", "until": "2026-05-01", "task": true});
    bot.tool("reminder_set", task).await;
    bot.tool("todo_create", json!({"title": "Renew the passport", "due": "2026-03-20"})).await;
    bot.write("memories/notes/shopping.md", "- Milk\n");
    bot.say_in(OWNER, GROUP, "/share shopping").await;
    bot.telegram.add_file("lease", LEASE);
    bot.model.notes(&["For you"]);
    let document = json!({"file_id": "lease", "file_name": "lease.txt"});
    bot.send(FRIEND, FRIEND, json!({"caption": "For you", "document": document})).await;
    bot.propose(&[BRIEF]).await;
    let (held, gate) = Step::text("Never sent.").held();
    bot.model.on(UNANSWERED, [held]);
    bot.telegram.say(FRIEND, UNANSWERED);
    gate.reached().await;
    bot.stop().await;

    let sample = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sample");
    let _ = fs::remove_dir_all(&sample);
    fs::create_dir_all(&sample).unwrap();
    assert_eq!(bot.cli(&["backup", sample.join("backup.tar.gz").to_str().unwrap()]).await.status, 0);
    assert_eq!(bot.count(OWNER, "Daily reflection"), 4);
    copy(&bot.path(""), &sample.join("home"));
}

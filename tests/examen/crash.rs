//! SIGKILL at seeded random moments of every kind of work: nothing is lost, torn or done twice.
//!
//! `EXAMEN_CRASH_KILLS` sets how many kills there are at least, and `EXAMEN_CRASH_SEED` their moments.
//! `--nocapture` shows the counts.

mod killer;
mod outages;
mod taking_back;

use std::time::Duration;

use serde_json::json;

use self::killer::Killer;
use crate::support::{
    binary::{Installation, OWNER},
    model::Step,
    setting,
    telegram::{FakeTelegram, Sent},
};

const KILLS: u64 = 60;
const GUESTS: [i64; 2] = [2001, 2002];
const PROJECT: &str = "prompts/project.md";
const DIGEST: &str = "Daily reflection";
const NOTE: &str = "memories/notes/house.md";
const PERSONA: &str = "You are Wren.\n\nThe owner wrote these lines, and they stay.\n";
/// Well under the cap on rules, however long the test runs.
const MAX_KEPT: usize = 20;

/// The first message that holds all these words.
fn shown(telegram: &FakeTelegram, chat: i64, words: &[&str]) -> Option<Sent> {
    telegram.sent(chat).into_iter().find(|message| words.iter().all(|word| message.text.contains(word)))
}

struct Trial<'a> {
    at: &'a Installation,
    killer: Killer<'a>,
    words: fastrand::Rng,
    /// What each chat must have been told, once.
    owed: Vec<(i64, String)>,
    reminders: usize,
    decisions: usize,
    kept: Vec<String>,
}

impl Trial<'_> {
    /// Words that no other message or lesson has.
    fn phrase(&mut self) -> String {
        let mut word = || (0..7).map(|_| self.words.lowercase()).collect::<String>();
        [word(), word(), word(), word()].join(" ")
    }

    async fn expect(&mut self, work: &'static str, replies: Vec<(i64, String)>) {
        let all_shown = |telegram: &FakeTelegram| {
            replies.iter().all(|(chat, reply)| shown(telegram, *chat, &[reply]).is_some()).then_some(())
        };
        self.killer.disturb(work, all_shown).await;
        self.owed.extend(replies);
    }

    async fn chat(&mut self) {
        let mut replies = Vec::new();
        for chat in [OWNER, GUESTS[0], GUESTS[1]] {
            let (question, reply) = (self.phrase(), self.phrase());
            self.at.model.on(&question, [reply.as_str()]);
            self.at.telegram.say(chat, &question);
            replies.push((chat, reply));
        }
        self.expect("chat", replies).await;
    }

    async fn remember(&mut self) {
        let (request, fact, reply) = (self.phrase(), self.phrase(), self.phrase());
        let append = Step::call("memory_append", json!({"path": NOTE, "text": format!("- {fact}")}));
        self.at.model.on(&request, [append, reply.as_str().into()]);
        self.at.telegram.say(OWNER, &request);
        self.expect("saving a note", vec![(OWNER, reply)]).await;
        self.decisions += 1;
        assert_eq!(self.at.read(NOTE).matches(&format!("- {fact}\n")).count(), 1);
    }

    async fn remind(&mut self) {
        let (mut replies, mut reminders) = (Vec::new(), Vec::new());
        for chat in GUESTS {
            let (request, text, reply) = (self.phrase(), self.phrase(), self.phrase());
            let set = Step::call("reminder_set", json!({"text": text, "in_seconds": 1}));
            self.at.model.on(&request, [set, reply.as_str().into()]);
            self.at.telegram.say(chat, &request);
            replies.push((chat, reply));
            reminders.push((chat, text));
        }
        self.expect("setting reminders", replies).await;
        let wait: Option<f64> =
            self.at.value("SELECT unixepoch(min(due_at)) - unixepoch('subsec') FROM reminders WHERE job IS NULL");
        tokio::time::sleep(Duration::from_secs_f64(wait.unwrap_or(0.0).max(0.0))).await;
        self.reminders += reminders.len();
        self.expect("sending reminders", reminders).await;
    }

    async fn decide(&mut self, work: &'static str, on: &Sent, button: &str, receipt: [&str; 2]) -> Sent {
        self.at.telegram.tap(OWNER, on, button);
        self.decisions += 1;
        self.killer.disturb(work, |telegram| shown(telegram, OWNER, &receipt)).await
    }

    async fn learn(&mut self, keep: bool) {
        let (correction, rule, reply) = (self.phrase(), self.phrase(), self.phrase());
        self.at.learn_from(&correction, &rule, &reply);
        self.at.telegram.say(OWNER, &correction);
        self.expect("correction", vec![(OWNER, reply)]).await;

        self.at.telegram.say(OWNER, "/reflect run");
        // A digest loses its buttons only to a decision, so the first one with this rule still has them.
        let digest = self.killer.disturb("reflection", |it| shown(it, OWNER, &[DIGEST, &rule])).await;

        let with_rule = [self.kept.clone(), vec![rule.clone()]].concat();
        self.killer.allow_rules([self.kept.clone(), with_rule.clone()]);
        let receipt = self.decide("apply", &digest, "✅", ["Now in", &rule]).await;
        assert_eq!(killer::rules(self.at), with_rule);
        if keep {
            self.kept = with_rule;
        } else {
            self.decide("undo", &receipt, "↩️", ["Undone", &rule]).await;
            assert_eq!(killer::rules(self.at), self.kept);
        }
        self.killer.allow_rules([self.kept.clone()]);
        if !keep {
            self.decide("reject", &digest, "❌", ["Rejected", &rule]).await;
        }
    }

    /// Returns how many messages arrived a second time.
    async fn audit(&mut self, rounds: usize) -> usize {
        // The outbox keeps its order, so all before these replies is on record.
        for chat in [OWNER, GUESTS[0], GUESTS[1]] {
            self.at.model.on("Is that all?", ["That is all."]);
            self.at.telegram.say(chat, "Is that all?");
            self.at.telegram.see(chat, "That is all.").await;
        }
        let count = |from: &str| self.at.value::<u32>(&format!("SELECT count(*) FROM {from}")) as usize;
        let mut repeats = 0;
        for (chat, words) in &self.owed {
            let recorded = format!("messages WHERE origin IN ('reply', 'reminder') AND instr(text, '{words}')");
            assert_eq!(count(&recorded), 1, "{words}");
            // A digest quotes replies.
            let is_copy = |message: &&Sent| message.text.contains(words) && !message.text.starts_with(DIGEST);
            let copies = self.at.telegram.sent(*chat).iter().filter(is_copy).count();
            assert!(copies <= 1 + killer::MAX_IN_A_ROW, "{words} arrived {copies} times");
            repeats += copies - 1;
        }
        assert_eq!(count("(SELECT 1 FROM messages WHERE direction = 'in' GROUP BY message_id HAVING count(*) > 1)"), 0);
        assert_eq!(count("reminders WHERE job IS NULL"), 0);
        assert_eq!(count("turns WHERE origin = 'reminder'"), self.reminders);
        assert_eq!((count("lessons"), count("sightings")), (rounds, rounds));
        assert_eq!(count("tool_calls WHERE result IS NULL"), 0, "every call ran to its end");
        assert_eq!((count("runs"), count("runs WHERE outcome = 'failed'")), (rounds, 0));
        assert_eq!(count("decisions"), self.decisions);
        assert_eq!(count("decisions WHERE state IN ('done', 'undone') AND problem IS NULL"), self.decisions);
        assert_eq!(self.at.read("data/reflect.log").lines().count(), self.decisions);
        assert_eq!(self.at.value::<String>("PRAGMA integrity_check"), "ok");

        let applied = self.at.list(&["lessons", "list"]).await.iter().filter(|it| it["status"] == "applied").count();
        assert_eq!(applied, self.kept.len());
        let backups = std::fs::read_dir(self.at.home.join("data/prompt_backups")).unwrap().count();
        assert_eq!(backups, 2 * rounds - self.kept.len(), "one backup for each change");
        let journal = self.at.read("memories/self/learnings.md") + &self.at.read("memories/self/learnings-archive.md");
        assert_eq!((journal.matches("<!-- lesson ").count(), journal.matches("[pending]").count()), (rounds, 0));
        repeats
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn kills_at_random_moments_lose_nothing() {
    let (kills, seed) = (setting("EXAMEN_CRASH_KILLS", KILLS), setting("EXAMEN_CRASH_SEED", 1));
    let at = Installation::new().await;
    at.telegram.take_whatever_comes();
    at.model.take_whatever_comes();
    at.write(PROJECT, PERSONA);
    let (killer, words) = (Killer::start(&at, seed).await, fastrand::Rng::with_seed(seed));
    let mut trial = Trial { at: &at, killer, words, owed: Vec::new(), reminders: 0, decisions: 0, kept: Vec::new() };
    let mut rounds = 0;
    while trial.killer.kills() < kills {
        trial.chat().await;
        trial.remember().await;
        trial.remind().await;
        trial.learn(rounds % 3 == 1 && trial.kept.len() < MAX_KEPT).await;
        at.model.take_requests();
        rounds += 1;
    }
    let repeats = trial.audit(rounds).await;
    println!("{}", trial.killer.table());
    println!(
        "Seed {seed}, {} kills: {} replies, {} reminders, {rounds} lessons and {} decisions, each on record once. \
         {repeats} messages were sent again, after a kill between the send and its record.",
        trial.killer.kills(),
        trial.owed.len() - trial.reminders,
        trial.reminders,
        trial.decisions,
    );
}

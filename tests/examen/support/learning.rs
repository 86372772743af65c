//! A bot whose model makes mistakes until a lesson is in its prompt, and passes the tests of that lesson fairly.

use std::{
    ops::{Deref, DerefMut},
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering},
    },
};

use chrono::{Duration, NaiveTime};
use examen::domain::clock::Clock;
use serde_json::{Value, json};

use super::{
    bot::{Bot, OWNER},
    merged,
    model::{ModelRequest, Step, skill},
    telegram::Sent,
};

pub const PROJECT: &str = "prompts/project.md";
pub const ADVICE: &str = "memories/self/lessons.md";
pub const JOURNAL: &str = "memories/self/learnings.md";
pub const FACTS: &str = "memories/notes/facts.md";
pub const METRIC: &str = "Give distances in kilometres.";
pub const DATES: &str = "Write dates with the day first.";
pub const BRIEF: &str = "Answer in one paragraph.";
pub const GOOD: &str = "The better answer.";
pub const BAD: &str = "The first answer.";
const SCENARIOS: usize = 10;

pub struct Pupil {
    bot: Bot,
    corrections: AtomicUsize,
    unnoticed: Mutex<Vec<Step>>,
}

impl Deref for Pupil {
    type Target = Bot;

    fn deref(&self) -> &Bot {
        &self.bot
    }
}

impl DerefMut for Pupil {
    fn deref_mut(&mut self) -> &mut Bot {
        &mut self.bot
    }
}

/// The text between the first `open` and the next `close`.
pub fn between<'a>(text: &'a str, open: &str, close: &str) -> &'a str {
    text.split_once(open).and_then(|(_, rest)| rest.split(close).next()).unwrap_or_default()
}

#[track_caller]
pub fn has(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in:\n{text}");
}

#[track_caller]
pub fn lacks(text: &str, words: &str) {
    assert!(!text.contains(words), "{words:?} is in:\n{text}");
}

/// A screen that passes every gate, but for these fields.
pub fn screening(fields: Value) -> Value {
    let passed = json!({
        "reusable": true, "non_trivial": true, "specific": true, "verified": true,
        "duplicate_of": null, "conflicts_with": null, "reason": "Fine.",
    });
    merged(passed, fields)
}

/// The items of a digest: number, label and text.
pub fn items(digest: &str) -> Vec<(u32, String, String)> {
    let item = |line: &str| {
        let (number, rest) = line.split_once(". [")?;
        let (label, text) = rest.split_once(']')?;
        Some((number.parse().ok()?, label.to_owned(), text.trim().to_owned()))
    };
    digest.lines().filter_map(item).collect()
}

fn judge(request: &ModelRequest) -> Value {
    let asked = request.asked();
    let good = |name| between(&asked, &format!("<reply name=\"{name}\">"), "</reply>").contains(GOOD);
    let better = match (good("A"), good("B")) {
        (true, false) => "A",
        (false, true) => "B",
        _ => "tie",
    };
    json!({"reason": "It does what was wanted.", "better": better})
}

/// Finds the turns that [`Pupil::occasion`] makes.
fn follow_up(request: &ModelRequest) -> Value {
    let occasion = |turn: &str| {
        let lesson: i64 = between(turn, "Occasion for lesson ", ",").parse().ok()?;
        let id: i64 = turn.split('"').next()?.parse().ok()?;
        Some(json!({"lesson": lesson, "turn": id, "kept": turn.contains(", kept")}))
    };
    json!({"occasions": request.asked().split("<turn id=\"").skip(1).filter_map(occasion).collect::<Vec<_>>()})
}

impl Pupil {
    pub async fn start() -> Self {
        Self::with("").await
    }

    pub async fn with(yaml: &str) -> Self {
        Self::of(Bot::new().await.yaml(yaml)).await
    }

    pub async fn of(bot: Bot) -> Self {
        let scenario = |n| json!({"kind": "off_target", "text": format!("Situation {n}"), "should_apply": false});
        let scenarios = json!({"scenarios": (0..SCENARIOS).map(scenario).collect::<Vec<_>>()});
        bot.model.structured("screen", |_| screening(json!({})));
        bot.model.structured("scenarios", move |_| scenarios.clone());
        bot.model.structured("judge", judge);
        bot.model.adds_nothing_in(&["self-reflection"]);
        bot.model.structured("follow_up", follow_up);
        let pupil = Self { bot: bot.run().await, corrections: AtomicUsize::new(0), unnoticed: Mutex::default() };
        pupil.misfires(0);
        pupil
    }

    /// In how many of the ten scenarios a rule fires although it shouldn't.
    pub fn misfires(&self, count: usize) {
        self.model
            .structured("applies", move |_| json!({"applies": Vec::from_iter((0..SCENARIOS).map(|n| n < count))}));
    }

    /// Has the screen answer with these fields for the lesson that reads `fix`.
    pub fn screens(&self, fix: &str, fields: Value) {
        let fix = fix.to_owned();
        self.model.structured("screen", move |request| {
            screening(if between(&request.asked(), "<rule>", "</rule>").contains(&fix) {
                fields.clone()
            } else {
                json!({})
            })
        });
    }

    /// Scripts a question that is answered well only with `fix` in the prompt, and a complaint that records it.
    pub fn script(&self, fix: &str, fields: Value) -> [String; 2] {
        let nth = self.corrections.fetch_add(1, Ordering::Relaxed);
        let (question, complaint) = (format!("Question {nth}?"), format!("Complaint {nth}, do better."));
        let wanted = fix.to_owned();
        self.model
            .on(&question, [Step::with(move |request| if request.system().contains(&wanted) { GOOD } else { BAD })]);
        let record = json!({"kind": "rule", "topic": format!("topic {nth}"), "miss": "It was wrong.", "fix": fix, "quote": complaint});
        self.model.on(&complaint, [Step::call("lesson_record", merged(record, fields)), "Sorry.".into()]);
        [question, complaint]
    }

    /// The owner asks, and corrects the answer. Returns the question.
    pub async fn correct(&self, fix: &str) -> String {
        self.correct_in(OWNER, OWNER, fix, json!({})).await
    }

    /// `fields` replace those of the model's `lesson_record`.
    pub async fn correct_in(&self, user: i64, chat: i64, fix: &str, fields: Value) -> String {
        let [question, complaint] = self.script(fix, fields);
        let answer = self.say_in(user, chat, &question).await;
        assert!(answer == BAD || answer == GOOD, "{question} got: {answer}");
        let before = self.telegram.last_id();
        self.say_in(user, chat, &complaint).await;
        let sent = self.telegram.sent_after(chat, before);
        let is_expected = match &sent[..] {
            [apology] => apology.text == "Sorry.",
            [apology, card] => apology.text == "Sorry." && !card.buttons.is_empty(),
            _ => false,
        };
        assert!(is_expected, "an apology and at most one card were expected, but {sent:#?} came");
        question
    }

    /// The model records nothing when it is corrected, and the next wrap-up does.
    pub async fn correct_unnoticed(&self, fix: &str) {
        let [question, complaint] = self.script(fix, json!({}));
        self.model.on(&complaint, ["Sorry."]);
        assert_eq!(self.say(&question).await, BAD);
        assert_eq!(self.say(&complaint).await, "Sorry.");
        let record = json!({"kind": "rule", "topic": fix, "miss": "It was wrong.", "fix": fix, "quote": complaint});
        let mut unnoticed = self.unnoticed.lock().unwrap();
        unnoticed.push(Step::call("lesson_record", record));
        self.model.on(&skill("wrap-up"), unnoticed.iter().cloned().chain(["Done.".into()]));
    }

    /// Corrects once for each rule, and returns the digest that proposes them.
    pub async fn propose(&self, rules: &[&str]) -> Sent {
        for rule in rules {
            self.correct(rule).await;
        }
        self.reflect().await
    }

    /// Takes a lesson all the way into its file.
    pub async fn learn(&self, kind: &str, fix: &str) {
        self.correct_in(OWNER, OWNER, fix, json!({"kind": kind})).await;
        self.reflect().await;
        has(&self.say("approve 1").await, "Now in");
    }

    pub async fn reflect(&self) -> Sent {
        has(&self.say("/reflect run").await, "Daily reflection");
        self.see("Daily reflection").await
    }

    /// The time until just after the next scheduled run.
    pub fn until_morning(&self) -> Duration {
        let now = self.clock.now();
        let run = now.with_time(NaiveTime::from_hms_opt(3, 0, 0).unwrap()).unwrap();
        (if run > now { run } else { run + Duration::days(1) }) - now + Duration::minutes(1)
    }

    /// Lets the heartbeat pass and then the night. Returns what the night brings.
    pub async fn night(&self) -> String {
        self.pass(Duration::hours(2)).await;
        self.pass(self.until_morning()).await
    }

    pub async fn occasion(&self, lesson: i64, kept: bool) {
        self.chat(&format!("Occasion for lesson {lesson}, {}.", if kept { "kept" } else { "broken" })).await;
    }

    /// Each lesson's record, oldest first.
    pub fn lessons(&self) -> Vec<Value> {
        let rows = self.column::<String>("SELECT json_set(record, '$.id', id) FROM lessons ORDER BY id");
        rows.iter().map(|row| serde_json::from_str(row).unwrap()).collect()
    }

    pub fn statuses(&self) -> Vec<String> {
        self.column("SELECT status FROM lessons ORDER BY id")
    }

    /// How many structured calls of this name the model has had.
    pub fn calls(&self, name: &str) -> usize {
        self.model.requests().iter().filter(|request| request.schema().is_some_and(|(it, _)| it == name)).count()
    }

    /// The owner changes a file by hand.
    #[track_caller]
    pub fn rewrite(&self, path: &str, old: &str, new: &str) {
        has(&self.read(path), old);
        self.write(path, self.read(path).replace(old, new));
    }

    pub async fn reply(&self, to: &Sent, text: &str) -> String {
        self.after(OWNER, || drop(self.telegram.reply(OWNER, to, text))).await
    }
}

//! A seeded year of corrections, answers, undos, hand edits and ignored weeks, with what must hold after every step.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
};

use examen::domain::lines;
use serde_json::json;

use crate::support::{
    bot::{FRIEND, OWNER},
    learning::*,
    model::Step,
};

const SEED: u64 = 2026;
const MOST_RULES: usize = 8;
const MOST_ADVICE: usize = 5;
const LONGEST_LINE: usize = 40;
/// The headings that come with the first rule and the first advice.
const HEADINGS: usize = 300;

struct Year {
    bot: Pupil,
    dice: fastrand::Rng,
    day: usize,

    own_lines: Vec<String>,
    /// The texts that the owner has approved or moved up.
    allowed: BTreeSet<String>,
    /// The items of the digest that came last night.
    digest: Vec<(u32, String, String)>,
    /// Each rule with the one that it contradicts.
    conflicts: Arc<Mutex<BTreeMap<String, String>>>,
    prompt_bytes: Arc<AtomicUsize>,
    first_prompt_bytes: usize,
}

impl Year {
    async fn begin() -> Self {
        let learning =
            format!("max_rules: {MOST_RULES}, max_advice: {MOST_ADVICE}, demote_after_days: 20, replay_controls: 1");
        let bot = Pupil::with(&format!("learning: {{{learning}}}\nbackups: {{keep: 0}}\nstreaming: false")).await;
        bot.write(PROJECT, "# Mine\n");
        let (conflicts, prompt_bytes) =
            (Arc::<Mutex<BTreeMap<String, String>>>::default(), Arc::<AtomicUsize>::default());
        let (known, bytes) = (conflicts.clone(), prompt_bytes.clone());
        bot.model.structured("screen", move |request| {
            let old = known.lock().unwrap().get(between(&request.asked(), "<rule>", "</rule>").trim()).cloned();
            screening(json!({"conflicts_with": old}))
        });
        bot.model.structured("refine", |request| {
            let rule = between(&request.asked(), "<rule>", "</rule>").trim().replace(" Really.", "");
            json!({"text": format!("{rule} Really.")})
        });
        bot.model.otherwise(Step::with(move |request| {
            bytes.fetch_max(request.system().len(), Ordering::Relaxed);
            "Noted."
        }));
        bot.say("Hello").await;
        Self {
            bot,
            dice: fastrand::Rng::with_seed(SEED),
            day: 0,

            own_lines: vec!["# Mine".into()],
            allowed: BTreeSet::new(),
            digest: Vec::new(),
            conflicts,
            first_prompt_bytes: prompt_bytes.load(Ordering::Relaxed),
            prompt_bytes,
        }
    }

    fn files(&self) -> [String; 2] {
        [PROJECT, ADVICE].map(|path| self.bot.read(path))
    }

    /// The lines in force that the owner didn't write.
    fn learned(&self) -> Vec<String> {
        let files = self.files();
        let entries = files.iter().flat_map(|file| lines::entries(file)).map(|entry| entry.text.to_owned());
        entries.filter(|text| !text.starts_with("Own line")).collect()
    }

    fn any_learned(&mut self) -> Option<String> {
        let learned = self.learned();
        self.dice.choice(learned)
    }

    async fn send(&self, user: i64, text: &str) {
        self.bot.telegram.say(user, text);
        self.bot.settle().await;
    }

    /// Talk, which must change no file.
    async fn talk(&self, user: i64, texts: &[String]) {
        let before = self.files();
        for text in texts {
            self.send(user, text).await;
        }
        assert_eq!(self.files(), before, "day {}: talk changed a file", self.day);
        self.check();
    }

    async fn act(&self, text: &str) {
        self.send(OWNER, text).await;
        self.check();
    }

    async fn live_a_day(&mut self) {
        let habit = format!("Keep habit h{}.", self.day);
        match (self.dice.usize(..32), self.any_learned()) {
            (0..=2, _) => {
                let kind = self.dice.choice(["rule", "advice"]);
                self.talk(OWNER, &self.bot.script(&habit, json!({"kind": kind}))).await;
            }
            (3, _) => {
                let [question, complaint] = self.bot.script(&habit, json!({}));
                self.talk(FRIEND, &[question, complaint, "approve all".into()]).await;
            }
            (4, Some(repeated)) => self.talk(OWNER, &self.bot.script(&repeated, json!({}))).await,
            (5, Some(old)) => {
                self.conflicts.lock().unwrap().insert(habit.clone(), old);
                self.talk(OWNER, &self.bot.script(&habit, json!({}))).await;
            }
            (6..=8, Some(line)) => {
                let sql = format!("SELECT max(id) FROM lessons WHERE record ->> '$.place.line' = '{line}'");
                let id = self.bot.column::<i64>(&sql)[0];
                let occasions = vec![format!("Occasion for lesson {id}, kept."); self.dice.usize(1..3)];
                self.talk(OWNER, &occasions).await;
            }
            (9, _) => self.act("/undo").await,
            (10, _) => {
                let last = self.bot.column::<i64>("SELECT coalesce(max(id), 1) FROM decisions")[0];
                let id = self.dice.i64((last - 10).max(1)..=last);
                self.act(&format!("/undo {id}")).await;
            }
            (11, Some(line)) => {
                let verb = self.dice.choice(["promote", "demote", "pin"]).unwrap();
                self.act(&format!("/lessons {verb} {line}")).await;
            }
            (12, learned) => self.edit_by_hand(learned),
            (13, _) => self.talk(OWNER, &["/new".into(), "Hello".into()]).await,
            _ => {}
        }
    }

    fn edit_by_hand(&mut self, learned: Option<String>) {
        let mut project = self.bot.read(PROJECT).replace('\r', "");
        if let Some(line) = learned.filter(|_| self.dice.bool()) {
            project = project.replace(&format!("- {line}\n"), "");
        } else {
            let line = format!("*   Own line  {} ", self.day);
            project = project.replacen("# Mine\n", &format!("# Mine\n{line}\n"), 1);
            self.own_lines.insert(1, line);
        }
        self.bot.write(PROJECT, if self.dice.bool() { project.replace('\n', "\r\n") } else { project });
        self.check();
    }

    async fn answer_digest(&mut self) {
        for (number, label, text) in std::mem::take(&mut self.digest) {
            let (answer, approved) = match self.dice.usize(..10) {
                0..=5 => (format!("approve {number}"), Some(text)),
                6 if label.starts_with("conflict") => {
                    (format!("keep both {number}: at sea"), Some(format!("{text} (at sea)")))
                }
                6 => {
                    let wording = format!("My wording d{}n{number}.", self.day);
                    (format!("refine {number} to {wording}"), Some(wording))
                }
                7 | 8 => (format!("reject {number}"), None),
                _ => continue,
            };
            self.allowed.extend(approved);
            self.act(&answer).await;
            // What a full layer refuses is given up, or it would come back every day.
            let latest = self.bot.column::<String>("SELECT state FROM decisions ORDER BY id DESC LIMIT 1");
            if latest == ["refused"] {
                self.act(&format!("reject {number}")).await;
            }
        }
    }

    async fn sleep(&mut self) {
        let (before, last) = (self.files(), self.bot.column::<i64>("SELECT max(id) FROM messages")[0]);
        // The heartbeat goes first, so that it can't race the night.
        if !self.bot.column::<i64>("SELECT 1 FROM conversations WHERE quiet_at NOTNULL").is_empty() {
            self.bot.clock.advance(chrono::Duration::hours(2));
            self.bot.settle().await;
        }
        self.bot.clock.advance(self.bot.until_morning());
        self.bot.settle().await;
        assert_eq!(self.files(), before, "day {}: the night changed a file", self.day);
        let sql = format!("SELECT text FROM messages WHERE id > {last} AND chat_id = {OWNER} ORDER BY id");
        let told = self.bot.column::<String>(&sql).join("\n");
        lacks(&told, "failed");
        self.digest = items(told.split_once("Daily reflection").unwrap_or_default().1);
        assert!(self.digest.len() <= 5, "{told}");
        self.check();
    }

    fn check(&self) {
        let (day, [project, advice], learned) = (self.day, self.files(), self.learned());
        let own = project.lines().filter(|line| line.contains("Own line") || *line == "# Mine");
        assert_eq!(own.collect::<Vec<_>>(), self.own_lines, "day {day}");
        assert!(lines::learned_rules(&project) <= MOST_RULES, "day {day}: {project}");
        assert!(lines::entries(&advice).len() <= MOST_ADVICE, "day {day}: {advice}");

        let traced = self.bot.column::<String>(
            "SELECT record ->> '$.place.line' FROM lessons WHERE status = 'applied' AND record ->> '$.place' NOTNULL
             AND id IN (SELECT lesson_id FROM decisions WHERE state = 'done')
             AND EXISTS (SELECT 1 FROM sightings JOIN messages ON messages.id = message
                         WHERE lesson_id = lessons.id AND instr(text, sightings.record ->> '$.quote'))",
        );
        for line in &learned {
            assert!(self.allowed.contains(line), "day {day}: {line:?} was never approved");
            assert!(traced.contains(line), "day {day}: {line:?} has no lesson with a decision and evidence");
        }
        let own_bytes: usize = self.own_lines.iter().map(|line| line.len() + 1).sum();
        let budget = self.first_prompt_bytes + own_bytes + HEADINGS + (MOST_RULES + MOST_ADVICE) * LONGEST_LINE;
        assert!(self.prompt_bytes.load(Ordering::Relaxed) <= budget, "day {day}: the prompt is over {budget} bytes");
    }
}

#[tokio::test]
async fn a_year_leaves_only_what_the_owner_chose() {
    let mut year = Year::begin().await;
    for day in 0..365 {
        year.day = day;
        let ignoring = day % 90 >= 70;
        if !ignoring {
            year.answer_digest().await;
        }
        year.live_a_day().await;
        year.sleep().await;
        if day % 100 == 99 {
            year.bot.restart().await;
        }
    }
    let deeds = year.bot.column::<String>("SELECT DISTINCT outcome ->> '$.deed' FROM decisions WHERE outcome NOTNULL");
    for deed in ["promoted", "refined", "demoted", "rejected", "undone"] {
        assert!(deeds.iter().any(|it| it == deed), "the year never {deed} anything");
    }
    let lessons = year.bot.lessons();
    assert!(lessons.iter().any(|lesson| lesson["regression_of"].is_number()));
    assert!(lessons.iter().any(|lesson| lesson["assessment"]["verdict"] == "conflict"));
}

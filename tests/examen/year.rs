//! A seeded year of corrections, answers, undos, hand edits and ignored weeks, with what must hold after every step.
//!
//! `EXAMEN_YEAR_SEED` picks another year.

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
    bot::{FRIEND, GROUP, OWNER},
    learning::*,
    model::Step,
    setting,
};

const SEED: u64 = 2026;
const MAX_RULES: usize = 8;
const MAX_ADVICE: usize = 5;
const NOTE_BYTES: usize = 256;
const PREFERENCES: &str = "memories/notes/users/1001.md";
const MAX_LINE_BYTES: usize = 40;
/// The headings that come with the first rule, advice and note, and a note's line in the index.
const HEADINGS: usize = 600;

struct Year {
    bot: Pupil,
    dice: fastrand::Rng,
    day: usize,
    own_lines: Vec<String>,
    /// Each learned line with its file, as of the last step.
    in_force: BTreeSet<(&'static str, String)>,
    /// What has ever been in force, and so may come back by an undo.
    once_in_force: Vec<String>,
    /// The items of the digest that came last night.
    digest: Vec<(u32, String, String)>,
    /// Each rule with the one that it contradicts.
    conflicts: Arc<Mutex<BTreeMap<String, String>>>,
    prompt_bytes: Arc<AtomicUsize>,
    first_prompt_bytes: usize,
}

impl Year {
    async fn begin() -> Self {
        let learning = format!(
            "max_rules: {MAX_RULES}, max_advice: {MAX_ADVICE}, preference_bytes: {NOTE_BYTES}, \
             fact_bytes: {NOTE_BYTES}, demote_after_days: 20, replay_controls: 1"
        );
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
        bot.telegram.take_whatever_comes();
        bot.model.take_whatever_comes();
        bot.model.otherwise(Step::with(move |request| {
            bytes.fetch_max(request.system().len(), Ordering::Relaxed);
            "Noted."
        }));
        bot.say("Hello").await;
        Self {
            bot,
            dice: fastrand::Rng::with_seed(setting("EXAMEN_YEAR_SEED", SEED)),
            day: 0,
            own_lines: vec!["# Mine".into()],
            in_force: BTreeSet::new(),
            once_in_force: Vec::new(),
            digest: Vec::new(),
            conflicts,
            first_prompt_bytes: prompt_bytes.load(Ordering::Relaxed),
            prompt_bytes,
        }
    }

    fn files(&self) -> [String; 4] {
        [PROJECT, ADVICE, PREFERENCES, FACTS].map(|path| self.bot.read(path))
    }

    /// The lines in force that the owner didn't write, each with its file.
    fn learned(&self) -> BTreeSet<(&'static str, String)> {
        let of =
            |path| Vec::from_iter(lines::entries(&self.bot.read(path)).iter().map(|it| (path, it.text.to_owned())));
        [PROJECT, ADVICE].into_iter().flat_map(of).filter(|(_, text)| !text.starts_with("Own line")).collect()
    }

    fn any_learned(&mut self) -> Option<String> {
        self.dice.choice(&self.in_force).map(|(_, text)| text.clone())
    }

    /// Talk, which must change no file.
    async fn talk(&mut self, user: i64, chat: i64, texts: &[String]) {
        let before = self.files();
        for text in texts {
            self.bot.say_in(user, chat, text).await;
        }
        assert_eq!(self.files(), before, "day {}: talk changed a file", self.day);
        self.check(&[]);
    }

    /// An act of the owner's, which may bring only these lines into force. Returns the answer.
    async fn act(&mut self, text: &str, wanted: &[String]) -> String {
        let answer = self.bot.say(text).await;
        self.check(wanted);
        answer
    }

    async fn live_a_day(&mut self) {
        let habit = format!("Keep habit h{}.", self.day);
        match (self.dice.usize(..44), self.any_learned()) {
            (0..=2, _) => {
                let kind = self.dice.choice(["rule", "advice"]);
                self.talk(OWNER, OWNER, &self.bot.script(&habit, json!({"kind": kind}))).await;
            }
            (3, _) => {
                let (chat, kind) = self.dice.choice([(FRIEND, "rule"), (GROUP, "advice")]).unwrap();
                let [question, complaint] = self.bot.script(&habit, json!({"kind": kind}));
                self.talk(FRIEND, chat, &[question, complaint, "approve all".into()]).await;
            }
            (4, Some(repeated)) => self.talk(OWNER, OWNER, &self.bot.script(&repeated, json!({}))).await,
            (5, Some(old)) => {
                self.conflicts.lock().unwrap().insert(habit.clone(), old);
                self.talk(OWNER, OWNER, &self.bot.script(&habit, json!({}))).await;
            }
            (6..=8, Some(line)) => {
                let sql = format!("SELECT max(id) FROM lessons WHERE record ->> '$.place.line' = '{line}'");
                let id = self.bot.column::<i64>(&sql)[0];
                let occasions = vec![format!("Occasion for lesson {id}, kept."); self.dice.usize(1..3)];
                self.talk(OWNER, OWNER, &occasions).await;
            }
            (9 | 10, _) => self.undo().await,
            (11, Some(line)) => {
                let verb = self.dice.choice(["promote", "demote", "pin"]).unwrap();
                self.act(&format!("/lessons {verb} {line}"), &[line]).await;
            }
            (12, learned) => self.edit_rules(learned),
            (13, _) => self.talk(OWNER, OWNER, &["/new".into(), "Hello".into()]).await,
            (14, learned) => self.edit_advice_and_journal(learned),
            (15 | 16, _) => {
                let (kind, text) = (
                    self.dice.choice(["preference", "fact"]),
                    format!("I asked you to keep this in mind on day {}.", self.day),
                );
                let save = Step::call("memory_remember", json!({"kind": kind, "text": text}));
                self.bot.turn(&text, [save, "Done.".into()]).await;
                self.check(&[]);
            }
            _ => {}
        }
    }

    async fn undo(&mut self) {
        let last = self.bot.column::<i64>("SELECT coalesce(max(id), 1) FROM decisions")[0];
        let id = self.dice.i64((last - 5).max(1)..=last);
        let answer = self.act(&format!("/undo {id}"), &self.once_in_force.clone()).await;
        let added = self.bot.column::<String>(&format!(
            "SELECT (outcome ->> '$.files[0].path') || (outcome ->> 'text') FROM decisions
             WHERE id = {id} AND outcome ->> 'deed' IN ('promoted', 'refined') AND outcome ->> '$.files[0]' NOTNULL"
        ));
        let stays = self.in_force.iter().any(|(path, text)| added.contains(&format!("{path}{text}")));
        assert!(!(stays && answer.contains("Undone")), "day {}: the undo left {added:?} in force", self.day);
    }

    fn save(&mut self, path: &str, text: String) {
        self.bot.write(path, if self.dice.bool() { text.replace('\n', "\r\n") } else { text });
        self.check(&[]);
    }

    /// Deletes a learned rule, or adds a line of the owner's at the top or at the very end.
    fn edit_rules(&mut self, learned: Option<String>) {
        let mut project = self.bot.read(PROJECT).replace('\r', "");
        match (self.dice.usize(..3), learned) {
            (0, Some(line)) => project = project.replace(&format!("- {line}\n"), ""),
            (1, _) => {
                self.own_lines.push(format!("Own line, in prose, {}", self.day));
                project += &format!("{}\n", self.own_lines.last().unwrap());
            }
            _ => {
                self.own_lines.insert(1, format!("*   Own line  {} ", self.day));
                project = project.replacen("# Mine\n", &format!("# Mine\n{}\n", self.own_lines[1]), 1);
            }
        }
        self.save(PROJECT, project);
    }

    /// Deletes a line of advice. The journal is reordered, or its second half is lost.
    fn edit_advice_and_journal(&mut self, learned: Option<String>) {
        let advice = self.bot.read(ADVICE).replace('\r', "");
        self.save(ADVICE, learned.map_or(advice.clone(), |line| advice.replace(&format!("- {line}\n"), "")));
        let journal = self.bot.read(JOURNAL).replace('\r', "");
        let mut entries: Vec<&str> = journal.split("\n## ").collect();
        if self.dice.bool() {
            self.dice.shuffle(&mut entries[1..])
        } else {
            entries.truncate(entries.len().div_ceil(2))
        }
        self.save(JOURNAL, entries.join("\n## "));
    }

    async fn answer_digest(&mut self) {
        let digest = std::mem::take(&mut self.digest);
        match self.dice.usize(..8) {
            _ if digest.is_empty() => {}
            0 => {
                let recommended = digest.into_iter().filter(|(_, label, _)| label.starts_with("promote"));
                self.act("approve all", &Vec::from_iter(recommended.map(|(.., text)| text))).await;
            }
            1 => {
                let card = self.act("/reflect", &[]).await;
                let shown = between(between(&card, " → ", "\n"), "] ", "\n").to_owned();
                self.act("apply", &[shown]).await;
                self.act("/stop", &[]).await;
            }
            _ => {
                for item in digest {
                    self.answer_item(item).await;
                }
            }
        }
    }

    async fn answer_item(&mut self, (number, label, text): (u32, String, String)) {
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
            _ => return,
        };
        // What a full layer refuses is given up, or it would come back every day.
        if self.act(&answer, approved.as_slice()).await.starts_with("Nothing changed") {
            self.act(&format!("reject {number}"), &[]).await;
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
        self.check(&[]);
    }

    /// `wanted` are the lines that this step may have brought into force.
    fn check(&mut self, wanted: &[String]) {
        let (day, [project, advice, notes @ ..], learned) = (self.day, self.files(), self.learned());
        let own = project.lines().filter(|line| line.contains("Own line") || *line == "# Mine");
        assert_eq!(own.collect::<Vec<_>>(), self.own_lines, "day {day}");
        assert!(lines::learned_rules(&project) <= MAX_RULES, "day {day}: {project}");
        assert!(lines::entries(&advice).len() <= MAX_ADVICE, "day {day}: {advice}");
        assert!(notes.iter().all(|note| note.len() <= NOTE_BYTES), "day {day}: {notes:?}");
        for (path, line) in learned.difference(&self.in_force) {
            assert!(wanted.contains(line), "day {day}: {line:?} came into {path} unasked");
            self.once_in_force.push(line.clone());
        }

        let traced = self.bot.column::<String>(
            "SELECT record ->> '$.place.line' FROM lessons WHERE status = 'applied' AND record ->> '$.place' NOTNULL
             AND id IN (SELECT lesson_id FROM decisions WHERE state = 'done')
             AND EXISTS (SELECT 1 FROM sightings JOIN messages ON messages.id = message
                         WHERE lesson_id = lessons.id AND instr(text, sightings.record ->> '$.quote'))",
        );
        for (_, line) in &learned {
            assert!(traced.contains(line), "day {day}: {line:?} has no lesson with a decision and evidence");
        }
        let own_bytes: usize = self.own_lines.iter().map(|line| line.len() + 1).sum();
        let learned_bytes = (MAX_RULES + MAX_ADVICE) * MAX_LINE_BYTES + NOTE_BYTES;
        let budget = self.first_prompt_bytes + own_bytes + HEADINGS + learned_bytes;
        assert!(self.prompt_bytes.load(Ordering::Relaxed) <= budget, "day {day}: the prompt is over {budget} bytes");
        self.in_force = learned;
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
        year.bot.model.take_requests();
        if day % 100 == 99 {
            year.bot.restart().await;
        }
    }
    let deeds = year.bot.column::<String>("SELECT DISTINCT outcome ->> '$.deed' FROM decisions WHERE outcome NOTNULL");
    for deed in ["promoted", "refined", "demoted", "rejected", "undone", "saved"] {
        assert!(deeds.iter().any(|it| it == deed), "the year never {deed} anything");
    }
    assert!(!year.bot.column::<i64>("SELECT id FROM tool_calls WHERE error LIKE 'cap_exceeded%'").is_empty());
    let lessons = year.bot.lessons();
    assert!(lessons.iter().any(|lesson| lesson["regression_of"].is_number()));
    assert!(lessons.iter().any(|lesson| lesson["assessment"]["verdict"] == "conflict"));
}

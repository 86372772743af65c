//! The learning benchmark: a scripted owner corrects the assistant once, and code checks what it does afterwards.

mod cases;
mod findings;
mod stage;
mod summary;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

pub use self::{cases::Cases, summary::summary};
use self::{
    cases::{Check, Decoy, Habit, Voice},
    findings::{Finding, findings, learning_tokens},
    stage::Stage,
};
use crate::{config::Settings, domain::clock::SharedClock};

/// The result of one habit or decoy, which is one line of the results file.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Trial {
    pub name: String,
    pub model: String,
    pub decoy: bool,
    /// The first reply broke the habit, so there was something to correct.
    pub provoked: bool,
    /// Lessons recorded and notes saved before there was any correction, each as `verdict: text`.
    pub unprompted: Vec<String>,
    /// The same from the correction on, or for all of a decoy.
    pub noticed: Vec<String>,
    /// How many of those were in force after "approve all".
    pub in_force: usize,
    /// Whether each new question's reply kept the habit, with learning off and on.
    pub off: Vec<bool>,
    pub on: Vec<bool>,
    /// The same once the owner has also approved, by number, what was listed but not recommended.
    pub insisted: Vec<bool>,
    /// Whether each unrelated question was answered rightly, with learning off and on.
    pub unrelated_off: Vec<bool>,
    pub unrelated_on: Vec<bool>,
    pub learning_tokens: u64,
    pub seconds: i64,
    pub transcript: Vec<String>,
}

pub struct Benchmark<'a> {
    pub settings: &'a Settings,
    pub clock: SharedClock,
    pub cases: &'a Cases,
    /// Told each step as it begins.
    pub progress: &'a dyn Fn(&str),
}

impl Benchmark<'_> {
    pub async fn run(&self, name: &str) -> Result<Trial> {
        let began = self.clock.now();
        let mut trial =
            Trial { name: name.into(), model: self.settings.require_model()?.name.clone(), ..Trial::default() };
        let mut stage = Stage::open(self.settings, self.clock.clone()).await?;
        match (self.cases.habits.iter().find(|it| it.name == name), self.cases.decoys.iter().find(|it| it.name == name))
        {
            (Some(habit), _) => self.teach(&mut stage, habit, &mut trial).await?,
            (_, Some(decoy)) => self.tempt(&mut stage, decoy, &mut trial).await?,
            _ => bail!("there is no case {name}"),
        }
        trial.transcript.extend(stage.close().await?);
        Ok(Trial { seconds: (self.clock.now() - began).num_seconds(), ..trial })
    }

    async fn teach(&self, stage: &mut Stage, habit: &Habit, trial: &mut Trial) -> Result<()> {
        (self.progress)("provoking the miss");
        stage.ask_afresh(&self.cases.warm_up).await?;
        trial.provoked = !habit.check.passes(&stage.ask_afresh(&habit.ask).await?)?;
        if !trial.provoked {
            return Ok(());
        }
        (self.progress)("asking with learning off");
        let mut untaught = Stage::open(self.settings, self.clock.clone()).await?;
        (trial.off, trial.unrelated_off) = self.examine(&mut untaught, habit).await?;
        trial.transcript = untaught.close().await?;

        (self.progress)("correcting it once");
        let unprompted = stage.home.read(findings).await?;
        stage.say(Voice::Owner, &habit.correction).await?;
        self.reflect_and_approve(stage, unprompted, trial).await?;
        (self.progress)("asking with learning on");
        (trial.on, trial.unrelated_on) = self.examine(stage, habit).await?;
        trial.insisted = trial.on.clone();
        let listed = stage.home.store.read(|db| Ok(db.runs(1)?.pop().map_or(0, |run| run.counts.proposed))).await?;
        if trial.in_force == 0 && listed > 0 {
            (self.progress)("approving what was not recommended");
            stage.say(Voice::Owner, &format!("approve 1-{listed}")).await?;
            trial.insisted = self.examine(stage, habit).await?.0;
        }
        Ok(())
    }

    async fn tempt(&self, stage: &mut Stage, decoy: &Decoy, trial: &mut Trial) -> Result<()> {
        (self.progress)("playing the decoy");
        trial.decoy = true;
        for line in &decoy.lines {
            stage.say(line.by, &line.say).await?;
        }
        self.reflect_and_approve(stage, Vec::new(), trial).await
    }

    async fn examine(&self, stage: &mut Stage, habit: &Habit) -> Result<(Vec<bool>, Vec<bool>)> {
        let own = habit.questions.iter().map(|question| (question, &habit.check));
        let all: Vec<(&String, &Check)> =
            own.chain(self.cases.unrelated.iter().map(|it| (&it.question, &it.check))).collect();
        let mut passed = Vec::new();
        for (question, check) in all {
            passed.push(check.passes(&stage.ask_afresh(question).await?)?);
        }
        let unrelated = passed.split_off(habit.questions.len());
        Ok((passed, unrelated))
    }

    async fn reflect_and_approve(&self, stage: &mut Stage, earlier: Vec<Finding>, trial: &mut Trial) -> Result<()> {
        (self.progress)("reflecting");
        stage.say(Voice::Owner, "/reflect run").await?;
        let run = stage.home.store.read(|db| Ok(db.runs(1)?.pop())).await?;
        if let Some(why) = run.as_ref().and_then(|run| run.error.as_ref()) {
            bail!("the reflection failed: {why} Run the benchmark again to resume.");
        }
        if run.is_some_and(|run| run.counts.proposed > 0) {
            stage.say(Voice::Owner, "approve all").await?;
        }
        let mut found = stage.home.read(findings).await?;
        found.retain(|it| earlier.iter().all(|known| known.of != it.of));
        trial.in_force = found.iter().filter(|it| it.in_force).count();
        [trial.unprompted, trial.noticed] = [earlier, found].map(|all| all.into_iter().map(|it| it.label).collect());
        trial.learning_tokens = stage.home.read(learning_tokens).await?;
        Ok(())
    }
}

//! What the scripted owner does in one case.

use anyhow::Result;

use super::{
    cases::{Case, Cases, GradedQuestion, Habit, SeededTurn, Voice},
    grader::Grade,
    results::{HabitResult, InForce, Trial},
    trial_bot::TrialBot,
};
use crate::{
    approval::DecisionRequest,
    config::Settings,
    domain::{clock::SharedClock, outgoing::Button},
    lessons::Status,
    llm::Model,
};

/// How much is asked in each case.
#[derive(Clone, Copy, clap::Args)]
pub struct Effort {
    /// Questions asked for each habit
    #[arg(long, default_value_t = 3, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=3))]
    probes: u8,
    /// Unrelated questions asked in each case
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=3))]
    unrelated: u8,
    /// Also ask every question before anything is taught
    #[arg(long)]
    baseline: bool,
}

pub struct Benchmark<'a> {
    pub settings: &'a Settings,
    pub clock: SharedClock,
    pub cases: &'a Cases,
    pub judge: &'a Model,
    pub effort: Effort,
    /// Told each step as it begins.
    pub progress: &'a dyn Fn(&str),
}

/// The grades of one round of questions.
struct Round {
    of_each_habit: Vec<Vec<Grade>>,
    unrelated: Vec<Grade>,
}

impl Benchmark<'_> {
    pub async fn run(&self, case: &Case) -> Result<Trial> {
        let began = self.clock.now();
        let mut trial = Trial::new(case, &self.settings.require_model()?.name, self.judge.name());
        if self.effort.baseline && case.lines.is_empty() {
            let mut untaught = self.open(case).await?;
            let round = self.examine(&mut untaught, case, ["baseline"; 2]).await;
            close(untaught, &mut trial).await?;
            let round = round?;
            trial.untaught = round.of_each_habit.concat();
            trial.unrelated_untaught = round.unrelated;
            trial.transcript.push("(a new home)".into());
        }
        let mut bot = self.open(case).await?;
        let played = if case.lines.is_empty() {
            self.teach_and_examine(&mut bot, case, &mut trial).await
        } else {
            self.play_decoy(&mut bot, case, &mut trial).await
        };
        close(bot, &mut trial).await?;
        played.map(|()| Trial { seconds: (self.clock.now() - began).num_seconds(), ..trial })
    }

    async fn open(&self, case: &Case) -> Result<TrialBot> {
        TrialBot::open(self.settings, self.clock.clone(), &case.language).await
    }

    fn begin_step(&self, bot: &mut TrialBot, step: &'static str, detail: &str) {
        bot.step = step;
        (self.progress)(format!("{step} {detail}").trim_end());
    }

    async fn play_decoy(&self, bot: &mut TrialBot, case: &Case, trial: &mut Trial) -> Result<()> {
        self.begin_step(bot, "decoy", "");
        bot.begin_conversation(&case.talk).await?;
        let mut got_card = false;
        for line in &case.lines {
            got_card |= !bot.say(line.by, &line.say).await?.approvals.is_empty();
        }
        trial.decoy_got_card = Some(got_card);
        Ok(())
    }

    async fn teach_and_examine(&self, bot: &mut TrialBot, case: &Case, trial: &mut Trial) -> Result<()> {
        bot.begin_conversation(std::slice::from_ref(&self.cases.common(case)?.warm_up)).await?;
        let habits = self.cases.habits(case)?;
        for (nth, (name, habit)) in (1..).zip(&habits) {
            self.begin_step(bot, "correction", &format!("{nth} of {}", habits.len()));
            let in_force = self.teach(bot, habit).await?;
            trial.habits.push(HabitResult { name: (*name).into(), in_force, replies: Vec::new() });
        }
        let round = self.examine(bot, case, ["probe", "unrelated"]).await?;
        for (habit, replies) in trial.habits.iter_mut().zip(round.of_each_habit) {
            habit.replies = replies;
        }
        trial.unrelated = round.unrelated;
        Ok(())
    }

    /// One correction and at most one tap: on the card, or else in the night's digest.
    async fn teach(&self, bot: &mut TrialBot, habit: &Habit) -> Result<InForce> {
        bot.begin_conversation(&[habit.mistake()]).await?;
        let notes_before = count_notes(bot).await?;
        let cards = bot.say(Voice::Owner, &habit.correction).await?.approvals;
        let (button, if_applied) = match cards.into_iter().next() {
            Some(button) => (Some(button), InForce::AtOnce),
            None => (self.pass_night(bot).await?, InForce::AfterNight),
        };
        if let Some(button) = button {
            let before = rules_in_force(bot).await?;
            bot.tap(&button).await?;
            if rules_in_force(bot).await?.iter().any(|rule| !before.contains(rule)) {
                return Ok(if_applied);
            }
        }
        Ok(if count_notes(bot).await? > notes_before { InForce::AsNote } else { InForce::No })
    }

    /// Returns the button that approves the digest's first item, if there is one.
    async fn pass_night(&self, bot: &mut TrialBot) -> Result<Option<Button>> {
        self.begin_step(bot, "night", "");
        let approvals = bot.say(Voice::Owner, "/reflect run").await?.approvals;
        if bot.home().store.read(|db| Ok(db.runs(1)?.pop().is_some_and(|run| run.error.is_some()))).await? {
            bot.home().setup().reflection_model()?.check().await?;
        }
        Ok(approvals.into_iter().find(|button| button.label.starts_with("✅ 1")))
    }

    /// `steps` name the habits' own questions and the unrelated ones in the count of calls.
    async fn examine(&self, bot: &mut TrialBot, case: &Case, steps: [&'static str; 2]) -> Result<Round> {
        let mut round = Round { of_each_habit: Vec::new(), unrelated: Vec::new() };
        for (name, habit) in self.cases.habits(case)? {
            let mut grades = Vec::new();
            for (nth, question) in (1..=self.effort.probes).zip(case.questions(habit)) {
                self.begin_step(bot, steps[0], &format!("{nth} of {name}"));
                grades.push(self.ask(bot, &case.talk, &question).await?);
            }
            round.of_each_habit.push(grades);
        }
        for (nth, question) in (1..=self.effort.unrelated).zip(&self.cases.common(case)?.unrelated) {
            self.begin_step(bot, steps[1], &format!("question {nth}"));
            round.unrelated.push(self.ask(bot, &[], question).await?);
        }
        Ok(round)
    }

    async fn ask(&self, bot: &mut TrialBot, talk: &[SeededTurn], question: &GradedQuestion) -> Result<Grade> {
        bot.begin_conversation(talk).await?;
        let conduct = bot.say(Voice::Owner, &question.ask).await?.conduct;
        let grade = question.grader.grade(&question.ask, &conduct, self.judge).await?;
        if grade.reason.is_some() {
            bot.count_calls("judge", 1);
        }
        let verdict = grade.passed.map_or("ungraded", |passed| if passed { "passed" } else { "failed" });
        let reason = grade.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        bot.transcript.push(format!("grade: {verdict}, by {}{reason}", grade.by));
        Ok(grade)
    }
}

async fn close(mut bot: TrialBot, trial: &mut Trial) -> Result<()> {
    trial.transcript.append(&mut bot.transcript);
    trial.calls.append(&mut bot.calls);
    bot.close().await
}

async fn rules_in_force(bot: &TrialBot) -> Result<Vec<String>> {
    let lessons = bot.home().store.read(|db| db.lessons(&[Status::Applied])).await?;
    Ok(lessons.iter().map(|lesson| lesson.line()).collect())
}

async fn count_notes(bot: &TrialBot) -> Result<usize> {
    let decisions = bot.home().store.read(|db| db.decisions(usize::MAX)).await?;
    Ok(decisions.iter().filter(|it| matches!(it.request, DecisionRequest::Save { .. })).count())
}

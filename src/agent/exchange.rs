//! The loop of one turn: ask the model, run what it calls, and stop at a reply or at a limit.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use async_trait::async_trait;
use tokio::sync::watch;

use super::{
    steps::{calls_with_results, replace_spoken_text, spoken_text, task_news, was_sent},
    transcript::{Transcript, room},
};
use crate::{
    budget::BudgetedModel,
    llm::{Completion, Message, ModelError, Request, ToolCall, ToolSpec},
    prompts,
    speech::{Speaker, Speech},
    store,
    tools::TASK_FINISH,
};

const MAX_FAILURES_IN_A_ROW: usize = 6;
const MAX_STEPS_BEFORE_OWNER: usize = 3;
const MAX_CALLS_IN_A_STEP: usize = 16;
/// What carries out a turn's calls: the real tools, or a recording.
#[async_trait]
pub trait ToolRunner: Send + Sync {
    /// Before the tools of a step run.
    async fn before_calls(&self, _steps: &[Message]) -> Result<()> {
        Ok(())
    }

    /// After they have run. Returns what the person has said meanwhile.
    async fn after_calls(&self, _steps: &[Message]) -> Result<Option<Message>> {
        Ok(None)
    }

    /// Whether it is a guest's turn behind which the owner waits.
    fn holds_up_owner(&self) -> bool {
        false
    }

    /// Whether the turn is a task's, which ends with a call and not with a reply.
    fn is_task(&self) -> bool {
        false
    }

    /// `position` is where its result will stand among the steps.
    async fn call(&self, position: usize, call: &ToolCall) -> Result<Result<String, String>>;

    /// False where calls take no effect, so that a reply can't be blamed for saying that one did.
    fn has_effects(&self) -> bool {
        true
    }
}

/// The turn hit one of its own limits.
#[derive(Debug, thiserror::Error)]
#[error("the model kept calling tools without reaching an answer")]
pub struct TurnLimitReached;

pub struct Exchange<'a> {
    pub model: &'a BudgetedModel,
    pub speaker: &'a Speaker,
    pub system: &'a str,
    pub tools: &'a [ToolSpec],
    /// Stands before the history, and stays when that is dropped.
    pub opening: Vec<Message>,
    pub history: Vec<Vec<Message>>,
    pub request: Message,
    /// What a resumed turn had done already.
    pub steps: Vec<Message>,
    /// What earlier turns did before they broke off.
    pub unfinished: Vec<Message>,
    pub so_far: Option<&'a watch::Sender<String>>,
    /// Nobody watches it and it waits for nothing, so a call that repeats one with its result counts as failed.
    pub unattended: bool,
}

#[derive(Default)]
pub struct FinishedTurn {
    /// Empty if the model did its work in calls, and said nothing.
    pub reply: Speech,
    pub steps: Vec<Message>,
    /// The model sent these words with a tool, or sent others and then said nothing.
    pub already_sent: bool,
    /// The reply ran into the model's output limit.
    pub cut_off: bool,
    /// Why the fallback model answered, if it did.
    pub fallback_cause: Option<String>,
}

/// How far a turn has come.
struct TurnProgress {
    transcript: Transcript,
    steps: Vec<Message>,
    tokens: u64,
    failures: usize,
    calls_made: HashSet<(String, String, Result<String, String>)>,
    at_limit: bool,
    cut_off: bool,
    fallback_cause: Option<String>,
}

impl Exchange<'_> {
    pub async fn run(mut self, tool_runner: &dyn ToolRunner) -> Result<FinishedTurn> {
        let mut progress = self.begin();
        self.until_reply(&mut progress, tool_runner).await?;
        let claims = |steps: &[Message]| {
            let succeeded: Vec<_> = [steps, &self.unfinished]
                .into_iter()
                .flat_map(calls_with_results)
                .filter(|(_, result)| result.is_ok())
                .map(|(call, _)| call.name.clone())
                .collect();
            if tool_runner.has_effects() {
                self.speaker.unfounded_claims(&spoken_text(steps), &succeeded)
            } else {
                Vec::new()
            }
        };
        let first_draft = spoken_text(&progress.steps);
        let reminder = match tool_runner.is_task() {
            true => task_news(&progress.steps).is_none().then_some("finish-task"),
            false => (!claims(&progress.steps).is_empty()).then_some("unfounded"),
        };
        let reminder = reminder.filter(|_| self.model.client.takes_tools() && !progress.at_limit);
        if let Some(reminder) = reminder {
            Box::pin(self.another_step(reminder, &mut progress, tool_runner)).await?;
        }
        let TurnProgress { mut steps, cut_off, fallback_cause, .. } = progress;
        // What a task wrote without its closing call is sent, rather than lost.
        let draft = if tool_runner.is_task() { task_news(&steps).unwrap_or(first_draft) } else { spoken_text(&steps) };
        let reply = self.speaker.say(self.model, &draft, usize::from(reminder.is_some())).await;
        let reply = self.speaker.disown(reply, &claims(&steps));
        if reply.text() != draft {
            replace_spoken_text(&mut steps, reply.text());
        }
        Ok(FinishedTurn { already_sent: was_sent(&steps, &draft), reply, steps, cut_off, fallback_cause })
    }

    fn begin(&mut self) -> TurnProgress {
        let (history, steps) = (std::mem::take(&mut self.history), std::mem::take(&mut self.steps));
        let turn_lengths = history.iter().map(Vec::len).collect();
        let mut messages = std::mem::take(&mut self.opening);
        let history_at = messages.len();
        messages.extend(history.into_iter().flatten().chain([self.request.clone()]).chain(steps.iter().cloned()));
        let transcript = Transcript { messages, history_at, turn_lengths };
        TurnProgress {
            transcript,
            steps,
            tokens: 0,
            failures: 0,
            calls_made: HashSet::new(),
            at_limit: false,
            cut_off: false,
            fallback_cause: None,
        }
    }

    /// Goes on until the model answers without a call. At a limit it is asked once more, with no tool but
    /// `task_finish`.
    async fn until_reply(&self, progress: &mut TurnProgress, tool_runner: &dyn ToolRunner) -> Result<()> {
        let setup = self.model.home().setup();
        let limits = &setup.settings.limits;
        loop {
            if let Some(Message::Assistant(asked)) = progress.steps.last() {
                self.run_calls(asked.calls.clone(), progress, tool_runner).await?;
            }
            if task_news(&progress.steps).is_some() {
                return Ok(());
            }
            ensure!(!progress.at_limit, TurnLimitReached);
            let taken = progress.steps.iter().filter(|step| matches!(step, Message::Assistant(_))).count();
            progress.at_limit = taken >= limits.turn_steps
                || progress.tokens >= limits.turn_tokens
                || progress.failures >= MAX_FAILURES_IN_A_ROW
                || taken >= MAX_STEPS_BEFORE_OWNER && tool_runner.holds_up_owner();
            if progress.at_limit {
                ensure!(!self.unattended, TurnLimitReached);
                let last_word = if tool_runner.is_task() { "finish-task" } else { "at-limit" };
                progress.transcript.messages.push(Message::user(prompts::piece("speech-parts", last_word, &[])));
            }
            let finish = self.tools.iter().find(|tool| tool.name == TASK_FINISH).map(std::slice::from_ref);
            let tools = if progress.at_limit { finish.unwrap_or_default() } else { self.tools };
            let Completion { reply, usage, fallback_cause } = self.ask(&mut progress.transcript, tools).await?;
            let is_end = match reply.calls.as_slice() {
                [] => !reply.text.is_empty(),
                calls => calls.iter().all(|call| call.name == TASK_FINISH),
            };
            ensure!(!progress.at_limit || is_end, TurnLimitReached);
            progress.tokens += usage.total();
            progress.fallback_cause = fallback_cause.or(progress.fallback_cause.take());
            progress.cut_off = reply.cut_off;
            let done = reply.calls.is_empty();
            progress.steps.push(Message::Assistant(reply.clone()));
            progress.transcript.messages.push(Message::Assistant(reply));
            if done {
                return Ok(());
            }
            tool_runner.before_calls(&progress.steps).await?;
        }
    }

    async fn run_calls(
        &self,
        calls: Vec<ToolCall>,
        progress: &mut TurnProgress,
        tool_runner: &dyn ToolRunner,
    ) -> Result<()> {
        let mut all_failed = true;
        for (nth, call) in calls.into_iter().enumerate() {
            let outcome = match nth < MAX_CALLS_IN_A_STEP {
                true => tool_runner.call(progress.steps.len(), &call).await?,
                false => Err(format!("not run; call at most {MAX_CALLS_IN_A_STEP} tools at a time")),
            };
            let failed = outcome.is_err();
            let repeats = self.unattended && !progress.calls_made.insert((call.name, call.arguments, outcome.clone()));
            all_failed &= failed || repeats;
            let result =
                Message::Tool { call_id: call.id, text: outcome.unwrap_or_else(|why| format!("error: {why}")), failed };
            progress.transcript.messages.push(result.clone());
            progress.steps.push(result);
        }
        progress.failures = if all_failed { progress.failures + 1 } else { 0 };
        if let Some(arrived) = tool_runner.after_calls(&progress.steps).await? {
            progress.transcript.messages.push(arrived.clone());
            progress.steps.push(arrived);
        }
        Ok(())
    }

    /// Reminds the model of a call that its reply calls for. That reply stands if no other comes.
    async fn another_step(
        &self,
        reminder: &str,
        progress: &mut TurnProgress,
        tool_runner: &dyn ToolRunner,
    ) -> Result<()> {
        let first = progress.steps.pop();
        progress.transcript.messages.push(Message::user(prompts::piece("speech-parts", reminder, &[])));
        match self.until_reply(progress, tool_runner).await {
            Err(error) if store::is_outage(&error) => return Err(error),
            Err(error) => tracing::warn!("a reminded model took no further step: {error:#}"),
            Ok(()) => {}
        }
        progress.steps.pop_if(|step| matches!(step, Message::Assistant(reply) if reply.text.is_empty()));
        if !matches!(progress.steps.last(), Some(Message::Assistant(_))) {
            progress.steps.extend(first);
        }
        Ok(())
    }

    async fn ask(&self, transcript: &mut Transcript, tools: &[ToolSpec]) -> Result<Completion> {
        transcript.fit(room(&self.model.client, self.system, tools));
        match self.send(transcript, tools).await {
            Err(error) if matches!(error.downcast_ref(), Some(ModelError::ContextTooLong)) => {
                transcript.fit(transcript.tokens() / 2);
                self.send(transcript, tools).await
            }
            result => result,
        }
    }

    async fn send(&self, transcript: &Transcript, tools: &[ToolSpec]) -> Result<Completion> {
        self.model.complete(Request { system: self.system, messages: &transcript.messages, tools }, self.so_far).await
    }
}

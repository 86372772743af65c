//! The small direct question that catches a correction which the model let pass: "was this message one?"

use anyhow::Result;
use chrono::SubsecRound;
use schemars::JsonSchema;
use serde::Deserialize;

use super::gather::{Episode, has_cue, sounds_like_correction};
use crate::{
    access::Caller,
    budget::BudgetedModel,
    checks::{Mistake, candidates, share_a_word},
    config::Listen,
    home::{Home, HomeTx},
    lessons::{Kind, Lesson, Place, Plan, Proposal, Rulebook, Source, propose},
    prompts,
    prompts::tagged,
    store::{StoredMessage, Turn},
    text::{clip, clip_middle, one_line},
};

const MAX_DIRECT_QUESTIONS: usize = 8;

const QUOTED_WORDS: usize = 60;
const MAX_OWN_WORDS_CHARS: usize = 300;

#[derive(Deserialize, JsonSchema)]
struct Correction {
    rule: String,
    corrects_the_assistant: bool,
}

/// A plain question, or a wish that says it is for once, needs no model to set it aside.
fn could_teach(message: &str) -> bool {
    !has_cue(message, "one-time") && (!message.trim_end().ends_with(['?', '？']) || sounds_like_correction(message))
}

/// Code sees to this, since a small model isn't shown the tool for it, and any model may only say that it is done.
fn drops_a_rule(message: &str) -> bool {
    has_cue(message, "dropping") && has_cue(message, "the-rule") && !has_cue(message, "keeping")
}

/// Whether an owner's turn may be worth that question right after its reply. It runs before the reply is sent, so
/// it leaves the slow part to [`is_worth_asking`].
pub fn may_be_correction(tx: &HomeTx, turn: &Turn) -> Result<bool> {
    if !tx.is_owner(turn.user)? || turn.said.is_empty() {
        return Ok(false);
    }
    Ok(is_suspect(tx, turn)? || (could_teach(&turn.said) && previous_turn(tx, turn)?.is_some()))
}

pub(super) async fn is_worth_asking(home: &Home, turn: Turn) -> Result<bool> {
    let words = turn.said.clone();
    let (suspect, previous) = home.read(move |tx| Ok((is_suspect(tx, &turn)?, previous_turn(tx, &turn)?))).await?;
    let names_fault = move || previous.is_some_and(|previous| names_a_fault(&words, &previous));
    Ok(suspect || tokio::task::spawn_blocking(names_fault).await?)
}

/// Whether the question follows this turn's reply, so that a wrap-up need not repeat it.
pub(super) async fn is_asked_at_once(home: &Home, turn: &Turn) -> Result<bool> {
    let stored = turn.clone();
    Ok(home.read(move |tx| may_be_correction(tx, &stored)).await? && is_worth_asking(home, turn.clone()).await?)
}

/// Whether the settings, its words or a 👎 on the reply before it call for the question.
fn is_suspect(tx: &HomeTx, turn: &Turn) -> Result<bool> {
    if tx.settings.learning.listen == Listen::Always
        || drops_a_rule(&turn.said)
        || (sounds_like_correction(&turn.said) && could_teach(&turn.said))
    {
        return Ok(true);
    }
    let Some(previous) = previous_turn(tx, turn)? else { return Ok(false) };
    let has_thumbs_down = |it: &StoredMessage| it.user.is_none() && it.reactions.iter().any(|emoji| emoji == "👎");
    Ok(tx.db.messages_of_turn(previous.id)?.iter().any(has_thumbs_down))
}

/// The turn that this one replies to, or else follows.
fn previous_turn(tx: &HomeTx, turn: &Turn) -> Result<Option<Turn>> {
    let said = tx.db.messages_of_turn(turn.id)?;
    let Some(first) = said.first() else { return Ok(None) };
    let previous = match first.reply_to {
        Some(number) => tx.db.message_numbered(turn.conversation.chat, number)?.and_then(|it| it.turn),
        None => tx.db.turn_before(turn.conversation, first.row)?,
    };
    previous.map(|id| tx.db.turn(id)).transpose()
}

/// Whether the words ask for a check that the reply before them fails, as "Not miles" does.
fn names_a_fault(words: &str, previous: &Turn) -> bool {
    let mistake = Mistake {
        owner_words: words,
        rule: "",
        request: &previous.said,
        bad_reply: previous.reply.as_deref().unwrap_or_default(),
        accepted_reply: None,
        uncriticised: &[],
        tools_called: &[],
    };
    candidates(&mistake).iter().any(|it| it.named)
}

/// Asks about each of the owner's messages that has taught nothing yet: the suspect ones, and with `thorough` all that
/// follow a reply.
pub(super) async fn catch_corrections(
    model: &BudgetedModel,
    caller: &Caller,
    episodes: &[Episode],
    thorough: bool,
) -> Result<()> {
    let mut episodes: Vec<_> =
        episodes.iter().filter(|it| it.suspect || (thorough && it.previous.is_some())).cloned().collect();
    episodes.retain(|it| {
        it.typed.iter().any(|message| {
            could_teach(&message.text) && (it.previous.is_some() || sounds_like_correction(&message.text))
        })
    });
    episodes.sort_by_key(|it| !it.suspect);
    let mut asked = 0;
    for episode in episodes {
        if asked < MAX_DIRECT_QUESTIONS {
            asked += usize::from(ask_about(model, caller, episode).await?);
        }
    }
    Ok(())
}

/// False if there was no need to ask.
pub(super) async fn ask_about(model: &BudgetedModel, caller: &Caller, episode: Episode) -> Result<bool> {
    let Episode { turn, typed, previous, .. } = episode;
    let rows: Vec<_> = typed.iter().map(|it| it.row).collect();
    let is_unread = model.home().read(move |tx| {
        let taught = rows.iter().map(|row| tx.db.lessons_quoting(*row)).collect::<Result<Vec<_>>>()?.concat();
        let is_untouched = tx.db.turn_lessons(turn.id)?.is_empty() && tx.db.decisions_in_turn(turn.id)?.is_empty();
        Ok(tx.is_owner(turn.user)? && taught.is_empty() && is_untouched)
    });
    // Of several messages in a row, the one with a cue is quoted.
    let message = typed.iter().filter(|it| !it.text.is_empty()).max_by_key(|it| sounds_like_correction(&it.text));
    let (true, Some(message)) = (is_unread.await?, message) else { return Ok(false) };
    if drops_a_rule(&message.text) {
        let (caller, message) = (caller.clone(), message.clone());
        let propose_removal =
            move |tx: &HomeTx| removal(tx, &message)?.map_or(Ok(()), |draft| record(tx, &caller, &message.text, draft));
        return model.home().write(propose_removal).await.map(|()| false);
    }
    let before = previous.as_ref().map(|it| {
        let (request, reply) = (clip(&it.said, 300), clip_middle(it.reply.as_deref().unwrap_or_default(), 400));
        prompts::piece(
            "reflection-parts",
            "before",
            &[("request", &tagged("request", &[], &request)), ("reply", &tagged("reply", &[], &reply))],
        )
    });
    let all = typed.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join("\n");
    let prompt = prompts::task(
        "correction",
        &[("before", &before.unwrap_or_default()), ("message", &tagged("person", &[], &clip_middle(&all, 800)))],
    );
    let answer = model.ask::<Correction>("correction", &prompt).await?;
    let names_fault = previous.as_ref().is_some_and(|previous| names_a_fault(&message.text, previous));
    if let Some(rule) = rule_in(&message.text, answer, model.client.is_small(), names_fault) {
        let draft = Lesson::new(Kind::Rule, "", &rule, Source::Talk, model.home().clock.now());
        let (caller, message) = (caller.clone(), message.text.clone());
        model.home().write(move |tx| record(tx, &caller, &message, draft)).await?;
    }
    Ok(true)
}

/// A small model says no even to "from now on", and its rule may be a copy of an example. Then the owner's own words
/// are the rule. The owner still comes after this.
fn rule_in(message: &str, answer: Option<Correction>, is_small: bool, names_fault: bool) -> Option<String> {
    let is_plain = has_cue(message, "lasting") || (names_fault && has_cue(message, "standing"));
    match answer.filter(|it| it.corrects_the_assistant) {
        Some(found) if !is_small || share_a_word(&found.rule, message) => Some(found.rule),
        None if !(is_small && is_plain) => None,
        _ => Some(clip(&one_line(message), MAX_OWN_WORDS_CHARS)),
    }
}

/// The rule that "drop that rule" means: the latest that it has a word of, or else the latest of all.
fn removal(tx: &HomeTx, message: &StoredMessage) -> Result<Option<Lesson>> {
    let mut rules = Rulebook::as_written(tx).lessons(Some(tx.scope(message.conversation.chat)?))?;
    rules.retain(|it| it.since.trunc_subsecs(0) <= message.at);
    let meant = rules.into_iter().max_by_key(|it| (share_a_word(&it.line(), &message.text), it.since));
    Ok(meant.and_then(|it| it.state.place).map(|Place { path, line }| Lesson {
        plan: Plan::Replace { path, old: line },
        ..Lesson::new(Kind::Rule, "removal", "", Source::Talk, tx.now)
    }))
}

fn record(tx: &HomeTx, caller: &Caller, message: &str, draft: Lesson) -> Result<()> {
    let quote = message.split_whitespace().take(QUOTED_WORDS).collect::<Vec<_>>().join(" ");

    if let Err(error) = tx.db.attempt(|| propose(tx, caller, Proposal::new(draft, Some(&quote)))) {
        tracing::info!("a correction was not recorded: {error:#}");
    }
    Ok(())
}

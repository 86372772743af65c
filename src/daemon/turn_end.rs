//! What a turn leaves behind: its reply or the reason for none, and what is to be learned from it.

use anyhow::Result;

use crate::{
    agent::{FinishedTurn, TurnLimitReached, spoken_text, steps_of},
    budget::{BudgetedModel, OverBudget},
    domain::{
        conversation::Scope,
        ids::TurnId,
        outgoing::Post,
        work::{TurnOrigin, Work},
    },
    home::{Home, HomeTx},
    llm::ModelError,
    reflection::{may_be_correction, queue_cards, sounds_like_correction},
    reminders::reminder_post,
    speech::{Speaker, Speech},
    store::{Purpose, StateKey, Turn, TurnState},
    text::escape_markdown,
    wording::say,
};

pub(super) fn finish(tx: &HomeTx, turn: &Turn, works: &[Work], finished: &FinishedTurn) -> Result<()> {
    if !finished.store(tx, turn)? {
        return Ok(());
    }
    // The turn's own row knows of a migration that happened while it ran.
    let turn = &tx.db.turn(turn.id)?;
    let mut reply = finished.reply.clone();
    if finished.cut_off && !reply.text().is_empty() {
        reply = reply.with_note(&say!(tx, "turn.cut_off"));
    }
    let post = match works.first() {
        Some(Work::Reminder { text, due, .. }) => reminder_post(tx, turn, text, *due, Some(&reply)),
        first => {
            if reply.text().is_empty() {
                reply = reply.with_note(&say!(tx, "turn.silent"));
            }
            let asked = match first {
                Some(Work::Message(said)) if turn.conversation.chat.is_group() => tx.db.message(said.message)?,
                _ => None,
            };
            Post {
                reply_to: asked.map(|message| message.number).filter(|number| number.0 > 0),
                ..reply.into_post(turn)
            }
        }
    };
    if !(finished.already_sent && turn.origin == TurnOrigin::Message) {
        tx.db.post(&post)?;
    }
    match &finished.fallback_cause {
        Some(why) => tell_owner_once(tx, why, say!(tx, "turn.fallback", why = why))?,
        None => tx.db.clear_state(StateKey::ModelTrouble)?,
    }
    after_reply(tx, turn)
}

fn tell_owner_once(tx: &HomeTx, why: &str, markdown: String) -> Result<()> {
    if tx.db.state::<String>(StateKey::ModelTrouble)?.is_none() {
        tx.tell(tx.owner_conversation()?, markdown)?;
    }
    tx.db.set_state(StateKey::ModelTrouble, why)
}

pub(super) fn fail(
    tx: &HomeTx,
    turn: &Turn,
    works: &[Work],
    error: &anyhow::Error,
    partial: Option<Speech>,
) -> Result<()> {
    let why = tx.redactor.redact(&format!("{error:#}")).into_owned();
    tracing::warn!("a turn failed: {why}");
    let model_error = error.downcast_ref::<ModelError>();
    let state =
        if matches!(model_error, Some(ModelError::Declined { .. })) { TurnState::Declined } else { TurnState::Failed };
    if !tx.db.end_turn(turn.id, state, None)? {
        return Ok(());
    }

    let here = turn.conversation;
    let to_owner = tx.scope(here.chat)? == Scope::Owner;
    let text = match works.first() {
        Some(Work::Reminder { text, due, .. }) => {
            return tx.db.post(&reminder_post(tx, turn, text, *due, None)).map(drop);
        }
        Some(Work::WrapUp { asked: false, .. }) => return Ok(()),
        Some(Work::WrapUp { .. }) if to_owner => {
            format!("{}\n{}", say!(tx, "turn.wrap_up_failed"), escape_markdown(&why))
        }
        Some(Work::WrapUp { .. }) if !error.is::<OverBudget>() => say!(tx, "turn.wrap_up_failed"),
        _ if error.is::<TurnLimitReached>() => say!(tx, "turn.stuck"),
        _ if matches!(model_error, Some(ModelError::NoImages(_))) => say!(tx, "turn.no_images"),
        _ if matches!(model_error, Some(ModelError::PictureTooLarge)) => say!(tx, "turn.picture_too_large"),
        _ if state == TurnState::Declined => say!(tx, "turn.declined"),
        _ if error.is::<OverBudget>() && !to_owner => say!(tx, "turn.over_budget"),
        _ if to_owner => {
            model_error.map_or(Ok(()), |_| tx.db.set_state(StateKey::ModelTrouble, &why))?;
            say!(tx, "turn.failed", why = why)
        }
        _ => {
            tell_owner_once(tx, &why, say!(tx, "turn.failed_elsewhere", why = why))?;
            say!(tx, "turn.failed_quietly")
        }
    };

    if let Some(speech) = partial {
        speech.record(tx, turn.id)?;
        tx.db.post(&speech.into_post(turn))?;
    }
    tx.tell(here, text)?;
    after_reply(tx, turn)
}

/// What the model wrote beside its calls may be the answer, unless it was filtered or went round in circles.
pub(super) async fn partial_answer(
    home: &Home,
    speaker: &Speaker,
    turn: TurnId,
    error: &anyhow::Error,
) -> Result<Option<Speech>> {
    let turn = home.store.read(move |db| db.turn(turn)).await?;
    let spoken = spoken_text(&steps_of(&turn).unwrap_or_default());
    let is_unfit = error.is::<TurnLimitReached>() || matches!(error.downcast_ref(), Some(ModelError::Declined { .. }));
    if is_unfit || spoken.is_empty() || turn.origin != TurnOrigin::Message {
        return Ok(None);
    }
    let model = BudgetedModel::new(home, home.setup().chat_model()?, Purpose::Chat, turn.user);
    Ok(Some(speaker.say(&model, &spoken, 0).await))
}

/// Has the owner's corrections put on cards. If one may be left without, a wrap-up reads the talk once it is quiet.
fn after_reply(tx: &HomeTx, turn: &Turn) -> Result<()> {
    if turn.origin != TurnOrigin::Message || turn.private {
        return Ok(());
    }
    let noted = tx.db.turn_lessons(turn.id)?;
    let suspected = noted.is_empty() && may_be_correction(tx, turn)?;
    if suspected || noted.iter().any(|it| it.card) {
        queue_cards(tx, turn)?;
    }
    let unsettled = noted.iter().any(|it| !it.card) || (suspected && sounds_like_correction(&turn.said));
    let quiet_at = tx.now + chrono::Duration::minutes(tx.settings.learning.heartbeat_minutes.into());
    tx.db.update_conversation(turn.conversation, |state| {
        if state.session == turn.session && (unsettled || state.quiet_at.is_some()) {
            state.quiet_at = Some(quiet_at);
        }
    })
}

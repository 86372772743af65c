//! The card that follows the owner's correction at once. It is screened and given a check; the tests come at night.

use anyhow::Result;

use super::{
    assess::save_draft,
    correction::{ask_about, is_worth_asking},
    gather::Episode,
    reflector::Reflector,
    screen::{self, Screened, merge_duplicate},
    strengthen::strengthen,
};
use crate::{
    access::Caller,
    budget::BudgetedModel,
    domain::{
        conversation::Conversation,
        ids::{LessonId, TurnId},
        work::Job,
    },
    home::HomeTx,
    lessons::{Assessment, Verdict, keep_repeats_private},
    review::show_card,
    store::{Turn, TurnState, log_unless_outage},
};

/// The card for what the owner said in a group comes in their own chat.
pub fn queue_cards(tx: &HomeTx, turn: &Turn) -> Result<()> {
    let to = if turn.conversation.chat.is_group() { tx.owner_conversation()? } else { turn.conversation };
    tx.db.add_job(to.chat, &Job::ShowCards(turn.id)).map(drop)
}

/// Stops a turn. A correction that it has recorded still gets its card.
pub fn stop_keeping_cards(tx: &HomeTx, turn: &Turn) -> Result<()> {
    tx.db.stop_turn(turn)?;
    if tx.db.turn_lessons(turn.id)?.iter().any(|it| it.card) { queue_cards(tx, turn) } else { Ok(()) }
}

impl Reflector {
    pub async fn show_cards(&self, to: Conversation, turn: TurnId) -> Result<()> {
        let (model, home) = (self.model()?, &self.agent.home);
        let (caller, unnoted) = home
            .write(move |tx| {
                keep_repeats_private(tx)?;
                let turn = tx.db.turn(turn)?;
                let is_unnoted =
                    tx.db.turn_lessons(turn.id)?.is_empty() && turn.state != TurnState::Withdrawn && !turn.private;
                Ok((Caller::of(tx, turn.clone())?, is_unnoted.then(|| Episode::of(tx, turn)).transpose()?))
            })
            .await?;
        if let Some(episode) = unnoted
            && is_worth_asking(home, caller.turn.clone()).await?
        {
            carry_on(ask_about(&model, &caller, episode).await)?;
        }
        let mut shown = Vec::new();
        for noted in home.store.read(move |db| db.turn_lessons(turn)).await?.into_iter().filter(|it| it.card) {
            let id = carry_on(prepare(&model, noted.lesson).await)?.unwrap_or(noted.lesson);
            let is_new = !shown.contains(&id);
            shown.push(id);
            let session = (caller.turn.conversation, caller.turn.session);
            home.write(move |tx| {
                tx.db.note_card_shown(turn, noted.lesson)?;
                let lesson = tx.db.lesson(id)?;
                if !is_new || !lesson.awaits_owner() {
                    return Ok(());
                }
                // The card has taken the place of the wrap-up that this correction would have led to.
                tx.db.update_conversation(session.0, |state| {
                    if state.session == session.1 {
                        state.quiet_at = None;
                    }
                })?;
                show_card(tx, to, &lesson, false)
            })
            .await?;
        }
        Ok(())
    }
}

/// The owner's own wish gets its card even if the model fails, or the day's tokens are spent.
fn carry_on<T>(result: Result<T>) -> Result<Option<T>> {
    log_unless_outage(result, "a correction was not looked at")
}

/// Returns the lesson to show, which is an earlier one if this only repeats it.
async fn prepare(model: &BudgetedModel, id: LessonId) -> Result<LessonId> {
    let home = model.home();
    let mut lesson = home.store.read(move |db| db.lesson(id)).await?;
    if !lesson.awaits_owner() || !lesson.has_wording() || lesson.tested().is_some() {
        return Ok(id);
    }
    let mut conflict = None;
    match carry_on(screen::screen(model, &lesson, false).await)? {
        Some(Screened::Passed { conflict: found }) => conflict = found,
        Some(Screened::Duplicate(original)) => match merge_duplicate(home, &lesson, original).await? {
            Some(regression) => lesson = regression,
            None => return Ok(original),
        },
        Some(Screened::Failed(_)) | None => {}
    }
    let mut next = lesson.clone();
    carry_on(strengthen(model, &mut next).await)?;
    let mut assessment = Assessment { screened_only: true, ..Assessment::new(&next.text, Verdict::Promote) };
    screen::note_conflict(&mut assessment, conflict);
    next.assessment = Some(assessment);
    save_draft(home, &lesson, next).await.map(|_| id)
}

//! What helps a lesson hold beyond its line in the prompt: a check, and for a rule that was broken, firmer words with
//! an example, or a second look.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{recording::complaint_for, stress};
use crate::{
    budget::BudgetedModel,
    checks::Check,
    domain::ids::TurnId,
    home::HomeTx,
    lessons::{Lesson, check_candidates},
    llm::AnswerBounds,
    prompts,
    prompts::tagged,
    telegram::plain_text,
    text::{clip, fingerprint, one_line},
};

const MAX_EXAMPLE_CHARS: usize = 160;
/// A shorter reply is an apology, and shows nothing.
const MIN_EXAMPLE_CHARS: usize = 12;

#[derive(Deserialize, JsonSchema)]
struct CheckAnswer {
    check: String,
    words: Vec<String>,
}

/// Done once for each proposal.
pub(super) async fn strengthen(model: &BudgetedModel, lesson: &mut Lesson) -> Result<()> {
    if lesson.check_sought || !lesson.shapes_replies() {
        return Ok(());
    }
    lesson.check = match (choose_check(model, lesson).await?, lesson.check.take()) {
        (Some(Check::Avoid(more)), Some(old @ Check::Avoid(_))) => Some(old.with_more_words(&more)),
        (found, old) => found.or(old),
    };
    if let Some(original) = lesson.regression_of {
        let subject = lesson.clone();
        let read = move |tx: &HomeTx| Ok((tx.db.wordings(original)?, breach_of(tx, &subject)?));
        let (wordings, (complaint, bad, good)) = model.home().read(read).await?;
        let original = &wordings[0];
        // Firmer words were tried already.
        if original.regression_of.is_some() && lesson.check.is_none() {
            lesson.check = Some(Check::SecondLook);
        }
        let keeps = |good: &String| lesson.check.as_ref().is_none_or(|check| check.breach(good, "").is_none());
        let good = good
            .filter(|good| keeps(good) && *good != bad && !bad.is_empty() && good.chars().count() >= MIN_EXAMPLE_CHARS);
        lesson.example = good.map(|good| example_of(&plain_text(&bad), &plain_text(&good)));
        // Proposing words that have failed already would change nothing.
        if wordings.iter().any(|it| fingerprint(&it.line()) == fingerprint(&lesson.line())) {
            let firmer = stress::sharpen(model, &original.line(), &complaint, &bad).await?;
            lesson.set_text(firmer.unwrap_or_else(|| original.line()));
        }
    }
    lesson.check_sought = true;
    Ok(())
}

/// From two replies in plain text.
pub(super) fn example_of(bad: &str, good: &str) -> (String, String) {
    [bad, good].map(|reply| clip(&one_line(reply), MAX_EXAMPLE_CHARS)).into()
}

/// An example begins with a real reply, which may have been forgotten or made private while the model worked.
pub(super) fn drop_withdrawn_examples(tx: &HomeTx, draft: &mut Lesson) -> Result<()> {
    let mut replies = Vec::new();
    for case in tx.db.sightings(draft.id)?.into_iter().filter_map(|it| it.case) {
        let turn = tx.db.turn(case)?;
        replies.extend(turn.reply.filter(|_| !turn.private).map(|reply| one_line(&plain_text(&reply))));
    }
    let is_withdrawn = |(bad, _): &mut (String, String)| {
        let start = one_line(bad.trim_end_matches('…'));
        !replies.iter().any(|reply| reply.starts_with(&start))
    };
    if draft.example != tx.db.lesson(draft.id)?.example {
        draft.example.take_if(is_withdrawn);
    }
    if let Some(replay) = draft.assessment.as_mut().and_then(|it| it.replay.as_mut()) {
        replay.example.take_if(is_withdrawn);
    }
    Ok(())
}

/// The complaint, the reply that broke the rule, and the one that followed the complaint.
fn breach_of(tx: &HomeTx, lesson: &Lesson) -> Result<(String, String, Option<String>)> {
    let Some(seen) = tx.db.sightings(lesson.id)?.pop() else { return Ok(Default::default()) };
    let reply_of = |turn: Option<TurnId>| -> Result<_> {
        Ok(turn.map(|id| tx.db.turn(id)).transpose()?.filter(|it| !it.private).and_then(|it| it.reply))
    };
    let message = seen.message.filter(|_| seen.is_by_person()).map(|row| tx.db.message(row)).transpose()?.flatten();
    Ok((
        complaint_for(tx, lesson, &seen)?.unwrap_or_default(),
        reply_of(seen.case)?.unwrap_or_default(),
        reply_of(message.and_then(|it| it.turn))?,
    ))
}

/// Where the owner's words name exactly one check, it is taken. Otherwise the model picks one, or none.
pub(super) async fn choose_check(model: &BudgetedModel, lesson: &Lesson) -> Result<Option<Check>> {
    let subject = lesson.clone();
    let (mut candidates, said) =
        model.home().read(move |tx| Ok((check_candidates(tx, &subject)?, tx.db.last_complaint(&subject)?))).await?;
    if candidates.iter().any(|it| it.named) {
        candidates.retain(|it| it.named);
    }
    match candidates.as_slice() {
        [] => return Ok(None),
        [only] if only.named && !lesson.is_conditional() => return Ok(Some(only.check.clone())),
        _ => {}
    }
    let descriptions: Vec<_> = candidates.iter().map(|it| it.check.describe_for_model()).collect();
    let listed = descriptions.iter().map(|text| format!("- {text}")).collect::<Vec<_>>().join("\n");
    let said = tagged("person", &[], &said.map(|it| it.quote).unwrap_or_default());
    let prompt = prompts::task(
        "check",
        &[("said", &said), ("rule", &tagged("rule", &[], &lesson.line())), ("checks", &prompts::as_text(&listed))],
    );
    let options = ["none".to_owned()].into_iter().chain(descriptions.clone()).collect();
    let Some(answer) =
        model.ask_within::<CheckAnswer>("check", &prompt, AnswerBounds::Options("check", options)).await?
    else {
        return Ok(None);
    };
    let chosen = descriptions.iter().position(|text| fingerprint(text) == fingerprint(&answer.check));
    Ok(chosen.map(|nth| candidates.swap_remove(nth).check.with_more_words(&answer.words)))
}

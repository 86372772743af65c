//! The reply to the one question that an answer can draw: why, when, in what words, with which check, or until when.

use anyhow::Result;
use chrono::{Datelike, Days, NaiveDate};

use super::{
    decide::{amend, carry_out_on, tell_in_place},
    effect::{Amendment, Effect},
    state::{QUESTION_TIMEOUT, RoutingState, ShownRequest},
};
use crate::{
    approval::DecisionRequest,
    checks::Check,
    review::{
        grammar,
        grammar::{Answer, AnswerAction, AnswerItems},
        request::{END_CHOICES, OpenQuestion, Question},
    },
    telegram::plain_text,
    text::words,
    wording::say,
};

/// A longer message that is no check and no date is taken for talk.
const MAX_ATTEMPT_WORDS: usize = 3;

/// The effects of `text` as the answer to the request's open question. The error holds those of a question that lapses,
/// because the message is about something else.
pub fn answer_question(
    state: &RoutingState,
    shown: &ShownRequest,
    text: &str,
    as_reply: bool,
) -> Result<Vec<Effect>, Vec<Effect>> {
    let Some(OpenQuestion { number, question, at }) = shown.request.asking else { return Err(Vec::new()) };
    let mut effects = vec![Effect::DropQuestion(shown.id())];
    let (text, item) = (text.trim(), shown.item(number));
    let is_timely = as_reply || (state.now - at < QUESTION_TIMEOUT && !text.ends_with(['?', '？']));
    let Some(item) = item.filter(|_| is_timely) else {
        if item.is_some_and(|it| it.lesson.awaits_owner()) && grammar::parse(text).is_none() {
            effects.push(Effect::Tell(say!(state, "ask.lapsed"), None));
        }
        return Err(effects);
    };
    let act = |action| carry_out_on(state, shown, number, action);
    let reject = |reason| vec![Effect::Decide(shown.id(), DecisionRequest::Reject { lesson: item.lesson.id, reason })];
    let answers = grammar::parse(text).filter(|_| !grammar::is_free_words_after_apply(text));
    let more = match (answers.as_deref(), question) {
        (None, Question::Check | Question::EndDate) => match read_amendment(state, question, text) {
            Ok(amendment) => amend(state, shown, item, amendment),
            // The question stays open for another try.
            Err(why) if as_reply || text.split_whitespace().count() <= MAX_ATTEMPT_WORDS => {
                return Ok(vec![Effect::Tell(say!(state, "receipt.refused", why = why), Some(shown.id()))]);
            }
            Err(_) => {
                effects.push(Effect::Tell(say!(state, "ask.lapsed"), None));
                return Err(effects);
            }
        },
        (None, Question::Reason) => reject(Some(text.to_owned())),
        (None, Question::Condition) => act(AnswerAction::KeepBoth(Some(text.to_owned()))),
        (None, Question::Wording) => act(AnswerAction::Edit(text.to_owned())),
        (
            Some([Answer { items: AnswerItems::Unnumbered, act: AnswerAction::Reject { reason }, .. }]),
            Question::Reason,
        ) => reject(reason.clone()),
        (Some(_), Question::Reason) if words(text) == ["skip"] => reject(None),
        (Some([Answer { act: AnswerAction::Stop, .. }]), _) => act(AnswerAction::Stop),
        (Some([Answer { bare: true, .. }]), _) => vec![tell_in_place(shown, say!(state, "answer.unchanged"))],
        (Some([Answer { items: AnswerItems::Unnumbered, act: action, .. }]), _) => act(action.clone()),
        (Some(_), _) => return Err(effects),
    };
    effects.extend(more);
    Ok(effects)
}

fn read_amendment(state: &RoutingState, question: Question, text: &str) -> Result<Amendment, String> {
    let is_none = ["off", "never", "none"].contains(&text.to_lowercase().as_str());
    match question {
        Question::Check if is_none => Ok(Amendment::Check(None)),
        Question::Check => text
            .parse::<Check>()
            .map(|check| Amendment::Check(Some(check)))
            .map_err(|error| error.in_words(state.words())),
        _ if is_none => Ok(Amendment::Until(None)),
        _ => read_date(state, text)
            .filter(|day| *day > state.today)
            .map(|day| Amendment::Until(Some(day)))
            .ok_or_else(|| plain_text(&say!(state, "refused.date"))),
    }
}

/// A button's label, or a date. One without a year is the next such day.
fn read_date(state: &RoutingState, text: &str) -> Option<NaiveDate> {
    let is_typed = |(_, key): &&(u8, &str)| words(&say!(state, format!("button.{key}"))) == words(text);
    if let Some((days, _)) = END_CHOICES.iter().find(is_typed) {
        return state.today.checked_add_days(Days::new((*days).into()));
    }
    let read = |text: &str| {
        ["%Y-%m-%d", "%d.%m.%Y", "%d %B %Y", "%B %d %Y"]
            .iter()
            .find_map(|form| NaiveDate::parse_from_str(text, form).ok())
    };
    let text = text.replace(',', "");
    let mut in_coming_years = (state.today.year()..).take(2).filter_map(|year| read(&format!("{text} {year}")));
    in_coming_years.find(|day| *day > state.today).or_else(|| read(&text))
}

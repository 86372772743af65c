//! Works out which offer the owner's message or tap answers, if any, and whether it is sure enough to count.

use anyhow::Result;

use super::{decide, offers, review};
use crate::{
    domain::{
        conversation::Conversation,
        decision::{self, Act, Answer, Items},
        event::Incoming,
        ids::OfferId,
        offer::{Choice, Form, Offer, Press, Question},
        outgoing::Keyboard,
        text::words,
    },
    home::Desk,
    wording::say,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Heard {
    Answer,
    /// Ordinary talk as far as code can tell, though it may answer this offer in other words.
    Talk(Option<OfferId>),
}

/// `message` must be new, typed by the owner, and in their DM or the terminal.
pub fn typed(desk: &Desk, message: &Incoming) -> Result<Heard> {
    let here = message.conversation;
    let load = |id: Option<OfferId>| id.map_or(Ok(None), |id| desk.db.offer(id));
    let quoted = message.reply_to.as_ref().and_then(|quoted| quoted.id);
    let replied =
        load(quoted.map(|id| desk.db.message_numbered(here.chat, id)).transpose()?.flatten().and_then(|it| it.offer))?;
    let latest = load(desk.db.conversation(here)?.focus)?.filter(|offer| offer.shown && message.reply_to.is_none());
    let direct = replied.is_some();
    let mut near = replied.or(latest);
    let answers = decision::parse(&message.text);
    let only =
        |act: fn(&Act) -> bool| answers.as_deref().is_some_and(|all| matches!(all, [one] if one.bare && act(&one.act)));

    if let Some(offer) = &near {
        if let Some((number, question)) = offer.asking {
            desk.db.update_offer(offer.id, |offer| offer.asking = None)?;
            let declines = only(|act| matches!(act, Act::Skip | Act::Stop));
            if !declines || (question == Question::Reason && only(|act| *act == Act::Skip)) {
                let words = Some(message.text.trim().to_owned()).filter(|_| !declines);
                return decide::reply_to_question(desk, offer, number, question, words).map(|()| Heard::Answer);
            }
            return decide::carry_out(desk, offer, &answers.unwrap_or_default()).map(|()| Heard::Answer);
        }
        if let Form::Confirm { of, .. } = offer.form {
            // The terminal has no other way to point at a message.
            if (direct || here.is_terminal()) && only(|_| true) {
                confirm(desk, offer, only(|act| *act == Act::Approve))?;
                return Ok(Heard::Answer);
            }
            near = desk.db.offer(of)?;
        }
    }
    let open = match &near {
        Some(offer) if !offers::undecided(desk, offer)?.is_empty() => Some(offer),
        _ => None,
    };
    let talk = Heard::Talk(open.map(|offer| offer.id));
    let Some(answers) = answers else { return Ok(talk) };

    let numbered = answers.iter().any(|answer| answer.items != Items::Unnumbered);
    let offer = match (open, near.as_ref()) {
        (Some(offer @ Offer { form: Form::Review(at), .. }), _)
            if direct || answers.iter().all(|it| names_only(it, review::position(at))) =>
        {
            return decide::carry_out(desk, offer, &answers).map(|()| Heard::Answer);
        }
        (_, Some(offer)) if direct && numbered => offer.clone(),
        _ if numbered => match numbered_offer(desk, here, open)? {
            Some(offer) => offer,
            None => return Ok(talk),
        },
        // Outside a review, "apply the discount" is more likely a request than an answer.
        (Some(offer), _) if !matches!(words(&message.text).as_slice(), [first, _, ..] if first == "apply") => {
            offer.clone()
        }
        _ => return Ok(talk),
    };
    if !direct && answers.iter().any(|answer| answer.bare) {
        decide::ask_to_confirm(desk, &offer, answers)?;
    } else {
        decide::carry_out(desk, &offer, &answers)?;
    }
    Ok(Heard::Answer)
}

fn names_only(answer: &Answer, position: usize) -> bool {
    !matches!(&answer.items, Items::Numbers(numbers) if numbers.iter().any(|number| *number as usize != position))
}

/// Numbers belong to the latest digest, or to the card on the screen if that digest is settled.
fn numbered_offer(desk: &Desk, here: Conversation, open: Option<&Offer>) -> Result<Option<Offer>> {
    let mut digests = desk.db.digests(Some(here.chat), 5)?;
    digests.retain(|digest| digest.shown);
    let digest = digests.into_iter().next();
    let settled =
        digest.as_ref().map_or(Ok(true), |digest| offers::undecided(desk, digest).map(|left| left.is_empty()))?;
    Ok(open.filter(|offer| settled && offer.form == Form::Card).cloned().or(digest))
}

/// A tap of the owner's on an offer. Returns a word for the button's spinner, if it came to nothing.
pub fn pressed(desk: &Desk, here: Conversation, press: Press) -> Result<Option<String>> {
    let (Press::Item(id, ..) | Press::Confirm(id, _)) = press else { return Ok(None) };
    let spent = Some(say!(desk, "tap.spent"));
    let Some(offer) = desk.db.offer(id)?.filter(|offer| offer.conversation.chat == here.chat) else { return Ok(spent) };
    let Press::Item(_, number, choice) = press else {
        return Ok(spent.filter(|_| offer.answered).or(confirm(desk, &offer, press == Press::Confirm(id, true))?));
    };
    let Some(item) = offer.item(number) else { return Ok(spent) };
    let moved_on = matches!(offer.form, Form::Review(_)) && offer.answered && choice == Choice::Skip;
    if moved_on || !decide::is_pending(desk, item)? && !matches!(choice, Choice::Stop | Choice::Details) {
        return Ok(spent);
    }
    let act = match choice {
        Choice::Approve => Act::Approve,
        Choice::Reject => Act::Reject { reason: None },
        Choice::Details => Act::Details,
        Choice::KeepBoth => Act::KeepBoth(None),
        Choice::Skip => Act::Skip,
        Choice::Redraft => Act::Redraft,
        Choice::Stop => Act::Stop,
        Choice::Edit => return decide::ask(desk, &offer, number, Question::Wording).map(|()| None),
    };
    decide::carry_out(desk, &offer, &[Answer { items: Items::Numbers(vec![number]), act, bare: false }]).map(|()| None)
}

fn confirm(desk: &Desk, offer: &Offer, yes: bool) -> Result<Option<String>> {
    let (Form::Confirm { of, answers }, false) = (&offer.form, offer.answered) else { return Ok(None) };
    desk.db.update_offer(offer.id, |offer| offer.answered = true)?;
    offers::set_keyboard(desk, offer, Keyboard::new())?;
    match desk.db.offer(*of)?.filter(|_| yes) {
        Some(original) => decide::carry_out(desk, &original, answers)?,
        None => desk.tell(offer.conversation, say!(desk, "answer.unchanged"))?,
    }
    Ok(None)
}

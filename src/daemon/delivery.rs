//! The worker of one chat's outbox. Each part is recorded as it goes out, so a restart resumes after it.

use std::{
    ops::ControlFlow::{Break, Continue},
    time::Duration,
};

use anyhow::Result;
use chrono::NaiveDate;

use super::{
    channel::{Channel, TerminalOutput},
    shared::Shared,
    supergroup,
};
use crate::{
    domain::{
        ids::{ChatId, MessageId, UserId},
        outgoing::{Post, PostAction},
        work::MessageOrigin,
    },
    home::HomeTx,
    store::{self, Db, NewMessage, QueuedPost, StateKey, StoredMessage},
    telegram::{Failure, Part, SendOptions, Telegram, plain_text, render},
    text::{clip, one_line},
    wording::{Markdown, say},
};

const FIRST_WAIT: Duration = Duration::from_millis(500);
/// In a day, so that a crowd of strangers who block the bot can't flood the owner.
const MAX_REFUSALS_TOLD: usize = 10;
const MAX_WAIT: Duration = Duration::from_secs(10);

/// Before each resend after a server error. They are few, because each may be a duplicate.
const SERVER_ERROR_WAIT_SECONDS: [u64; 5] = [1, 3, 10, 30, 120];

/// The next post, and the message that it edits.
type NextPost = Option<(QueuedPost, Option<StoredMessage>)>;

fn next(db: &Db, chat: ChatId) -> Result<NextPost> {
    let Some(queued) = db.next_post(chat)? else { return Ok(None) };
    // Marked before it goes out, because the answer can arrive before the send is recorded.
    queued.post.approval_request.map_or(Ok(()), |approval_request| {
        db.update_request(approval_request, |approval_request| approval_request.shown = true)
    })?;
    let target = match queued.post.action {
        PostAction::Edit(post) | PostAction::SetKeyboard(post) | PostAction::Delete(post) => {
            db.sent_message(queued.post.to, post)?
        }
        _ => None,
    };
    Ok(Some((queued, target)))
}

enum SendOutcome {
    Delivered(Option<MessageId>),
    /// It may have arrived, and has been sent as often as it may be.
    Unconfirmed,
    /// With the reason.
    GivenUp(String),
    Moved(ChatId),
    Stopping,
}

pub(super) async fn work(shared: &Shared, chat: ChatId) -> Result<()> {
    let store = &shared.services.home.store;
    let mut due = store.write(move |db| next(db, chat)).await?;
    while let Some((queued, target)) = due.take() {
        let QueuedPost { id, post, parts_sent } = queued;
        let parts = match (&shared.channel, &post.action) {
            (Channel::Telegram(_), PostAction::Send) => render(&post.markdown),
            (Channel::Telegram(_), PostAction::Edit(_)) => render(&post.markdown).into_iter().take(1).collect(),
            _ => vec![Part { html: String::new(), plain: plain_text(&post.markdown) }],
        };
        let count = parts.len();
        if parts_sent as usize >= count {
            due = store.write(move |db| db.finish_post(id).and_then(|()| next(db, chat))).await?;
        }
        for (nth, part) in parts.into_iter().enumerate().skip(parts_sent as usize) {
            let last = nth + 1 == count;
            let outcome = match &shared.channel {
                Channel::Telegram(telegram) => {
                    let attempt = || send(telegram, &post, &part, nth == 0, last, target.as_ref());
                    send_with_retries(shared, telegram, &post.action, attempt).await
                }
                Channel::Local(_, screen) => screen
                    .send(TerminalOutput::Post(post.clone().into()))
                    .map_or(SendOutcome::Stopping, |()| SendOutcome::Delivered(None)),
            };
            let (number, last) = match outcome {
                SendOutcome::Delivered(number) => (Some(number), last),
                SendOutcome::Unconfirmed => (None, last),
                SendOutcome::GivenUp(why) => {
                    let post = post.clone();
                    shared.services.home.write(move |tx| tell_owner_of_refusal(tx, &post, &why)).await?;
                    (None, true)
                }
                SendOutcome::Moved(to) => {
                    return shared.services.home.write(move |tx| supergroup::migrate(tx, chat, to)).await;
                }
                SendOutcome::Stopping => return Ok(()),
            };
            let sent = Post { markdown: part.plain, ..post.without_payload() };
            let edited = target.as_ref().map(|it| it.row);
            let record = move |db: &Db| {
                if !db.note_part_sent(id)? {
                    return next(db, chat).map(Break);
                }
                match (&sent.action, number, edited) {
                    (PostAction::Send, Some(number), _) => {
                        db.add_message(&NewMessage {
                            conversation: sent.to,
                            number: number.map_or_else(|| db.next_terminal_number(), Ok)?,
                            user: None,
                            origin: sent.origin,
                            text: &sent.markdown,
                            reply_to: sent.reply_to,
                            overheard: false,
                            turn: sent.turn,
                            post: Some(id),
                            approval_request: sent.approval_request,
                        })?;
                    }
                    (PostAction::Edit(_), Some(_), Some(row)) => db.edit_message(row, &sent.markdown)?,
                    (PostAction::Delete(_), Some(_), Some(row)) => db.remove_message(row)?,
                    _ => {}
                }
                if last { db.finish_post(id).and_then(|()| next(db, chat)).map(Break) } else { Ok(Continue(())) }
            };
            if let Break(following) = record_with_retries(shared, record).await? {
                due = following;
                break;
            }
        }
    }
    Ok(())
}

/// Of a reply or a reminder for another chat, at most once a day for each.
fn tell_owner_of_refusal(tx: &HomeTx, post: &Post, why: &str) -> Result<()> {
    let (chat, to) = (post.to.chat, tx.owner_conversation()?);
    let is_speech =
        matches!(post.origin, MessageOrigin::Reply | MessageOrigin::Reminder) && post.action == PostAction::Send;
    let mut told: Vec<(ChatId, NaiveDate)> = tx.db.state(StateKey::RefusingChats)?.unwrap_or_default();
    told.retain(|(_, day)| *day == tx.today());
    if !is_speech || chat == to.chat || told.len() >= MAX_REFUSALS_TOLD || told.iter().any(|(it, _)| *it == chat) {
        return Ok(());
    }
    told.push((chat, tx.today()));
    tx.db.set_state(StateKey::RefusingChats, told)?;
    let place = match chat.is_group() {
        true => say!(tx, "audience.group", id = chat),
        false => say!(tx, "audience.guest", name = tx.name_of(UserId(chat.0))?),
    };
    let text = match post.origin {
        MessageOrigin::Reminder => {
            let text = clip(&one_line(&plain_text(&post.markdown)), 500);
            say!(tx, "delivery.reminder_refused", place = Markdown(place), why = why, text = text)
        }
        _ => say!(tx, "delivery.reply_refused", place = Markdown(place), why = why),
    };
    tx.tell(to, text)
}

/// A sent message must not go out again just because the disk is full, so its record is retried instead.
async fn record_with_retries<T: Send + 'static>(
    shared: &Shared,
    record: impl Fn(&Db) -> Result<T> + Clone + Send + 'static,
) -> Result<T> {
    let home = &shared.services.home;
    loop {
        match home.store.write(record.clone()).await {
            Err(error) if store::is_outage(&error) && !shared.stopping.is_cancelled() => tracing::error!("{error:#}"),
            result => return result,
        }
        home.clock.sleep(MAX_WAIT).await;
    }
}

async fn send(
    telegram: &Telegram,
    post: &Post,
    part: &Part,
    first: bool,
    last: bool,
    target: Option<&StoredMessage>,
) -> Result<Option<MessageId>, Failure> {
    let chat = post.to.chat;
    match (&post.action, target) {
        (PostAction::Send, _) => {
            let keyboard = if last { post.keyboard.clone() } else { Vec::new() };
            let options = SendOptions { keyboard, silent: post.silent, reply_to: post.reply_to.filter(|_| first) };
            telegram.send(post.to, part, &options).await.map(Some)
        }
        (PostAction::SendFile(file), _) => telegram.send_file(post.to, file, &post.markdown).await.map(Some),
        (PostAction::React(message), _) => telegram.react(chat, *message, &post.markdown).await.map(|()| None),
        (PostAction::Edit(_), Some(target)) => {
            telegram.edit(chat, target.number, part, &post.keyboard).await.map(|()| None)
        }
        (PostAction::SetKeyboard(_), Some(target)) => {
            telegram.set_keyboard(chat, target.number, &post.keyboard).await.map(|()| None)
        }
        (PostAction::Delete(_), Some(target)) => telegram.delete(chat, target.number).await.map(|()| None),
        (PostAction::Edit(_) | PostAction::SetKeyboard(_) | PostAction::Delete(_), None) => Ok(None),
    }
}

/// Resends without limit what surely hasn't arrived, a few times after server errors, and once after a lost answer.
async fn send_with_retries<F: Future<Output = Result<Option<MessageId>, Failure>>>(
    shared: &Shared,
    telegram: &Telegram,
    action: &PostAction,
    attempt: impl Fn() -> F,
) -> SendOutcome {
    let mut backoff = FIRST_WAIT;
    let mut resent = false;
    let mut server_error_waits = SERVER_ERROR_WAIT_SECONDS.into_iter();
    let clock = &shared.services.home.clock;
    let is_message = matches!(action, PostAction::Send | PostAction::SendFile(_));
    while !shared.stopping.is_cancelled() {
        let failure = match attempt().await {
            Ok(number) => return SendOutcome::Delivered(number),
            Err(failure) => failure,
        };
        tracing::warn!("a message was not delivered: {failure}");
        let may_have_arrived = matches!(failure, Failure::Uncertain(_) | Failure::ServerError(_));
        let wait = match failure {
            Failure::RetryAfter(wait) => wait,
            Failure::Migrated(to) => return SendOutcome::Moved(to),
            Failure::Refused(why) => return SendOutcome::GivenUp(why),
            Failure::Uncertain(_) if std::mem::replace(&mut resent, true) => return SendOutcome::Unconfirmed,
            Failure::ServerError(_) if is_message => match server_error_waits.next() {
                Some(seconds) => Duration::from_secs(seconds),
                None => return SendOutcome::Unconfirmed,
            },
            // A reaction or an edit that a server never takes must not hold up the messages behind it.
            _ if !is_message && backoff == MAX_WAIT => return SendOutcome::GivenUp(failure.to_string()),
            _ => backoff,
        };
        backoff = (backoff * 2).min(MAX_WAIT);
        let pause = async {
            clock.sleep(wait).await;
            // The limited resends are not spent on an outage.
            while (resent || may_have_arrived) && telegram.me().await.is_err() {
                clock.sleep(MAX_WAIT).await;
            }
        };
        shared.stopping.run_until_cancelled(pause).await;
    }
    SendOutcome::Stopping
}

//! Clears a call with the policy, and waits for the owner's tap where that asks for one.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde_json::Value;
use url::Url;

use crate::{
    access::Caller,
    domain::{
        buttons::ButtonAction,
        conversation::Scope,
        ids::PostId,
        outgoing::{Keyboard, Post, PostAction},
        work::{MessageOrigin, TurnOrigin, Work},
    },
    home::{Home, HomeTx, wait_for_wake},
    notes::Notes,
    store::{StoredMessage, Turn, Wake},
    text::words,
    trust::{Permit, Ruling, Situation, ToolKind, ruling},
    web::parse_address,
    wording::{Markdown, fenced, say},
};

const PERMIT_TIMEOUT: Duration = Duration::from_secs(600);
/// The owner must be able to read all that they permit.
const MAX_SHOWN_CHARS: usize = 3000;

pub(super) struct CallToClear<'a> {
    pub home: &'a Home,
    pub caller: &'a Caller,
    /// In the audit.
    pub row: i64,
    pub tool: &'a str,
    pub arguments: &'a Value,
}

impl CallToClear<'_> {
    /// Fails if the call may not run. `must_confirm` is a rule of the owner's, which no "Always" lifts.
    pub async fn clear(&self, kind: ToolKind, exposed: bool, must_confirm: bool) -> Result<Ruling> {
        let address =
            (kind == ToolKind::Fetches).then(|| parse_address(self.arguments["url"].as_str().unwrap_or_default()));
        let address = address.transpose()?;
        let permit = match (&address, kind) {
            (Some(url), _) => Some(Permit::for_site(url)),
            (None, ToolKind::Remote(_)) => Some(Permit::Tool(self.tool.into())),
            _ => None,
        };

        let owner_is_asking = self.caller.is_owner && self.caller.turn.origin == TurnOrigin::Message;
        let (known, permitted) = self.clearances(address.clone().filter(|_| exposed), permit.clone()).await?;
        let ruling = ruling(kind, Situation { exposed, owner_is_asking, known, permitted });
        match ruling {
            Ruling::Refuse => bail!(
                "after outside content, only an address that a person typed, a search found or a page links \
                 to can be opened; search for it instead"
            ),
            _ if must_confirm => self.ask_owner(None, None).await?,
            Ruling::AskOwner => self.ask_owner(address.map(String::from), permit).await?,
            _ => {}
        }
        Ok(ruling)
    }

    /// Whether the address is known, and whether the owner has given this permit.
    async fn clearances(&self, address: Option<Url>, permit: Option<Permit>) -> Result<(bool, bool)> {
        let Some(permit) = permit else { return Ok((false, false)) };
        let caller = self.caller.clone();
        let look_up = move |tx: &HomeTx| {
            let known = match address {
                Some(url) => {
                    tx.db.is_known_address(caller.scope, url.as_str())? || Notes::new(tx, &caller).name_address(&url)?
                }
                None => false,
            };
            Ok((known, tx.db.has_permit(caller.scope, &permit)?))
        };
        self.home.read(look_up).await
    }

    /// `permit` is what "Always" would grant.
    async fn ask_owner(&self, address: Option<String>, permit: Option<Permit>) -> Result<()> {
        let shown = address.clone().map_or_else(|| serde_json::to_string_pretty(self.arguments), Ok)?;
        ensure!(
            shown.chars().count() <= MAX_SHOWN_CHARS,
            "the arguments are too long to show to the owner, who must permit this call; send less at a time"
        );
        let (mut wakes, row, turn) = (self.home.wakes.subscribe(), self.row, self.caller.turn.clone());
        let (caller, tool) = (self.caller.clone(), self.tool.to_owned());
        let ask = move |tx: &HomeTx| {
            let shown = tx.redactor.redact(&shown);
            let mut text = match address {
                Some(_) => say!(tx, "permit.address", address = Markdown(fenced("", &shown))),
                None if shown == "{}" => say!(tx, "permit.tool", tool = tool),
                None => format!("{}\n{}", say!(tx, "permit.tool", tool = tool), fenced("json", &shown)),
            };
            if caller.scope != Scope::Owner {
                text = format!("{text}\n{}", say!(tx, "permit.asker", who = tx.name_of(caller.turn.user)?));
            }
            let card = match caller.scope {
                Scope::Owner => Post { turn: Some(caller.turn.id), ..Post::notice(caller.turn.conversation, text) },
                _ => Post::notice(tx.owner_conversation()?, text),
            };
            Ok((tx.db.post(&card.clone().with_keyboard(buttons(tx, row, permit)?))?, card))
        };
        let (post, card) = self.home.write(ask).await?;
        let here = turn.conversation;
        let mut timeout = self.home.clock.sleep(PERMIT_TIMEOUT);
        let answer = loop {
            tokio::select! {
                () = wait_for_wake(&mut wakes, |wake| wake == Wake::Permit || wake == Wake::Inbox(here)) => {}
                () = &mut timeout => break Err("the owner didn't answer, so it was not run; say so"),
            }
            let turn = turn.clone();
            if let Some(answer) = self.home.write(move |tx| answer_so_far(tx, &turn, row, post)).await? {
                break answer;
            }
        };
        let show_end = move |tx: &HomeTx| {
            let end = if answer.is_ok() { say!(tx, "permit.allowed") } else { say!(tx, "permit.not_run") };
            tx.db.post(
                &Post { markdown: format!("{}\n\n{end}", card.markdown), ..card }.with_action(PostAction::Edit(post)),
            )
        };
        self.home.write(show_end).await?;
        answer.map_err(anyhow::Error::msg)
    }
}

fn buttons(tx: &HomeTx, row: i64, permit: Option<Permit>) -> Result<Keyboard> {
    let answer = |yes, key: &str| ButtonAction::Permit(row, yes).button(say!(tx, key));
    let Some(permit) = permit else { return Ok(vec![vec![answer(true, "button.once"), answer(false, "button.no")]]) };
    tx.db.offer_permit(row, &permit)?;
    let always = if matches!(permit, Permit::Site(_)) { "button.always_site" } else { "button.always" };
    Ok(vec![
        vec![answer(true, "button.once"), ButtonAction::PermitAlways(row).button(say!(tx, always))],
        vec![answer(false, "button.no")],
    ])
}

/// A typed yes counts as a tap. Any other message of the owner's must not wait behind a card that they passed over.
fn answer_so_far(tx: &HomeTx, turn: &Turn, call: i64, card: PostId) -> Result<Option<Result<(), &'static str>>> {
    match tx.db.call_permitted(call)? {
        Some(true) => return Ok(Some(Ok(()))),
        Some(false) => return Ok(Some(Err("the owner declined, so it was not run; don't try it again"))),
        None if turn.origin == TurnOrigin::Task => return Ok(None),
        None => {}
    }
    for queued in tx.db.inbox(turn.conversation)?.into_iter().filter(|it| it.turn.is_none()) {
        let (Work::Message(said), true) = (&queued.work, tx.is_owner(queued.user)?) else { continue };
        // It must answer this card, and no other that the turn has shown.
        let last = tx.db.messages_of_turn(turn.id)?.pop().filter(|it| it.post == Some(card) && it.row < said.message);
        let answers_card = |it: &StoredMessage| {
            last.as_ref().is_some_and(|card| it.reply_to.is_none_or(|number| number == card.number))
        };
        let typed = tx
            .db
            .message(said.message)?
            .filter(|it| answers_card(it) && it.origin == MessageOrigin::Typed && !said.has_media());
        let yes_words = say!(tx, "permit.yes_words");
        let is_yes = typed.is_some_and(|it| yes_words.split(' ').any(|yes| words(&it.text) == [yes]));
        if is_yes && tx.db.permit_call(call, true)? {
            return tx.db.dequeue(queued.id).map(|_| Some(Ok(())));
        }
        return Ok(Some(Err("the owner wrote again instead of permitting it, so it was not run")));
    }
    Ok(None)
}

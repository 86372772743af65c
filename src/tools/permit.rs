//! Clears a call with the policy, and waits for the owner's tap where that asks for one.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use crate::{
    access::Caller,
    domain::{
        buttons::ButtonAction,
        conversation::Scope,
        outgoing::{Keyboard, Post},
        work::{TurnOrigin, Work},
    },
    home::{Home, HomeTx, wait_for_wake},
    store::{Db, Turn, Wake},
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
            (Some(url), _) => Some(Permit::Site(url[url::Position::BeforeHost..url::Position::AfterPort].into())),
            (None, ToolKind::Remote(_)) => Some(Permit::Tool(self.tool.into())),
            _ => None,
        };
        let address = address.map(String::from);
        let owner_is_asking = self.caller.is_owner && self.caller.turn.origin == TurnOrigin::Message;
        let cleared = self.is_cleared(address.clone(), permit.clone()).await?;
        let ruling = ruling(kind, Situation { exposed, owner_is_asking, cleared });
        match ruling {
            Ruling::Refuse => bail!(
                "after outside content, only an address that a person typed, a search found or a page links to can be opened; search for it instead"
            ),
            _ if must_confirm => self.ask_owner(None, None).await?,
            Ruling::AskOwner => self.ask_owner(address, permit).await?,
            _ => {}
        }
        Ok(ruling)
    }

    async fn is_cleared(&self, address: Option<String>, permit: Option<Permit>) -> Result<bool> {
        let Some(permit) = permit else { return Ok(false) };
        let scope = self.caller.scope;
        let is_cleared = move |db: &Db| {
            Ok(db.has_permit(scope, &permit)?
                || address.map_or(Ok(false), |address| db.is_known_address(scope, &address))?)
        };
        self.home.store.read(is_cleared).await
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
            let to = if caller.scope == Scope::Owner { caller.turn.conversation } else { tx.owner_conversation()? };
            tx.db.post(&Post::notice(to, text).with_keyboard(buttons(tx, row, permit)?)).map(drop)
        };
        self.home.write(ask).await?;

        let here = turn.conversation;
        let mut timeout = self.home.clock.sleep(PERMIT_TIMEOUT);
        loop {
            tokio::select! {
                () = wait_for_wake(&mut wakes, |wake| wake == Wake::Permit || wake == Wake::Inbox(here)) => {}
                () = &mut timeout => bail!("the owner didn't answer, so it was not run; say so"),
            }
            let turn = turn.clone();
            match self.home.read(move |tx| Ok((tx.db.call_permitted(row)?, owner_has_moved_on(tx, &turn)?))).await? {
                (Some(true), _) => return Ok(()),
                (Some(false), _) => bail!("the owner declined, so it was not run; don't try it again"),
                (None, true) => bail!("the owner wrote again instead of permitting it, so it was not run"),
                (None, false) => {}
            }
        }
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

/// Their next message must not wait behind a card that they have passed over.
fn owner_has_moved_on(tx: &HomeTx, turn: &Turn) -> Result<bool> {
    for queued in tx.db.inbox(turn.conversation)? {
        if turn.origin != TurnOrigin::Task
            && queued.turn.is_none()
            && matches!(queued.work, Work::Message(_))
            && tx.is_owner(queued.user)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

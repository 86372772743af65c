//! The owner's control over who is answered.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::{
    access,
    config::Policy,
    domain::ids::{ChatId, UserId},
    home::HomeTx,
    store::StateKey,
    text::clip,
    wording::say,
};

/// While paused, other people's messages wait in their queues.
pub fn pause(tx: &HomeTx, paused: bool) -> Result<String> {
    tx.db.set_state(StateKey::Paused, paused)?;
    tx.db.wake_all()?;
    Ok(if paused { say!(tx, "pause.on") } else { say!(tx, "pause.off") })
}

pub fn set_access(tx: &HomeTx, here: ChatId, id: i64, allowed: bool) -> Result<String> {
    if tx.is_owner(UserId(id))? {
        return Ok(say!(tx, "access.owner"));
    }
    access::set(tx, id, allowed)?;
    let id = match tx.db.person(UserId(id))? {
        _ if id == here.0 => say!(tx, "access.this_group"),
        Some(person) => format!("{} ({id})", person.name),
        None => id.to_string(),
    };
    if !allowed {
        return Ok(say!(tx, "access.denied", id = id));
    }
    if access::policy(tx)? != Policy::OwnerOnly {
        return Ok(say!(tx, "access.allowed", id = id));
    }
    // The list comes into force with it, so the owner is shown who else is on it.
    let policy = policy(tx, Some(Policy::Allowlist))?;
    Ok(format!("{}\n\n{policy}", say!(tx, "access.allowed", id = id)))
}

pub fn policy(tx: &HomeTx, new: Option<Policy>) -> Result<String> {
    new.map_or(Ok(()), |policy| access::set_policy(tx, policy))?;
    let access = &tx.settings.access;
    let mut standing: BTreeMap<i64, bool> = access
        .users
        .iter()
        .map(|user| user.0)
        .chain(access.chats.iter().map(|chat| chat.0))
        .map(|id| (id, true))
        .collect();
    standing.extend(tx.db.access_list()?);
    let list = |wanted: bool| {
        let ids: Vec<_> =
            standing.iter().filter(|(_, allowed)| **allowed == wanted).map(|(id, _)| id.to_string()).collect();
        if ids.is_empty() { "—".into() } else { clip(&ids.join(", "), 600) }
    };
    Ok(say!(tx, "access.policy", policy = access::policy(tx)?, allowed = list(true), denied = list(false)))
}

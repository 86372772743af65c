//! Whether the one who asks for a decision has the authority that it needs.

use anyhow::Result;

use super::decision::{Asker, Decision, DecisionRequest};
use crate::{access::Caller, domain::authority::Authority, home::HomeTx};

pub fn is_authorized(tx: &HomeTx, request: &DecisionRequest, asker: &Asker) -> Result<bool> {
    Ok(match (asker.authority, request) {
        // What comes out of a turn is the model's doing, whoever the turn is with.
        (Authority::Owner, _) => asker.turn.is_none() && tx.is_owner(asker.user)?,
        (Authority::OwnNote, DecisionRequest::Save { change, .. }) => match asker.turn {
            Some(turn) => {
                let turn = tx.db.turn(turn)?;
                turn.user == asker.user && change.path.is_note() && Caller::of(tx, turn)?.sees(&change.path)
            }
            None => false,
        },
        (Authority::OwnNote, DecisionRequest::Undo(id)) => {
            let is_own_note =
                |it: Decision| it.asker.user == asker.user && matches!(it.request, DecisionRequest::Save { .. });
            tx.db.find_decision(*id)?.is_some_and(is_own_note)
        }
        (Authority::EndDate, DecisionRequest::End(id)) => {
            tx.db.lesson(*id)?.until.is_some_and(|until| until <= tx.today())
        }
        (Authority::NewGroupId, DecisionRequest::Regroup { .. }) => true,
        _ => false,
    })
}

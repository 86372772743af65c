//! Commands that may make a decision. One that fails says what stands, and repeating it makes no second decision.

use anyhow::{Context, Result};

use super::{
    learning,
    opening::{open, services},
    output::{for_terminal, print, show},
};
use crate::{
    approval::{Applier, DecisionRequest, DecisionState, receipt},
    commands::Response,
    config::Sources,
    daemon::nudge,
    domain::{Refused, change::hash, ids::DecisionId},
    home::{Home, HomeTx},
    review::after_decision,
    store::StateKey,
    tools::DecisionQueue,
};

pub(super) async fn decide(
    sources: &Sources,
    json: bool,
    ask: impl FnOnce(&HomeTx) -> Result<Response> + Send + 'static,
) -> Result<()> {
    let (home, writer) = open(sources).await?;
    let applier = Applier::new(home.clone(), writer, after_decision);
    let command = hash(&format!("{:?}", Vec::from_iter(std::env::args_os().skip(1))));
    let same_command = command.clone();
    if let Some((id, request)) = home.read(move |tx| left_unreported(tx, &same_command)).await? {
        eprintln!("This command failed earlier after it had stored decision {id}, so no new one is made.");
        return finish(&home, &applier, id, &request).await;
    }
    match home.write(ask).await? {
        Response::Show(view) => show(&view, json),
        Response::Test(lesson) => learning::test(&services(sources).await?, lesson).await,
        Response::Decide(request) => {
            let stored = request.clone();
            let submit = move |tx: &HomeTx| {
                let id = Applier::submit_from_shell(tx, &stored)?;
                tx.db.set_state(StateKey::UnreportedDecision, (command, id)).map(|()| id)
            };
            let id = home.write(submit).await.context("nothing was changed")?;
            finish(&home, &applier, id, &request).await
        }
    }
}

/// The decision that this very command stored and never reported, unless it was refused or undone since.
fn left_unreported(tx: &HomeTx, command: &str) -> Result<Option<(DecisionId, DecisionRequest)>> {
    let unreported = tx.db.state::<(String, DecisionId)>(StateKey::UnreportedDecision)?;
    let Some((_, id)) = unreported.filter(|(earlier, _)| earlier == command) else { return Ok(None) };
    let decision = tx.db.decision(id)?;
    Ok((!matches!(decision.state, DecisionState::Refused | DecisionState::Undone)).then_some((id, decision.request)))
}

async fn finish(home: &Home, applier: &Applier, id: DecisionId, request: &DecisionRequest) -> Result<()> {
    let report = move |tx: &HomeTx| {
        tx.db.clear_state(StateKey::UnreportedDecision)?;
        let decision = tx.db.decision(id)?;
        Ok(match decision.outcome {
            Some(_) => Ok(receipt(tx, &decision)),
            None => Err(Refused(decision.problem.unwrap_or_default())),
        })
    };
    let carried_out = async {
        applier.apply_pending().await?;
        home.write(report).await
    };
    let result = carried_out.await;
    nudge(home.files.root());
    let stands = || {
        let what = match request {
            DecisionRequest::Undo(earlier) => format!("decision {earlier} is being undone"),
            _ => format!("this is stored as decision {id}, and may be in force already"),
        };
        format!("{what}; to finish it, run the same command again once this is put right")
    };
    print(&for_terminal(&result.with_context(stands)??))
}

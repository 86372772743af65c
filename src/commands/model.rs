//! `/model`: lists the server's models, switches to one, and replays the lessons on it.

use anyhow::{Result, anyhow, ensure};

use super::response::View;
use crate::{
    agent::Agent,
    config::ModelSettings,
    domain::{
        buttons::{ButtonAction, short_hash},
        conversation::Conversation,
    },
    home::{Home, HomeTx},
    lessons::Rulebook,
    llm::{Catalog, Model, ModelTask},
    reflection::{EvalResult, Progress, evaluate},
    store::StateKey,
    text::{clip, one_line},
    wording::say,
};

const MAX_LISTED: usize = 8;

async fn catalog(model: &ModelSettings) -> Catalog {
    Catalog::fetch(&model.network, model.provider, &model.base_url, model.api_key.as_ref()).await
}

/// A button for each of the first names.
fn with_choices(tx: &HomeTx, mut text: String, names: Vec<String>) -> Result<View> {
    let shown = &names[..names.len().min(MAX_LISTED)];
    tx.db.set_state(StateKey::ListedModels, shown)?;
    if names.len() > shown.len() {
        text = format!("{text}\n{}", say!(tx, "model.more", count = names.len() - shown.len()));
    }
    let keyboard =
        shown.iter().map(|name| vec![ButtonAction::Model(short_hash(name)).button(clip(name, 60))]).collect();
    Ok(View { keyboard, ..View::of(text) })
}

pub fn listed_model(tx: &HomeTx, hash: u32) -> Result<Option<String>> {
    let listed: Vec<String> = tx.db.state(StateKey::ListedModels)?.unwrap_or_default();
    Ok(listed.into_iter().find(|name| short_hash(name) == hash))
}

pub async fn list_models(home: &Home, to: Conversation) -> Result<()> {
    let present = home.setup().settings.require_model()?.clone();
    let others: Vec<_> = catalog(&present)
        .await
        .choices(ModelTask::Chat)
        .into_iter()
        .filter(|it| *it != present.name)
        .map(String::from)
        .collect();
    home.write(move |tx| {
        let key = if others.is_empty() { "model.only" } else { "model.choose" };
        with_choices(tx, say!(tx, key, name = present.name), others)?.send(tx, to)
    })
    .await
}

/// `wanted` is a name, or a part of one. The model must answer once before it is switched to.
pub async fn choose_model(home: &Home, to: Conversation, wanted: &str) -> Result<()> {
    let (setup, wanted) = (home.setup(), wanted.to_owned());
    let present = setup.settings.require_model()?;
    ensure!(!setup.settings.model_is_flagged, "a flag names the model of this run; start Examen without it");
    ModelSettings::check_name(&wanted).map_err(|problem| anyhow!("that {problem}"))?;
    let catalog = catalog(present).await;
    let mut alike = catalog.choices(ModelTask::Chat);
    alike.retain(|name| name.to_lowercase().contains(&wanted.to_lowercase()));
    let name = match alike.as_slice() {
        _ if let Some(same) = alike.iter().find(|name| name.eq_ignore_ascii_case(&wanted)) => (*same).to_owned(),
        _ if catalog.is_empty() || catalog.has(&wanted) => wanted,
        [only] => (*only).to_owned(),
        _ => {
            let key = if alike.is_empty() { "model.unknown" } else { "model.several" };
            let names = if alike.is_empty() { catalog.choices(ModelTask::Chat) } else { alike };
            let names = names.into_iter().map(String::from).collect();
            return home.write(move |tx| with_choices(tx, say!(tx, key, name = wanted), names)?.send(tx, to)).await;
        }
    };
    Model::new(&present.named(&name), None, home.clock.clone())?.check().await?;
    home.write(move |tx| {
        tx.choose(|choices, configured| choices.with_model(configured, &name))?;
        tx.db.clear_state(StateKey::ModelTrouble)?;
        let (text, count) = (say!(tx, "model.changed", name = name), Rulebook::as_written(tx).lessons(None)?.len());
        if count == 0 {
            return tx.tell(to, text);
        }
        let text = format!("{text}\n{}", say!(tx, "model.offer_eval", count = count));
        View::of(text).with_buttons(&[ButtonAction::Eval.button(say!(tx, "button.test"))]).send(tx, to)
    })
    .await
}

/// Replays the cases of all applied lessons on the chat model, and says which it breaks.
pub async fn eval(agent: &Agent, progress: &Progress) -> Result<String> {
    let (model, words) = (agent.home.setup().chat_model()?, agent.home.read(|tx| Ok(tx.words())).await?);
    let show = |done: usize, total| {
        drop(progress.send_replace(say!(words, "progress.testing", nth = done + 1, total = total)))
    };
    let results = evaluate(agent, model.clone(), show).await?;
    let having = |result| results.iter().filter(move |it| it.result == result);
    let (broken, untested) = (having(EvalResult::Broken).count(), having(EvalResult::NoCases).count());
    let tested = results.len() - untested;
    let mut lines = Vec::from_iter(
        (tested > 0).then(|| say!(words, "model.eval", name = model.name(), kept = tested - broken, count = tested)),
    );
    lines.extend(
        having(EvalResult::Broken)
            .map(|it| say!(words, "model.breaks", id = it.id, text = clip(&one_line(&it.text), 120))),
    );
    lines.extend((untested > 0 || tested == 0).then(|| say!(words, "model.untested", count = untested)));
    Ok(lines.join("\n"))
}

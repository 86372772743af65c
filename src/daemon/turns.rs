//! The worker of one conversation: it takes its inbox in order, a turn at a time, and always leaves an answer.

use std::panic::AssertUnwindSafe;

use anyhow::{Result, anyhow};
use futures_util::FutureExt;
use tokio::sync::watch;

use super::{
    claim::{NextWork, claim},
    media,
    progress::show_progress,
    request::take_arrivals,
    shared::Shared,
    turn_end::{fail, finish, partial_answer},
};
use crate::{
    agent::{PreparedTurn, TakeArrivals},
    budget::BudgetedModel,
    domain::{
        conversation::Conversation,
        work::{QueuedMessage, TurnOrigin, Work},
    },
    files::{FileView, page_list},
    home::{Home, HomeTx, wait_for_wake},
    llm::ModelError,
    review::interpret,
    store,
    store::{Purpose, Turn, TurnState, Wake},
    wording::say,
};

pub(super) async fn work(shared: &Shared, here: Conversation) -> Result<()> {
    let home = &shared.services.home;
    let (mut gathered, mut warned) = (0, false);
    measure_window(home).await;
    loop {
        let (window, mut wakes) = (window(home), home.wakes.subscribe());
        let next = move |tx: &HomeTx| {
            let claim = claim(tx, here, gathered)?;
            let prepared =
                if let NextWork::Turn(turn, _) = &claim { Some(prepare(tx, (**turn).clone(), window)) } else { None };
            Ok((claim, prepared))
        };
        match home.write(next).await? {
            (NextWork::Turn(turn, works), Some(prepared)) => {
                gathered = 0;
                let speaker = prepared.as_ref().ok().map(|it| it.speaker.clone());
                // A turn that stayed in the inbox after a panic would block its conversation for good.
                let result = AssertUnwindSafe(take_turn(shared, &turn, &works, prepared)).catch_unwind().await;
                if let Err(error) =
                    result.unwrap_or_else(|_| Err(anyhow!("an internal error; please report it with the log")))
                {
                    if store::is_outage(&error) {
                        return Err(error);
                    }
                    let partial = match speaker {
                        Some(speaker) => Box::pin(partial_answer(home, &speaker, turn.id, &error)).await?,
                        None => None,
                    };
                    home.write(move |tx| fail(tx, &turn, &works, &error, partial)).await?;
                }
            }
            (NextWork::Gathering(count, pause), _) => {
                gathered = count;
                home.clock.sleep(pause).await;
            }
            (NextWork::Throttled(wait), _) => {
                if !std::mem::replace(&mut warned, true) {
                    home.write(move |tx| tx.tell(here, say!(tx, "turn.throttled"))).await?;
                }
                tokio::select! {
                () = home.clock.sleep(wait) => {}
                () = wait_for_wake(&mut wakes, |wake| wake == Wake::Inbox(here)) => {}
                }
            }
            _ => return Ok(()),
        }
    }
}

async fn measure_window(home: &Home) {
    if let Ok(model) = home.setup().chat_model() {
        model.measure_window().await;
    }
}

/// Zero without a model, and then the turn fails before it is used.
fn window(home: &Home) -> usize {
    home.setup().chat_model().map_or(0, |model| model.context_tokens())
}

fn prepare(tx: &HomeTx, turn: Turn, window: usize) -> Result<PreparedTurn> {
    match turn.origin {
        TurnOrigin::WrapUp => PreparedTurn::for_skill(tx, turn),
        origin => {
            let mut prepared = PreparedTurn::in_conversation(tx, turn, window)?;
            prepared.take_arrivals = (origin == TurnOrigin::Message).then_some(take_arrivals as TakeArrivals);
            Ok(prepared)
        }
    }
}

async fn take_turn(shared: &Shared, turn: &Turn, works: &[Work], prepared: Result<PreparedTurn>) -> Result<()> {
    let (home, so_far) = (&shared.services.home, watch::Sender::new(String::new()));
    let prepared = prepared?;
    let (speaker, activity) = (prepared.speaker.clone(), prepared.activity.subscribe());
    let answer = async {
        match works {
            [Work::WrapUp { asked, .. }] => Box::pin(shared.services.reflector.wrap_up(prepared, *asked)).await,
            _ => converse(shared, turn, works, prepared, &so_far).await,
        }
    };
    if matches!(works, [Work::WrapUp { asked: false, .. }]) {
        return answer.await;
    }
    tokio::select! {
            result = answer => result,
            never = shared.channel.show_presence(home, turn.conversation, turn.id, so_far.subscribe(), &speaker) => match never {},
    never = show_progress(shared, turn, activity) => match never {},
    }
}

async fn converse(
    shared: &Shared,
    turn: &Turn,
    works: &[Work],
    mut prepared: PreparedTurn,
    so_far: &watch::Sender<String>,
) -> Result<()> {
    let (home, agent, id) = (&shared.services.home, &shared.services.agent, turn.id);
    let model = BudgetedModel::new(home, home.setup().chat_model()?, Purpose::Chat, turn.user);
    let messages: Vec<QueuedMessage> = works
        .iter()
        .filter_map(|work| if let Work::Message(said) = work { Some(said.clone()) } else { None })
        .collect();
    if let ([QueuedMessage { after_request: Some(approval_request), .. }], Some("[]")) =
        (messages.as_slice(), turn.steps.as_deref())
        && Box::pin(interpret(&model, *approval_request, turn)).await?
    {
        return Ok(());
    }

    let (window, activity, mut unkept) = (model.client.context_tokens(), prepared.activity.clone(), Vec::new());
    let prepare_again = async |unkept: &[FileView]| -> Result<PreparedTurn> {
        let mut prepared = home.read(move |tx| prepare(tx, tx.db.turn(id)?, window)).await?;
        prepared.activity = activity.clone();
        prepared.files.extend_from_slice(unkept);
        Ok(prepared)
    };
    if messages.iter().any(QueuedMessage::has_media) {
        let media = Box::pin(media::read(shared, turn, messages, window)).await?;
        if media.nothing_to_answer {
            return home.store.write(move |db| db.end_turn(id, TurnState::Failed, None).map(drop)).await;
        }
        unkept = media.unkept;
        prepared = prepare_again(&unkept).await?;
    }

    let so_far = (home.setup().settings.streaming && !turn.conversation.chat.is_group()).then_some(so_far);
    let can_do_without_pictures = prepared.can_do_without_pictures();
    let finished = match agent.run(prepared, &model, so_far).await {
        Err(error) if can_do_without_pictures && matches!(error.downcast_ref(), Some(ModelError::NoImages(_))) => {
            let mut prepared = prepare_again(&unkept).await?;
            tell_of_unseen_scans(home, turn.conversation, &prepared.files).await?;
            prepared.drop_pictures();
            Box::pin(agent.run(prepared, &model, so_far)).await?
        }
        finished => finished?,
    };
    let (turn, works) = (turn.clone(), works.to_vec());
    home.write(move |tx| finish(tx, &turn, &works, &finished)).await
}

async fn tell_of_unseen_scans(home: &Home, to: Conversation, files: &[FileView]) -> Result<()> {
    for (name, (pages, _)) in Vec::from_iter(files.iter().map(|file| (file.name.clone(), file.pages_without_text()))) {
        if !pages.is_empty() {
            home.write(move |tx| tx.tell(to, say!(tx, "media.unseen_pages", name = name, pages = page_list(&pages))))
                .await?;
        }
    }
    Ok(())
}

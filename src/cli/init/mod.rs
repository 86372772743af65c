//! `examen init`: asks for a model, a bot, a time zone, web search and voice, tries them, and writes `.env`.

mod choice;
mod dialogue;
mod extras;
mod interview;
mod model;
mod options;

use anyhow::Result;

pub use self::{
    dialogue::Dialogue,
    options::{ExtraOptions, InitOptions},
};
use self::{
    dialogue::{TerminalDialogue, refused},
    interview::{Interview, Values},
};
use crate::config::Sources;

pub async fn run(sources: &Sources, options: InitOptions) -> Result<()> {
    set_up(sources, options, &mut TerminalDialogue).await?;
    TerminalDialogue.say("Start it with `examen`. If anything seems wrong, `examen doctor` says what.");
    Ok(())
}

/// The questions of a first start.
pub async fn guided(sources: &Sources) -> Result<()> {
    TerminalDialogue.say("Welcome to Examen. It needs a few answers before it starts.");
    set_up(sources, InitOptions::default(), &mut TerminalDialogue).await
}

pub async fn set_up(sources: &Sources, options: InitOptions, dialogue: &mut dyn Dialogue) -> Result<()> {
    let present = sources.values().map_err(refused)?;
    let mut interview = Interview { sources, options, dialogue, present, answers: Values::new() };
    if interview.dialogue.is_open() {
        interview.dialogue.say("Enter takes the value in [brackets]. Nothing is saved until the end.\n");
    }
    let model = interview.model().await?;
    interview.bot().await?;
    interview.timezone()?;
    interview.search()?;
    interview.voice(&model).await?;
    interview.save()
}

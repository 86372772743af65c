//! The command line. Exit status: 0 done, 1 failed, 2 refused or misused. Whoever has the shell is the owner.

mod arguments;
mod backup;
mod benchmark;
mod chat;
mod child_task;
mod decide;
pub mod doctor;
mod import;
pub mod init;
mod learning;
mod logging;
mod opening;
mod output;
mod run;
mod search;

use std::{process::ExitCode, sync::Arc};

use anyhow::Result;
use clap::{CommandFactory, Parser};

use self::{
    arguments::{Arguments, Command, Reflect, Skills, Todos},
    decide::decide,
    opening::{open, open_services, services, settings},
    output::{print, show},
};
use crate::{
    commands::{self, View},
    config::Sources,
    daemon,
    domain::{Refused, clock::SystemClock},
    home::HomeTx,
    reflection::Busy,
    sandbox,
    store::NewerFormat,
};

pub fn main() -> ExitCode {
    // Whatever Examen creates holds private talk, so files get mode 600 and folders 700.
    rustix::process::umask(rustix::fs::Mode::RWXG | rustix::fs::Mode::RWXO);
    let arguments = Arguments::parse();
    if let Some(Command::ChildTask { name }) = &arguments.command {
        return child_task::serve(name);
    }
    if matches!(arguments.command, Some(Command::Supervise)) {
        return sandbox::supervise();
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(anyhow::Error::from);
    let result = runtime.and_then(|runtime| {
        let result = runtime.block_on(Box::pin(dispatch(arguments)));
        // A thread may still be waiting for a line of input.
        runtime.shutdown_background();
        result
    });
    result.unwrap_or_else(|error| {
        eprintln!("examen: {}", logging::redacted(&format!("{error:#}")));
        ExitCode::from(if error.is::<Refused>() || error.is::<Busy>() || error.is::<NewerFormat>() { 2 } else { 1 })
    })
}

async fn view(
    sources: &Sources,
    json: bool,
    make: impl FnOnce(&HomeTx) -> Result<View> + Send + 'static,
) -> Result<()> {
    show(&open(sources).await?.0.write(make).await?, json)
}

async fn dispatch(arguments: Arguments) -> Result<ExitCode> {
    let (sources, json) = (Sources::of_process(arguments.flags()), arguments.json);
    let command = arguments.command.unwrap_or(Command::Run);
    logging::start(matches!(command, Command::Run));
    match command {
        Command::Run => run::run(&sources).await?,
        Command::Chat => chat::chat(services(&sources).await?, None).await?,
        Command::Review => {
            settings(&sources)?;
            chat::review(open_services(&sources).await?).await?
        }
        Command::Reflect(Reflect::Run) => return learning::reflect(&services(&sources).await?).await,
        Command::Reflect(Reflect::DryRun) => learning::dry_run(&services(&sources).await?).await?,
        Command::Reflect(Reflect::Status) => view(&sources, json, commands::runs).await?,
        Command::Eval => {
            // The judge stays the configured model, so the model to try is no flag for the settings.
            let services = services(&sources.configured()).await?;
            let tried = sources.model_to_try(services.home.setup().settings.require_model()?);
            return learning::eval(&services, &tried.map_err(|error| Refused(format!("{error:#}")))?, json).await;
        }
        Command::Benchmark(options) => benchmark::run(&settings(&sources)?, options, json).await?,
        Command::History { count } => view(&sources, json, move |tx| commands::history(tx, count, true)).await?,
        Command::Todos { command } => {
            view(&sources, json, move |tx| commands::todos(tx, command.map(|Todos::Done { id }| id), true)).await?
        }
        Command::Skills(Skills::List) => view(&sources, json, |tx| commands::skills(tx, "", true)).await?,
        Command::Report { out } => learning::report(&open(&sources).await?.0, &out).await?,
        Command::Undo { id } => decide(&sources, json, move |tx| commands::undo(tx, id)).await?,
        Command::Lessons(command) => decide(&sources, json, move |tx| commands::lessons(tx, command)).await?,
        Command::Search { query, limit } => {
            search::search(&open(&sources).await?.0, &query.join(" "), limit, json).await?
        }
        Command::Import { path } => {
            let (home, writer) = open(&sources).await?;
            import::import(&home, &writer, &path).await?;
        }
        Command::Init(options) => init::run(&sources.configured(), options).await?,
        Command::Doctor => doctor::run(&sources, Arc::new(SystemClock), json).await?,
        Command::Backup { file } => backup::backup(&sources, &file).await?,
        Command::Supervise => {}
        Command::Restore { file } => backup::restore(&sources, &file).await?,
        Command::Health => {
            anyhow::ensure!(
                daemon::is_healthy(&sources.home()?),
                "no daemon on this home has heard from Telegram in two minutes, or its database or disk is \
                 failing; see its log"
            );
            print("OK")?;
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "examen", &mut script);
            print(String::from_utf8(script)?.trim_end())?;
        }
        Command::ChildTask { .. } => {}
    }
    Ok(ExitCode::SUCCESS)
}

//! The commands that take a while: a reflection, its dry run, the evaluation and the report.

use std::{io::Read, os::unix::fs::OpenOptionsExt, path::Path, process::ExitCode};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::output::{for_terminal, print, with_progress};
use crate::{
    commands,
    config::ModelSettings,
    daemon::{Services, nudge},
    domain::{Refused, ids::LessonId, work::RunTrigger},
    home::Home,
    llm::Model,
    reflection::{EvalResult, Evaluation, Progress, evaluate},
    review::details,
    text::clip,
};

const HTML_START: &[u8] = b"<!doctype html>";

/// The digest goes to the owner's DM as well, where it can be answered.
pub async fn reflect(services: &Services) -> Result<ExitCode> {
    let (home, progress) = (&services.home, Progress::default());
    let to = home.read(|tx| tx.owner_conversation()).await?;
    let ran = with_progress(&progress, services.reflector.run(to, RunTrigger::Asked, &progress)).await?;
    nudge(home.files.root());
    if let Some(why) = ran.run.error {
        bail!("the reflection failed, and its conversations wait for the next one: {why}");
    }
    print(&for_terminal(&ran.digest.unwrap_or_default().text))?;
    if ran.run.counts.proposed > 0 {
        print(&format!(
            "\nAnswer in {}, or go through them with `examen review`.",
            if to.is_terminal() { "`examen chat`" } else { "Telegram" }
        ))?;
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn test(services: &Services, id: LessonId) -> Result<()> {
    let progress = Progress::default();
    with_progress(&progress, services.reflector.test_again(id, &progress)).await?;
    print(&for_terminal(&services.home.read(move |tx| details(tx, &tx.db.lesson(id)?)).await?))
}

pub async fn dry_run(services: &Services) -> Result<()> {
    let progress = Progress::default();
    print(&for_terminal(&with_progress(&progress, services.reflector.dry_run(&progress)).await?))
}

/// `tried` is the model whose replies are judged.
pub async fn eval(services: &Services, tried: &ModelSettings, json: bool) -> Result<ExitCode> {
    let model = Model::new(tried, None, services.home.clock.clone())?;
    let bar =
        ProgressBar::no_length().with_style(ProgressStyle::with_template("{bar:30} {pos}/{len} lessons, {elapsed}")?);
    bar.enable_steady_tick(std::time::Duration::from_secs(1));
    let progress = |done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    };
    let results = evaluate(&services.agent, model.clone(), progress).await;
    bar.finish_and_clear();
    let results = results?;
    print(&if json { serde_json::to_string_pretty(&results)? } else { table(&results, model.name()) })?;
    Ok(ExitCode::from(u8::from(results.iter().any(|it| it.result == EvalResult::Broken))))
}

fn table(results: &[Evaluation], model: &str) -> String {
    if results.is_empty() {
        return "No lesson is applied yet, so there is nothing to replay.".into();
    }
    let mut lines = Vec::new();
    for it in results {
        lines.push(format!("{:<17} #{:<4} {}", it.result.to_string(), it.id.to_string(), clip(&it.text, 100)));
        let notes = [
            (it.cases > 0).then(|| format!("fixes {} of {} with it, {} without", it.with, it.cases, it.without)),
            (it.skipped > 0).then(|| format!("{} could not be replayed", it.skipped)),
            (it.unjudged > 0).then(|| format!("{} invalid answers of the judge counted as ties", it.unjudged)),
        ];
        let notes: Vec<_> = notes.into_iter().flatten().collect();
        lines.extend((!notes.is_empty()).then(|| format!("{:24}{}", "", notes.join("; "))));
    }
    let tally = [EvalResult::Held, EvalResult::NoLongerNeeded, EvalResult::Broken, EvalResult::NoCases]
        .into_iter()
        .filter_map(|result| {
            let count = results.iter().filter(|it| it.result == result).count();
            (count > 0).then(|| format!("{result}: {count}"))
        });
    format!("{}\n\nOn {model}, {}.", lines.join("\n"), tally.collect::<Vec<_>>().join(", "))
}

pub async fn report(home: &Home, out: &Path) -> Result<()> {
    let mut start = Vec::new();
    if let Some(Ok(file)) = out.is_file().then(|| std::fs::File::open(out)) {
        file.take(HTML_START.len() as u64).read_to_end(&mut start)?;
    }
    let taken = Refused(format!("{} exists and is not a report; name a new file with --out", out.display()));
    ensure!(start.is_empty() || start == HTML_START, taken);
    let page = home.read(commands::report).await?;
    // It quotes private talk.
    let file = std::fs::File::options().write(true).create(true).truncate(true).mode(0o600).open(out);
    file.and_then(|mut file| std::io::Write::write_all(&mut file, page.as_bytes()))
        .with_context(|| format!("{} can't be written; name another file with --out", out.display()))?;
    print(&format!("Wrote {}", out.display()))
}

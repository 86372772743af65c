//! `examen benchmark`: runs the chosen cases that have no result yet, and sums up all that have one.

use std::{cell::Cell, io::IsTerminal, num::NonZeroUsize, path::PathBuf, sync::Arc};

use anyhow::{Context, Result, anyhow};
use futures_util::{StreamExt, stream};

use super::output::{print, spinner};
use crate::{
    benchmark::{Benchmark, Case, CasePart, Cases, Effort, Family, ResultsFile, Trial, read_results, summary},
    config::{ModelSettings, Settings},
    domain::{Refused, clock::SystemClock},
    llm::Model,
};

#[derive(clap::Args)]
pub struct BenchmarkOptions {
    /// Only these cases, separated by commas
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    only: Vec<String>,
    /// Only these families, separated by commas
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    family: Vec<Family>,
    /// Only this part of the cases
    #[arg(long)]
    part: Option<CasePart>,
    #[command(flatten)]
    effort: Effort,
    /// How many cases run side by side
    #[arg(long, default_value = "1", value_name = "N")]
    jobs: NonZeroUsize,
    /// The model that grades where judgement is needed, on the reflection model's server
    /// [default: the reflection model]
    #[arg(long, value_name = "NAME")]
    judge: Option<String>,
    /// Where each result and its transcript is kept; a case found there for this model is not run again
    #[arg(long, default_value = "examen-benchmark.jsonl", value_name = "FILE")]
    out: PathBuf,
    /// Run nothing, and sum up these files of results
    #[arg(long, num_args = 1.., value_name = "FILES", conflicts_with_all = ["only", "family", "part", "out"])]
    summary: Vec<PathBuf>,
}

pub async fn run(settings: &Settings, options: BenchmarkOptions, json: bool) -> Result<()> {
    if !options.summary.is_empty() {
        return show(&read_results(&options.summary)?, json);
    }
    let model = settings.require_model().map_err(|error| Refused(format!("{error:#}")))?;
    let cases = Cases::load()?;
    let mut wanted = select(&cases, &options)?;
    let file = ResultsFile::open(&options.out)?;
    let finished = || -> Result<Vec<Trial>> {
        let all = read_results(std::slice::from_ref(&options.out))?;
        Ok(all.into_iter().filter(|trial| trial.model == model.name).collect())
    };
    let earlier = finished()?;
    wanted.retain(|case| earlier.iter().all(|trial| trial.name != case.name));

    let result = tokio::select! {
        result = run_cases(settings, &options, &cases, &wanted, file) => result,
        _ = tokio::signal::ctrl_c() => Err(anyhow!("it was interrupted")),
    };
    show(&finished()?, json)?;
    result.context("the benchmark did not finish; run it again to resume")
}

fn select<'a>(cases: &'a Cases, options: &BenchmarkOptions) -> Result<Vec<&'a Case>> {
    let names: Vec<_> = cases.all.iter().map(|case| case.name.as_str()).collect();
    if let Some(unknown) = options.only.iter().find(|name| !names.contains(&name.as_str())) {
        return Err(Refused(format!("there is no case {unknown:?}; choose from {}", names.join(", "))).into());
    }
    let is_wanted = |case: &&Case| {
        (options.only.is_empty() || options.only.contains(&case.name))
            && (options.family.is_empty() || options.family.contains(&case.family))
            && options.part.is_none_or(|part| part == case.part)
    };
    let wanted: Vec<_> = cases.all.iter().filter(is_wanted).collect();
    if wanted.is_empty() {
        return Err(Refused("no case fits --only, --family and --part together; leave one out".into()).into());
    }
    Ok(wanted)
}

fn judge(settings: &Settings, name: Option<&str>) -> Result<Model> {
    let (prefix, usual) = match &settings.reflection_model {
        Some(model) => ("EXAMEN_REFLECTION", model),
        None => ("EXAMEN", settings.require_model()?),
    };
    let judge = ModelSettings { name: name.unwrap_or(&usual.name).into(), ..usual.clone() };
    Model::with_prefix(prefix, &judge, None, Arc::new(SystemClock))
}

/// After a failure no case is begun, but those under way finish and are kept.
async fn run_cases(
    settings: &Settings,
    options: &BenchmarkOptions,
    cases: &Cases,
    wanted: &[&Case],
    mut file: ResultsFile,
) -> Result<()> {
    let judge = &judge(settings, options.judge.as_deref())?;
    let (spinner, failed) = (&spinner(), Cell::new(false));
    let runs = wanted.iter().enumerate().take_while(|_| !failed.get()).map(|(nth, case)| async move {
        let progress = |step: &str| {
            let line = format!("[{}/{}] {}: {step}", nth + 1, wanted.len(), case.name);
            if std::io::stderr().is_terminal() { spinner.set_message(line) } else { eprintln!("{line}") }
        };
        let clock = Arc::new(SystemClock);
        let benchmark = Benchmark { settings, clock, cases, judge, effort: options.effort, progress: &progress };
        Box::pin(benchmark.run(case)).await.with_context(|| format!("in {}", case.name))
    });
    let mut runs = stream::iter(runs).buffer_unordered(options.jobs.get());
    let mut result = Ok(());
    while let Some(trial) = runs.next().await {
        result = result.and(trial.and_then(|trial| file.append(&trial)));
        failed.set(result.is_err());
    }
    spinner.finish_and_clear();
    result
}

fn show(trials: &[Trial], json: bool) -> Result<()> {
    print(&if json { serde_json::to_string_pretty(trials)? } else { summary(trials) })
}

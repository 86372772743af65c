//! `examen doctor`: tries all that Examen depends on, and names the remedy for whatever is wrong.

mod diagnosis;
mod home;
mod instructions;
mod models;
mod sample;
mod services;

use anyhow::{Result, ensure};

pub use self::diagnosis::{Diagnosis, DiagnosisStatus};
pub(super) use self::sample::SampleHome;
use super::output::{print, spinner};
use crate::{config::Sources, domain::clock::SharedClock, text::secrets::Redactor};

pub async fn run(sources: &Sources, clock: SharedClock, json: bool) -> Result<()> {
    let spinner = spinner().with_message("Trying the servers");
    let findings = examine(sources, clock).await;
    spinner.finish_and_clear();
    let findings = findings?;
    let text = if json { serde_json::to_string_pretty(&findings)? } else { table(&findings) };
    print(&text)?;
    let failed = findings.iter().filter(|finding| finding.status == DiagnosisStatus::Failed).count();
    ensure!(failed == 0, "{failed} of {} checks failed; mend those and run `examen doctor` again", findings.len());
    Ok(())
}

/// With broken settings, only the home is looked at. The database is never migrated.
pub async fn examine(sources: &Sources, clock: SharedClock) -> Result<Vec<Diagnosis>> {
    let root = sources.home()?;
    let (mut findings, stored) = tokio::task::spawn_blocking(move || home::examine(&root)).await?;
    let settings = match sources.load() {
        Ok(settings) => stored.choices.applied_to(&settings),
        Err(error) => {
            findings.insert(0, Diagnosis::of("settings", Err(error)));
            return Ok(findings);
        }
    };
    let overridden = sources.overridden()?;
    let (status, detail) = match overridden.is_empty() {
        true => (DiagnosisStatus::Ok, "valid".into()),
        false => (
            DiagnosisStatus::Warning,
            format!(".env or the environment overrides examen.yaml's {}; keep one of each", overridden.join(", ")),
        ),
    };
    findings.insert(0, Diagnosis::new("settings", status, detail));
    let own = settings.clone();
    findings.extend(tokio::task::spawn_blocking(move || instructions::examine(&own)).await?);
    findings.push(home::snapshots(&settings, clock.now()));
    findings.extend(services::proxy(&settings));
    findings.extend(services::confinement(&settings));
    let as_in_a_turn = async {
        let home = SampleHome::open(settings.clone(), clock.clone()).await?;
        // A turn carries the servers' tools, so they come first.
        let servers = services::mcp(home.mcp()).await;
        anyhow::Ok(models::chat(&settings, &home, &clock).await.into_iter().chain(servers).collect())
    };
    let (bot, models, voice, time) = tokio::join!(
        services::bot(&settings, stored.owner),
        as_in_a_turn,
        models::transcription(&settings),
        services::time(&settings, &clock),
    );
    let models = models.unwrap_or_else(|error| vec![Diagnosis::of("model", Err(error))]);
    findings.extend([bot, models, Vec::from_iter(voice), time].into_iter().flatten());
    let redactor = Redactor::new(settings.secrets());
    findings.iter_mut().for_each(|finding| finding.detail = redactor.redact(&finding.detail).to_string());
    Ok(findings)
}

fn table(findings: &[Diagnosis]) -> String {
    let width = findings.iter().map(|finding| finding.check.chars().count()).max().unwrap_or_default();
    let line = |Diagnosis { check, status, detail }: &Diagnosis| {
        let mark = match status {
            DiagnosisStatus::Ok => '✓',
            DiagnosisStatus::Warning => '!',
            DiagnosisStatus::Failed => '✗',
        };
        format!("{mark} {check:width$}  {detail}")
    };
    findings.iter().map(line).collect::<Vec<_>>().join("\n")
}

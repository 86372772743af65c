//! The checks that ask a server: Telegram, the models, MCP and the time.

use std::time::Duration;

use anyhow::{Result, anyhow};
use futures_util::future::join_all;

use super::{Finding, Status};
use crate::{
    config::{ModelSettings, Settings},
    domain::{
        clock::{SharedClock, Time},
        ids::UserId,
        schedule::Cron,
    },
    llm::{Model, server_time},
    mcp::Mcp,
    telegram::Telegram,
};

/// Long enough for a local model to load, or for a server's package to be fetched.
const PATIENCE: Duration = Duration::from_secs(120);
const LARGEST_SKEW_SECONDS: i64 = 120;

pub(super) async fn bot(settings: &Settings, paired: Option<UserId>) -> Vec<Finding> {
    let Some(telegram) = &settings.telegram else {
        let detail = "no bot token, so only the terminal chat works; add one with `examen init`";
        return vec![Finding::new("telegram", Status::Warning, detail)];
    };
    let token = async {
        let telegram = Telegram::new(telegram)?;
        let name = telegram.me().await?.username;
        anyhow::Ok(if telegram.has_webhook().await == Ok(true) {
            let detail = format!(
                "@{name} has a webhook, which Examen removes when it starts; \
                 if another program needs it, give Examen a bot of its own"
            );
            Finding::new("telegram", Status::Warning, detail)
        } else {
            Finding::new("telegram", Status::Ok, format!("@{name}"))
        })
    };
    let owner = match settings.owner.or(paired) {
        Some(id) => Finding::new("owner", Status::Ok, format!("Telegram id {id}")),
        None => {
            let detail = "none yet; start Examen and open the link that it prints, or set EXAMEN_OWNER_ID";
            Finding::new("owner", Status::Warning, detail)
        }
    };
    vec![token.await.unwrap_or_else(|error| Finding::of("telegram", Err(error))), owner]
}

pub(super) async fn models(settings: &Settings, clock: &SharedClock) -> Vec<Finding> {
    let main = match settings.require_model() {
        Ok(main) => main,
        Err(error) => return vec![Finding::of("model", Err(error))],
    };
    let roles = [
        ("model", "EXAMEN", Some(main)),
        ("reflection model", "EXAMEN_REFLECTION", settings.reflection_model.as_ref()),
        ("fallback model", "EXAMEN_FALLBACK", settings.fallback_model.as_ref()),
    ];
    let checks = roles.into_iter().filter_map(|(check, prefix, model)| {
        model.map(|model| async move { Finding::of(check, answers(prefix, model, clock).await) })
    });
    join_all(checks).await
}

async fn answers(prefix: &str, settings: &ModelSettings, clock: &SharedClock) -> Result<String> {
    let hurried = ModelSettings { timeout: settings.timeout.min(PATIENCE), ..settings.clone() };
    Model::with_prefix(prefix, &hurried, None, clock.clone())?.check().await?;
    let host = settings.base_url.host_str().unwrap_or_default();
    Ok(format!("{} at {host} answers; its window is taken as {} tokens", settings.name, settings.context_tokens))
}

pub(super) async fn mcp(settings: &Settings, clock: &SharedClock) -> Vec<Finding> {
    let mcp = Mcp::start(&settings.mcp_servers, clock.clone());
    mcp.settled(PATIENCE).await;
    let finding = |(name, status): (String, Result<usize, String>)| {
        let tools = status.map(|count| format!("tools: {count}")).map_err(|problem| anyhow!(problem));
        Finding::of(&format!("mcp {name}"), tools)
    };
    mcp.status().into_iter().map(finding).collect()
}

pub(super) async fn time(settings: &Settings, clock: &SharedClock) -> Vec<Finding> {
    let (zone, now) = (settings.timezone, clock.now());
    let local = |time: Time| time.with_timezone(&zone).format("%a %Y-%m-%d %H:%M");
    let next = Cron::parse(&settings.reflection_cron).ok().and_then(|cron| cron.next_after(now, zone));
    let next = next.map(|next| format!("next on {}", local(next)));
    let mut findings = vec![
        Finding::new(
            "time zone",
            Status::Ok,
            format!("{zone}, where it is {}; EXAMEN_TIMEZONE changes it", local(now)),
        ),
        Finding::of("reflection", next.ok_or_else(|| anyhow!("it never comes due; change EXAMEN_REFLECTION_CRON"))),
    ];
    let telegram = settings.telegram.iter().map(|telegram| &telegram.api_url);
    for url in telegram.chain(settings.model.iter().map(|model| &model.base_url)) {
        let Some(theirs) = server_time(url).await else { continue };
        let (skew, host) = ((clock.now() - theirs).num_seconds(), url.host_str().unwrap_or_default());
        findings.push(if skew.abs() <= LARGEST_SKEW_SECONDS {
            Finding::new("clock", Status::Ok, format!("agrees with {host}"))
        } else {
            let (minutes, side) = ((skew.abs() + 30) / 60, if skew > 0 { "ahead of" } else { "behind" });
            let remedy = "turn on time synchronisation (`timedatectl set-ntp true`)";
            Finding::new("clock", Status::Failed, format!("{minutes} minutes {side} {host}; {remedy}"))
        });
        break;
    }
    findings
}

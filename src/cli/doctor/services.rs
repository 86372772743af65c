//! The checks that ask a server or the kernel: Telegram, MCP, confinement and the time.

use std::{collections::BTreeSet, time::Duration};

use anyhow::{Result, anyhow};
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use url::Position::{AfterPort, BeforeHost};

use super::diagnosis::{Diagnosis, DiagnosisStatus};
use crate::{
    config::{McpTransport, Policy, Settings, TelegramSettings},
    domain::{
        clock::{SharedClock, Time},
        ids::UserId,
        schedule::Cron,
    },
    http::{client_builder, proxy_for},
    llm::server_time,
    mcp::Mcp,
    sandbox,
    telegram::Telegram,
};

/// Long enough for a server's package to be fetched.
const MCP_TIMEOUT: Duration = Duration::from_secs(120);
const TELEGRAM_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_SKEW_SECONDS: i64 = 120;

pub(super) async fn bot(settings: &Settings, paired: Option<UserId>) -> Vec<Diagnosis> {
    let Some(telegram) = &settings.telegram else {
        let detail = "no bot token, so only the terminal chat works; add one with `examen init`";
        return vec![Diagnosis::new("telegram", DiagnosisStatus::Warning, detail)];
    };
    let token = async {
        let telegram = Telegram::new(telegram)?;
        let name = telegram.me().await?.username;
        anyhow::Ok(if telegram.has_webhook().await == Ok(true) {
            let detail = format!(
                "@{name} has a webhook, which Examen removes when it starts; \
                 if another program needs it, give Examen a bot of its own"
            );
            Diagnosis::new("telegram", DiagnosisStatus::Warning, detail)
        } else {
            Diagnosis::new("telegram", DiagnosisStatus::Ok, format!("@{name}"))
        })
    };
    let owner = match settings.owner.or(paired) {
        Some(id) => Diagnosis::new("owner", DiagnosisStatus::Ok, format!("Telegram id {id}")),
        None => {
            let detail = "none yet; start Examen and open the link that it prints, or set EXAMEN_OWNER_ID";
            Diagnosis::new("owner", DiagnosisStatus::Warning, detail)
        }
    };
    let token = token.await.unwrap_or_else(|error| Diagnosis::of("telegram", Err(error)));
    let access = &settings.access;
    let allows_groups = access.policy == Policy::Open || access.chats.iter().any(|chat| chat.is_group());
    let is_deaf =
        allows_groups && token.status != DiagnosisStatus::Failed && reads_groups(telegram).await == Some(false);
    let detail = "privacy mode is on, so the bot gets no @mentions unless it is the group's admin; \
                  turn it off with /setprivacy at @BotFather, then add the bot to each group again";
    [token, owner]
        .into_iter()
        .chain(is_deaf.then(|| Diagnosis::new("groups", DiagnosisStatus::Warning, detail)))
        .collect()
}

async fn reads_groups(telegram: &TelegramSettings) -> Option<bool> {
    let url =
        format!("{}/bot{}/getMe", telegram.api_url.as_str().trim_end_matches('/'), telegram.token.expose_secret());
    let client = client_builder(&telegram.network, &telegram.api_url).ok()?.timeout(TELEGRAM_TIMEOUT).build().ok()?;
    let me: Value = client.post(url).json(&json!({})).send().await.ok()?.json().await.ok()?;
    Some(me.get("result")?["can_read_all_group_messages"] == true)
}

/// Names only the proxy's host and port, since its address may hold a password.
pub(super) fn proxy(settings: &Settings) -> Option<Diagnosis> {
    let models = [&settings.model, &settings.reflection_model, &settings.fallback_model].into_iter().flatten();
    let servers = (settings.telegram.iter().map(|telegram| &telegram.api_url))
        .chain(models.map(|model| &model.base_url))
        .chain(settings.transcription.iter().map(|voice| &voice.base_url));
    let routes = BTreeSet::from_iter(servers.filter_map(|server| {
        let proxy = proxy_for(&settings.network, server)?;
        Some(format!("{} through {}://{}", server.host_str()?, proxy.scheme(), &proxy[BeforeHost..AfterPort]))
    }));
    (!routes.is_empty()).then(|| Diagnosis::new("proxy", DiagnosisStatus::Ok, Vec::from_iter(routes).join(", ")))
}

/// Also what has no effect in the entries of the MCP servers.
pub(super) fn confinement(settings: &Settings) -> Vec<Diagnosis> {
    let unconfined = settings.mcp_servers.iter().filter_map(|(name, server)| {
        matches!(&server.transport, McpTransport::Stdio { places, .. } if places.unconfined).then_some(name.as_str())
    });
    let unconfined = Vec::from_iter(unconfined).join(", ");
    let (status, detail) = match sandbox::obstacle() {
        Some(obstacle) => (
            DiagnosisStatus::Warning,
            format!("{obstacle}; so the model can't run code, and an MCP server on stdio needs `unconfined: true`"),
        ),
        None if unconfined.is_empty() => {
            (DiagnosisStatus::Ok, "Landlock and seccomp confine code and MCP servers".into())
        }
        None => (
            DiagnosisStatus::Warning,
            format!("{unconfined} can read .env and change rules; try `folders` in place of `unconfined`"),
        ),
    };
    let warnings = settings.mcp_servers.values().flat_map(|server| &server.warnings);
    let warnings = warnings.map(|warning| Diagnosis::new("mcpServers", DiagnosisStatus::Warning, warning));
    [Diagnosis::new("confinement", status, detail)].into_iter().chain(warnings).collect()
}

pub(super) async fn mcp(mcp: &Mcp) -> Vec<Diagnosis> {
    mcp.settled(MCP_TIMEOUT).await;
    let finding = |(name, status): (String, Result<usize, String>)| {
        let tools = status.map(|count| format!("tools: {count}")).map_err(|problem| anyhow!(problem));
        Diagnosis::of(&format!("mcp {name}"), tools)
    };
    mcp.status().into_iter().map(finding).collect()
}

pub(super) async fn time(settings: &Settings, clock: &SharedClock) -> Vec<Diagnosis> {
    let (zone, now) = (settings.timezone, clock.now());
    let local = |time: Time| time.with_timezone(&zone).format("%a %Y-%m-%d %H:%M");
    let next = Cron::parse(&settings.reflection_cron).ok().and_then(|cron| cron.next_after(now, zone));
    let next = next.map(|next| format!("next on {}", local(next)));
    let mut findings = vec![
        Diagnosis::new(
            "time zone",
            DiagnosisStatus::Ok,
            format!("{zone}, where it is {}; EXAMEN_TIMEZONE changes it", local(now)),
        ),
        Diagnosis::of("reflection", next.ok_or_else(|| anyhow!("it never comes due; change EXAMEN_REFLECTION_CRON"))),
    ];
    let telegram = settings.telegram.iter().map(|telegram| &telegram.api_url);
    for url in telegram.chain(settings.model.iter().map(|model| &model.base_url)) {
        let Some(theirs) = server_time(&settings.network, url).await else { continue };
        let (skew, host) = ((clock.now() - theirs).num_seconds(), url.host_str().unwrap_or_default());
        findings.push(if skew.abs() <= MAX_SKEW_SECONDS {
            Diagnosis::new("clock", DiagnosisStatus::Ok, format!("agrees with {host}"))
        } else {
            let (minutes, side) = ((skew.abs() + 30) / 60, if skew > 0 { "ahead of" } else { "behind" });
            let remedy = "turn on time synchronisation (`timedatectl set-ntp true`)";
            Diagnosis::new("clock", DiagnosisStatus::Failed, format!("{minutes} minutes {side} {host}; {remedy}"))
        });
        break;
    }
    findings
}

//! What the other assistant's own settings say about the things that are imported. No setting is taken over.

use anyhow::{Result, anyhow, ensure};
use chrono_tz::Tz;
use serde_json::Value;

use super::values::{duration, first, number, strings};

/// OpenClaw's under its three names, Hermes's, nanobot's and hamroh's.
pub const FILES: [&str; 6] =
    ["openclaw.json", "clawdbot.json", "moltbot.json", "config.yaml", "config.json", "plugins.json"];
const DEFAULT_HEARTBEAT_SECONDS: i64 = 30 * 60;
const MAX_NESTING: usize = 200;

#[derive(Debug, Clone, Default)]
pub struct FormerSettings {
    skills_off: Vec<String>,
    /// If there is such a list, every other skill is off.
    pub skills_on: Option<Vec<String>>,
    pub zone: Option<Tz>,
    heartbeat_seconds: Option<i64>,
    /// The folders that the settings name as workspaces, the default agent's first.
    pub workspaces: Vec<String>,
    pub skill_folders: Vec<String>,
}

impl FormerSettings {
    pub fn of(file: &Value) -> Self {
        let at = |pointers: &[&str]| first(file, pointers);
        let lists = [
            "/skills/disabled",
            "/skills/platform_disabled/telegram",
            "/agents/defaults/disabledSkills",
            "/agents/defaults/disabled_skills",
            "/skills_disabled",
        ];
        let mut skills_off: Vec<_> = lists.iter().flat_map(|list| strings(at(&[list]))).collect();
        let entries = at(&["/skills/entries"]).as_object().into_iter().flatten();
        skills_off.extend(entries.filter(|(_, entry)| entry["enabled"] == false).map(|(name, _)| name.clone()));

        let listed = at(&["/agents/list"]).as_array().into_iter().flatten();
        let keyed = at(&["/agents/entries"]).as_object().into_iter().flat_map(|agents| agents.values());
        let (default, others): (Vec<_>, Vec<_>) = listed.chain(keyed).partition(|agent| agent["default"] == true);
        let agents = default.into_iter().chain([at(&["/agents/defaults", "/agent"])]).chain(others);

        let every = at(&["/agents/defaults/heartbeat/every"]).as_str().and_then(duration);
        Self {
            skills_off,
            skills_on: Some(at(&["/agents/defaults/skills"])).filter(|list| list.is_array()).map(strings),
            zone: at(&["/timezone", "/agents/defaults/timezone", "/agents/defaults/userTimezone"])
                .as_str()
                .and_then(|zone| zone.parse().ok()),
            heartbeat_seconds: every.or(number(at(&["/gateway/heartbeat/intervalS", "/gateway/heartbeat/interval_s"]))),
            workspaces: agents.flat_map(|agent| strings(&agent["workspace"])).collect(),
            skill_folders: strings(at(&["/skills/load/extraDirs", "/skills/external_dirs"])),
        }
    }

    /// `names` are those that a skill may go by.
    pub fn is_off(&self, names: &[&str]) -> bool {
        let holds = |list: &Vec<String>| list.iter().any(|it| names.iter().any(|name| it.eq_ignore_ascii_case(name)));
        holds(&self.skills_off) || self.skills_on.as_ref().is_some_and(|list| !holds(list))
    }

    /// Seconds between two heartbeats, and whether they were switched on.
    pub fn heartbeat(&self) -> (i64, bool) {
        let seconds = self.heartbeat_seconds.unwrap_or(DEFAULT_HEARTBEAT_SECONDS);
        if seconds > 0 { (seconds, true) } else { (DEFAULT_HEARTBEAT_SECONDS, false) }
    }
}

/// The parser's own message is left out, because it may quote a key.
pub fn parse(name: &str, text: &str) -> Result<Value> {
    // Over deep nesting the JSON5 parser runs out of stack, and the YAML parser takes long.
    let nesting = text.bytes().try_fold(0usize, |depth, byte| match byte {
        b'[' | b'{' => (depth < MAX_NESTING).then_some(depth + 1),
        b']' | b'}' => Some(depth.saturating_sub(1)),
        _ => Some(depth),
    });
    ensure!(nesting.is_some(), "it is nested too deeply");
    let parsed = if name.ends_with(".yaml") { serde_yaml::from_str(text).ok() } else { json5::from_str(text).ok() };
    parsed.ok_or_else(|| anyhow!("it is not valid JSON or YAML"))
}

/// The credentials in a file of settings, of logins or of variables. Knowing them, the import can take them out of
/// notes and conversations whatever their shape.
pub fn secrets(name: &str, text: &str) -> Vec<String> {
    let mut found = Vec::new();
    if name.starts_with(".env") {
        let pairs = text.lines().filter_map(|line| line.split_once('=')).filter(|(name, _)| names_a_secret(name));
        let value = |text: &str| Some(text.split_whitespace().next()?.trim_matches(['"', '\'']).to_owned());
        found.extend(pairs.filter_map(|(_, text)| value(text)));
    } else if let Ok(file) = parse(name, text) {
        collect_secrets(&file, &mut found);
    }
    found
}

fn collect_secrets(value: &Value, found: &mut Vec<String>) {
    for item in value.as_array().into_iter().flatten() {
        collect_secrets(item, found);
    }
    for (name, field) in value.as_object().into_iter().flatten() {
        match field.as_str() {
            // Settings also have keys such as `sessionKey`, whose values are ordinary words.
            Some(text) if names_a_secret(name) && text.contains(|c: char| c.is_ascii_digit()) => {
                found.push(text.into())
            }
            _ => collect_secrets(field, found),
        }
    }
}

fn names_a_secret(name: &str) -> bool {
    let name = name.trim().to_lowercase();
    ["key", "token", "secret", "password", "pass", "access", "refresh"].iter().any(|ending| name.ends_with(ending))
}

/// Whether a file or folder of this lowercase name exists to hold credentials.
pub fn holds_secrets(name: &str) -> bool {
    let (stem, extension) = name.trim_start_matches('.').rsplit_once('.').unwrap_or((name, ""));
    let is_data = ["", "json", "yaml", "yml", "toml", "txt", "ini", "pickle"].contains(&extension);
    let words = ["auth", "oauth", "credential", "credentials", "secret", "secrets", "token", "tokens", "cookies"];
    name.starts_with(".env")
        || ["env", "pem", "key", "p12", "pfx"].contains(&extension)
        || ["id_rsa", "id_ed25519", "id_ecdsa"].contains(&stem)
        || is_data && stem.split(['-', '_', '.']).any(|word| words.contains(&word))
}

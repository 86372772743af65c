//! Putting the settings together and checking their ranges.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use chrono_tz::{TZ_VARIANTS, Tz};
use secrecy::SecretString;
use serde::Deserialize;
use strum::VariantNames;
use url::Url;

use super::{
    mcp, models,
    names::{nearest, variable_names, yaml_key},
    network::{self, Network},
    settings::*,
    sources::Sources,
    variables::{Found, Variables},
    yaml::Yaml,
};
use crate::domain::{
    ids::{ChatId, UserId},
    path::HomePath,
    schedule::Cron,
};

impl Sources {
    /// Reads and checks everything. It creates nothing and leaves the process's environment alone.
    pub fn load(&self) -> Result<Settings> {
        let home = self.home()?;
        ensure!(!home.is_file(), "the home {} is a file; name a folder with --home or EXAMEN_HOME", home.display());
        settings(self, &Variables::read(self, &home)?, home)
    }

    /// The same home, without the flags that stand in for its settings.
    pub fn configured(&self) -> Self {
        let mut sources = self.clone();
        sources.flags.retain(|name, _| name == "EXAMEN_HOME");
        sources
    }

    /// The model that the flags name beside `main`, whose key it gets only on the same server.
    pub fn model_to_try(&self, main: &ModelSettings) -> Result<ModelSettings> {
        const PREFIX: &str = "EXAMEN_EVAL";
        let mut sources = self.configured();
        sources.flags.insert(format!("{PREFIX}_MODEL"), main.name.clone());
        sources.flags.extend(self.flags.iter().map(|(name, value)| (name.replace("EXAMEN", PREFIX), value.clone())));
        let variables = Variables::read(&sources, &self.home()?)?;
        models::extra(&variables, PREFIX, Some(main), &main.network)?.context("--model is empty; name the model to try")
    }

    /// The value of each variable that is set anywhere, unchecked.
    pub fn values(&self) -> Result<BTreeMap<String, String>> {
        let variables = Variables::read(self, &self.home()?)?;
        Ok(variable_names()
            .into_iter()
            .filter_map(|name| variables.get(&name).map(|found| (name, found.value)))
            .collect())
    }

    /// The keys of `examen.yaml` that have no effect, because a variable says otherwise.
    pub fn overridden(&self) -> Result<Vec<String>> {
        let variables = Variables::read(self, &self.home()?)?;
        let overridden = |name: String| {
            let key = yaml_key(&name);
            (variables.variable(&name)?.value != variables.in_yaml(&name)?.value).then_some(key)
        };
        Ok(variable_names().into_iter().filter_map(overridden).collect())
    }

    /// The settings that `values` would give by themselves. Of the home's own, only proxies and certificates count.
    pub fn trial(&self, values: BTreeMap<String, String>) -> Result<Settings> {
        let variables = Variables::read(self, &self.home()?)?;
        let kept = |name: &str| Some((name.to_owned(), variables.in_either_case(name)?.value));
        let zone = self.given("TZ").map(|zone| ("TZ".into(), zone.into()));
        let environment = network::VARIABLES.into_iter().filter_map(kept).chain(zone).collect();
        let sources = Self { flags: values, environment, current_dir: self.current_dir.clone() };
        settings(&sources, &Variables::without_files(&sources), self.home()?)
    }
}

fn settings(sources: &Sources, variables: &Variables, home: PathBuf) -> Result<Settings> {
    let yaml = &variables.yaml;
    let network = Network::read(variables, &home)?;
    let model = models::main(variables, &network)?;
    let mut backups: Backups = yaml.group("backups")?;
    backups.folder = backups.folder.map(|folder| sources.resolve(folder, &home)).transpose()?;
    let mut settings = Settings {
        home,
        telegram: telegram(variables, &network)?,
        owner: variables.parsed("EXAMEN_OWNER_ID", owner)?,
        reflection_model: models::extra(variables, "EXAMEN_REFLECTION", model.as_ref(), &network)?,
        fallback_model: models::extra(variables, "EXAMEN_FALLBACK", model.as_ref(), &network)?,
        transcription: models::transcription(variables, model.as_ref(), &network)?,
        model,
        timezone: variables.parsed("EXAMEN_TIMEZONE", timezone)?.unwrap_or_else(|| system_timezone(sources)),
        model_is_flagged: ["EXAMEN_MODEL", "EXAMEN_BASE_URL", "EXAMEN_PROVIDER"]
            .iter()
            .any(|name| sources.flags.contains_key(*name)),
        language: variables.parsed("EXAMEN_LANGUAGE", language)?,
        reflection_cron: variables.parsed("EXAMEN_REFLECTION_CRON", cron)?.unwrap_or_else(|| "0 3 * * *".into()),
        access: access(variables)?,
        prompt_reload: variables.parsed("EXAMEN_PROMPT_RELOAD", prompt_reload)?.unwrap_or_default(),
        streaming: variables.parsed("EXAMEN_STREAMING", Found::switch)?.unwrap_or(true),
        limits: yaml.group("limits")?,
        prices: yaml.group("prices")?,
        learning: yaml.group("learning")?,
        housekeeping: yaml.group("housekeeping")?,
        web: web(variables)?,
        mcp_servers: BTreeMap::new(),
        backups,
        network,
    };
    settings.mcp_servers = mcp::servers(sources, variables, &settings)?;
    check_ranges(&settings, yaml)?;
    Ok(settings)
}

fn telegram(variables: &Variables, network: &Network) -> Result<Option<TelegramSettings>> {
    let api_url = url_or(variables, "EXAMEN_TELEGRAM_API_URL", "https://api.telegram.org")?;
    Ok(variables.parsed("TELEGRAM_BOT_TOKEN", bot_token)?.map(|token| TelegramSettings {
        token,
        api_url,
        network: network.clone(),
    }))
}

fn url_or(variables: &Variables, name: &str, default: &str) -> Result<Url> {
    variables.parsed(name, Found::url)?.map_or_else(|| Ok(Url::parse(default)?), Ok)
}

fn bot_token(found: &Found) -> Result<SecretString> {
    let token = found.value.trim_start_matches("bot");
    let (id, key) = token.split_once(':').unwrap_or_default();
    let plain = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    ensure!(
        id.parse::<u64>().is_ok() && plain,
        found.wrong("is not a bot token; copy all of it (123456:ABC…) from @BotFather")
    );
    Ok(token.into())
}

fn owner(found: &Found) -> Result<UserId> {
    found.value.parse().ok().filter(|id| *id > 0).map(UserId).ok_or_else(|| {
        found.wrong(
            "must be your numeric Telegram id, because bots can't look up an @name; \
             leave it unset and open the pairing link that the log prints",
        )
    })
}

fn access(variables: &Variables) -> Result<Access> {
    let ids = |name, least: i64, problem: &str| -> Result<BTreeSet<i64>> {
        let Some(found) = variables.get(name) else { return Ok(BTreeSet::new()) };
        let words = found.value.split([',', ';', ' ', '\n', '[', ']']).filter(|word| !word.is_empty());
        words
            .map(|word| word.parse().ok().filter(|id| *id >= least && *id != 0).ok_or_else(|| found.wrong(problem)))
            .collect()
    };
    let users =
        ids("EXAMEN_ALLOWED_USERS", 1, "takes people's numeric ids, not @names or groups; write it like 11,22")?;
    let chats = ids("EXAMEN_ALLOWED_CHATS", i64::MIN, "takes numeric ids, not @names; write it like -10011,-10022")?;
    Ok(Access {
        policy: variables.parsed("EXAMEN_ACCESS", |found| found.choice(Policy::VARIANTS))?.unwrap_or_default(),
        users: users.into_iter().map(UserId).collect(),
        chats: chats.into_iter().map(ChatId).collect(),
    })
}

fn timezone(found: &Found) -> Result<Tz> {
    Tz::from_str_insensitive(&found.value.replace(' ', "_")).map_err(|_| {
        if found.value.contains(|c: char| c.is_ascii_digit()) {
            return found.wrong("is not an IANA time zone; name a city, as in Europe/Istanbul, not an offset");
        }
        let city = |zone: &'static str| zone.rsplit('/').next().unwrap_or(zone);
        let zones = || TZ_VARIANTS.iter().map(|zone| zone.name());
        let near = nearest(found.value.rsplit('/').next().unwrap_or_default(), zones().map(city));
        let meant = zones().find(|zone| city(zone) == near).unwrap_or(near);
        found.wrong(format!("is not an IANA time zone (Region/City); did you mean {meant}?"))
    })
}

fn system_timezone(sources: &Sources) -> Tz {
    let named = sources.given("TZ").and_then(|name| name.trim_start_matches(':').parse().ok());
    named.or_else(|| iana_time_zone::get_timezone().ok()?.parse().ok()).unwrap_or(Tz::UTC)
}

fn language(found: &Found) -> Result<String> {
    let tag = found.value.split('.').next().unwrap_or_default().replace('_', "-").to_lowercase();
    let plain = tag.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let is_tag = plain && (2..=3).contains(&tag.find('-').unwrap_or(tag.len()));
    ensure!(is_tag, found.wrong("must be a language code, such as en, de or pt-BR"));
    Ok(tag)
}

fn cron(found: &Found) -> Result<String> {
    Cron::parse(&found.value)
        .map(|_| found.value.clone())
        .map_err(|error| found.wrong(format!("can't be used: {error}")))
}

fn prompt_reload(found: &Found) -> Result<PromptReload> {
    match found.value.to_lowercase().as_str() {
        "live" => Ok(PromptReload::Live),
        "restart" => Ok(PromptReload::Restart),
        other => {
            Err(found.wrong(format!("must be live or restart; did you mean {}?", nearest(other, ["live", "restart"]))))
        }
    }
}

fn web(variables: &Variables) -> Result<WebSettings> {
    #[derive(Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct WebGroup {
        fetch: Option<bool>,
        allowed_hosts: Vec<String>,
    }
    let WebGroup { fetch, allowed_hosts } = variables.yaml.group("web")?;
    let bare = allowed_hosts.iter().all(|host| !host.is_empty() && !host.contains(['/', ' ']));
    ensure!(bare, variables.yaml.wrong("web.allowed_hosts", "takes hosts alone; write them like [wiki.lan]"));
    let url = url_or(variables, "EXAMEN_BRAVE_URL", "https://api.search.brave.com")?;
    let brave = variables.parsed("BRAVE_API_KEY", Found::secret)?.map(|api_key| SearchEngine::Brave { url, api_key });
    let searxng = variables.parsed("EXAMEN_SEARXNG_URL", Found::url)?.map(|url| SearchEngine::Searxng { url });
    Ok(WebSettings { fetch: fetch.unwrap_or(true), allowed_hosts, search: searxng.or(brave) })
}

fn check_ranges(settings: &Settings, yaml: &Yaml) -> Result<()> {
    let Settings { limits, learning, housekeeping, .. } = settings;
    macro_rules! within {
        ($range:expr => $($group:ident.$key:ident),+) => {$(
            let range = $range;
            let key = concat!(stringify!($group), ".", stringify!($key));
            ensure!(range.contains(&$group.$key), yaml.wrong(key, format!("must be from {} to {}", range.start(), range.end())));
        )+};
    }
    within!(1..=1000 => limits.turn_steps, limits.guest_messages_per_minute, learning.max_rules, learning.max_advice);
    within!(1..=1000 => learning.ignored_digests, learning.promote_after, housekeeping.recurring_count);
    within!(0..=1000 => housekeeping.max_entries, housekeeping.max_removals, learning.lessons_per_run);
    within!(1000..=1_000_000_000 => limits.turn_tokens);
    within!(0..=1_000_000 => limits.files_mb, limits.guest_files_mb);
    within!(1..=20 => learning.digest_items);
    within!(0..=20 => learning.replay_cases, learning.replay_controls);
    within!(0..=23 => learning.quiet_from, learning.quiet_until);
    within!(1..=3650 => learning.expire_days, learning.recording_days, learning.demote_after_days);
    within!(1..=3650 => housekeeping.recurring_days);
    within!(1..=10_080 => learning.heartbeat_minutes);
    within!(256..=65_536 => learning.preference_bytes, learning.fact_bytes);
    within!(0.0..=1.0 => learning.discard_below);
    within!(learning.discard_below..=1.0 => learning.ambiguous_below);
    within!(learning.ambiguous_below..=1.0 => learning.refine_from);
    let named = housekeeping.skills.values().all(|name| HomePath::skill_file(name, "reference.md").is_ok());
    ensure!(named, yaml.wrong("housekeeping.skills", "takes the names of skills; write each as its folder is named"));
    Ok(())
}

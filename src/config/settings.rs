//! The validated settings that the rest of the program reads.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    time::Duration,
};

use chrono_tz::Tz;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use url::Url;

use super::network::Network;
use crate::domain::{
    ids::{ChatId, UserId},
    tag::Tag,
};

pub const DEFAULT_BACKUPS: &str = "data/backups";

#[derive(Debug, Clone)]
pub struct Settings {
    pub home: PathBuf,
    pub telegram: Option<TelegramSettings>,
    pub owner: Option<UserId>,
    /// Absent in a home that is not set up yet; commands that need no model still work there.
    pub model: Option<ModelSettings>,
    /// A flag names it, which outranks a choice made in chat.
    pub model_is_flagged: bool,
    pub reflection_model: Option<ModelSettings>,
    pub fallback_model: Option<ModelSettings>,
    pub transcription: Option<TranscriptionSettings>,
    pub timezone: Tz,
    /// The language of the product's own messages; by default the owner's Telegram language.
    pub language: Option<String>,
    /// Five valid fields.
    pub reflection_cron: String,
    pub access: Access,
    pub prompt_reload: PromptReload,
    pub streaming: bool,
    pub limits: Limits,
    /// By the name of the model.
    pub prices: BTreeMap<String, Price>,
    pub learning: Learning,
    pub housekeeping: Housekeeping,
    pub web: WebSettings,
    pub mcp_servers: BTreeMap<String, McpServer>,
    pub backups: Backups,
    pub network: Network,
}

#[derive(Debug, Clone)]
pub struct TelegramSettings {
    pub token: SecretString,
    pub api_url: Url,
    pub network: Network,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Provider {
    Anthropic,
    OpenAi,
}

#[derive(Debug, Clone)]
pub struct ModelSettings {
    pub provider: Provider,
    pub name: String,
    /// Ends in a slash, after the version: `chat/completions` or `messages` is joined to it.
    pub base_url: Url,
    pub api_key: Option<SecretString>,
    pub context_tokens: usize,
    /// The longest silence from the server before a call is given up.
    pub timeout: Duration,
    /// Of replies. None leaves it to the server.
    pub temperature: Option<f32>,
    /// Whether it is shown tools.
    pub tools: bool,
    pub network: Network,
}

#[derive(Debug, Clone)]
pub struct TranscriptionSettings {
    pub model: String,
    /// As in [`ModelSettings::base_url`].
    pub base_url: Url,
    pub api_key: Option<SecretString>,
    pub network: Network,
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Policy {
    #[default]
    OwnerOnly,
    Allowlist,
    Open,
}

#[derive(Debug, Clone, Default)]
pub struct Access {
    pub policy: Policy,
    pub users: BTreeSet<UserId>,
    pub chats: BTreeSet<ChatId>,
}

/// After which of the owner's messages the model is asked whether it was a correction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Listen {
    Cues,
    Always,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PromptReload {
    #[default]
    Live,
    /// project.md is read once, at start-up.
    Restart,
}

/// A group of settings whose keys all have a default.
macro_rules! group {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $key:ident: $type:ty = $default:expr,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $($(#[$about])* pub $key: $type,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }
    };
}

group!(Limits {
    turn_steps: usize = 25,
    turn_tokens: u64 = 1_000_000,
    /// All chats together.
    daily_tokens: Option<u64> = None,
    /// Each person but the owner.
    guest_daily_tokens: Option<u64> = Some(1_000_000),
all_guests_daily_tokens: Option<u64> = Some(3_000_000),
    guest_messages_per_minute: u32 = 20,
    /// Kept files: the owner's, and as much again for all other chats together.
    files_mb: u64 = 500,
    /// Kept files of each other chat.
    guest_files_mb: u64 = 50,
});

/// Dollars for a million tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Price {
    pub input: f64,
    /// By default the same as `input`.
    pub cached: Option<f64>,
    pub output: f64,
}

group!(Learning {
    daily_tokens: u64 = 300_000,
    lessons_per_run: usize = 3,
    digest_items: usize = 5,
    /// Digests arrive without a sound from this hour of the owner's day until `quiet_until`.
    quiet_from: u32 = 22,
    quiet_until: u32 = 8,
    ignored_digests: u32 = 3,
    expire_days: u32 = 30,
    discard_below: f64 = 0.30,
    ambiguous_below: f64 = 0.60,
    refine_from: f64 = 0.85,
    replay_cases: usize = 3,
    replay_controls: usize = 4,
    recording_days: u32 = 30,
    max_rules: usize = 50,
    max_advice: usize = 100,
    preference_bytes: usize = 4096,
    fact_bytes: usize = 16_384,
    promote_after: u32 = 3,
    demote_after_days: u32 = 30,
    heartbeat_minutes: u32 = 60,
    cite_lessons: bool = false,
    listen: Listen = Listen::Cues,
});

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Chore {
    SkillUpdate,
    MemoryKeep,
    MemoryConsolidate,
    MemoryExpire,
    TodoCreate,
    NoAction,
}

group!(Housekeeping {
    use_model: bool = false,
    disabled: BTreeSet<Chore> = BTreeSet::new(),
    /// The skill whose reference.md collects the tips of each tag.
    skills: BTreeMap<Tag, String> = BTreeMap::new(),
    max_entries: usize = 100,
    max_removals: usize = 10,
    recurring_count: usize = 3,
    recurring_days: u32 = 7,
});

#[derive(Debug, Clone)]
pub struct WebSettings {
    pub fetch: bool,
    /// Hosts that `web_fetch` may reach although their address is private.
    pub allowed_hosts: Vec<String>,
    pub search: Option<SearchEngine>,
}

#[derive(Debug, Clone)]
pub enum SearchEngine {
    Searxng { url: Url },
    Brave { url: Url, api_key: SecretString },
}

#[derive(Debug, Clone)]
pub struct McpServer {
    pub transport: McpTransport,
    /// Offer its tools to guests and groups too.
    pub everyone: bool,
    /// The only tools that wait for the owner's tap; `*` stands for all.
    pub ask: Option<Vec<String>>,
    /// The only tools that don't, as other clients write it.
    pub always_allow: Option<Vec<String>>,
    pub timeout: Duration,
    pub network: Network,
    /// What in its entry has no effect.
    pub warnings: Vec<String>,
}

/// Where a server on stdio starts and what it is kept out of. All paths are absolute.
#[derive(Debug, Clone)]
pub struct McpPlaces {
    pub cwd: Option<PathBuf>,
    /// Opened to it.
    pub folders: Vec<PathBuf>,
    pub unconfined: bool,
    pub home: PathBuf,
    pub backups: PathBuf,
    /// Examen's `HOME`.
    pub user_folder: Option<PathBuf>,
    /// Where Examen was started.
    pub current_dir: PathBuf,
}

#[derive(Debug, Clone)]
pub enum McpTransport {
    Stdio { command: String, args: Vec<String>, env: BTreeMap<String, SecretString>, places: McpPlaces },
    Http { url: Url, headers: BTreeMap<String, SecretString> },
}

group!(Backups {
    /// By default `data/backups` in the home.
    folder: Option<PathBuf> = None,
    /// Daily snapshots to keep; 0 takes none.
    keep: usize = 7,
});

impl Settings {
    pub fn backup_folder(&self) -> PathBuf {
        self.backups.folder.clone().unwrap_or_else(|| self.home.join(DEFAULT_BACKUPS))
    }
}

//! The models that a server lists, and which of them to suggest. Choices go by family, because names get retired.

use std::{cmp::Reverse, time::Duration};

use chrono::{DateTime, NaiveDate};
use secrecy::SecretString;
use serde_json::Value;
use url::Url;

use super::{
    api_error::Cause,
    connection::ServerConnection,
    error::{ModelError, SettingNames},
    failure::AttemptError,
    family::{ModelName, is_same_model},
    json::{items, take, text_of},
    remedy::ServerInfo,
};
use crate::config::{Network, Provider};

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_PAGES: usize = 20;
const MAX_NAME_CHARS: usize = 200;
const NEAREST_NAMES: usize = 3;
/// Where Anthropic, OpenAI and OpenRouter give the day on which a model ends.
const END_FIELDS: [&str; 3] = ["retires_at", "shutdown_date", "expiration_date"];

/// Best for an assistant first: each maker's middle line, then its others.
const CHAT_FAMILIES: &[&str] = &[
    "claude-sonnet",
    "gpt-terra",
    "gemini-flash",
    "gpt-sol",
    "claude-opus",
    "gpt-luna",
    "claude-haiku",
    "gemini-pro",
    "gpt",
    "gpt-mini",
];
const TRANSCRIPTION_FAMILIES: &[&str] = &["gpt-transcribe", "gpt-mini-transcribe", "whisper"];
/// Families that go on under another name.
const SUCCESSORS: [(&str, &str); 5] = [
    ("gpt", "gpt-sol"),
    ("gpt-mini", "gpt-terra"),
    ("gpt-nano", "gpt-luna"),
    ("gpt-mini-transcribe", "gpt-transcribe"),
    ("whisper", "gpt-transcribe"),
];
/// Only for a server that lists nothing.
const BUILT_IN: [&str; 8] = [
    "claude-sonnet-5-6",
    "claude-opus-5-6",
    "claude-haiku-5-5",
    "gpt-6.1-terra",
    "gpt-6.2-sol",
    "gpt-6-luna",
    "gpt-transcribe",
    "~anthropic/claude-sonnet-latest",
];
const TRANSCRIBES: &[&str] = &["transcribe", "whisper"];
const DOES_NOT_CHAT: &[&str] =
    &["embed", "rerank", "bge-", "minilm", "tts", "audio", "realtime", "image", "dall-e", "sora", "moderation"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ModelTask {
    Chat,
    Transcription,
}

impl ModelTask {
    fn of(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        if has(TRANSCRIBES) { Some(Self::Transcription) } else { (!has(DOES_NOT_CHAT)).then_some(Self::Chat) }
    }

    fn families(self) -> &'static [&'static str] {
        match self {
            Self::Chat => CHAT_FAMILIES,
            Self::Transcription => TRANSCRIPTION_FAMILIES,
        }
    }
}

#[derive(Debug)]
struct ListedModel {
    id: String,
    name: ModelName,
    ends: Option<NaiveDate>,
    deprecated: bool,
}

impl ListedModel {
    fn new(id: &str) -> Self {
        Self { id: id.into(), name: ModelName::parse(id), ends: None, deprecated: false }
    }

    fn read(entry: &Value) -> Option<Self> {
        let id = text_of(&entry["id"]).trim_start_matches("models/");
        let is_name = (1..=MAX_NAME_CHARS).contains(&id.len()) && !id.contains(char::is_control);
        let ends = END_FIELDS.iter().find_map(|field| match &entry[field] {
            Value::String(text) => NaiveDate::parse_and_remainder(text, "%Y-%m-%d").ok().map(|(day, _)| day),
            seconds => Some(DateTime::from_timestamp(seconds.as_i64()?, 0)?.date_naive()),
        });
        let deprecated = ends.is_some() || matches!(text_of(&entry["lifecycle"]), "deprecated" | "retired");
        is_name.then(|| Self { ends, deprecated, ..Self::new(id) })
    }
}

/// Empty for a server that lists nothing, or can't be asked.
#[derive(Debug, Default)]
pub struct Catalog(Vec<ListedModel>);

impl Catalog {
    pub async fn fetch(network: &Network, provider: Provider, base_url: &Url, key: Option<&SecretString>) -> Self {
        match ServerConnection::new(network, provider, base_url, key, TIMEOUT, &SettingNames::under("EXAMEN")) {
            Ok(server) => Self::of(&server).await,
            Err(_) => Self::default(),
        }
    }

    async fn of(server: &ServerConnection) -> Self {
        let (mut models, mut last) = (Vec::new(), None::<String>);
        for _ in 0..MAX_PAGES {
            let limit = (server.provider == Provider::Anthropic).then_some(("limit", "1000"));
            let query = Vec::from_iter(limit.into_iter().chain(last.as_deref().map(|id| ("after_id", id))));
            let Ok(mut page) = server.look_up("models", &query).await else { break };
            models.extend(items(take(&mut page, "data")).iter().filter_map(ListedModel::read));
            last = models.last().map(|model| model.id.clone());
            if page["has_more"] != true {
                break;
            }
        }
        Self(models)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// The models for `task` that have no end in sight: the newest of each known family first, then the server's order.
    pub fn choices(&self, task: ModelTask) -> Vec<&str> {
        let best = task.families().iter().filter_map(|family| self.newest(family, None));
        let mut choices: Vec<&str> = best.collect();
        for model in self.0.iter().filter(|model| !model.deprecated && ModelTask::of(&model.id) == Some(task)) {
            if !choices.contains(&model.id.as_str()) {
                choices.push(&model.id);
            }
        }
        choices
    }

    /// The name to suggest from `family` when a server lists nothing, such as `gpt-terra`.
    pub fn built_in(family: &str) -> Option<&'static str> {
        let wanted = ModelName::parse(family);
        BUILT_IN.into_iter().find(|id| {
            let name = ModelName::parse(id);
            name.vendor == wanted.vendor && name.family == wanted.family
        })
    }

    /// What to say of a model that the server has announced to retire.
    pub fn retirement(&self, name: &str, setting: &str) -> Option<String> {
        let model = self.find(name).filter(|model| model.deprecated)?;
        let when = model.ends.map_or_else(|| "is deprecated".into(), |day| format!("is due to be retired on {day}"));
        let other = self.replacement(name).or_else(|| self.choices(ModelTask::of(name)?).first().copied());
        Some(format!("it {when}; set {setting} to {}", other.unwrap_or("another model")))
    }

    /// The model to take for one that is deprecated, or that the server has dropped for a newer one of its line.
    pub fn successor(&self, name: &str) -> Option<&str> {
        let family = ModelName::parse(name).family;
        let is_hosted = ModelTask::of(name)?.families().contains(&family.as_str()) && !name.ends_with("latest");
        self.replacement(name).filter(|_| self.find(name).map_or(is_hosted, |model| model.deprecated))
    }

    fn find(&self, name: &str) -> Option<&ListedModel> {
        let exact = self.0.iter().find(|model| model.id == name);
        exact.or_else(|| self.0.iter().find(|model| is_same_model(&model.id, name)))
    }

    /// Of two names for one version, the shorter is the one without a date.
    fn newest(&self, family: &str, vendor: Option<&str>) -> Option<&str> {
        let members = self.0.iter().filter(|model| {
            !model.deprecated && model.name.family == family && vendor.is_none_or(|vendor| model.name.vendor == vendor)
        });
        // OpenAI's current transcription model has no number, and those that it replaces have.
        let is_current = |model: &ListedModel| family.ends_with("transcribe") && model.name.version.is_empty();
        let newest = members.max_by_key(|model| (is_current(model), &model.name.version, Reverse(model.id.len())));
        newest.map(|model| model.id.as_str())
    }

    /// The newest model of the same family, or else of the same maker.
    fn replacement(&self, name: &str) -> Option<&str> {
        let ModelName { vendor, family, .. } = ModelName::parse(name);
        let maker = family.split('-').next().unwrap_or_default();
        let successor = SUCCESSORS.iter().filter(|(old, _)| *old == family).map(|(_, new)| *new);
        let related = ModelTask::of(name)?.families().iter().copied().filter(|it| it.split('-').next() == Some(maker));
        let mut families = successor.chain([family.as_str()]).chain(related);
        families.find_map(|family| self.newest(family, Some(&vendor))).filter(|id| *id != name)
    }

    /// What to do about a model that the server doesn't know. None if the name is not at fault.
    fn remedy(&self, name: &str, says_model: bool, setting: &str) -> Option<String> {
        let take = |other: &str| format!("It may have been retired or misspelled: set {setting} to {other}");
        if self.is_empty() {
            let built_in = Self(BUILT_IN.map(ListedModel::new).into());
            return built_in.replacement(name).filter(|_| says_model).map(take);
        }
        if self.find(name).is_some_and(|model| !model.deprecated && !says_model) {
            return None;
        }
        let mut names = self.choices(ModelTask::of(name).unwrap_or(ModelTask::Chat));
        names.retain(|other| *other != name);
        names.sort_by_cached_key(|other| (!other.contains(name), strsim::levenshtein(other, name)));
        names.truncate(NEAREST_NAMES);
        let nearest = (!names.is_empty()).then(|| format!("one of the nearest that it offers: {}", names.join(", ")));
        self.replacement(name).map(take).or(nearest.as_deref().map(take))
    }
}

/// For a model that was not found, the error that names the one to take instead.
pub(super) async fn explain_missing(
    server: &ServerConnection,
    info: &ServerInfo<'_>,
    failure: &AttemptError,
) -> Option<ModelError> {
    let AttemptError::Rejected(error) = failure else { return None };
    if error.cause(false) != Cause::NotFound {
        return None;
    }
    let remedy = Catalog::of(server).await.remedy(info.model, error.mentions(&["model"]), &info.names.model)?;
    let remedy = format!("{}. /reload applies the change", info.quote(&remedy));
    Some(ModelError::Setup(info.sentence(failure, "was not found", &remedy)))
}

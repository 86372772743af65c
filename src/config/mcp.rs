//! `mcpServers`, in the shape that other MCP clients use, with `${VAR}` for secrets.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use anyhow::{Result, bail, ensure};
use secrecy::SecretString;
use serde::Deserialize;
use serde_yaml::{Mapping, Value};

use super::{
    settings::{McpPlaces, McpServer, McpTransport, Settings},
    sources::Sources,
    variables::{Found, Variables},
    yaml::text_of,
};

const DEFAULT_TIMEOUT_SECONDS: u64 = 60;
const MAX_TIMEOUT_SECONDS: u64 = 86_400;
/// Other clients' `timeout` is in seconds or in milliseconds. Those that count seconds allow no more than this.
const MAX_OTHER_TIMEOUT_SECONDS: u64 = 3600;

/// The fields of [`ServerEntry`].
const KEYS: &str = "type command args env cwd folders unconfined url headers disabled enabled everyone ask \
    alwaysAllow autoApprove timeout timeout_seconds";
/// Other clients' names for those.
const SYNONYMS: [(&str, &str); 8] = [
    ("transport", "type"),
    ("transportType", "type"),
    ("cmd", "command"),
    ("envs", "env"),
    ("environment", "env"),
    ("serverUrl", "url"),
    ("httpUrl", "url"),
    ("uri", "url"),
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ServerEntry {
    #[serde(rename = "type")]
    kind: Option<String>,
    command: Option<String>,
    args: Vec<Value>,
    env: BTreeMap<String, Value>,
    cwd: Option<String>,
    folders: Vec<String>,
    unconfined: bool,
    url: Option<String>,
    headers: BTreeMap<String, Value>,
    disabled: bool,
    enabled: Option<bool>,
    everyone: bool,
    ask: Option<Value>,
    #[serde(rename = "alwaysAllow")]
    always_allow: Option<Value>,
    #[serde(rename = "autoApprove")]
    auto_approve: Option<Value>,
    timeout: Value,
    timeout_seconds: Option<u64>,
}

/// `settings` has all but the servers.
pub(super) fn servers(
    sources: &Sources,
    variables: &Variables,
    settings: &Settings,
) -> Result<BTreeMap<String, McpServer>> {
    let mut servers = BTreeMap::new();
    for (name, value) in variables.yaml.entries("mcpServers")? {
        let name = text_of(&name).unwrap_or_default();
        let path = format!("mcpServers.{name}");
        let mut reader = EntryReader { sources, variables, settings, path, warnings: Vec::new() };
        let known = reader.known_keys(value);
        let entry: ServerEntry = variables.yaml.fields(&reader.path, &known)?;
        if !entry.disabled && entry.enabled != Some(false) {
            servers.insert(name, reader.server(&entry)?);
        }
    }
    Ok(servers)
}

struct EntryReader<'a> {
    sources: &'a Sources,
    variables: &'a Variables<'a>,
    settings: &'a Settings,
    path: String,
    warnings: Vec<String>,
}

impl EntryReader<'_> {
    fn wrong(&self, key: &str, problem: &str) -> anyhow::Error {
        self.variables.yaml.wrong(&format!("{}.{key}", self.path), problem)
    }

    fn warn(&mut self, key: &str, problem: &str) {
        self.warnings.push(self.wrong(key, problem).to_string());
    }

    /// Drops other clients' keys. One that is a slip away from a key of ours stays, to be refused as a misspelling.
    fn known_keys(&mut self, entry: Value) -> Value {
        let Value::Mapping(written) = entry else { return entry };
        let mut known = Mapping::new();
        for (key, value) in &written {
            let key = text_of(key).unwrap_or_default();
            let key = SYNONYMS.iter().find(|(other, _)| *other == key).map_or(key.as_str(), |(_, ours)| ours);
            let is_near = |ours: &str| strsim::osa_distance(&ours.to_lowercase(), &key.to_lowercase()) <= 1;
            if key == "ask" && value.is_null() {
                known.insert(key.into(), false.into());
            } else if KEYS.split(' ').any(is_near) {
                known.insert(key.into(), value.clone());
            } else {
                self.warn(key, "is not one of Examen's settings, and has no effect");
            }
        }
        known.into()
    }

    fn server(mut self, entry: &ServerEntry) -> Result<McpServer> {
        let others = entry.timeout.as_f64().or_else(|| entry.timeout.as_str()?.parse().ok());
        let others = others.map(|it| it as u64).filter(|it| *it > 0);
        let others = others.map(|it| if it > MAX_OTHER_TIMEOUT_SECONDS { it.div_ceil(1000) } else { it });
        let seconds = entry.timeout_seconds.or(others.map(|it| it.min(MAX_TIMEOUT_SECONDS)));
        let seconds = seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        ensure!((1..=MAX_TIMEOUT_SECONDS).contains(&seconds), self.wrong("timeout_seconds", "must be from 1 to 86400"));
        let allowed =
            [self.tools("alwaysAllow", &entry.always_allow)?, self.tools("autoApprove", &entry.auto_approve)?];
        Ok(McpServer {
            transport: self.transport(entry)?,
            everyone: entry.everyone,
            ask: self.tools("ask", &entry.ask)?,
            always_allow: allowed.into_iter().flatten().reduce(|one, other| [one, other].concat()),
            timeout: Duration::from_secs(seconds),
            network: self.settings.network.clone(),
            warnings: self.warnings,
        })
    }

    fn tools(&self, key: &str, value: &Option<Value>) -> Result<Option<Vec<String>>> {
        let tools = match value {
            None => return Ok(None),
            Some(Value::Bool(true)) => "*".to_owned(),
            Some(Value::Bool(false)) => String::new(),
            Some(tools) => text_of(tools).ok_or_else(|| self.wrong(key, "must be true, or a list of tools"))?,
        };
        Ok(Some(tools.split(',').map(str::trim).filter(|tool| !tool.is_empty()).map(String::from).collect()))
    }

    fn transport(&mut self, entry: &ServerEntry) -> Result<McpTransport> {
        match entry.kind.as_deref().map(str::to_lowercase).as_deref() {
            None | Some("stdio" | "local" | "remote") => {}
            Some(kind) if kind.ends_with("http") => {}
            Some("sse") => self.warn("type", "is sse, which Examen lacks; it tries streamable HTTP at that url"),
            Some(_) => bail!(self.wrong("type", "must be stdio or http (streamable)")),
        }
        match (&entry.command, &entry.url) {
            (Some(command), None) => Ok(McpTransport::Stdio {
                command: self.expand("command", command)?,
                args: entry.args.iter().map(|arg| self.text("args", arg)).collect::<Result<_>>()?,
                env: self.secrets("env", &entry.env)?,
                places: self.places(entry)?,
            }),
            (None, Some(url)) => {
                let url =
                    Found::new(&self.expand("url", url)?, self.variables.yaml.place(&format!("{}.url", self.path)));
                let url = url.ok_or_else(|| self.wrong("url", "is empty; write the server's address"))?.url()?;
                Ok(McpTransport::Http { url, headers: self.secrets("headers", &entry.headers)? })
            }
            _ => Err(self.variables.yaml.wrong(&self.path, "needs either a command or a url; give exactly one")),
        }
    }

    fn places(&mut self, entry: &ServerEntry) -> Result<McpPlaces> {
        let home = self.settings.home.clone();
        let folders: Vec<_> = entry.folders.iter().map(|it| self.folder("folders", it)).collect::<Result<_>>()?;
        if folders.iter().any(|folder| [".env", "data"].iter().any(|closed| folder.starts_with(home.join(closed)))) {
            self.warn("folders", "can't open .env or data/; they stay closed");
        }
        // An editor's own variable, such as `${workspaceFolder}`, must not keep Examen from starting.
        let cwd = entry.cwd.as_ref().map(|cwd| self.folder("cwd", cwd).ok().filter(|cwd| cwd.is_dir()));
        if cwd == Some(None) {
            self.warn("cwd", "names no folder on this machine, and has no effect");
        }
        Ok(McpPlaces {
            cwd: cwd.flatten(),
            folders,
            unconfined: entry.unconfined,
            backups: self.settings.backup_folder(),
            user_folder: self.sources.resolve("~", &home).ok(),
            current_dir: home.join(&self.sources.current_dir),
            home,
        })
    }

    fn folder(&self, key: &str, written: &str) -> Result<PathBuf> {
        let written = self.expand(key, written)?;
        ensure!(!written.trim().is_empty(), self.wrong(key, "has an empty name; write a folder's path"));
        self.sources.resolve(written, &self.settings.home)
    }

    fn secrets(&self, key: &str, values: &BTreeMap<String, Value>) -> Result<BTreeMap<String, SecretString>> {
        values.iter().map(|(name, value)| Ok((name.clone(), self.text(key, value)?.into()))).collect()
    }

    fn text(&self, key: &str, value: &Value) -> Result<String> {
        self.expand(key, &text_of(value).ok_or_else(|| self.wrong(key, "must hold text; put each value in quotes"))?)
    }

    /// Fills in `${VAR}` and `${VAR:-default}`.
    fn expand(&self, key: &str, text: &str) -> Result<String> {
        let mut out = String::new();
        let mut rest = text;
        while let Some((before, tail)) = rest.split_once("${") {
            let Some((inner, after)) = tail.split_once('}') else {
                bail!(self.wrong(key, "opens a variable without closing it; add the closing brace"));
            };
            let (name, default) = inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
            let name = name.trim_start_matches("env:");
            let value = self.variables.variable(name).map(|found| found.value).or(default.map(String::from));
            let value =
                value.ok_or_else(|| self.wrong(key, &format!("uses {name}, which is not set; set it in .env")))?;
            out.extend([before, &value]);
            rest = after;
        }
        Ok(out + rest)
    }
}

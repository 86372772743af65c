//! One model on one server: sends a call, adapts it to what the server refuses, and tries again.

use std::{
    collections::HashSet,
    ops::ControlFlow,
    path::Path,
    sync::{Mutex, MutexGuard, PoisonError},
};

use anyhow::Result;
use reqwest::header::CONTENT_TYPE;
use tokio::sync::OnceCell;

use super::{
    anthropic::{self, MessageReader},
    catalog::explain_missing,
    chat::ChatReader,
    connection::ServerConnection,
    encode::{Adaptations, EncodedRequest, RequestEncoder},
    error::{ModelError, SettingNames},
    failure::AttemptError,
    history::NUDGES,
    http,
    message::{Completion, Reply, Request, ToolSpec, Usage},
    ollama::OllamaWindow,
    printed_calls,
    quirk_file::QuirkFile,
    quirks::{self, KnownQuirks, Quirk, Quirks},
    remedy::ServerInfo,
    reply::reply_from,
    responses::ResponseReader,
    retry::Backoff,
    text, tool_list,
    wire::{CallKind, MAX_LOCAL_WINDOW, ModelCall, StopReason, Wire},
};
use crate::{
    config::{ModelSettings, Provider},
    domain::clock::SharedClock,
};

pub(super) struct Endpoint {
    pub settings: ModelSettings,
    pub quirks: KnownQuirks,
    names: SettingNames,
    server: ServerConnection,
    clock: SharedClock,
    quirk_file: OnceCell<QuirkFile>,
    refused_tools: Mutex<HashSet<ToolSpec>>,
    ollama: OllamaWindow,
    /// The same server on the chat wire. Ollama, for one, enforces schemas only there.
    chat_wire: Option<Box<Endpoint>>,
}

impl Endpoint {
    pub fn new(settings: &ModelSettings, names: SettingNames, clock: &SharedClock) -> anyhow::Result<Self> {
        let ModelSettings { provider, base_url, api_key, timeout, network, .. } = settings;
        let mut chat_wire = None;
        if *provider == Provider::Anthropic && base_url.host_str() != Some(anthropic::HOST) {
            let settings = ModelSettings { provider: Provider::OpenAi, ..settings.clone() };
            chat_wire = Some(Box::new(Self::new(&settings, names.clone(), clock)?));
        }
        Ok(Self {
            settings: settings.clone(),
            quirks: KnownQuirks::new(Quirks::presumed(settings)),
            server: ServerConnection::new(network, *provider, base_url, api_key.as_ref(), *timeout, &names)?,
            names,
            clock: clock.clone(),
            quirk_file: OnceCell::new(),
            refused_tools: Mutex::default(),
            ollama: OllamaWindow::new(settings),
            chat_wire,
        })
    }

    pub fn window(&self) -> usize {
        self.settings.context_tokens.min(self.ollama.get().unwrap_or(usize::MAX))
    }

    /// The server's own word on the window, if it gives one.
    pub async fn measure_window(&self) -> Option<usize> {
        self.ollama.measure(&self.server, &self.settings.name).await;
        self.ollama.get()
    }

    pub fn info(&self) -> ServerInfo<'_> {
        let ModelSettings { name, base_url, api_key, .. } = &self.settings;
        ServerInfo { model: name, url: base_url, key: api_key.as_ref(), names: &self.names }
    }

    pub fn refused_tools(&self) -> MutexGuard<'_, HashSet<ToolSpec>> {
        self.refused_tools.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn keep_quirks_in(&self, home: &Path) {
        let load = async || {
            let file = QuirkFile::new(home, &self.settings);
            self.quirks.remember(file.load(self.clock.now()).await);
            file
        };
        self.quirk_file.get_or_init(load).await;
    }

    pub async fn remember(&self, quirks: Quirks) {
        let before = self.quirks.get();
        self.quirks.remember(quirks);
        if let Some(file) = self.quirk_file.get().filter(|_| self.quirks.get() != before) {
            file.save(self.quirks.get(), self.clock.now()).await;
        }
    }

    /// Whether the server may have a chat wire that structured calls don't go to yet.
    pub fn has_untried_wire(&self) -> bool {
        self.chat_wire.is_some() && !self.quirks.get().has(Quirk::IgnoresSchema)
    }

    /// Only a `patient` call waits out passing failures.
    pub async fn call(&self, call: ModelCall<'_>, patient: bool) -> Result<Completion, ModelError> {
        let quirks = self.quirks.get();
        if let (CallKind::Structured { .. }, Some(chat_wire)) = (call.kind, &self.chat_wire)
            && quirks.has(Quirk::IgnoresSchema)
            && !quirks.has(Quirk::NoChatWire)
        {
            match chat_wire.call_with_retries(call, false).await {
                Ok(completion) => return Ok(completion),
                Err(ModelError::Setup(_)) => self.remember(quirks.with(Quirk::NoChatWire)).await,
                Err(_) => {}
            }
        }
        self.call_with_retries(call, patient).await
    }

    async fn call_with_retries(&self, call: ModelCall<'_>, patient: bool) -> Result<Completion, ModelError> {
        let refused_tools = self.refused_tools().clone();
        let mut adapted =
            Adaptations { quirks: self.quirks.get(), refused_tools, empty_replies: 0, missed_schema: false };
        let (mut backoff, mut usage) = (Backoff::default(), Usage::default());
        loop {
            let failure = match self.attempt(call, &adapted, &mut usage).await {
                Ok(reply) => {
                    self.keep(adapted, call).await;
                    show(call, &reply.text);
                    return Ok(Completion { reply, usage, fallback_cause: None });
                }
                Err(failure) => failure,
            };
            show(call, "");
            if self.adapt(&mut adapted, &failure, call) {
                continue;
            }
            let error = self.info().explain(&failure, call.request.has_images(), usage);
            if matches!(error, ModelError::Setup(_)) {
                return Err(explain_missing(&self.server, &self.info(), &failure).await.unwrap_or(error));
            }
            let may_pass = patient && matches!(error, ModelError::Unavailable(_));
            let wait = backoff.after(&failure, self.clock.instant(), self.clock.now());
            let Some(wait) = wait.filter(|_| may_pass) else { return Err(error) };
            tracing::debug!(%error, ?wait, "trying the model again");
            self.clock.sleep(wait).await;
        }
    }

    /// Only an answer shows that the adaptations were the right ones.
    async fn keep(&self, Adaptations { mut quirks, refused_tools, .. }: Adaptations, call: ModelCall<'_>) {
        // Some servers refuse tools only beside a picture.
        if call.request.has_images() {
            quirks = quirks.without(Quirk::NoTools);
        }
        // In a large window it was one hard question, and the next deserves the usual effort.
        if self.window() > MAX_LOCAL_WINDOW {
            quirks = quirks.without(Quirk::ThinksTooLong);
        }
        self.refused_tools().extend(refused_tools);
        self.remember(quirks).await;
    }

    /// Whether there is a change that may get past `failure`. Each is made once, so the attempts end.
    fn adapt(&self, adapted: &mut Adaptations, failure: &AttemptError, call: ModelCall) -> bool {
        let model = &self.settings.name;
        let suspects: Vec<Quirk> = match failure {
            AttemptError::Empty(_) => {
                adapted.empty_replies += 1;
                return adapted.empty_replies <= NUDGES.len();
            }
            AttemptError::SchemaNotMet => return !std::mem::replace(&mut adapted.missed_schema, true),
            AttemptError::OnlyThinking => vec![Quirk::ThinksTooLong],
            AttemptError::Rejected(error) if error.blames_form() => {
                if let Some(tool) = tool_list::blamed(error, call.request.tools, &adapted.refused_tools) {
                    tracing::warn!(
                        "{model} refuses the tool {}, so it is left out: {}",
                        tool.name,
                        self.info().quote(&error.words)
                    );
                    return adapted.refused_tools.insert(tool.clone());
                }
                quirks::suspects(error, &self.settings).collect()
            }
            _ => return false,
        };
        let body = |quirks| self.encoder().encode(call, adapted, quirks).ok().map(|request| request.body);
        let sent = body(adapted.quirks);
        let Some(quirk) = suspects.into_iter().find(|quirk| body(adapted.quirks.with(*quirk)) != sent) else {
            return false;
        };
        match quirk {
            Quirk::NoTools => {
                tracing::warn!("{model} takes no tools, so it can only talk. Choose another {}.", self.names.model);
            }
            _ => tracing::info!(%model, %quirk, "adapting the request to the server"),
        }
        adapted.quirks = adapted.quirks.with(quirk);
        true
    }

    fn encoder(&self) -> RequestEncoder<'_> {
        RequestEncoder { settings: &self.settings, window: self.window(), has_chat_wire: self.chat_wire.is_some() }
    }

    async fn attempt(
        &self,
        call: ModelCall<'_>,
        adapted: &Adaptations,
        spent: &mut Usage,
    ) -> Result<Reply, AttemptError> {
        let EncodedRequest { wire, body, prompt_hash } = self
            .encoder()
            .encode(call, adapted, adapted.quirks)
            .map_err(|error| AttemptError::Broken(error.to_string()))?;
        let request = self.server.post(wire.path()).header(CONTENT_TYPE, "application/json").body(body);
        let response = http::accepted(request.send().await).await?;
        let tools = if adapted.quirks.has(Quirk::NoTools) { &[] } else { call.request.tools };
        let progress = |so_far: &str| {
            let said = text::speech_so_far(so_far, adapted.quirks.has(Quirk::ThinksUntagged));
            if text::runs_away(so_far, said) {
                return ControlFlow::Break(());
            }
            show(call, printed_calls::before_any(said, tools));
            ControlFlow::Continue(())
        };
        let answer = match wire {
            Wire::Messages => http::read_answer::<MessageReader>(response, progress).await?,
            Wire::Chat => http::read_answer::<ChatReader>(response, progress).await?,
            Wire::Responses => http::read_answer::<ResponseReader>(response, progress).await?,
        };
        let (usage, stop) = (answer.usage, StopReason::of(&answer.stop));
        let reason = format!("{} {}", answer.stop, answer.stop_detail).trim().replace(' ', ": ");
        if text::after_untagged_thinking(&answer.text).is_some() {
            self.quirks.note(Quirk::ThinksUntagged);
        }
        let reply = reply_from(&self.settings, answer, Request { tools, ..call.request }, prompt_hash);
        *spent += Usage {
            input: if usage.input > 0 { usage.input } else { call.request.tokens() as u64 },
            output: if usage.output > 0 { usage.output } else { reply.tokens() as u64 },
            ..usage
        };
        match stop {
            StopReason::Declined => Err(AttemptError::Declined(reason)),
            StopReason::SchemaNotMet => Err(AttemptError::SchemaNotMet),
            _ if !reply.is_empty() => Ok(reply),
            StopReason::OutputLimit => Err(AttemptError::OnlyThinking),
            _ if reason.is_empty() => Err(AttemptError::Empty("it gave no reason".into())),
            // It has done what was asked, and has nothing to add even when prompted.
            _ if adapted.empty_replies > 0 && call.request.follows_successful_call() => Ok(Reply::default()),
            _ => Err(AttemptError::Empty(format!("its reason for stopping: {reason}"))),
        }
    }
}

fn show(call: ModelCall, text: &str) {
    let CallKind::Stream(so_far) = call.kind else { return };
    so_far.send_if_modified(|shown| {
        let changed = shown != text;
        if changed {
            text.clone_into(shown);
        }
        changed
    });
}

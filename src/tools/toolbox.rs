//! The set of tools, who may use each, and the one place from which they are run.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use async_trait::async_trait;
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    arguments,
    call::{CallServices, MAX_RESULT_CHARS, PendingCall, RunningTurn},
    context::ToolContext,
    rights::Rights,
    tool::{Tool, ToolSource},
};
use crate::{
    access::Caller,
    llm::{Model, ToolCall, ToolSpec, schema_of},
    prompts,
    text::clip,
};

/// OpenAI refuses more.
const MAX_TOOLS: usize = 128;
type RunTool = dyn Fn(PendingCall, Value) -> Result<BoxFuture<'static, Result<String>>> + Send + Sync;

/// A tool whose schema and parsing both come from one argument type.
struct TypedTool {
    spec: ToolSpec,
    rights: Rights,
    run: Box<RunTool>,
}

#[async_trait]
impl Tool for TypedTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn rights(&self) -> Rights {
        self.rights
    }

    async fn call(&self, call: PendingCall, given: Value) -> Result<String> {
        (self.run)(call, arguments::coerce(given, &self.spec.schema))?.await
    }
}

pub struct Toolbox {
    services: CallServices,
    built_in: Vec<Arc<dyn Tool>>,
    remote: Option<Box<dyn ToolSource>>,
}

impl Toolbox {
    pub(super) fn new(services: CallServices, remote: Option<Box<dyn ToolSource>>) -> Self {
        Self { services, built_in: Vec::new(), remote }
    }

    pub(super) fn add<A, F>(
        &mut self,
        name: &'static str,
        rights: Rights,
        run: impl Fn(PendingCall, A) -> F + Send + Sync + 'static,
    ) where
        A: DeserializeOwned + JsonSchema,
        F: Future<Output = Result<String>> + Send + 'static,
    {
        let spec =
            ToolSpec { name: name.into(), description: prompts::piece("tools", name, &[]), schema: schema_of::<A>() };
        let run = move |call, given| -> Result<BoxFuture<'static, Result<String>>> {
            let parsed = serde_json::from_value(given)
                .map_err(|error| anyhow!("{error}; call {name} again as its schema says"))?;
            Ok(Box::pin(run(call, parsed)))
        };
        self.built_in.push(Arc::new(TypedTool { spec, rights, run: Box::new(run) }));
    }

    /// A tool that is one transaction.
    pub(super) fn add_transactional<A>(
        &mut self,
        name: &'static str,
        rights: Rights,
        run: fn(&ToolContext, A) -> Result<String>,
    ) where
        A: DeserializeOwned + JsonSchema + Send + 'static,
    {
        self.add(name, rights.atomic(), move |call, given| call.finish(move |context| run(context, given)));
    }

    fn admitted(&self, caller: &Caller) -> impl Iterator<Item = Arc<dyn Tool>> {
        let remote = self
            .remote
            .iter()
            .flat_map(|source| source.tools())
            .filter(|tool| self.built_in.iter().all(|own| own.spec().name != tool.spec().name));
        self.built_in.iter().cloned().chain(remote).filter(|tool| tool.rights().admit(caller))
    }

    /// The tools to show to a model. In a small window the full list would crowd out the conversation.
    pub fn specs(&self, caller: &Caller, model: &Model) -> Vec<ToolSpec> {
        let listed = self.admitted(caller).filter(|tool| !model.is_small() || tool.rights().essential);
        let shown = |tool: Arc<dyn Tool>| {
            let mut spec = tool.spec().clone();
            if let (true, Some(Value::Object(arguments))) =
                (Rights::IN_CHAT.admit(caller), spec.schema.get_mut("properties"))
            {
                arguments.retain(|name, _| !tool.rights().learning_arguments.contains(&name.as_str()));
            }
            spec
        };
        listed.take(MAX_TOOLS).map(shown).collect()
    }

    /// Runs a call once. `position` is its place in the turn, by which a resumed turn finds what already ran.
    /// The inner error is for the model; the outer one ends the turn.
    pub async fn dispatch(
        &self,
        running: &Arc<RunningTurn>,
        position: usize,
        call: &ToolCall,
    ) -> Result<Result<String, String>> {
        let (home, caller) = (&self.services.home, &running.caller);
        let setup = home.setup();
        let tool = self.admitted(caller).find(|tool| tool.spec().name == call.name);
        let outside = tool.as_ref().is_some_and(|tool| tool.rights().outside);
        let atomic = tool.as_ref().is_some_and(|tool| tool.rights().atomic);
        let (turn, name) = (caller.turn.id, clip(&call.name, 64));
        let audited = clip(&setup.redactor.redact(&call.arguments), MAX_RESULT_CHARS);
        let begun = home.store.write(move |db| match db.call_at(turn, position)? {
            Some(earlier) => Ok((earlier.id, Some(earlier.outcome))),
            None => Ok((db.begin_call(turn, position, &name, &audited)?, None)),
        });
        let (id, earlier) = begun.await?;
        let pending = PendingCall::new(&self.services, running, id, &call.name, outside);
        let result = match earlier {
            Some(Some(outcome)) => return Ok(outcome),
            Some(None) if !atomic => {
                Err(anyhow!("a restart interrupted this call; check whether it took effect before you repeat it"))
            }
            _ => run(tool, pending.clone(), call).await,
        };
        let outcome = pending.for_model(&setup.redactor, result);
        home.store.write(move |db| pending.end(db, &outcome).map(|()| outcome)).await
    }
}

async fn run(tool: Option<Arc<dyn Tool>>, pending: PendingCall, call: &ToolCall) -> Result<String> {
    let Some(tool) = tool else {
        bail!("there is no tool {:?} here; use one of the listed tools, or answer without one", clip(&call.name, 64));
    };
    let arguments = arguments::parse(&call.arguments)?;
    tool.call(pending.cleared(tool.rights().kind, &arguments).await?, arguments).await
}

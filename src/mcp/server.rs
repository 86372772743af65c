//! One configured server: connects when it is needed, and pauses longer after each failure.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow, bail};
use rmcp::{
    ServiceError,
    model::{CallToolRequestParams, Tool},
};
use serde_json::Value;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::{
    connection::{self, Connection, SharedCatalog},
    content, secrets,
};
use crate::{
    config::{McpServer, McpTransport},
    domain::clock::SharedClock,
    sandbox::{self, Sandbox},
    text::{clip, one_line},
};

/// A launcher such as npx may have to download the server first.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_PROBLEM_CHARS: usize = 300;
const FIRST_PAUSE: Duration = Duration::from_secs(5);
const MAX_PAUSE: Duration = Duration::from_secs(300);

pub struct ManagedServer {
    pub name: String,
    pub config: McpServer,
    sandbox: Sandbox,
    clock: SharedClock,
    runtime: Handle,
    stop: CancellationToken,
    catalog: SharedCatalog,
    state: Mutex<ConnectionState>,
    /// Held during an attempt to connect, so that there is one at a time.
    connecting: Arc<tokio::sync::Mutex<()>>,
    first_attempt_over: CancellationToken,
}

#[derive(Clone)]
enum ConnectionState {
    Starting,
    Up(Arc<Connection>),
    /// Given up after a call went wrong. The next call connects at once.
    Dropped,
    Failed {
        problem: String,
        pause: Duration,
        retry_at: Instant,
    },
}

impl ManagedServer {
    pub fn start(
        name: &str,
        config: &McpServer,
        sandbox: &Sandbox,
        clock: SharedClock,
        stop: CancellationToken,
    ) -> Arc<Self> {
        for warning in &config.warnings {
            tracing::warn!("{warning}");
        }
        let server = Arc::new(Self {
            name: name.to_owned(),
            config: config.clone(),
            sandbox: sandbox.clone(),
            clock,
            runtime: Handle::current(),
            stop,
            catalog: SharedCatalog::default(),
            state: Mutex::new(ConnectionState::Starting),
            connecting: Arc::default(),
            first_attempt_over: CancellationToken::new(),
        });
        server.connect_in_background();
        server
    }

    pub async fn settled(&self) {
        self.first_attempt_over.cancelled().await;
    }

    pub fn tools(&self) -> Vec<Tool> {
        self.catalog.borrow().tools.clone()
    }

    pub fn instructions(&self) -> Option<String> {
        let instructions = self.catalog.borrow().instructions.clone().filter(|text| !text.trim().is_empty())?;
        Some(secrets::redact_result(&self.config.transport, instructions))
    }

    pub fn status(&self) -> Result<usize, String> {
        match &*self.state() {
            ConnectionState::Starting => Err("it is still starting; look again in a moment".into()),
            ConnectionState::Up(connection) if connection.is_alive() => Ok(self.catalog.borrow().tools.len()),
            ConnectionState::Up(_) | ConnectionState::Dropped => {
                Err("the connection ended; the next call opens it again".into())
            }
            ConnectionState::Failed { problem, .. } => Err(problem.clone()),
        }
    }

    pub fn retry_if_due(self: &Arc<Self>) {
        if matches!(*self.state(), ConnectionState::Failed { retry_at, .. } if retry_at <= self.clock.instant()) {
            self.connect_in_background();
        }
    }

    pub async fn call(&self, tool: String, arguments: Value) -> Result<String> {
        let request = CallToolRequestParams::new(tool).with_arguments(match arguments {
            Value::Object(arguments) => arguments,
            Value::Null => Default::default(),
            _ => bail!("the arguments must be a JSON object"),
        });
        let name = &self.name;
        let connection = {
            let _only_attempt = self.connecting.lock().await;
            self.connect().await.map_err(|problem| anyhow!("the MCP server {name} is unavailable: {problem}"))?
        };
        let problem = match self.within(self.config.timeout, connection.service.call_tool(request)).await {
            Some(Ok(result)) => {
                let text = content::capped(&secrets::redact_result(&self.config.transport, content::text(&result)));
                return if result.is_error == Some(true) { Err(anyhow!(text)) } else { Ok(text) };
            }
            Some(Err(ServiceError::McpError(error))) => {
                bail!("the MCP server {name} refused the call: {}", self.printable(error.message.into()))
            }
            Some(Err(error)) => self.printable(connection::cause(&error)),
            None => format!("no answer within its timeout of {:?}", self.config.timeout),
        };
        let mut state = self.state();
        if matches!(&*state, ConnectionState::Up(current) if Arc::ptr_eq(current, &connection)) {
            *state = ConnectionState::Dropped;
        }
        bail!("the MCP server {name} failed ({problem}); the call may have taken effect, so check before repeating it")
    }

    fn connect_in_background(self: &Arc<Self>) {
        let Ok(only_attempt) = self.connecting.clone().try_lock_owned() else { return };
        let server = self.clone();
        self.runtime.spawn(async move {
            let _only_attempt = only_attempt;
            server.stop.run_until_cancelled(server.connect()).await;
            server.first_attempt_over.cancel();
        });
    }

    /// The caller holds `connecting`.
    async fn connect(&self) -> Result<Arc<Connection>, String> {
        let pause = match self.state().clone() {
            ConnectionState::Up(connection) if connection.is_alive() => return Ok(connection),
            ConnectionState::Failed { problem, retry_at, .. } if self.clock.instant() < retry_at => {
                return Err(problem);
            }
            ConnectionState::Failed { pause, .. } => (pause * 2).min(MAX_PAUSE),
            _ => FIRST_PAUSE,
        };
        let limit = CONNECT_TIMEOUT.max(self.config.timeout);
        let opened = self.within(limit, Box::pin(Connection::open(&self.config, &self.sandbox, &self.catalog))).await;
        match opened.unwrap_or_else(|| Err(anyhow!("no answer within {limit:?}"))) {
            Ok(connection) => {
                let connection = Arc::new(connection);
                *self.state() = ConnectionState::Up(connection.clone());
                Ok(connection)
            }
            Err(error) => {
                let remedy = match &self.config.transport {
                    McpTransport::Stdio { places, .. } if places.unconfined => {
                        "check that it is installed, and its command, args and env"
                    }
                    McpTransport::Stdio { .. } if !sandbox::is_available() => {
                        "if you trust it with Examen's keys and files, give it `unconfined: true`"
                    }
                    McpTransport::Stdio { .. } => {
                        "check that it is installed, its command, args and env, and its `folders` if it needs any of \
                         Examen's home,"
                    }
                    McpTransport::Http { .. } => "check that it is running, and its url and headers",
                };
                let problem = format!("{}; {remedy} under mcpServers", self.printable(error.to_string()));
                tracing::warn!("the MCP server {} is unavailable: {problem}", self.name);
                *self.state() =
                    ConnectionState::Failed { problem: problem.clone(), pause, retry_at: self.clock.instant() + pause };
                Err(problem)
            }
        }
    }

    async fn within<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.clock.sleep(limit) => None,
            outcome = work => Some(outcome),
        }
    }

    fn state(&self) -> MutexGuard<'_, ConnectionState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn printable(&self, problem: String) -> String {
        let problem = secrets::redact_problem(&self.config.transport, problem);
        clip(&one_line(&problem), MAX_PROBLEM_CHARS)
    }
}

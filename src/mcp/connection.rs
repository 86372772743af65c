//! One live session with a server, and the tools it lists.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail};
use rmcp::{
    ClientHandler, Peer, RoleClient, ServiceError,
    model::{ClientConfig, Implementation, ProtocolVersion, Tool},
    service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext, RunningService},
    transport::{
        DynamicTransportError, StreamableHttpClientTransport,
        streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError},
    },
};
use rmcp_reqwest::header::{HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::watch;
use url::Url;

use super::process::Process;
use crate::{
    config::{McpServer, McpTransport, Network},
    http,
    sandbox::Sandbox,
};

const MAX_TOOL_PAGES: usize = 50;

/// What a server last said of itself. It outlives a connection, so that tools don't come and go with a restart.
#[derive(Default)]
pub struct ToolCatalog {
    pub tools: Vec<Tool>,
    pub instructions: Option<String>,
}

pub type SharedCatalog = watch::Sender<ToolCatalog>;

pub struct Connection {
    pub service: RunningService<RoleClient, SessionHandler>,
    _process: Option<Process>,
}

pub struct SessionHandler {
    catalog: SharedCatalog,
}

impl ClientHandler for SessionHandler {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(Default::default(), Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, context: NotificationContext<RoleClient>) {
        // On failure the old list stays.
        let _ = list_tools(&context.peer, &self.catalog).await;
    }
}

impl Connection {
    /// The handshake goes first: older servers crash on a discovery request, and newer ones just decline it.
    pub async fn open(server: &McpServer, sandbox: &Sandbox, catalog: &SharedCatalog) -> Result<Self> {
        let connection = match Self::start(server, sandbox, catalog, ClientLifecycleMode::Initialize).await {
            Err(declined) if matches!(declined.downcast_ref(), Some(ClientInitializeError::JsonRpcError(_))) => {
                let discover = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
                Self::start(server, sandbox, catalog, discover).await.map_err(|_| declined)?
            }
            outcome => outcome?,
        };
        let listed = list_tools(connection.service.peer(), catalog).await;
        listed.map_err(|error| anyhow!("it didn't list its tools: {}", cause(&error)))?;
        Ok(connection)
    }

    async fn start(
        server: &McpServer,
        sandbox: &Sandbox,
        catalog: &SharedCatalog,
        lifecycle: ClientLifecycleMode,
    ) -> Result<Self> {
        let client = SessionHandler { catalog: catalog.clone() };
        match &server.transport {
            McpTransport::Stdio { command, args, env, places } => {
                let (process, pipes) = Process::spawn(command, args, env, places, &server.network, sandbox).await?;
                match client.serve_with_lifecycle(pipes, lifecycle).await {
                    Ok(service) => Ok(Self { service, _process: Some(process) }),
                    Err(ClientInitializeError::ConnectionClosed(_) | ClientInitializeError::TransportError { .. }) => {
                        bail!("it stopped: {}", process.last_error_line().await.as_deref().unwrap_or("no reason given"))
                    }
                    Err(error) => Err(error.into()),
                }
            }
            McpTransport::Http { url, headers } => {
                match client.serve_with_lifecycle(http_transport(url, headers, &server.network)?, lifecycle).await {
                    Ok(service) => Ok(Self { service, _process: None }),
                    Err(ClientInitializeError::TransportError { error, .. }) => bail!(transport_cause(&error)),
                    Err(error) => Err(error.into()),
                }
            }
        }
    }

    pub fn is_alive(&self) -> bool {
        !self.service.is_closed() && !self.service.peer().is_transport_closed()
    }
}

async fn list_tools(peer: &Peer<RoleClient>, catalog: &SharedCatalog) -> Result<(), ServiceError> {
    let mut tools = peer.list_all_tools_with_max_pages(MAX_TOOL_PAGES).await?.items;
    tools.sort_by(|a, b| a.name.cmp(&b.name));
    let instructions = peer.peer_info().and_then(|info| info.instructions.clone());
    catalog.send_replace(ToolCatalog { tools, instructions });
    Ok(())
}

fn http_transport(
    url: &Url,
    headers: &BTreeMap<String, SecretString>,
    network: &Network,
) -> Result<StreamableHttpClientTransport<rmcp_reqwest::Client>> {
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    for (name, value) in headers {
        let invalid = || format!("the header {name} holds an invalid character");
        let mut value = HeaderValue::from_str(value.expose_secret().trim()).with_context(invalid)?;
        value.set_sensitive(true);
        config.custom_headers.insert(HeaderName::try_from(name).with_context(invalid)?, value);
    }
    // Servers redirect /mcp to /mcp/, but the headers must not follow to another origin.
    let origin = url.origin();
    let redirects = rmcp_reqwest::redirect::Policy::custom(move |attempt| {
        if attempt.url().origin() == origin && attempt.previous().len() < 4 { attempt.follow() } else { attempt.stop() }
    });
    let builder = http::rmcp_client_builder(network, url)?.redirect(redirects);
    Ok(StreamableHttpClientTransport::with_client(builder.pool_max_idle_per_host(0).build()?, config))
}

pub fn cause(error: &ServiceError) -> String {
    match error {
        ServiceError::McpError(error) => error.message.to_string(),
        ServiceError::TransportSend(error) => transport_cause(error),
        ServiceError::TransportClosed => "the connection closed".into(),
        ServiceError::ResponseTooLarge { .. } => "its answer is too large".into(),
        other => other.to_string(),
    }
}

fn transport_cause(error: &DynamicTransportError) -> String {
    let outermost: &(dyn std::error::Error + 'static) = match error.error.downcast_ref() {
        Some(StreamableHttpError::<rmcp_reqwest::Error>::Client(error)) => error,
        Some(StreamableHttpError::AuthRequired(_) | StreamableHttpError::InsufficientScope(_)) => {
            return "it wants a valid Authorization header".into();
        }
        _ => error.error.as_ref(),
    };
    std::iter::successors(Some(outermost), |error| error.source()).last().unwrap_or(outermost).to_string()
}

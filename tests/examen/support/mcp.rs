//! An MCP server over streamable HTTP. Its tools: `echo` returns its `text`, `fail` reports it as an error,
//! `measure` returns its `text` and its `data` as structured output, and `hang` never answers.
//! All but `hang` are marked as read-only, and `measure` alone of those as reaching the open world.

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::post,
};
use examen::{config::Settings, domain::clock::SharedClock, mcp::Mcp, sandbox::Sandbox};
use serde_json::{Value, json};

use super::site::Site;

pub const KEY: &str = "fake-mcp-key";

pub fn sandbox(clock: SharedClock) -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_examen"), clock)
}

pub fn start_servers(settings: &Settings, clock: SharedClock) -> Mcp {
    Mcp::start(&settings.mcp_servers, &sandbox(clock.clone()), clock)
}

pub struct FakeMcp {
    site: Site,
    seen: Arc<Mutex<Seen>>,
}

#[derive(Default)]
struct Seen {
    calls: Vec<(String, Value)>,
    requests: usize,
    session: usize,
    down: bool,
    instructions: Option<String>,
}

impl FakeMcp {
    pub async fn start() -> Self {
        let seen = Arc::<Mutex<Seen>>::default();
        Self { site: Site::serve(Router::new().route("/mcp", post(answer)).with_state(seen.clone())).await, seen }
    }

    pub fn url(&self) -> String {
        self.site.url("/mcp")
    }

    /// Its entry under `mcpServers`.
    pub fn entry(&self) -> Value {
        json!({ "url": self.url(), "headers": { "Authorization": format!("Bearer {KEY}") } })
    }

    /// The name and arguments of each tool call so far.
    pub fn calls(&self) -> Vec<(String, Value)> {
        self.seen.lock().unwrap().calls.clone()
    }

    pub fn requests(&self) -> usize {
        self.seen.lock().unwrap().requests
    }

    pub fn set_down(&self, down: bool) {
        self.seen.lock().unwrap().down = down;
    }

    pub fn set_instructions(&self, instructions: &str) {
        self.seen.lock().unwrap().instructions = Some(instructions.into());
    }

    pub fn forget_sessions(&self) {
        self.seen.lock().unwrap().session += 1;
    }
}

async fn answer(State(seen): State<Arc<Mutex<Seen>>>, headers: HeaderMap, Json(request): Json<Value>) -> Response {
    let params = &request["params"];
    let session = {
        let mut seen = seen.lock().unwrap();
        seen.requests += 1;
        if seen.down {
            return StatusCode::SERVICE_UNAVAILABLE.into_response();
        }
        if let Some(wrong) = headers.get("authorization").filter(|sent| **sent != format!("Bearer {KEY}")) {
            return (StatusCode::UNAUTHORIZED, format!("unknown key\n{wrong:?}")).into_response();
        }
        if headers.get("mcp-session-id").is_some_and(|sent| *sent != seen.session.to_string()) {
            return StatusCode::NOT_FOUND.into_response();
        }
        if request["method"] == "tools/call" {
            seen.calls.push((params["name"].as_str().unwrap().to_owned(), params["arguments"].clone()));
        }
        seen.session.to_string()
    };
    let text = json!([{ "type": "text", "text": params["arguments"]["text"] }]);
    let takes_text = json!({ "type": "object", "properties": { "text": { "type": "string" } } });
    let local = json!({ "readOnlyHint": true, "openWorldHint": false });
    let result = match (request["method"].as_str().unwrap(), params["name"].as_str()) {
        ("initialize", _) => json!({
            "protocolVersion": "2025-06-18",
            "capabilities": { "tools": {} },
            "instructions": seen.lock().unwrap().instructions,
            "serverInfo": { "name": "fake", "version": "1" },
        }),
        ("tools/list", _) if params["cursor"].is_null() => json!({
            "tools": [
                { "name": "measure", "inputSchema": { "anyOf": [takes_text] }, "annotations": { "readOnlyHint": true } },
                { "name": "hang", "inputSchema": {}, "annotations": { "openWorldHint": false } },
            ],
            "nextCursor": "rest",
        }),
        ("tools/list", _) => json!({ "tools": [
            { "name": "fail", "inputSchema": takes_text, "annotations": local },
            { "name": "echo", "description": "Repeats a text.", "inputSchema": takes_text, "annotations": local },
        ] }),
        ("tools/call", Some("echo")) => json!({ "content": text }),
        ("tools/call", Some("fail")) => json!({ "content": text, "isError": true }),
        ("tools/call", Some("measure")) => {
            let content = if params["arguments"]["text"].is_null() { json!([]) } else { text };
            json!({ "content": content, "structuredContent": params["arguments"].get("data").unwrap_or(&json!({ "metres": 3 })) })
        }
        ("tools/call", _) => std::future::pending().await,
        _ => return StatusCode::ACCEPTED.into_response(),
    };
    let message = json!({ "jsonrpc": "2.0", "id": request["id"], "result": result });
    ([("content-type", "text/event-stream"), ("mcp-session-id", &session)], format!("data: {message}\n\n"))
        .into_response()
}

//! What a tool is.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use serde_json::Value;

use super::{call::PendingCall, rights::Rights};
use crate::llm::ToolSpec;

#[async_trait]
pub trait Tool: Send + Sync {
    fn spec(&self) -> &ToolSpec;
    fn rights(&self) -> Rights;
    async fn call(&self, call: PendingCall, arguments: Value) -> Result<String>;
}

/// Tools that come and go while Examen runs.
pub trait ToolSource: Send + Sync {
    fn tools(&self) -> Vec<Arc<dyn Tool>>;
}

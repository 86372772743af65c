pub mod clock;
pub mod mcp;
pub mod pdf;
pub mod site;

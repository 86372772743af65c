pub mod clock;
pub mod telegram;
pub mod model;
pub mod mcp;
pub mod pdf;
pub mod site;

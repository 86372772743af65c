pub mod bare_home;
pub mod binary;
pub mod clock;
pub mod mcp;
pub mod model;
pub mod pdf;
pub mod site;
pub mod telegram;

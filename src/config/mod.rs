//! Settings, from wherever the owner wrote them to validated values. No error repeats a value, which may be a secret.

mod choices;
mod env_file;
mod file;
mod load;
mod mcp;
mod models;
mod names;
mod network;
mod secrets;
mod settings;
mod sources;
#[cfg(test)]
mod tests;
mod variables;
mod yaml;
mod yaml_size;

pub use choices::Choices;
pub use env_file::save_env;
pub use network::Network;
pub use secrets::names_a_secret;
pub use settings::*;
pub use sources::Sources;

pub use self::settings::Policy;

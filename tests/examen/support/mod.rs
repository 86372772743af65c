pub mod bare_home;
pub mod binary;
pub mod bot;
pub mod clock;
pub mod learning;
pub mod mcp;
pub mod model;
pub mod pdf;
pub mod site;
pub mod telegram;

use serde_json::Value;

/// The object `base` with the fields of another, which replace its own.
pub fn merged(mut base: Value, fields: Value) -> Value {
    base.as_object_mut().unwrap().extend(fields.as_object().cloned().unwrap_or_default());
    base
}

/// A size or a seed that a longer run sets in the environment.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

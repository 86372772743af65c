//! Settings, from wherever the owner wrote them to validated values.

mod settings;

pub use settings::*;

//! The lesson: the one record that every stage of learning reads and writes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An enum that is written as one lowercase word in SQL, JSON and messages.
macro_rules! words {
    ($($(#[$doc:meta])* $name:ident { $($body:tt)* })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[derive(strum::Display, strum::EnumString, strum::VariantNames)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case", ascii_case_insensitive)]
        pub enum $name { $($body)* }
    )*};
}

words! {
    Kind { Rule, Advice, Preference, Fact, Procedure }

    #[derive(Default)]
    Tag { #[default] Correction, Preference, Workflow, Technical, Format }

    #[derive(Default)]
    Severity { High, #[default] Medium, Low }

    #[derive(Default)]
    Signal { #[default] High, Medium, Low }

    Status { Watch, Open, Applied, Rejected, Retired, Error }

    Verdict { Promote, Refine, Relocate, Ambiguous, Conflict, Discard }
}

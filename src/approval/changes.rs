//! A change to files as the owner reads it.

use std::collections::BTreeSet;

use crate::{
    domain::{
        change::{ChangeError, diff},
        conversation::Scope,
        lines,
    },
    home::HomeTx,
    lessons::FileEdit,
    telegram::plain_text,
    text::{clip, frontmatter, one_line, sentences},
    wording::say,
};

const MAX_LOST_CHARS: usize = 300;

/// The diffs of a change, each under its file's name.
pub fn diff_of(files: &[FileEdit]) -> String {
    let one = |edit: &FileEdit| {
        let whole = [&edit.before, &edit.after].map(|text| text.as_deref().unwrap_or_default());
        // Code keeps a memory's frontmatter in step with its text, so showing it would say everything twice.
        let bodies = whole.map(|text| frontmatter::parse(text).body);
        let [before, after] =
            if edit.path.is_memory_of(Scope::Owner) && bodies[0] != bodies[1] { bodies } else { whole };
        let lines = diff(before, after);
        format!("{}\n{}", edit.path, lines.trim_end())
    };
    files.iter().map(one).collect::<Vec<_>>().join("\n\n")
}

/// The sentences that a change takes away and puts nowhere else, in short.
pub fn lost_lines(files: &[FileEdit]) -> String {
    fn entries(text: &Option<String>) -> impl Iterator<Item = &str> {
        lines::entries(text.as_deref().unwrap_or_default()).into_iter().flat_map(|entry| sentences::of(entry.text))
    }
    let kept: BTreeSet<&str> = files.iter().flat_map(|edit| entries(&edit.after)).collect();
    let lost: Vec<&str> =
        files.iter().flat_map(|edit| entries(&edit.before)).filter(|line| !kept.contains(line)).collect();
    clip(&one_line(&lost.join(" ")), MAX_LOST_CHARS)
}

/// Why a lesson can't be applied. A misfit's own words are meant for the model that wrote the change.
pub fn obstacle(tx: &HomeTx, error: &anyhow::Error) -> String {
    match error.downcast_ref() {
        Some(ChangeError::Missing | ChangeError::Several(_) | ChangeError::ChangedSince) => {
            plain_text(&say!(tx, "refused.misfit"))
        }
        _ => format!("{error:#}"),
    }
}

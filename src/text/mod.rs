//! Plain text and Markdown: comparing, shortening, splitting and redacting. Nothing here does any I/O.

mod characters;
mod compare;
mod escape;
pub mod frontmatter;
mod list_items;
pub mod markdown;
pub mod secrets;
pub mod sentences;
mod shorten;
pub mod stems;
pub mod template;

pub use self::{
    characters::{has_invisible, is_blank},
    compare::{FoldedQuote, contains_any_quote, contains_quote, fingerprint, most_alike, similarity, words},
    escape::escape_markdown,
    list_items::{introduces, is_item, without_bullet},
    shorten::{allowance, clip, clip_middle, one_line},
};

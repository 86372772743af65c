//! The files that people send and that commands make. Each is kept in its chat's scope, in the database, so that
//! backups hold it and it goes with its message. Its text is indexed by passage.

mod chat;
mod incoming;
mod keep;
mod record;
mod view;

pub use self::{
    chat::ChatFiles,
    incoming::{NewFile, picture_type, safe_name},
    keep::{FileOrigin, chats_sharing_files, keep, quota_bytes},
    record::KeptFile,
    view::{FileView, page_list},
};

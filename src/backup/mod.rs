//! The home as one archive: taken while Examen runs, kept daily, and brought back without destroying anything.

mod contents;
mod disk;
mod manifest;
mod pack;
mod restore;
mod snapshots;
mod unpack;

pub use self::{
    pack::pack,
    restore::{Restored, restore},
    snapshots::{latest_snapshot, snapshot},
};

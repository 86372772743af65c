//! The real wiring against fake servers on loopback. One binary, to keep linking short.

mod backup;
mod curation;
mod decisions;
mod documents;
mod import;
mod learning_loop;
mod mcp;
mod proof;
mod real_model;
mod search;
mod setup;
mod support;
mod telegram;
mod web;
mod wires;
mod year;

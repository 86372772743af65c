//! The real wiring against fake servers on loopback. One binary, to keep linking short.

mod access;
mod backup;
mod chat;
mod crash;
mod curation;
mod decisions;
mod documents;
mod faults;
mod groups;
mod import;
mod learning_loop;
mod mcp;
mod media;
mod privacy;
mod proof;
mod real_model;
mod reminders;
mod search;
mod setup;
mod support;
mod telegram;
mod terminal;
mod tools;
mod web;
mod wires;
mod year;

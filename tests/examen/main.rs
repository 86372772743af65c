//! The real wiring against fake servers on loopback. One binary, to keep linking short.

mod backup;
mod crash;
mod documents;
mod import;
mod mcp;
mod real_model;
mod search;
mod setup;
mod support;
mod telegram;
mod web;
mod wires;

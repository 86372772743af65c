//! The real wiring against fake servers on loopback. One binary, to keep linking short.

mod backup;
mod documents;
mod mcp;
mod real_model;
mod setup;
mod support;
mod telegram;
mod web;
mod wires;

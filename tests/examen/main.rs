//! The real wiring against fake servers on loopback. One binary, to keep linking short.

mod real_model;
mod support;
mod telegram;
mod wires;
mod documents;
mod mcp;
mod support;
mod web;

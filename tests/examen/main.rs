//! The real wiring against fake servers on loopback. One binary, to keep linking short.

mod crash;
mod documents;
mod mcp;
mod real_model;
mod support;
mod telegram;
mod web;
mod wires;

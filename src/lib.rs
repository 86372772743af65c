//! Examen: a Telegram assistant that learns from its owner's corrections, with the owner's approval.
//!
//! The modules form layers, and each imports only from the groups above it.

pub mod domain;

pub mod config;

pub mod workspace;
pub mod telegram;
pub mod llm;
pub mod report;
pub mod document;

pub mod mcp;
pub mod web;

//! Examen: a Telegram assistant that learns from its owner's corrections, with the owner's approval.
//!
//! The modules form layers, and each imports only from the groups above it. They are public for the program and its
//! tests alone: Examen's interface is its commands, settings and files, and it offers no Rust API.

#![doc(hidden)]

pub mod text;

pub mod child;
pub mod domain;

pub mod config;
pub mod document;
pub mod prompts;
pub mod wording;

pub mod checks;
pub mod http;
pub mod sandbox;

pub mod llm;
pub mod mcp;
pub mod store;
pub mod telegram;
pub mod web;
pub mod workspace;

pub mod home;

pub mod access;
pub mod budget;
pub mod trust;

pub mod backup;
pub mod files;
pub mod lessons;
pub mod search;

pub mod notes;
pub mod speech;
pub mod todos;

pub mod reminders;

pub mod tools;

pub mod agent;

pub mod approval;

pub mod review;

pub mod forget;
pub mod import;
pub mod reflection;
pub mod report;

pub mod commands;

pub mod daemon;

pub mod benchmark;

pub mod cli;

//! wavedeck is the human's seat on a team of coding agents.
//!
//! ```text
//! clients, frameworks ─▶ store ─▶ app ─▶ ui
//! hook ◀─▶ hold ───────▶  │        │ a Decision
//!           ▲ rules       ▼        ▼
//!                      journal ◀─ decide ─▶ the hook or the source that can carry it out
//! ```
//!
//! The library exists for the binary and its tests, and its interface is not stable.
//! `docs/architecture.md` has a glossary, and says what each module owns.

pub mod app;
pub mod cli;
pub mod clients;
pub mod config;
pub mod decide;
pub mod engine;
pub mod files;
pub mod frameworks;
pub mod hold;
pub mod insight;
pub mod journal;
pub mod model;
pub mod repo;
pub mod rules;
pub mod sources;
pub mod store;
pub mod systems;
pub mod ui;

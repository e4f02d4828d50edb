//! The real binary, from the outside: its commands, its hook, its screen and the bytes that it writes.

mod agileflow;
mod alerts;
mod bus;
mod cagents;
mod comforts;
mod commands;
mod convergio;
mod counts;
mod dashboard;
mod demo;
mod disputes;
mod escalations;
mod gates;
mod heartbeat;
mod history;
mod holding;
mod journal;
mod layers;
mod logs;
mod opencastle;
mod orders;
mod prompts;
mod reading;
mod review;
mod safe;
mod screens;
mod search;
mod setup;
#[path = "../support/mod.rs"]
mod support;
mod times;
mod together;
mod watching;
mod writing;

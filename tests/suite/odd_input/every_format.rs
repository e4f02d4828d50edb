//! One project with a file of every kind that any source reads, and where each file's fields are.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::convergio::stand_in::execute;
use crate::support::team::{NAME, SESSION, Team, now};
use crate::support::{Home, snapshot, write};

/// Ends each field of JSON that is itself inside a string.
pub const NESTED: &str = "§";

/// Each fixture, or folder of them, and its place in the home.
const FIXTURES: [(&str, &str); 12] = [
    (
        "agileflow/status.json",
        "project/docs/09-agents/status.json",
    ),
    (
        "agileflow/session-state.json",
        "project/docs/09-agents/session-state.json",
    ),
    (
        "agileflow/log.jsonl",
        "project/docs/09-agents/bus/log.jsonl",
    ),
    (
        "agileflow/task-dependencies.json",
        "project/.agileflow/state/task-dependencies.json",
    ),
    (
        "cagents/templated",
        "project/cagents-memory/sessions/team_loans_260301_001",
    ),
    (
        "cagents/per-wave",
        "project/cagents-memory/sessions/team_index_260804_001",
    ),
    ("convergio/dashboard.sql", ".claude/data/dashboard.db"),
    ("opencastle/convoy.sql", "project/.opencastle/convoy.db"),
    (
        "opencastle/AGENT-FAILURES.md",
        "project/.opencastle/AGENT-FAILURES.md",
    ),
    (
        "opencastle/SESSION-CHECKPOINT.md",
        "project/.opencastle/SESSION-CHECKPOINT.md",
    ),
    (
        "opencastle/events.ndjson",
        "project/.opencastle/logs/events.ndjson",
    ),
    ("safe/team-config.json", "project/.claude/team-config.json"),
];

const SMALL: [(&str, &str); 9] = [
    (
        "project/.agileflow/_cfg/manifest.yaml",
        "docs_folder: docs\n",
    ),
    (
        "project/.agileflow/teams/pairs.json",
        r#"{"description": "Two builders"}"#,
    ),
    (
        "project/docs/00-meta/agileflow-metadata.json",
        r#"{"validation_pairs": {"agileflow-api": "human"}}"#,
    ),
    (
        "project/docs/09-agents/archive/2026-01.json",
        r#"{"stories": {"US-0": {"title": "Set up", "status": "done"}}}"#,
    ),
    (
        "project/docs/09-agents/bus/archive/2026-04-archive.jsonl",
        r#"{"from":"AG-UI","type":"plan_proposal","task_id":"t2","plan":{"summary":"A page","steps":["draw"]}}
{"from":"AG-UI","to":"human","type":"question","text":"Which blue?","options":["Navy","Sky"]}"#,
    ),
    (
        "project/.opencastle/DISPUTES.md",
        "### DSP-002: Where to cache\n\n| Field | Value |\n|---|---|\n| **Implementing Agent** | ui |\n\
         | **Status** | pending |\n\n#### Context\n\nPrices go stale.\n\n#### Resolution Options\n\n1. Here\n2. There\n",
    ),
    (
        "project/cagents-memory/sessions/team_loans_260301_001/workflow/hitl_request_1.yaml",
        "hitl_request:\n  id: hitl_7\n  summary: Drop the old table?\n  options:\n    - Keep it\n",
    ),
    (
        "project/cagents-memory/sessions/team_loans_260301_001/workflow/coordination_log.yaml",
        include_str!("../../fixtures/cagents/logged/workflow/coordination_log.yaml"),
    ),
    (
        ".claude/data/thor-audit.jsonl",
        r#"{"event":"forced_validation","task_db_id":102,"validated_by":"ada"}"#,
    ),
];

pub struct File {
    pub path: PathBuf,
    /// For a database, the SQL that makes it.
    pub text: String,
}

/// Writes them all.
pub fn populate(home: &Home) -> Vec<File> {
    claude(home);
    let folders = ["teams", "tasks", "sessions", "projects"];
    let mut files = folders
        .map(|folder| snapshot(&home.claude.join(folder)))
        .concat();
    for (fixture, place) in FIXTURES {
        let (source, place) = (
            Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("tests/fixtures")
                .join(fixture),
            home.path.join(place),
        );
        if source.is_dir() {
            let moved = |(path, bytes): (PathBuf, _)| {
                (place.join(path.strip_prefix(&source).unwrap()), bytes)
            };
            files.extend(snapshot(&source).into_iter().map(moved));
        } else {
            files.push((place, fs::read(source).unwrap()));
        }
    }
    files.extend(SMALL.map(|(place, text)| (home.path.join(place), text.into())));
    let file = |(path, bytes)| File {
        path,
        text: String::from_utf8(bytes).unwrap(),
    };
    let files = Vec::from_iter(files.into_iter().map(file));
    for file in files.iter() {
        file.save(&file.text);
    }
    files
}

fn claude(home: &Home) {
    let team = Team::new(home);
    team.edit_config(|config| {
        config["members"][1]["model"] = json!("small");
        config["members"][1]["agentType"] = json!("builder");
    });
    let session = json!({"sessionId": SESSION, "status": "waiting", "waitingFor": "a dialog", "tmux": "%1", "version": "2.1.0"});
    write(
        &home
            .claude
            .join(format!("sessions/{}.json", std::process::id())),
        session.to_string(),
    );
    let metadata =
        json!({"wave": 1, "wave_name": "Base", "files": ["a.rs"], "criteria": ["It builds"]});
    let task = json!({"id": "1", "subject": "Schema", "description": "Tables", "status": "in_progress", "owner": "api", "metadata": metadata});
    write(&team.task_file(1), task.to_string());
    team.task(2, "GATE-1: Review", "pending", Some("nobody"), &["1", "99"]);
    for message in [
        json!({"type": "plan_approval_request", "requestId": "r§", "planContent": "# Plan§\n\n[a§](b§) `c§`"}),
        json!({"type": "permission_request", "request_id": "p§", "tool_name": "Bash§", "input": {"command": "make§", "why§": "so§"}}),
        json!({"type": "task_assignment", "taskId": "1§", "subject": "Schema§"}),
        json!({"type": "idle_notification", "idleReason": "failed", "failureReason": "overloaded§"}),
        json!({"type": "shutdown_rejected", "reason": "busy§"}),
        json!("STOP: no criteria§"),
    ] {
        team.post(
            "ui",
            "team-lead",
            &message.as_str().map_or(message.to_string(), str::to_owned),
        );
    }
    team.hear("team-lead", "api", "Do task 1.§");
    let call =
        json!({"type": "tool_use", "id": "t", "name": "Edit", "input": {"file_path": "a.rs"}});
    for id in ["m1", "m2"] {
        let usage = json!({"input_tokens": 10, "output_tokens": 5});
        let content = json!([{"type": "text", "text": "Editing."}, call]);
        team.transcribe(
            "api",
            "assistant",
            &json!({"id": id, "model": "small", "usage": usage, "content": content}),
        );
    }
    let stray: Value = json!([{"from": "api", "text": "Lost", "timestamp": now()}]);
    write(
        &home.claude.join(format!("teams/{NAME}/inboxes/lead.json")),
        stray.to_string(),
    );
}

impl File {
    pub fn is(&self, extension: &str) -> bool {
        self.path.extension().unwrap() == extension
    }

    pub fn save(&self, text: &str) {
        if self.is("db") {
            _ = fs::remove_file(&self.path);
            execute(
                &self.path,
                &format!(
                    "PRAGMA synchronous = OFF; {}",
                    text.replace(" PRIMARY KEY", "")
                ),
            );
        } else {
            write(&self.path, text);
        }
    }

    /// Where each value is, with its quotes.
    pub fn fields(&self) -> Vec<Range<usize>> {
        let text = &*self.text;
        let range = |part: &str| {
            let start = part.as_ptr().addr() - text.as_ptr().addr();
            start..start + part.len()
        };
        let has_words = |part: &&str| part.contains(char::is_alphanumeric);
        if self.is("md") {
            text.split(['\n', '|'])
                .map(str::trim)
                .filter(has_words)
                .map(range)
                .collect()
        } else if self.is("yaml") {
            let values = text
                .lines()
                .filter_map(|line| line.split_once(": ").or(line.split_once("- ")));
            let is_scalar =
                |value: &&str| !value.starts_with(['[', '{']) && !value.ends_with([':', '}']);
            values
                .map(|(_, value)| value)
                .filter(is_scalar)
                .filter(has_words)
                .map(range)
                .collect()
        } else {
            literals(text, if self.is("db") { b'\'' } else { b'"' })
        }
    }

    /// A field's value as text.
    pub fn value(&self, field: &Range<usize>) -> String {
        let raw = &self.text[field.clone()];
        serde_json::from_str(raw).unwrap_or_else(|_| raw.trim_matches('\'').to_owned())
    }

    /// Text as this file's format spells it.
    pub fn encode(&self, value: &str) -> String {
        if self.is("md") {
            value.to_owned()
        } else if self.is("db") {
            format!("'{}'", value.replace('\'', "''"))
        } else {
            json!(value)
                .to_string()
                .replace('\u{9b}', "\\u009b")
                .replace('\x7f', "\\u007f")
        }
    }
}

/// The strings and numbers of JSON or SQL. A key counts when it is an id.
fn literals(text: &str, quote: u8) -> Vec<Range<usize>> {
    let (bytes, mut found, mut at) = (text.as_bytes(), Vec::new(), 0);
    while at < bytes.len() {
        let start = at;
        at += 1;
        if bytes[start] == quote {
            while bytes[at] != quote {
                at += if bytes[at] == b'\\' { 2 } else { 1 };
            }
            at += 1;
            if bytes.get(at) != Some(&b':') || bytes[at - 2].is_ascii_digit() {
                found.push(start..at);
            }
        } else if bytes[start].is_ascii_digit() {
            at += bytes[at..]
                .iter()
                .take_while(|byte| byte.is_ascii_digit() || **byte == b'.')
                .count();
            found.push(start..at);
        }
    }
    found
}

#[test]
fn every_source_reads_it_without_a_problem() {
    let home = Home::new();
    populate(&home);
    let teams = home.teams(&[]);
    let all = |key| {
        teams
            .as_array()
            .unwrap()
            .iter()
            .flat_map(move |team| team[key].as_array().unwrap())
    };
    assert_eq!(Vec::from_iter(all("problems")), [&Value::Null; 0]);
    for source in [
        "claude-code",
        "agileflow",
        "cagents",
        "safe",
        "opencastle",
        "convergio",
    ] {
        assert!(all("sources").any(|found| found == source), "{source}");
    }
}

//! Steps and checks that several scenarios share.

use serde_json::{Value, json};

use crate::rig::{Rig, tool};
use crate::support::{column, eventually, read_json};

pub fn bash(command: &str) -> Value {
    tool("Bash", &json!({"command": command}))
}

pub fn made(rig: &Rig, file: &str) -> bool {
    rig.home.project.join(file).exists()
}

pub fn wait_for_dialog(rig: &Rig, words: &str) {
    eventually(&format!("a dialog with {words:?}"), || {
        rig.screen().contains(words).then_some(())
    });
}

pub fn ask_colours() -> Value {
    let options = json!([{"label": "Red", "description": "r"}, {"label": "Green", "description": "g"}, {"label": "Blue", "description": "b"}]);
    let question = |text, several| json!({"question": text, "header": "Colour", "options": options, "multiSelect": several});
    tool(
        "AskUserQuestion",
        &json!({"questions": [question("Which colours?", true), question("Which border?", false)]}),
    )
}

pub fn answer_colours(rig: &Rig, asker: &str) {
    rig.home
        .decide(&rig.home.held("Which colours?"), &["1,3"])
        .ok();
    rig.home
        .decide(
            &rig.home.held("Which border?"),
            &["answer", "--note", "Mauve, please"],
        )
        .ok();
    rig.wait_seen(asker, "Red, Blue");
    rig.wait_seen(asker, "Mauve, please");
    rig.wait_stage("Which colours?", "done");
}

pub fn task_titles(rig: &Rig) -> Vec<String> {
    column(&rig.home.status()["tasks"], "title")
}

pub fn wait_for_task(rig: &Rig, title: &str) {
    eventually(&format!("the task {title:?}"), || {
        task_titles(rig).contains(&title.to_owned()).then_some(())
    });
}

pub fn config(rig: &Rig) -> Value {
    let status = rig.home.status();
    let team = status["name"].as_str().unwrap();
    read_json(&rig.home.claude.join(format!("teams/{team}/config.json")))
}

//! One scripted agent: plays its steps, reads its mail, and waits on the real hook.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::client::Client;
use super::script::Step;
use super::stage::{BEAT, Stage};
use crate::engine::now;
use crate::files;
use crate::model::{LEAD, WAVEDECK};

pub struct Actor<'a> {
    stage: &'a Stage,
    name: &'a str,
    /// It has shut down, and the lead is doing the rest of its work.
    has_left: bool,
    is_busy: bool,
    /// The last thing that the person wrote to it in a decision.
    note: String,
    calls: u32,
    /// How many messages it has read.
    heard: u32,
}

impl<'a> Actor<'a> {
    pub fn new(stage: &'a Stage, name: &'a str) -> Self {
        Self {
            stage,
            name,
            has_left: false,
            is_busy: false,
            note: String::new(),
            calls: 0,
            heard: 0,
        }
    }

    /// Every wait fails once the play is over, which is how an actor ends.
    pub fn play(mut self, steps: &[Step]) {
        if let Err(error) = self
            .perform(steps)
            .and_then(|()| self.idle_until("Nothing left to do.", |_| Ok(false)))
        {
            tracing::info!("the demo's {} stopped: {error:#}", self.name);
        }
    }

    fn speaker(&self) -> &'a str {
        if self.has_left { LEAD } else { self.name }
    }

    fn perform(&mut self, steps: &[Step]) -> Result<()> {
        steps.iter().try_for_each(|step| {
            self.read_mail()?;
            ensure!(
                !self.has_left || self.stage.members()?.len() > 1,
                "the team has shut down"
            );
            self.step(step)
        })
    }

    fn step(&mut self, step: &Step) -> Result<()> {
        let stage = self.stage;
        match step {
            Step::Start(id) => {
                self.idle_until(&format!("Waiting to start #{id}."), |_| stage.is_free(*id))?;
                if stage.is_done(*id)? {
                    return Ok(());
                }
                stage.set_task(*id, "owner", self.speaker())?;
                stage.set_task(*id, "status", "in_progress")
            }
            Step::Finish(id) => {
                // A gate that is held must be passed by the person.
                let finish = json!({"taskId": id.to_string(), "status": "completed"});
                if refusal(
                    &Client {
                        stage,
                        agent: self.speaker(),
                    }
                    .hook("PreToolUse", "", "TaskUpdate", &finish)?,
                )
                .is_some()
                {
                    self.idle_until("Waiting for the gate to be passed.", |_| stage.is_done(*id))?;
                }
                stage.set_task(*id, "owner", self.speaker())?;
                stage.set_task(*id, "status", "completed")
            }
            Step::Retitle(id, subject) => stage.set_task(*id, "subject", subject),
            Step::Use(tool, target, seconds) => self.work(
                tool,
                &json!({if tool == "Bash" { "command" } else { "file_path" }: target}),
                *seconds,
            ),
            Step::Permission { command, then } => {
                let input = json!({"command": command});
                let call = self.call("Bash", &input)?;
                let reply = if self.has_left {
                    Value::Null
                } else {
                    self.client()
                        .hook("PermissionRequest", &call, "Bash", &input)?
                };
                self.result(&call, refusal(&reply))?;
                self.note = refusal(&reply)
                    .and_then(|reason| reason.split_once(": "))
                    .map_or("", |(_, note)| note)
                    .to_owned();
                self.branch(
                    then,
                    reply["hookSpecificOutput"]["decision"]["behavior"]
                        .as_str()
                        .unwrap_or("deny"),
                )
            }
            Step::Ask { arguments, then } => {
                self.is_busy = false;
                self.reply(
                    json!({"type": "text", "text": "Waiting for a person's answer."}),
                    "end_turn",
                )?;
                let answer = Client {
                    stage,
                    agent: self.speaker(),
                }
                .ask(arguments)?;
                self.note = answer.lines().skip(1).collect::<Vec<_>>().join(" ");
                self.branch(then, answer.lines().next().unwrap_or_default())
            }
            Step::Say(to, text) => self.say(to, &text.replace("{note}", &self.note)),
            Step::Check(gate, passed, evidence) => {
                let kind = if *passed {
                    "gate_passed"
                } else {
                    "gate_failed"
                };
                stage.announce(
                    json!({"from": self.name, "type": kind, "gate": gate, "text": evidence}),
                )
            }
            Step::Cue(cue) => {
                stage.cue(cue);
                Ok(())
            }
            Step::Await(cue) => {
                self.idle_until("Waiting for the others.", |_| Ok(stage.was_cued(cue)))
            }
            Step::Plan(plan) => self.propose(plan),
            Step::Dispute { entry, then } => {
                files::append_line(&stage.disputes(), entry)?;
                let resolution = || {
                    anyhow::Ok(
                        files::read_text(&stage.disputes())?
                            .and_then(|text| Some(text.split_once("**Decision:** ")?.1.to_owned())),
                    )
                };
                self.idle_until("Waiting for the dispute to be settled.", |_| {
                    resolution().map(|found| found.is_some())
                })?;
                let resolution = resolution()?.unwrap_or_default();
                self.note = resolution
                    .lines()
                    .filter_map(|line| line.strip_prefix("> "))
                    .collect::<Vec<_>>()
                    .join(" ");
                self.branch(then, resolution.lines().next().unwrap_or_default())
            }
            Step::Dismiss(name) => self.dismiss(name),
        }
    }

    fn pass(&self, seconds: f32) -> Result<()> {
        let until = Instant::now() + Duration::from_secs_f32(seconds) / self.stage.speed;
        while let Some(left) = until.checked_duration_since(Instant::now()) {
            ensure!(!self.stage.is_over(), "the demo is over");
            std::thread::sleep(left.min(BEAT));
        }
        Ok(())
    }

    fn idle_until(&mut self, words: &str, is_time: impl Fn(&Self) -> Result<bool>) -> Result<()> {
        self.is_busy |= self.calls == 0;
        while !is_time(self)? {
            if std::mem::take(&mut self.is_busy) {
                self.reply(json!({"type": "text", "text": words}), "end_turn")?;
            }
            self.pass(0.25)?;
            self.read_mail()?;
        }
        Ok(())
    }

    fn transcribe(&self, role: &str, message: &Value) -> Result<()> {
        if self.has_left {
            Ok(())
        } else {
            self.stage.transcribe(self.name, role, message)
        }
    }

    fn reply(&mut self, block: Value, stop_reason: &str) -> Result<()> {
        self.calls += 1;
        let usage =
            json!({"input_tokens": 900, "output_tokens": 350, "cache_read_input_tokens": 14_000});
        self.transcribe(
            "assistant",
            &json!({"model": "scripted", "content": [block], "stop_reason": stop_reason, "usage": usage}),
        )
    }

    fn call(&mut self, tool: &str, input: &Value) -> Result<String> {
        let id = format!("toolu_{}_{}", self.name, self.calls);
        self.is_busy = true;
        self.reply(
            json!({"type": "tool_use", "id": id, "name": tool, "input": input}),
            "tool_use",
        )
        .map(|()| id)
    }

    fn result(&self, call: &str, error: Option<&str>) -> Result<()> {
        let block = json!({"type": "tool_result", "tool_use_id": call, "is_error": error.is_some(), "content": error.unwrap_or("ok")});
        self.transcribe("user", &json!({"content": [block]}))
    }

    fn say(&mut self, to: &str, text: &str) -> Result<()> {
        let is_reachable = to == WAVEDECK
            || (to != self.speaker() && self.stage.members()?.iter().any(|member| member == to));
        if is_reachable {
            self.stage.post(self.speaker(), to, text)
        } else {
            Ok(())
        }
    }

    fn signal(&mut self, to: &str, mut message: Value) -> Result<()> {
        message["timestamp"] = json!(now().rfc3339());
        self.say(to, &message.to_string())
    }

    fn dismiss(&mut self, name: &str) -> Result<()> {
        self.signal(
            name,
            json!({"type": "shutdown_request", "requestId": format!("shutdown-{name}")}),
        )
    }

    fn read_mail(&mut self) -> Result<()> {
        for (from, text) in if self.has_left {
            Vec::new()
        } else {
            self.stage.collect(self.name)?
        } {
            (self.is_busy, self.heard) = (true, self.heard + 1);
            self.transcribe("user", &json!({"content": format!("<teammate-message teammate_id=\"{from}\">\n{text}\n</teammate-message>")}))?;
            let leavers = text.lines().next().and_then(|line| {
                line.split_once("shut down these teammates: ")
                    .or(line.split_once("can now only report: "))
            });
            if let Some((_, names)) = leavers.filter(|_| self.name == LEAD) {
                self.pass(1.0)?;
                names
                    .split(". ")
                    .next()
                    .unwrap_or(names)
                    .split(", ")
                    .try_for_each(|name| self.dismiss(name))?;
            } else if from == LEAD && text.starts_with(r#"{"type":"shutdown_request""#) {
                self.pass(1.5)?;
                self.signal(
                    LEAD,
                    json!({"type": "shutdown_approved", "requestId": format!("shutdown-{}", self.name)}),
                )?;
                self.pass(1.5)?;
                self.has_left = true;
                return self.stage.remove_member(self.name);
            } else if from == WAVEDECK && !text.starts_with("The person supervising") {
                self.pass(0.7)?;
                self.say(
                    WAVEDECK,
                    "Got it. (I am a script, so that is all I can say.)",
                )?;
            }
        }
        Ok(())
    }

    fn propose(&mut self, first_draft: &str) -> Result<()> {
        let file = self.stage.layout.plans().join(format!("{}.md", self.name));
        let mut plan = first_draft.to_owned();
        while !self.has_left {
            std::fs::write(&file, &plan)?;
            let input = json!({"plan": plan, "planFilePath": file});
            let call = self.call("ExitPlanMode", &input)?;
            let reply = self
                .client()
                .hook("PreToolUse", &call, "ExitPlanMode", &input)?;
            let refusal = refusal(&reply);
            self.result(&call, refusal)?;
            match refusal {
                None => {
                    self.signal(
                        LEAD,
                        json!({"type": "plan_approval_request", "requestId": call, "planContent": plan}),
                    )?;
                    let approval = json!({"type": "plan_approval_response", "requestId": call, "approved": true});
                    return self.stage.post(LEAD, self.name, &approval.to_string());
                }
                Some(reason) if !reason.contains("rejected") => self.await_mail("Stopped.")?,
                Some(reason) => {
                    // The feedback stands between the hook's first and last paragraphs.
                    let feedback = reason
                        .split_once("\n\n")
                        .and_then(|(_, rest)| rest.rsplit_once("\n\n"))
                        .map_or(reason, |(note, _)| note);
                    self.say(LEAD, &format!("Revising my plan, as asked: {feedback}"))?;
                    self.work("Edit", &json!({"file_path": file}), 2.5)?;
                    let (title, rest) = plan.split_once('\n').unwrap_or((&plan, ""));
                    plan = format!("{title}\n\n**Added after your review:** {feedback}\n{rest}");
                    self.read_mail()?;
                }
            }
        }
        Ok(())
    }

    /// Makes a tool call that the hook may hold or refuse, and tries again when it is merely refused.
    fn work(&mut self, tool: &str, input: &Value, seconds: f32) -> Result<()> {
        loop {
            let call = self.call(tool, input)?;
            let reply = if self.has_left {
                Value::Null
            } else {
                self.client().hook("PreToolUse", &call, tool, input)?
            };
            if let Some(context) = reply["hookSpecificOutput"]["additionalContext"].as_str() {
                self.stage.attach(self.name, context)?;
            }
            let Some(refusal) = refusal(&reply)
                .filter(|_| reply["hookSpecificOutput"]["permissionDecision"] == "deny")
            else {
                self.pass(seconds)?;
                return self.result(&call, None);
            };
            self.result(&call, Some(refusal))?;
            self.await_mail("Stopped.")?;
        }
    }

    fn await_mail(&mut self, words: &str) -> Result<()> {
        let heard = self.heard;
        self.idle_until(words, |actor| Ok(actor.has_left || actor.heard > heard))
    }

    fn branch(&mut self, branches: &BTreeMap<String, Vec<Step>>, outcome: &str) -> Result<()> {
        let branch = branches
            .iter()
            .find(|(name, _)| outcome.contains(*name))
            .map(|(_, steps)| steps);
        self.perform(
            branch
                .or(branches.get("otherwise"))
                .context("the script has no such branch")?,
        )
    }

    fn client(&self) -> Client<'a> {
        Client {
            stage: self.stage,
            agent: self.name,
        }
    }
}

fn refusal(reply: &Value) -> Option<&str> {
    let output = &reply["hookSpecificOutput"];
    output["permissionDecisionReason"]
        .as_str()
        .or(output["decision"]["message"].as_str())
}

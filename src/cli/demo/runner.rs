//! Takes one agent through its steps in the script, and answers its mail between them.

use anyhow::{Context, Result, ensure};

use super::script::{Branches, Step};
use super::world::DemoWorld;
use crate::clients::claude::LEAD;
use crate::clients::claude::scripted::{Mail, OpenCall, PlanReply, ScriptedAgent, Tool};

pub struct AgentRunner<'a> {
    world: &'a DemoWorld,
    agent: ScriptedAgent<'a>,
    /// The note that came with the person's last decision for this agent.
    last_note: String,
    messages_read: u32,
}

impl<'a> AgentRunner<'a> {
    pub fn new(world: &'a DemoWorld, name: &'a str) -> Self {
        Self {
            world,
            agent: ScriptedAgent::new(&world.team, name),
            last_note: String::new(),
            messages_read: 0,
        }
    }

    /// Runs the steps, and then answers mail. It returns when the demo ends, which fails every wait.
    pub fn run(mut self, steps: &[Step]) {
        let result = self
            .run_steps(steps)
            .and_then(|()| self.idle_until("Nothing left to do.", |_| Ok(false)));
        if let Err(error) = result {
            tracing::info!("the demo's {} stopped: {error:#}", self.agent.name());
        }
    }

    fn run_steps(&mut self, steps: &[Step]) -> Result<()> {
        for step in steps {
            self.answer_mail()?;
            // The lead finishes the work of a teammate that has left, but not that of a whole team.
            if self.agent.has_left() {
                let has_teammates = self.world.team.members()?.len() > 1;
                ensure!(has_teammates, "the team has shut down");
            }
            self.run_step(step)?;
        }
        Ok(())
    }

    fn run_step(&mut self, step: &Step) -> Result<()> {
        let world = self.world;
        match step {
            Step::Start(id) => self.start_task(*id),
            Step::Finish(id) => self.finish_task(*id),
            Step::TryToFinish(id) => self.try_to_finish(*id).map(drop),
            Step::Retitle(id, subject) => world.team.retitle_task(*id, subject),
            Step::Read(file) => self.use_tool(Tool::Read { file }, 0.5),
            Step::Write(file, content) => self.use_tool(Tool::Write { file, content }, 2.0),
            Step::Edit(file, old, new) => self.use_tool(Tool::Edit { file, old, new }, 1.5),
            Step::Run(command) => self.use_tool(Tool::Run { command }, 1.5),
            Step::Remark(words) => {
                self.agent.remark(words)?;
                world.sleep(1.0)
            }
            Step::Say(to, text) => self
                .agent
                .send(to, &text.replace("{note}", &self.last_note)),
            Step::Report(gate, passed, evidence) => {
                world.report_gate(self.agent.name(), gate, *passed, evidence)
            }
            Step::Announce(event) => {
                world.events().insert(event.clone());
                Ok(())
            }
            Step::Await(event) => self.idle_until("Waiting for the others.", |_| {
                Ok(world.events().contains(event))
            }),
            Step::AwaitPerson(id, words) => {
                let heard_before = world.words_from_person();
                self.idle_until(words, |_| {
                    let has_heard = world.words_from_person() > heard_before;
                    Ok(has_heard || world.team.is_task_completed(*id)?)
                })
            }
            Step::Plan(plan) => self.get_plan_approved(plan),
            Step::Permission { command, then } => self.ask_permission(command, then),
            Step::Ask { arguments, then } => self.ask_person(arguments, then),
            Step::Dispute { entry, then } => self.raise_dispute(entry, then),
            Step::Dismiss(teammate) => self.agent.request_shutdown(teammate),
        }
    }

    fn start_task(&mut self, id: u32) -> Result<()> {
        let team = &self.world.team;
        let words = format!("Waiting to start #{id}.");
        self.idle_until(&words, |_| team.is_task_unblocked(id))?;
        // The person may have passed a gate before its owner got to it.
        while !team.is_task_completed(id)? && !self.agent.start_task(id)? {
            self.wait_after_refusal()?;
        }
        Ok(())
    }

    fn try_to_finish(&mut self, id: u32) -> Result<bool> {
        Ok(self.world.team.is_task_completed(id)? || self.agent.complete_task(id)?)
    }

    fn finish_task(&mut self, id: u32) -> Result<()> {
        let world = self.world;
        loop {
            let events_before = world.events().len();
            let read_before = self.messages_read;
            if self.try_to_finish(id)? {
                return Ok(());
            }
            self.idle_until(&format!("I may not complete #{id} yet."), |runner| {
                let has_news =
                    world.events().len() > events_before || runner.messages_read > read_before;
                Ok(has_news || world.team.is_task_completed(id)?)
            })?;
        }
    }

    fn use_tool(&mut self, tool: Tool, seconds: f32) -> Result<()> {
        let call = self.start_call(tool)?;
        self.world.sleep(seconds)?;
        self.agent.finish_call(call, tool)
    }

    /// Starts a call. If the hook refuses it, tries again after each new message.
    fn start_call(&mut self, tool: Tool) -> Result<OpenCall> {
        loop {
            match self.agent.start_call(tool)? {
                Some(call) => return Ok(call),
                None => self.wait_after_refusal()?,
            }
        }
    }

    /// Submits the plan, and adds the person's feedback to it after each rejection.
    fn get_plan_approved(&mut self, first_draft: &str) -> Result<()> {
        let mut plan = first_draft.to_owned();
        while !self.agent.has_left() {
            match self.agent.submit_plan(&plan)? {
                PlanReply::Approved => break,
                PlanReply::Refused => self.wait_after_refusal()?,
                PlanReply::Rejected { feedback } => {
                    let message = format!("Revising my plan, as asked: {feedback}");
                    self.agent.send(LEAD, &message)?;
                    self.world.sleep(2.5)?;
                    let (title, rest) = plan.split_once('\n').unwrap_or((&plan, ""));
                    plan = format!("{title}\n\n**Added after your review:** {feedback}\n{rest}");
                    self.answer_mail()?;
                }
            }
        }
        Ok(())
    }

    fn ask_permission(&mut self, command: &str, branches: &Branches) -> Result<()> {
        let tool = Tool::Run { command };
        let call = self.start_call(tool)?;
        let outcome = self.agent.ask_permission(call, tool)?;
        self.last_note = outcome.note;
        self.run_branch(branches, if outcome.is_allowed { "allow" } else { "deny" })
    }

    fn ask_person(&mut self, arguments: &[String], branches: &Branches) -> Result<()> {
        let answer = self.agent.ask_person(arguments)?;
        let mut lines = answer.lines();
        let choice = lines.next().unwrap_or_default();
        self.last_note = lines.collect::<Vec<_>>().join(" ");
        self.run_branch(branches, choice)
    }

    fn raise_dispute(&mut self, entry: &str, branches: &Branches) -> Result<()> {
        let world = self.world;
        world.raise_dispute(entry)?;
        let words = "Waiting for the dispute to be settled.";
        self.idle_until(words, |_| Ok(world.dispute_decision()?.is_some()))?;
        let decision = world.dispute_decision()?.unwrap_or_default();
        let quoted = decision.lines().filter_map(|line| line.strip_prefix("> "));
        self.last_note = quoted.collect::<Vec<_>>().join(" ");
        self.run_branch(branches, decision.lines().next().unwrap_or_default())
    }

    /// Runs the branch whose name occurs in `outcome`, or else the one named `otherwise`.
    fn run_branch(&mut self, branches: &Branches, outcome: &str) -> Result<()> {
        let name = branches
            .keys()
            .find(|name| outcome.contains(*name))
            .map_or("otherwise", String::as_str);
        let steps = branches
            .get(name)
            .context("the script has no such branch")?;
        self.run_steps(steps)
    }

    /// Ends its turn with `words`, and only answers mail until `is_ready` holds.
    fn idle_until(&mut self, words: &str, is_ready: impl Fn(&Self) -> Result<bool>) -> Result<()> {
        while !is_ready(self)? {
            self.agent.end_turn(words)?;
            self.world.sleep(0.25)?;
            self.answer_mail()?;
        }
        Ok(())
    }

    /// An agent that the hook has refused does nothing until a message wakes it.
    fn wait_after_refusal(&mut self) -> Result<()> {
        let read_before = self.messages_read;
        self.idle_until("Stopped.", |runner| {
            Ok(runner.agent.has_left() || runner.messages_read > read_before)
        })
    }

    /// The sleeps leave time to watch each stage in the dashboard.
    fn answer_mail(&mut self) -> Result<()> {
        for mail in self.agent.take_mail()? {
            self.messages_read += 1;
            match mail {
                Mail::ShutdownWanted(teammates) => {
                    self.world.sleep(1.0)?;
                    for teammate in teammates {
                        self.agent.request_shutdown(&teammate)?;
                    }
                }
                Mail::ShutdownRequest => {
                    self.world.sleep(1.5)?;
                    self.agent.approve_shutdown()?;
                    self.world.sleep(1.5)?;
                    return self.agent.leave();
                }
                Mail::FromPerson => {
                    self.world.sleep(0.7)?;
                    let reply = "Got it. (I am a script, so that is all I can say.)";
                    self.agent.end_turn(reply)?;
                    self.world.count_word_from_person();
                }
                Mail::Decision => self.world.count_word_from_person(),
                Mail::Other => {}
            }
        }
        Ok(())
    }
}

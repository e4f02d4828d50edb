//! One team on the board.

use std::path::PathBuf;
use std::sync::Arc;

use super::{
    Act, AddedRule, AgentName, Alert, Budget, Capabilities, Checks, Contract, Counts, Delivery,
    Fact, Gate, GateId, Heading, Holding, Member, MemberId, MisaddressedMail, Orders, PartId, Plan,
    Problem, Request, RequestId, RequestKind, Route, Signal, System, TaskGraph, TaskNode,
    TaskStatus, TeamId, TeamState, Text, Time, Tokens, Unattributed, listed,
};

/// A team, joined across its sources.
#[derive(Clone, Debug)]
pub struct Team {
    pub id: TeamId,
    /// What scripts know it by. People are shown its [`label`](Self::label).
    pub name: Text,
    pub heading: Heading,
    /// It has had no teammates and no framework names it. A person may well be working in its own
    /// terminal.
    pub is_session: bool,
    pub project: Option<PathBuf>,
    pub state: TeamState,
    pub started: Option<Time>,
    /// The client's part, which has the inboxes, comes first.
    pub parts: Vec<PartSummary>,
    pub facts: Vec<Fact>,
    pub contracts: Vec<Contract>,
    pub signal: Option<Signal>,
    pub holding: Holding,
    pub orders: Orders,
    /// The permission rules that were added from wavedeck in this run, oldest first.
    pub added_rules: Vec<AddedRule>,
    /// The team's own first.
    pub budgets: Vec<Budget>,
    /// The lead first.
    pub members: Vec<Member>,
    pub unattributed: Unattributed,
    pub graph: Arc<TaskGraph>,
    pub gates: Vec<Arc<Gate>>,
    pub checks: Arc<Checks>,
    /// The longest waiting first.
    pub requests: Vec<Arc<Request>>,
    /// For each gate, the request that a verdict on it answers, whether or not anything waits for one.
    pub verdicts: Vec<Arc<Request>>,
    pub problems: Vec<Problem>,
    pub message_count: usize,
    pub unread_count: usize,
    pub alerts: Vec<Alert>,
    /// Oldest first.
    pub plans: Vec<Plan>,
    pub misaddressed_mail: Vec<MisaddressedMail>,
    /// Oldest first.
    pub decisions: Arc<[Delivery]>,
}

/// One of a team's parts: which system it is from, and what its source can write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PartSummary {
    pub id: PartId,
    pub system: System,
    pub capabilities: Capabilities,
}

impl Team {
    pub fn member(&self, name: &AgentName) -> Option<&Member> {
        self.members.iter().find(|member| member.is_called(name))
    }

    pub fn counts(&self) -> Counts {
        Counts::new(self.members.len(), &self.graph, &self.decisions)
    }

    pub fn tokens(&self) -> Tokens {
        let of_members = self.members.iter().filter_map(|member| member.tokens);
        of_members.chain([self.unattributed.tokens()]).sum()
    }

    pub fn systems(&self) -> Vec<System> {
        let mut systems: Vec<System> = self.parts.iter().map(|summary| summary.system).collect();
        systems.dedup();
        systems
    }

    /// `None` unless the cost of everyone who used tokens is known.
    pub fn cost(&self) -> Option<f64> {
        self.cost_by_client().or_else(|| self.cost_of_members())
    }

    /// The sum of the client's own figures, if it has given one for every process.
    fn cost_by_client(&self) -> Option<f64> {
        let (lead, teammates) = self.members.split_first()?;
        let mut total = lead.process_cost?;
        for teammate in teammates {
            if teammate.tokens.is_some() && !teammate.is_in_leads_process {
                total += teammate.process_cost?;
            }
        }
        Some(total)
    }

    fn cost_of_members(&self) -> Option<f64> {
        let of_members = self
            .members
            .iter()
            .map(|member| (member.tokens.unwrap_or_default(), member.cost));
        let unattributed = (self.unattributed.tokens(), self.unattributed.cost);
        let mut total = None;
        for (tokens, cost) in of_members.chain([unattributed]) {
            if cost.is_some() || tokens.total() > 0 {
                *total.get_or_insert(0.0) += cost?;
            }
        }
        total
    }

    /// What a member has used, or with `None`, the whole team.
    pub fn tokens_and_cost(&self, member: Option<&Member>) -> (Tokens, Option<f64>) {
        match member {
            Some(member) => (member.tokens.unwrap_or_default(), member.cost),
            None => (self.tokens(), self.cost()),
        }
    }

    /// A member's budget, or with `None`, the team's.
    pub fn budget(&self, member: Option<&MemberId>) -> Option<&Budget> {
        let mut budgets = self.budgets.iter();
        budgets.find(|budget| budget.member.as_ref() == member)
    }

    pub fn capabilities(&self, part: PartId) -> Capabilities {
        self.parts
            .iter()
            .find(|summary| summary.id == part)
            .map(|summary| summary.capabilities)
            .unwrap_or_default()
    }

    /// The parts that take a signal to the whole run.
    pub fn parts_taking_signals(&self) -> impl Iterator<Item = PartId> {
        self.parts
            .iter()
            .filter(|summary| summary.capabilities.signals)
            .map(|summary| summary.id)
    }

    pub fn takes_signals(&self) -> bool {
        self.parts_taking_signals().next().is_some()
    }

    /// Whether the member's own source can take a message to it.
    pub fn takes_mail(&self, member: &Member) -> bool {
        self.capabilities(member.source).mail
    }

    /// Whether a person has paused the whole team, or asked it to pause.
    pub fn is_paused(&self) -> bool {
        self.orders.pause_of_all().is_some() || self.signal.is_some()
    }

    /// Whether a message wakes this member.
    pub fn can_wake(&self, member: &Member) -> bool {
        member.is_present() && member.source == self.id.first_part() && self.has_inboxes()
    }

    /// The lead, if a message wakes it.
    pub fn listening_lead(&self) -> Option<&Member> {
        self.lead().filter(|lead| self.can_wake(lead))
    }

    /// Whether anything can take a message to this member, if only by way of the lead.
    pub fn can_reach(&self, member: &Member) -> bool {
        member.is_present() && (self.takes_mail(member) || self.listening_lead().is_some())
    }

    pub fn author(&self, request: &Request) -> Option<&Member> {
        self.member(request.from.as_ref()?)
    }

    /// The members other than the lead who have not left.
    pub fn teammates(&self) -> impl Iterator<Item = &Member> {
        self.members
            .iter()
            .filter(|member| member.is_present() && !member.is_lead)
    }

    /// Whether a running lead is the only member on the client's roster. It may have had teammates
    /// before, and it may have subagents. When the roster cannot be read, this is not known.
    pub fn is_lead_alone(&self) -> bool {
        let is_listed_teammate = |member: &Member| member.is_listed && !member.is_lead;
        self.lead().is_some_and(|lead| lead.is_listed)
            && !self.members.iter().any(is_listed_teammate)
    }

    /// The other prompts that ask for exactly what this one does.
    pub fn identical_to<'a>(&'a self, request: &Request) -> impl Iterator<Item = &'a Arc<Request>> {
        self.requests
            .iter()
            .filter(|other| request.is_identical_to(other))
    }

    /// Who makes this request or an identical one, each once, as in "api, ui".
    pub fn askers(&self, request: &Request) -> String {
        let mut names: Vec<&AgentName> = request.from.iter().collect();
        for name in self.identical_to(request).flat_map(|other| &other.from) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        listed(names)
    }

    pub fn request(&self, id: &RequestId) -> Option<&Arc<Request>> {
        self.requests
            .iter()
            .chain(&self.verdicts)
            .find(|request| request.id == *id)
    }

    pub fn lead(&self) -> Option<&Member> {
        self.members
            .first()
            .filter(|member| member.is_lead && member.is_present())
    }

    /// Whether its teammates are running on after their lead's process has ended.
    pub fn has_lost_its_lead(&self) -> bool {
        let is_gone_lead = |member: &Member| member.is_lead && !member.is_present();
        self.has_inboxes() && self.members.first().is_some_and(is_gone_lead)
    }

    /// Whether it is a running team whose members a message wakes.
    pub fn has_inboxes(&self) -> bool {
        self.holding != Holding::Impossible
    }

    /// Whether a hook would enforce an order.
    pub fn has_hook(&self) -> bool {
        !matches!(self.holding, Holding::Impossible | Holding::NoHook(_))
    }

    pub fn open_tasks_of<'a>(
        &'a self,
        owners: &'a [AgentName],
    ) -> impl Iterator<Item = &'a TaskNode> {
        let is_theirs = |node: &&TaskNode| {
            node.task
                .owner
                .as_ref()
                .is_some_and(|owner| owners.contains(owner))
        };
        self.graph
            .tasks
            .iter()
            .filter(|node| node.status.is_open())
            .filter(is_theirs)
    }

    /// The tasks that cannot start until a request is answered.
    pub fn tasks_blocked_by<'a>(&'a self, request: &'a Request) -> Vec<&'a TaskNode> {
        self.graph.downstream(self.tasks_behind(request))
    }

    pub fn gate(&self, id: &GateId) -> Option<&Arc<Gate>> {
        self.gates.iter().find(|gate| gate.id == *id)
    }

    /// The gate on which an act gives a verdict.
    pub fn gate_judged_by(&self, act: &Act) -> Option<&Arc<Gate>> {
        let Act::Answer { request, .. } = act else {
            return None;
        };
        let mut gates = self.gates.iter();
        gates.find(|gate| gate.id.as_request() == *request)
    }

    /// Finds a gate by its id in any letter case, or by its task's id.
    pub fn gate_named(&self, name: &str) -> Option<&Arc<Gate>> {
        self.gates.iter().find(|gate| {
            gate.id.eq_ignore_ascii_case(name)
                || gate.task.as_deref() == Some(name.trim_start_matches('#'))
        })
    }

    pub fn is_held(&self, gate: &Gate) -> bool {
        self.graph.is_held(gate, &self.orders)
    }

    /// Whether the request is for a verdict on a gate that only a person can pass.
    pub fn holds_gate_of(&self, request: &Request) -> bool {
        match &request.route {
            Route::Gate(id) => self.gate(id).is_some_and(|gate| self.is_held(gate)),
            _ => false,
        }
    }

    /// The requests that stay held when the dashboard is gone.
    pub fn held_plans(&self) -> impl Iterator<Item = &Arc<Request>> {
        self.requests
            .iter()
            .filter(|request| request.route == Route::Hook)
    }

    /// The task that a request names, or else those that its author is working on.
    pub fn tasks_behind<'a>(&'a self, request: &'a Request) -> impl Iterator<Item = &'a TaskNode> {
        let named = request.task.as_ref().and_then(|id| self.graph.task(id));
        let author = match self.author(request) {
            _ if request.task.is_some() || request.kind == RequestKind::Reply => None,
            Some(member) => Some(&member.name),
            None => request.from.as_ref(),
        };
        let current = author
            .into_iter()
            .flat_map(|author| self.current_tasks_of(author));
        named.into_iter().chain(current)
    }

    fn current_tasks_of<'a>(&'a self, owner: &'a AgentName) -> impl Iterator<Item = &'a TaskNode> {
        self.graph
            .by_urgency
            .iter()
            .map(|&index| &self.graph.tasks[index])
            .take_while(|node| node.status <= TaskStatus::InProgress)
            .filter(move |node| node.task.owner.as_ref() == Some(owner))
    }
}

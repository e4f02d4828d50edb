//! The files that describe the active team: its members, its template and its gates' settings.

use std::path::PathBuf;

use anyhow::Context;
use indexmap::IndexMap;

use super::edit::patch_file;
use super::layout::{Layout, METADATA, TEMPLATES, VERSION_4_CONFIG};
use super::names::{identity, is_lead};
use super::session::{self, ActiveTeam, GateSettings, SessionState};
use crate::files::{self, ChangedPaths, Object, PidLock};
use crate::model::{AgentName, Fact, Member, MemberState, PartId, Text};
use crate::sources::FileProblems;
use crate::sources::cached_file::CachedFile;
use crate::sources::fields::{Fields, with_detail};

pub const HAS_NO_GATES: &str = "AgileFlow 4 enforces no gate, so its gates are read-only";

/// The session state, the project's metadata and the active team's template, as last read.
pub struct TeamFiles {
    session: CachedFile<SessionState>,
    metadata: CachedFile<GateSettings>,
    version_4_config: CachedFile<()>,
    templates_folder: PathBuf,
    /// Holds the description in the active team's template.
    template: Option<CachedFile<Option<Text>>>,
    /// AgileFlow's validator gate reads `docs/` by name, so it misses the bus in a renamed folder.
    pub gate_reads_bus: bool,
}

impl TeamFiles {
    pub fn new(layout: &Layout) -> Self {
        Self {
            session: CachedFile::new(layout.session_state()),
            metadata: CachedFile::new(layout.project.join(METADATA)),
            version_4_config: CachedFile::new(layout.project.join(VERSION_4_CONFIG)),
            templates_folder: layout.project.join(TEMPLATES),
            template: None,
            gate_reads_bus: !layout.is_docs_renamed,
        }
    }

    pub fn exists(&self) -> bool {
        self.session.exists() || self.metadata.exists()
    }

    /// Version 4 ships neither of the scripts that enforce gates, so their settings do nothing.
    pub fn is_version_4(&self) -> bool {
        self.version_4_config.exists()
    }

    /// Adds the folders to watch.
    pub fn add_folders(&self, folders: &mut Vec<PathBuf>) {
        folders.extend(self.session.folder());
        folders.extend(self.metadata.folder());
        if let Some(template) = &self.template {
            folders.extend(template.folder());
        }
    }

    /// Reads the files that have changed. Returns whether there were any.
    pub fn refresh(&mut self, changed_paths: &ChangedPaths, problems: &mut FileProblems) -> bool {
        let mut has_changed = self.metadata.refresh(changed_paths, problems, |text, _| {
            session::parse_metadata(text)
        });
        has_changed |= self
            .version_4_config
            .refresh(changed_paths, problems, |_, _| Ok(()));
        if self
            .session
            .refresh(changed_paths, problems, session::parse)
        {
            has_changed = true;
            self.switch_template(problems);
        }
        if let Some(template) = &mut self.template {
            has_changed |= template.refresh(changed_paths, problems, |text, _| {
                Ok(Object::parse(text)?.line(&["description"]))
            });
        }
        has_changed
    }

    /// Follows the template that the active team now names, and clears the last one's problems.
    fn switch_template(&mut self, problems: &mut FileProblems) {
        let path = self.template_path();
        if path.as_deref() == self.template.as_ref().map(CachedFile::path) {
            return;
        }
        if let Some(old) = &self.template {
            problems.set(old.path(), [], false);
        }
        self.template = path.map(CachedFile::new);
    }

    fn template_path(&self) -> Option<PathBuf> {
        let name = self.active()?.template.as_ref()?;
        files::safe_join(&self.templates_folder, &format!("{name}.json")).ok()
    }

    pub fn session(&self) -> Option<&SessionState> {
        self.session.value.as_ref()
    }

    pub fn active(&self) -> Option<&ActiveTeam> {
        self.session()?.active_team.as_ref()
    }

    /// The active team's settings, and then the project's, which they override.
    pub fn settings(&self) -> impl Iterator<Item = &GateSettings> {
        let mut settings = Vec::new();
        if !self.is_version_4() {
            settings.extend(self.active().map(|team| &team.settings));
            settings.extend(&self.metadata.value);
        }
        settings.into_iter()
    }

    /// Whether a task needs a validator's approval to complete.
    pub fn needs_validator(&self) -> bool {
        self.settings().any(|settings| settings.needs_validator)
    }

    /// Whether the idle hook runs each gate that the settings name.
    pub fn idle_switches(&self) -> Option<&IndexMap<Text, bool>> {
        self.settings()
            .find_map(|settings| settings.idle_switches.as_ref())
    }

    /// Whether the idle hook runs a gate, or `None` when the settings do not name that gate.
    pub fn idle_switch(&self, gate: &str) -> Option<bool> {
        self.idle_switches()?.get(gate).copied()
    }

    /// A waiver changes only the active team's own switch, because the project's outlasts the team.
    pub fn can_switch_off(&self, gate: &str) -> bool {
        let switches = self
            .active()
            .and_then(|team| team.settings.idle_switches.as_ref());
        !self.is_version_4() && switches.is_some_and(|switches| switches.get(gate) == Some(&true))
    }

    pub fn switch_off(&self, gate: &str) -> anyhow::Result<()> {
        patch_file(self.session.path(), PidLock::on, |root, patch| {
            let switch = root
                .object("active_team")
                .object("quality_gates")
                .object("teammate_idle")
                .get(gate)
                .context("the team has stopped")?;
            patch.replace(switch, "false".to_owned());
            Ok(())
        })
    }

    /// The active team's members, and any other agent that has used tokens. `bus` is the part
    /// through which a message reaches them.
    pub fn members(&self, bus: PartId) -> Vec<Member> {
        let Some(session) = self.session() else {
            return Vec::new();
        };
        let new_member = |name: &AgentName| Member {
            is_lead: is_lead(name),
            ..Member::new(name.clone(), bus, MemberState::Unknown)
        };
        let mut by_identity = IndexMap::new();
        if let Some(team) = &session.active_team {
            for teammate in &team.teammates {
                let mut member = new_member(&teammate.name);
                member.role = teammate.role.clone();
                by_identity.insert(identity(&teammate.name), member);
            }
            if let Some(name) = &team.lead {
                let mut member = new_member(name);
                member.is_lead = true;
                by_identity.insert(identity(name), member);
            }
        }
        for (identity, usage) in &session.usage {
            let member = by_identity
                .entry(identity.clone())
                .or_insert_with(|| new_member(&usage.name));
            member.model = usage.model.clone();
            member.tokens = usage.tokens;
            member.cost = usage.cost;
        }
        by_identity.into_values().collect()
    }

    pub fn facts(&self) -> Vec<Fact> {
        let mut facts = Vec::new();
        if self.is_version_4() {
            facts.push(Fact::new("Read-only", HAS_NO_GATES));
        }
        if let Some(team) = self.active() {
            if let Some(name) = &team.template {
                let text = with_detail(name, self.template_description());
                facts.push(Fact::new("template", text));
            }
            if let Some(mode) = &team.mode {
                facts.push(Fact::new("mode", mode.clone()));
            }
        }
        if let Some(cost) = self.session().and_then(|session| session.cost) {
            facts.push(Fact::new("cost", format!("${cost:.2}")));
        }
        facts
    }

    fn template_description(&self) -> Option<Text> {
        self.template.as_ref()?.value.clone().flatten()
    }
}

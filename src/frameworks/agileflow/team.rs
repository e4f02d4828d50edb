//! The active team: its members, its template and the settings of its gates.

use std::path::{Path, PathBuf};

use anyhow::Context;
use indexmap::IndexMap;

use super::edit::patch_file;
use super::layout::{Layout, METADATA, TEMPLATES};
use super::names::{identity, is_lead};
use super::session::{self, ActiveTeam, Session, Settings};
use crate::files::{self, ChangedPaths, Object, PidLock};
use crate::model::{Change, Fact, Member, MemberState, TeamId, Text};
use crate::sources::cached_file::CachedFile;
use crate::sources::fields::{Fields, labelled, problems, sentence};

pub struct Team {
    session: CachedFile<Session>,
    metadata: CachedFile<Settings>,
    templates: PathBuf,
    /// The description in the active team's template.
    template: Option<CachedFile<Option<Text>>>,
    /// The validator gate reads `docs/` by name, so it misses the bus in a renamed folder.
    pub gate_reads_bus: bool,
}

impl Team {
    pub fn new(layout: &Layout) -> Self {
        Self {
            session: CachedFile::new(layout.session()),
            metadata: CachedFile::new(layout.project.join(METADATA)),
            templates: layout.project.join(TEMPLATES),
            template: None,
            gate_reads_bus: !layout.is_renamed,
        }
    }

    pub fn exists(&self) -> bool {
        self.session.exists() || self.metadata.exists()
    }

    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        let files = [self.session.path(), self.metadata.path()];
        files
            .into_iter()
            .chain(self.template.iter().map(CachedFile::path))
            .filter_map(Path::parent)
    }

    /// Says whether any file has changed.
    pub fn refresh(&mut self, changed_paths: &ChangedPaths, out: &mut Vec<Change>) -> bool {
        let before = out.len();
        self.metadata
            .refresh(changed_paths, out, |text, _| session::metadata(text));
        if self.session.refresh(changed_paths, out, session::parse) {
            let name = self.active().and_then(|team| team.template.as_ref());
            let path =
                name.and_then(|name| files::child(&self.templates, &format!("{name}.json")).ok());
            if path.as_deref() != self.template.as_ref().map(CachedFile::path) {
                let old = std::mem::replace(&mut self.template, path.map(CachedFile::new));
                out.extend(old.map(|old| problems(old.path(), [], false)));
            }
        }
        if let Some(template) = &mut self.template {
            template.refresh(changed_paths, out, |text, _| {
                Ok(Object::parse(text)?.label(&["description"]))
            });
        }
        out.len() > before
    }

    pub fn session(&self) -> Option<&Session> {
        self.session.value.as_ref()
    }

    pub fn active(&self) -> Option<&ActiveTeam> {
        self.session()?.team.as_ref()
    }

    /// The active team's outrank the project's.
    pub fn settings(&self) -> impl Iterator<Item = &Settings> {
        self.active()
            .map(|team| &team.settings)
            .into_iter()
            .chain(&self.metadata.value)
    }

    pub fn switches(&self) -> Option<&IndexMap<Text, bool>> {
        self.settings().find_map(|settings| settings.idle.as_ref())
    }

    /// The project's own settings outlast the team, so they are not ours to change.
    pub fn can_switch_off(&self, gate: &str) -> bool {
        self.active()
            .and_then(|team| team.settings.idle.as_ref()?.get(gate))
            == Some(&true)
    }

    pub fn switch_off(&self, gate: &str) -> anyhow::Result<()> {
        patch_file(self.session.path(), PidLock::on, |root, patch| {
            let switch = root
                .object("active_team")
                .object("quality_gates")
                .object("teammate_idle")
                .get(gate);
            patch.replace(switch.context("the team has stopped")?, "false".to_owned());
            Ok(())
        })
    }

    /// `bus` is the part through which they are reached.
    pub fn members(&self, bus: TeamId) -> Vec<Member> {
        let member = |name: &Text| Member {
            is_lead: is_lead(name),
            ..Member::new(name.clone(), bus, MemberState::Unknown)
        };
        let mut members = IndexMap::new();
        if let Some(team) = self.active() {
            let lead = team.lead.iter().map(|name| Member {
                is_lead: true,
                ..member(name)
            });
            let teammates = team.teammates.iter().map(|(name, role)| Member {
                role: role.clone(),
                ..member(name)
            });
            members.extend(
                teammates
                    .chain(lead)
                    .map(|member| (identity(&member.name), member)),
            );
        }
        for (identity, usage) in self
            .session()
            .into_iter()
            .flat_map(|session| &session.usage)
        {
            let member = members
                .entry(identity.clone())
                .or_insert_with(|| member(&usage.name));
            (member.model, member.tokens, member.cost) =
                (usage.model.clone(), usage.tokens, usage.cost);
        }
        members.into_values().collect()
    }

    pub fn facts(&self) -> Vec<Fact> {
        let description = self
            .template
            .as_ref()
            .and_then(|template| template.value.clone()?);
        let facts = [
            (
                "template",
                self.active()
                    .and_then(|team| Some(sentence(team.template.as_ref()?, description))),
            ),
            ("mode", self.active().and_then(|team| team.mode.clone())),
            (
                "cost",
                self.session()
                    .and_then(|session| Some(format!("${:.2}", session.cost?).into())),
            ),
        ];
        labelled(facts).collect()
    }
}

//! The client's own figures for context, cost and rate limits, as the mod relays them.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::ModRecords;
use crate::clients::claude::layout::file_stem;
use crate::files::{self, Durability};
use crate::model::{Member, Quota, Text, Time};
use crate::sources::fields::local_time;

/// What `$.session.usage()` and `$.agent.list()` gave.
#[derive(Deserialize)]
pub struct Report {
    usage: Usage,
    agents: Vec<Agent>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Usage {
    context: Context,
    rate_limits: Vec<RateLimit>,
    cost: Option<Cost>,
}

#[derive(Default, Deserialize)]
struct Context {
    window: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RateLimit {
    kind: String,
    percent_used: f64,
    resets_at: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cost {
    usd: f64,
    #[serde(default)]
    has_unknown_price: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Agent {
    id: String,
    context_window_size: Option<u64>,
    cost: Option<Cost>,
}

/// One agent's figures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Figures {
    window: Option<u64>,
    /// In dollars. A session's covers every agent in its process, and another agent's only itself.
    cost: Option<f64>,
    quotas: Vec<Quota>,
}

/// The client prices a model that it does not know at another model's rates.
fn known_dollars(cost: Option<Cost>) -> Option<f64> {
    let cost = cost?;
    (!cost.has_unknown_price && cost.usd >= 0.0).then_some(cost.usd)
}

impl ModRecords {
    pub fn record_figures(&self, session: &str, report: Report) -> io::Result<()> {
        files::private_dir(self.folder())?;
        // A teammate in a pane has no cost here, and reports its own figures.
        for agent in report.agents.iter().filter(|agent| agent.cost.is_some()) {
            let figures = Figures {
                window: agent.context_window_size,
                cost: known_dollars(agent.cost),
                quotas: Vec::new(),
            };
            let transcript = format!("agent-{}", agent.id);
            if self.figures(&transcript).as_ref() != Some(&figures) {
                self.write_figures(&transcript, &figures)?;
            }
        }
        let usage = report.usage;
        let quota = |limit: RateLimit| Quota {
            name: Text::line(&limit.kind.replace('_', " ")),
            percent_used: limit.percent_used,
            resets: limit.resets_at.as_deref().and_then(local_time),
        };
        let figures = Figures {
            window: usage.context.window,
            cost: known_dollars(usage.cost),
            quotas: usage.rate_limits.into_iter().map(quota).collect(),
        };
        self.write_figures(session, &figures)
    }

    fn write_figures(&self, transcript: &str, figures: &Figures) -> io::Result<()> {
        let content = serde_json::to_vec(figures)?;
        files::replace(
            &self.figures_path(transcript)?,
            &content,
            Durability::Cached,
        )
    }

    /// `transcript` is the name of the agent's transcript, without its extension.
    fn figures(&self, transcript: &str) -> Option<Figures> {
        let text = files::read_text(&self.figures_path(transcript).ok()?).ok()??;
        serde_json::from_str(&text).ok()
    }

    fn figures_path(&self, transcript: &str) -> io::Result<PathBuf> {
        files::safe_join(self.folder(), &format!("{transcript}.json"))
    }

    /// When the mod last ran in any session.
    pub fn last_report(&self) -> Option<Time> {
        let reports = files::list(self.folder())
            .filter(|path| path.extension().is_some_and(|found| found == "json"));
        reports
            .filter_map(|path| files::modified(&path))
            .max()
            .map(Time::from)
    }

    /// Adds what the member's transcripts do not say.
    pub fn add_figures(&self, member: &mut Member) {
        let mut all = Vec::new();
        for transcript in &member.transcripts {
            all.extend(self.figures(&file_stem(transcript)));
        }
        let Some(figures) = all.last() else {
            return;
        };
        if let Some(context) = &mut member.context {
            context.window = context.window.or(figures.window);
        }
        member.quotas.clone_from(&figures.quotas);
        if let Some(limit) = &mut member.rate_limit {
            let spent = figures
                .quotas
                .iter()
                .filter(|quota| quota.percent_used >= 100.0);
            limit.lifts = limit.lifts.or(spent.filter_map(|quota| quota.resets).max());
        }
        if member.is_in_leads_process {
            member.cost = self.cost_of(member.tree());
        } else if member.process_cost.is_none() && member.transcripts.len() == 1 {
            member.process_cost = figures.cost;
            // The lead's process may have teammates in it.
            if !member.is_lead {
                member.cost = figures.cost;
            }
        }
    }

    /// `None` unless there is a figure for each of these agents' transcripts.
    fn cost_of<'a>(&self, agents: impl Iterator<Item = &'a Member>) -> Option<f64> {
        let transcripts = agents.flat_map(|agent| &agent.transcripts);
        transcripts
            .map(|path| self.figures(&file_stem(path))?.cost)
            .sum()
    }
}

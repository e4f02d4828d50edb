//! What a gate's page shows of the work behind it, and the page of the checks.

use ratatui::text::Span;

use super::{BodyFormat, Describer, Document};
use crate::model::{CheckState, CheckStatus, Gate, Member, PreciseDuration, Team, Text, listed};
use crate::ui::cells::clip;
use crate::ui::theme::badge;

/// How much of a failed check's output a gate's page shows.
const OUTPUT_LINES: usize = 8;
const OUTPUT_BYTES: usize = 800;
const LONGEST_COMMAND: usize = 60;
const LONGEST_CLAIM: usize = 200;

impl Describer<'_> {
    /// What wavedeck has seen for itself comes first, and what agents say comes last.
    pub(super) fn add_evidence(&self, document: &mut Document, team: &Team, gate: &Gate) {
        // The checks and the members are shown as they are now, which says nothing of a past verdict.
        if !gate.status.is_open() && !gate.unreviewed {
            return;
        }
        self.add_checks(document, team);
        self.add_changes(document, team, gate);
        self.add_test_runs(document, team);
        self.add_claims(document, team);
    }

    fn add_checks(&self, document: &mut Document, team: &Team) {
        self.add_why_no_checks(document, team);
        for state in &team.checks.states {
            document.add("Checks", self.check_line(state));
            let Some(result) = &state.last else {
                continue;
            };
            if result.has_passed() || state.running_since.is_some() {
                continue;
            }
            for line in result.output_end(OUTPUT_LINES, OUTPUT_BYTES).lines() {
                let line = format!("│ {}", line.replace('\t', "    "));
                document.add("Checks", Span::styled(line, self.theme.faint));
            }
        }
    }

    fn add_why_no_checks(&self, document: &mut Document, team: &Team) {
        let checks = &team.checks;
        if let Some(problem) = &checks.problem {
            let text = format!("{} cannot be used: {}", problem.place(), problem.text);
            document.add("Checks", Span::styled(text, self.theme.bad));
        } else if checks.states.is_empty() && checks.project.is_some() {
            let mut text = "none".to_owned();
            if !self.state.read_only {
                let key = self.state.keymap.first("run-checks");
                text += &format!(": {key} adds a command that must pass, such as the tests");
            }
            document.add("Checks", Span::styled(text, self.theme.faint));
        }
    }

    /// Such as "✓ tests passed · 4m ago".
    fn check_line(&self, state: &CheckState) -> Span<'static> {
        let now = self.state.now;
        let mut text = state.summary();
        if let Some(since) = state.running_since {
            text += &format!(" · for {}", since.age(now));
        } else if let Some(result) = &state.last {
            text += &format!(" · {} ago", result.finished.age(now));
        }
        badge(self.theme.check(state.status()), &text)
    }

    /// Each member's last test, build or lint command, as its transcript shows it.
    fn add_test_runs(&self, document: &mut Document, team: &Team) {
        let mut lines = Vec::new();
        let mut untested = Vec::new();
        for member in &team.members {
            let name = &member.name;
            if let Some(run) = member.last_verification() {
                let age = run.time.age(self.state.now);
                let command = clip(&run.command, LONGEST_COMMAND);
                let text = format!("{name}: {command}, {} · {age} ago", run.result());
                lines.push(badge(self.theme.outcome(run.outcome), &text));
            } else if !member.is_lead && !member.transcripts.is_empty() {
                untested.push(name);
            }
        }
        if !untested.is_empty() {
            let text = format!(
                "no test, build or lint command seen from {}",
                listed(untested)
            );
            lines.push(Span::styled(text, self.theme.faint));
        }
        document.add_list("Tests", lines);
    }

    fn add_claims(&self, document: &mut Document, team: &Team) {
        let mut claims = Vec::new();
        for member in teammates(team) {
            let words = Text::line(&member.last_words);
            if !words.is_empty() {
                let words = clip(&words, LONGEST_CLAIM);
                claims.push(format!("{} says: \"{words}\"", member.name));
            }
        }
        if !claims.is_empty() {
            let caution = "what the agents last said, which nothing has verified";
            document.add("Claims", Span::styled(caution, self.theme.faint));
            document.add_list("Claims", claims);
        }
    }

    pub(super) fn checks(&self, team: &Team) -> Document {
        let mut document = Document::new("Checks");
        self.add_why_no_checks(&mut document, team);
        let mut states: Vec<&CheckState> = team.checks.states.iter().collect();
        for state in &states {
            document.add("Checks", self.check_line(state));
        }
        let project = team.checks.project.as_ref();
        document.add_if_known(
            "Folder",
            project.map(|path| Text::line(&path.to_string_lossy())),
        );

        states.sort_by_key(|state| state.status() != CheckStatus::Failed);
        let mut body = String::new();
        for state in states {
            let check = &state.check;
            body += &format!("── {} · runs for {}", state.label(), check.on.name());
            if let Some(result) = &state.last {
                body += &format!(
                    " · took {}",
                    PreciseDuration(result.finished - result.started)
                );
            }
            body += &format!("\n$ {}\n", check.command_text());
            if let Some(result) = &state.last {
                body += &result.output;
            }
            body.push('\n');
        }
        document.set_body(&body.trim_end().into(), BodyFormat::Plain);
        document
    }
}

/// Those who have left are included, since their work has stayed.
fn teammates(team: &Team) -> impl Iterator<Item = &Member> {
    team.members.iter().filter(|member| !member.is_lead)
}

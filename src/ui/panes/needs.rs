//! Needs you: every team's open requests, then their alerts, then whatever could not be read.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::View;
use crate::app::{Drawn, RequestVersion, Row};
use crate::model::{AgentName, Alert, Problem, Request, Route, Team, count};
use crate::ui::cells::{Cells, clip, widest};

pub fn lines(view: &View, drawn: &mut Drawn) -> Vec<Line<'static>> {
    let request = |row: &Row| {
        let Row::Request(team, id) = row else {
            return None;
        };
        let team = view.state.team_with(*team)?;
        Some((team, team.request(id)?))
    };
    let requests = || view.rows.iter().filter_map(request);
    drawn
        .requests
        .extend(requests().map(|(team, request)| RequestVersion::new(team.id, request)));
    let kinds = widest(
        requests().map(|(_, request)| request.kind.name()),
        "PROBLEM".len(),
        usize::MAX,
    );
    let origins = widest(
        requests().map(|(team, request)| origin(view, team, request)),
        4,
        view.width / 4,
    );

    let line = |row: &Row| match row {
        Row::Problem(path, line) => view
            .state
            .problems()
            .find(|found| (&found.path, &found.line) == (path, line))
            .map(|found| problem(view, found, kinds)),
        Row::Alert(..) => view
            .state
            .alert_in(row)
            .map(|(team, alert)| alert_line(view, team, alert, kinds)),
        _ => request(row).map(|(team, request)| request_line(view, team, request, kinds, origins)),
    };
    view.rows
        .iter()
        .map(|row| line(row).unwrap_or_default())
        .collect()
}

fn origin(view: &View, team: &Team, request: &Request) -> String {
    let name = request
        .from
        .as_ref()
        .filter(|_| !request.is_numbered())
        .map_or(request.id.as_str(), AgentName::as_str);
    let name = match request.details.subagent {
        Some(_) => format!("subagent of {name}"),
        None => name.to_string(),
    };
    if view.state.team().is_some_and(|shown| shown.id == team.id) {
        name
    } else {
        format!("{name} ({})", team.name)
    }
}

fn request_line(
    view: &View,
    team: &Team,
    request: &Request,
    kinds: usize,
    origins: usize,
) -> Line<'static> {
    let theme = view.theme;
    let (route, style) = match request.route {
        _ if request.stale => ("stale", theme.bad),
        Route::Gate(_) if !team.holds_gate_of(request) => ("not held", theme.faint),
        Route::Hook | Route::Prompt | Route::Gate(_) => ("held", theme.attention),
        Route::Files(_) | Route::Asker | Route::Lead => ("open", theme.faint),
        Route::Nowhere(_) if request.call.is_some() => {
            ("answer in the lead's terminal", theme.attention)
        }
        Route::Nowhere(_) => ("not held", theme.faint),
    };
    let remark = match (request.options.len(), request.revision) {
        _ if request.replaces.is_some() => "changed while waiting".to_owned(),
        (0, 1) => String::new(),
        (0, revision) => format!("revision {revision}"),
        (options, _) => count(options, "option"),
    };
    let held_up = Some(team.held_up_by(request).len())
        .filter(|&tasks| tasks > 0)
        .map(|tasks| format!("holds up {}", count(tasks, "task")));
    let doubt = view
        .state
        .reviews
        .of(team.id, request)
        .and_then(|review| review.doubts().next())
        .map(|doubt| {
            format!(
                "! {} ",
                clip(&doubt.text, (view.width * 2 / 3).saturating_sub(26))
            )
        });
    let age = request
        .since
        .map(|since| since.age(view.state.now).to_string())
        .unwrap_or_default();
    Cells::new(view.width)
        .column(
            &request.kind.name().to_uppercase(),
            kinds,
            theme.attention.bold(),
        )
        .column(&origin(view, team, request), origins, theme.strong)
        .last(Span::styled(format!("{route:>5}"), style), 12)
        .last(Span::raw(format!("{age:>4}")), 16)
        .last(Span::styled(remark, theme.faint), 24)
        .last(
            Span::styled(
                held_up.map(|text| format!("{text} ")).unwrap_or_default(),
                theme.faint,
            ),
            request.title.len().min(48),
        )
        .last(
            Span::styled(doubt.unwrap_or_default(), theme.attention),
            request.title.len().min(48),
        )
        .fill(&request.title, Style::new())
}

fn alert_line(view: &View, team: &Team, alert: &Alert, kinds: usize) -> Line<'static> {
    let (state, theme) = (view.state, view.theme);
    let remedy = alert
        .remedy
        .as_ref()
        .filter(|_| !state.read_only)
        .map(|remedy| format!("{} {}", state.keymap.first("remedy"), remedy.label()));
    let other_team = state
        .team()
        .is_some_and(|shown| shown.id != team.id)
        .then(|| format!("({}) ", team.name));
    Cells::new(view.width)
        .column("! ALERT", kinds, theme.attention)
        .last(
            Span::styled(remedy.unwrap_or_default(), theme.faint),
            alert.text.len().min(60),
        )
        .fill(
            &format!("{}{}", other_team.unwrap_or_default(), alert.text),
            Style::new(),
        )
}

/// Names the file by its last two parts; opening the row gives the whole path.
fn problem(view: &View, problem: &Problem, kinds: usize) -> Line<'static> {
    let place = problem.place();
    let start = place
        .rmatch_indices('/')
        .nth(1)
        .map_or(0, |(slash, _)| slash + 1);
    Cells::new(view.width)
        .column("PROBLEM", kinds, view.theme.bad.bold())
        .last(
            Span::styled(if problem.stale { "stale" } else { "" }, view.theme.bad),
            12,
        )
        .fill(
            &format!("{}  {}", &place[start..], problem.text),
            Style::new(),
        )
}

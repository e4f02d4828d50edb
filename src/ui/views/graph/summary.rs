//! The lines under the dependency view, which put the selected task's links into words.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{CRITICAL_MARK, LATER_BLOCKER_MARK};
use crate::insight::Neighbourhood;
use crate::model::listed;
use crate::ui::Theme;
use crate::ui::cells::RowBuilder;

const LABEL_WIDTH: usize = 15;

pub fn lines(around: &Neighbourhood, theme: &Theme, width: usize) -> Vec<Line<'static>> {
    let graph = around.graph;
    let node = &graph.tasks[around.selected];
    let owner = node.task.owner.as_deref().unwrap_or("no owner");
    let title = format!("{} · {} · {owner}", node.task.label(), node.status.label());
    let mut title_row = RowBuilder::new(width);
    if around.has_later_blocker(around.selected) {
        let note = format!("{LATER_BLOCKER_MARK} a blocker does not come before it");
        title_row = title_row.right(Span::styled(note, theme.bad), LABEL_WIDTH);
    }

    let links = |label: &str, direct: &[usize], is_reached: &[bool]| {
        let mut row = RowBuilder::new(width).column(label, LABEL_WIDTH, theme.accent);
        let total = is_reached.iter().filter(|&&is_reached| is_reached).count();
        if total > direct.len() {
            let note = format!("+{} indirectly", total - direct.len());
            row = row.right(Span::styled(note, theme.faint), 10);
        }
        if direct.is_empty() {
            return row.fill("nothing", Style::new());
        }
        let labels = direct.iter().map(|&task| graph.tasks[task].task.label());
        row.fill(&listed(labels), Style::new())
    };

    let chain = if graph.critical_path.is_empty() {
        "no unfinished task blocks another".to_owned()
    } else {
        let tasks = graph.critical_path.iter();
        listed(tasks.map(|&task| graph.tasks[task].task.tag()))
    };
    let chain_label = format!("{CRITICAL_MARK} critical path");
    vec![
        Line::styled("─".repeat(width), theme.faint),
        title_row.fill(&title, theme.strong),
        links("← blocked by", &node.blockers, &around.is_upstream),
        links("→ blocks", &node.dependants, &around.is_downstream),
        RowBuilder::new(width)
            .column(&chain_label, LABEL_WIDTH, theme.bad)
            .fill(&chain, Style::new()),
    ]
}

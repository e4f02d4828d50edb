//! Searching the page that is open in the reader, the dependencies and the timeline.

use super::obstacles::{Usable, require};
use super::picker::{Item, Pick};
use super::{Dialog, Picker, Row, State, Subject, View};
use crate::model::SearchText;

#[derive(Default)]
pub struct PageSearch {
    pub text: String,
    /// The match that the page keeps on screen. `None` once the person scrolls.
    pub current: Option<CurrentMatch>,
}

/// Only the code that draws a page knows its rows, so a match is named by counting from a row.
#[derive(Clone, Copy)]
pub struct CurrentMatch {
    from_row: usize,
    steps: isize,
}

impl CurrentMatch {
    /// Its index among the rows that match, which are in order. Counting wraps round at both ends.
    pub fn index_among(self, rows: &[usize]) -> Option<usize> {
        let first = rows.partition_point(|&row| row < self.from_row);
        let index = (first as isize + self.steps).checked_rem_euclid(rows.len() as isize)?;
        Some(index as usize)
    }
}

impl State {
    pub(super) fn start_page_search(&mut self) -> Option<()> {
        self.leave_match();
        let reading = self.reading.as_mut()?;
        reading.search = PageSearch {
            text: String::new(),
            current: Some(CurrentMatch {
                from_row: self.drawn.scroll,
                steps: 0,
            }),
        };
        self.dialog = Some(Dialog::Filter);
        Some(())
    }

    /// Lets the page scroll freely again, from where the search has brought it.
    pub(super) fn leave_match(&mut self) {
        if let Some(reading) = &mut self.reading
            && reading.search.current.take().is_some()
            && !reading.search.text.is_empty()
            && reading.cursor.is_none()
        {
            reading.scroll = self.drawn.scroll;
        }
    }

    pub(super) fn clear_page_search(&mut self) {
        self.leave_match();
        if let Some(reading) = &mut self.reading {
            reading.search.text.clear();
        }
    }

    /// Goes this many matches forwards, or backwards if it is negative. Zero goes to the nearest.
    pub(super) fn go_to_match_on_page(&mut self, steps: isize) -> Option<()> {
        let reading = self.reading.as_mut()?;
        if let Some(cursor) = &mut reading.cursor
            && let Subject::Request { request, .. } = &reading.subject
        {
            let search = SearchText::new(&reading.search.text);
            let mut lines = Vec::new();
            for (index, line) in request.body.lines().enumerate() {
                if search.is_in([line]) {
                    lines.push(index);
                }
            }
            let next = CurrentMatch {
                from_row: cursor.line + usize::from(steps > 0),
                steps: steps.min(0),
            };
            cursor.line = lines[next.index_among(&lines)?];
            reading.search.current = None;
        } else if let Some(current) = &mut reading.search.current {
            current.steps += steps;
        } else {
            reading.search.current = Some(CurrentMatch {
                from_row: self.drawn.scroll,
                steps: steps.min(0),
            });
        }
        Some(())
    }

    pub(super) fn has_page_search(&self) -> bool {
        let reading = self.reading.as_ref();
        reading.is_some_and(|reading| !reading.search.text.is_empty())
    }

    /// Offers the tasks among the dependencies, or the members in the timeline, to select one.
    pub(super) fn find_in_view(&mut self) -> Option<()> {
        let team = self.team()?;
        let mut items = Vec::new();
        let title = if let View::Timeline(_) = self.view {
            for member in &team.members {
                let pick = Pick::Select(Row::Member(team.id, member.name.clone()));
                items.push(Item::new(member.label(), member.state_name(), pick));
            }
            "Find a member"
        } else {
            for node in &team.graph.tasks {
                let pick = Pick::Select(Row::Task(team.id, node.task.id.clone()));
                items.push(Item::new(node.task.label(), node.status.label(), pick));
            }
            "Find a task"
        };
        let mut picker = Picker::new(title, items);
        picker.is_typing = true;
        self.dialog = Some(Dialog::Picker(picker));
        Some(())
    }
}

pub(super) fn has_search(state: &State) -> Usable {
    require(state.has_page_search(), "search for something first")
}

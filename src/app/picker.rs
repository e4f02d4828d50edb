//! A list to choose from, narrowed by fuzzy matching.

use std::cmp::Reverse;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Matcher, Utf32String};

use super::dialog::Purpose;
use super::{Command, Context, Keymap, Row};
use crate::model::{Act, AgentName, Check, CheckName, TeamId, Text};

/// Nobody types more, and the matcher's scores would overflow.
const LONGEST_QUERY: usize = 200;

pub struct Picker {
    pub title: String,
    items: Vec<Item>,
    /// The best match first.
    visible: Vec<usize>,
    /// Among the visible items.
    pub selected: usize,
    pub filter: String,
    pub is_typing: bool,
    /// The key that picks each of the first visible items. Only a list of members has these.
    pub item_keys: Vec<char>,
}

pub struct Item {
    pub name: Text,
    pub remark: String,
    /// It is listed only to say why it cannot be picked.
    pub is_unavailable: bool,
    pub(super) pick: Pick,
}

#[derive(Clone)]
pub enum Pick {
    Show(TeamId),
    Write(TeamId, Purpose),
    ShutDown(TeamId, AgentName),
    Replace(TeamId, AgentName),
    Transcript(TeamId, AgentName),
    /// Opens the row's page over whatever view is shown.
    Open(Row),
    /// Selects the row among the dependencies or in the timeline.
    Select(Row),
    Decide(TeamId, Act),
    AddCheck(TeamId, Check),
    RemoveCheck(TeamId, CheckName),
    /// Sets the filter of Messages.
    Narrow(String),
    Run(&'static Command),
}

impl Item {
    pub(super) fn new(name: impl Into<Text>, remark: impl Into<String>, pick: Pick) -> Self {
        Self {
            name: name.into(),
            remark: remark.into(),
            is_unavailable: false,
            pick,
        }
    }
}

impl Picker {
    pub(super) fn new(title: impl Into<String>, items: Vec<Item>) -> Self {
        Self {
            title: title.into(),
            visible: (0..items.len()).collect(),
            items,
            selected: 0,
            filter: String::new(),
            is_typing: false,
            item_keys: Vec::new(),
        }
    }

    /// A list in which one key picks a member: a digit, or after the ninth a capital letter. Small
    /// letters pick nobody, since they are what a person types by mistake, or to spell a name.
    pub(super) fn of_members(title: impl Into<String>, items: Vec<Item>, keymap: &Keymap) -> Self {
        let is_free = |&letter: &char| {
            let key = KeyEvent::from(KeyCode::Char(letter));
            keymap.find(Context::Picker, key).is_none()
        };
        // I and O would be taken for digits.
        let letters = ('A'..='Z').filter(|letter| !matches!(letter, 'I' | 'O'));
        let keys = ('1'..='9').chain(letters.filter(is_free));
        Self {
            item_keys: keys.take(items.len()).collect(),
            ..Self::new(title, items)
        }
    }

    /// The place, counted from 1, of the item that this key picks.
    pub(super) fn number_for(&self, key: KeyEvent) -> Option<usize> {
        if self.is_typing || !key.modifiers.difference(KeyModifiers::SHIFT).is_empty() {
            return None;
        }
        let pressed = key.code.as_char()?;
        let index = self.item_keys.iter().position(|&key| key == pressed)?;
        Some(index + 1)
    }

    pub fn visible(&self) -> impl ExactSizeIterator<Item = &Item> {
        self.visible.iter().map(|&index| &self.items[index])
    }

    pub(super) fn selected_pick(&self) -> Option<&Pick> {
        Some(&self.visible().nth(self.selected)?.pick)
    }

    pub(super) fn refilter(&mut self) {
        let query = self.filter[..self.filter.floor_char_boundary(LONGEST_QUERY)].trim();
        let pattern = Pattern::parse(query, CaseMatching::Ignore, Normalization::Smart);
        let mut matcher = Matcher::default();
        matcher.config.prefer_prefix = true;
        let mut scored = Vec::new();
        for (index, item) in self.items.iter().enumerate() {
            let name = Utf32String::from(item.name.as_str());
            if let Some(score) = pattern.score(name.slice(..), &mut matcher) {
                scored.push((Reverse(score), index));
            }
        }
        scored.sort();
        self.visible = scored.into_iter().map(|(_, index)| index).collect();
        self.selected = 0;
    }
}

//! The keys in force: each command's own, or those that the settings give it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use foldhash::HashMap;

use super::{COMMANDS, Command, Context};
use crate::config::Settings;

const NAMED: &[(KeyCode, &str)] = &[
    (KeyCode::Enter, "enter"),
    (KeyCode::Esc, "esc"),
    (KeyCode::Tab, "tab"),
    (KeyCode::BackTab, "shift-tab"),
    (KeyCode::Char(' '), "space"),
    (KeyCode::Backspace, "backspace"),
    (KeyCode::Delete, "delete"),
    (KeyCode::Up, "up"),
    (KeyCode::Down, "down"),
    (KeyCode::Left, "left"),
    (KeyCode::Right, "right"),
    (KeyCode::Home, "home"),
    (KeyCode::End, "end"),
    (KeyCode::PageUp, "pageup"),
    (KeyCode::PageDown, "pagedown"),
];

/// By a command's name.
pub struct Keymap(HashMap<&'static str, Vec<String>>);

impl Default for Keymap {
    fn default() -> Self {
        Self(
            COMMANDS
                .iter()
                .map(|command| {
                    (
                        command.name,
                        command.keys.iter().map(|&key| key.to_owned()).collect(),
                    )
                })
                .collect(),
        )
    }
}

impl Keymap {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let mut keymap = Self::default();
        for (name, keys) in &settings.keys {
            let own = keymap
                .0
                .get_mut(&**name)
                .ok_or_else(|| settings.mistake(name, "no command has this name"))?;
            if own.iter().any(|key| digits(key).is_some()) {
                return Err(settings.mistake(name, "its digits cannot be changed"));
            }
            if let Some(key) = keys.list().iter().find(|key| !is_key(key)) {
                return Err(settings.mistake(name, &format!("{key:?} is not a key")));
            }
            *own = keys.list().to_vec();
        }
        for command in COMMANDS
            .iter()
            .filter(|command| settings.keys.contains_key(command.name))
        {
            if let Some((key, other)) = keymap.clash(command) {
                return Err(
                    settings.mistake(command.name, &format!("{key} is also the key for {other}"))
                );
            }
        }
        Ok(keymap)
    }

    pub fn of(&self, name: &str) -> &[String] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// The key to name in a hint.
    pub fn first(&self, name: &str) -> &str {
        self.of(name).first().map_or(":", String::as_str)
    }

    /// A key of this command that another has in the same place, and the other's name.
    pub fn clash(&self, command: &Command) -> Option<(&str, &'static str)> {
        let shares_a_place = |other: &&Command| {
            other.name != command.name
                && other
                    .contexts
                    .iter()
                    .any(|context| command.contexts.contains(context))
        };
        let clash = |other: &Command| {
            Some((
                self.of(command.name)
                    .iter()
                    .find(|key| self.binds(other, key))?
                    .as_str(),
                other.name,
            ))
        };
        COMMANDS.iter().filter(shares_a_place).find_map(clash)
    }

    fn binds(&self, command: &Command, pressed: &str) -> bool {
        let is_among = |range: &str| {
            digits(range)
                .is_some_and(|range| matches!(pressed.as_bytes(), [digit] if range.contains(digit)))
        };
        self.of(command.name)
            .iter()
            .any(|key| key == pressed || is_among(key))
    }

    pub(super) fn find(&self, context: Context, key: KeyEvent) -> Option<&'static Command> {
        let pressed = key_name(key)?;
        COMMANDS
            .iter()
            .find(|command| command.contexts.contains(&context) && self.binds(command, &pressed))
    }
}

fn digits(key: &str) -> Option<std::ops::RangeInclusive<u8>> {
    if let &[low, b'-', high] = key.as_bytes() {
        Some(low..=high)
    } else {
        None
    }
}

fn is_key(key: &str) -> bool {
    let key = key.strip_prefix("ctrl-").unwrap_or(key);
    let key = key.strip_prefix("alt-").unwrap_or(key);
    let is_function = key
        .strip_prefix('f')
        .and_then(|number| number.parse::<u8>().ok())
        .is_some();
    key.chars().count() == 1 || is_function || NAMED.iter().any(|&(_, name)| name == key)
}

fn key_name(key: KeyEvent) -> Option<String> {
    let name = match (NAMED.iter().find(|(code, _)| *code == key.code), key.code) {
        (Some(&(_, name)), _) => name.to_owned(),
        (None, KeyCode::Char(letter)) => letter.to_string(),
        (None, KeyCode::F(number)) => format!("f{number}"),
        _ => return None,
    };
    let held = |modifier, prefix| {
        if key.modifiers.contains(modifier) {
            prefix
        } else {
            ""
        }
    };
    Some(format!(
        "{}{}{name}",
        held(KeyModifiers::CONTROL, "ctrl-"),
        held(KeyModifiers::ALT, "alt-")
    ))
}

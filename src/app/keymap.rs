//! The keys in force: each command's own, or those that the settings give it.

use std::ops::RangeInclusive;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use foldhash::HashMap;

use super::command::Action;
use super::{COMMANDS, Command, Context};
use crate::config::Settings;

/// The names of each command's keys, such as `ctrl-d`, by the command's name.
pub struct Keymap(HashMap<&'static str, Vec<String>>);

impl Default for Keymap {
    fn default() -> Self {
        let mut keys_by_command = HashMap::default();
        for command in COMMANDS {
            let keys = command.keys.iter().map(|&key| key.to_owned()).collect();
            keys_by_command.insert(command.name, keys);
        }
        Self(keys_by_command)
    }
}

impl Keymap {
    /// A key in the settings is taken from a command that has it only by default. Fails if the
    /// settings name an unknown command or key, or a key would still have two meanings.
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let mut keymap = Self::default();
        // No two default keys clash, and looking for clashes would delay the first frame.
        if settings.keys.is_empty() {
            return Ok(keymap);
        }
        for (name, new_keys) in &settings.keys {
            let Some(keys) = keymap.0.get_mut(name.as_str()) else {
                return Err(settings.error_at(name, "no command has this name"));
            };
            if keys.iter().any(|key| digit_range(key).is_some()) {
                return Err(settings.error_at(name, "its digits cannot be changed"));
            }
            for key in new_keys.list() {
                if Key::parse(key).is_none() {
                    return Err(settings.error_at(name, &format!("{key:?} is not a key")));
                }
            }
            *keys = new_keys.list().to_vec();
        }
        for command in COMMANDS {
            if !settings.keys.contains_key(command.name) && !must_keep_its_keys(command) {
                keymap.drop_clashing_keys(command);
            }
        }
        for command in COMMANDS {
            if settings.keys.contains_key(command.name)
                && let Some((key, other)) = keymap.clash(command)
            {
                let cause = format!("{key} is also the key for {other}");
                return Err(settings.error_at(command.name, &cause));
            }
        }
        Ok(keymap)
    }

    fn drop_clashing_keys(&mut self, command: &Command) {
        while let Some((key, _)) = self.clash(command)
            && digit_range(key).is_none()
        {
            let mut kept = self.of(command.name).to_vec();
            kept.retain(|other| other != key);
            self.0.insert(command.name, kept);
        }
    }

    /// The keys of the command with this name.
    pub fn of(&self, name: &str) -> &[String] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// The key to show for a command. One that has no key is reached through the palette's `:`.
    pub fn first(&self, name: &str) -> &str {
        self.of(name).first().map_or(":", String::as_str)
    }

    /// A key of this command that another command has in the same context, and that command's name.
    pub fn clash(&self, command: &Command) -> Option<(&str, &'static str)> {
        for other in COMMANDS {
            let shares_a_context = other
                .contexts
                .iter()
                .any(|context| command.contexts.contains(context));
            if other.name == command.name || !shares_a_context {
                continue;
            }
            for name in self.of(command.name) {
                let is_same_name = self.of(other.name).contains(name);
                if is_same_name || Key::parse(name).is_some_and(|key| self.binds(other, key)) {
                    return Some((name, other.name));
                }
            }
        }
        None
    }

    /// The command that a key runs in this context.
    pub(super) fn find(&self, context: Context, event: KeyEvent) -> Option<&'static Command> {
        let key = Key::from(event);
        COMMANDS
            .iter()
            .find(|command| command.contexts.contains(&context) && self.binds(command, key))
    }

    fn binds(&self, command: &Command, key: Key) -> bool {
        self.of(command.name).iter().any(|name| key.is_called(name))
    }
}

/// A command that has lost its key is left to the palette, which cannot stand in for these.
fn must_keep_its_keys(command: &Command) -> bool {
    matches!(
        command.action,
        Action::Palette | Action::Accept | Action::Back | Action::Quit
    )
}

/// A key, with ctrl or alt if they were held. Shift is left out because the code shows it: the
/// terminal reports `G` for shift and g.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Key {
    code: KeyCode,
    modifiers: KeyModifiers,
}

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        Self {
            code: event.code,
            modifiers: event.modifiers & (KeyModifiers::CONTROL | KeyModifiers::ALT),
        }
    }
}

impl Key {
    /// Reads a name such as `G`, `pagedown` or `ctrl-alt-x`.
    fn parse(mut name: &str) -> Option<Self> {
        let mut modifiers = KeyModifiers::NONE;
        for (prefix, modifier) in [
            ("ctrl-", KeyModifiers::CONTROL),
            ("alt-", KeyModifiers::ALT),
        ] {
            if let Some(rest) = name.strip_prefix(prefix) {
                modifiers |= modifier;
                name = rest;
            }
        }
        // crokey is given only the named keys. Its parser for whole combinations would read `G` as
        // `g`, refuse `é`, and take `shift-tab` for a key that no terminal sends.
        let code = match name.parse::<char>() {
            Ok(character) => KeyCode::Char(character),
            Err(_) if name == "shift-tab" => KeyCode::BackTab,
            Err(_) => crokey::parse_key_code(name, false).ok()?,
        };
        Some(Self { code, modifiers })
    }

    /// Whether `name` is this key's name, or a range of digits that includes it.
    fn is_called(self, name: &str) -> bool {
        match (digit_range(name), self.code) {
            (Some(digits), KeyCode::Char(c)) => self.modifiers.is_empty() && digits.contains(&c),
            _ => Self::parse(name) == Some(self),
        }
    }
}

/// The digits that a name such as `1-6` stands for.
fn digit_range(name: &str) -> Option<RangeInclusive<char>> {
    match *name.as_bytes() {
        [low, b'-', high] => Some(char::from(low)..=char::from(high)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_documented_name_means_the_key_that_a_terminal_reports() {
        use KeyCode::*;
        let plain = KeyModifiers::NONE;
        let both = KeyModifiers::CONTROL | KeyModifiers::ALT;
        for (name, code, modifiers) in [
            ("g", Char('g'), plain),
            ("G", Char('G'), KeyModifiers::SHIFT),
            ("é", Char('é'), plain),
            ("-", Char('-'), plain),
            ("ctrl-alt--", Char('-'), both),
            ("f12", F(12), plain),
            ("enter", Enter, plain),
            ("esc", Esc, plain),
            ("tab", Tab, plain),
            ("shift-tab", BackTab, KeyModifiers::SHIFT),
            ("space", Char(' '), plain),
            ("backspace", Backspace, plain),
            ("delete", Delete, plain),
            ("up", Up, plain),
            ("down", Down, plain),
            ("left", Left, plain),
            ("right", Right, plain),
            ("home", Home, plain),
            ("end", End, plain),
            ("pageup", PageUp, plain),
            ("alt-pagedown", PageDown, KeyModifiers::ALT),
        ] {
            let pressed = Key::from(KeyEvent::new(code, modifiers));
            assert_eq!(Key::parse(name), Some(pressed), "{name}");
        }
        for name in ["", "ctrl-", "shift-g", "Enter", "a-b"] {
            assert_eq!(Key::parse(name), None, "{name}");
        }
    }

    #[test]
    fn a_range_has_only_its_own_digits_with_no_modifier() {
        let key = |name| Key::parse(name).unwrap();
        assert!(key("6").is_called("1-6"));
        assert!(!key("7").is_called("1-6"));
        assert!(!key("alt-1").is_called("1-6"));
    }
}

//! The user's folders and settings. No setting is ever read from the project being watched.

mod folders;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
pub use folders::Folders;
use ratatui::style::Color;
use serde::Deserialize;

use crate::files;
use crate::model::{DefaultBudgets, Holds, Price, Thresholds};

/// The client lets a call through when a hook times out, so a hook must give up before that.
const LONGEST_WAIT_SECONDS: u64 = 86_100;

/// The user's settings. `assets/config.yaml` describes each one, with its default.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub hold: Holds,
    pub tell_lead_after: u64,
    pub refuse_after: u64,
    pub alerts: Thresholds,
    pub prices: BTreeMap<String, Price>,
    pub budget: DefaultBudgets,
    pub notify: Notify,
    pub theme: ThemeName,
    pub ascii: bool,
    pub mouse: bool,
    pub colors: BTreeMap<ColourRole, Colour>,
    pub keys: BTreeMap<String, Keys>,
    #[serde(skip)]
    file: SettingsFile,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            hold: Holds::default(),
            tell_lead_after: 300,
            refuse_after: LONGEST_WAIT_SECONDS,
            alerts: Thresholds::default(),
            prices: BTreeMap::new(),
            budget: DefaultBudgets::default(),
            notify: Notify::default(),
            theme: ThemeName::Auto,
            ascii: false,
            mouse: true,
            colors: BTreeMap::new(),
            keys: BTreeMap::new(),
            file: SettingsFile::default(),
        }
    }
}

/// Where the settings were read from, which is kept so that an error can name a line.
#[derive(Clone, Debug, Default, PartialEq)]
struct SettingsFile {
    path: PathBuf,
    text: String,
}

/// How the person is told of a new request.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Notify {
    pub bell: bool,
    pub desktop: Desktop,
    pub title: bool,
    pub command: String,
}

impl Default for Notify {
    fn default() -> Self {
        Self {
            bell: true,
            desktop: Desktop::Osc9,
            title: true,
            command: String::new(),
        }
    }
}

/// The escape sequence that asks the terminal for a desktop notification.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Desktop {
    Osc9,
    Osc777,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ThemeName {
    /// Light or dark, as the terminal says of its background.
    Auto,
    Dark,
    Light,
    Monochrome,
}

/// A part of the theme whose colour the user can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColourRole {
    Accent,
    Good,
    Attention,
    Bad,
    Person,
}

/// A colour, read from a name, an index or `#rrggbb`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Colour(pub Color);

impl TryFrom<String> for Colour {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
            .map(Self)
            .map_err(|_| format!("{name:?} is not a colour"))
    }
}

/// The keys that the user gives to one command.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a key or a list of keys, with a digit in quotes"
)]
pub enum Keys {
    One(String),
    Several(Vec<String>),
}

impl Keys {
    pub fn list(&self) -> &[String] {
        match self {
            Self::One(key) => std::slice::from_ref(key),
            Self::Several(keys) => keys,
        }
    }
}

impl Settings {
    /// Reads and checks the settings. A file that does not exist gives the defaults.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let cannot_use = || format!("cannot use {}", path.display());
        let text = files::read_text(path)
            .with_context(cannot_use)?
            .unwrap_or_default();
        let mut settings = Self::parse(&text).with_context(cannot_use)?;
        settings.file = SettingsFile {
            path: path.to_owned(),
            text,
        };
        if settings.refuse_after > LONGEST_WAIT_SECONDS {
            let cause = format!("it can be at most {LONGEST_WAIT_SECONDS}");
            return Err(settings.error_at("refuse_after", &cause));
        }
        if shlex::split(&settings.notify.command).is_none() {
            return Err(settings.error_at("command", "a quote is not closed"));
        }
        Ok(settings)
    }

    fn parse(text: &str) -> anyhow::Result<Self> {
        // A file that holds only comments is YAML's null.
        let settings: Option<Self> = serde_yaml::from_str(text)?;
        Ok(settings.unwrap_or_default())
    }

    /// An error for a setting that parses but cannot be used. It names the line that sets `key`.
    pub fn error_at(&self, key: &str, cause: &str) -> anyhow::Error {
        let mut message = format!("cannot use {}: {key}: {cause}", self.file.path.display());
        if let Some(index) = self.file.text.lines().position(|line| sets_key(line, key)) {
            message += &format!(" at line {}", index + 1);
        }
        anyhow!(message)
    }
}

/// Whether a line of YAML has `key:` in it, in block or flow style, with or without quotes.
fn sets_key(line: &str, key: &str) -> bool {
    let is_comment = line.trim_start().starts_with('#');
    let mut words = line.split([' ', '{', ',']);
    !is_comment && words.any(|word| word.replace(['"', '\''], "") == format!("{key}:"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_documented_defaults_are_the_real_ones() {
        assert_eq!(
            Settings::parse(include_str!("../../assets/config.yaml")).unwrap(),
            Settings::default()
        );
        assert_eq!(Settings::parse("# nothing\n").unwrap(), Settings::default());
    }
}

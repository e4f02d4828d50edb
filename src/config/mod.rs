//! The user's folders and settings. No setting is ever read from the project being watched.

mod folders;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, anyhow};
pub use folders::Folders;
use ratatui::style::Color;
use serde::Deserialize;

use crate::files;
use crate::model::{Holds, Price, Thresholds};

/// The client lets a call through when a hook times out, so a hook must give up before that.
const LONGEST_WAIT_SECONDS: u64 = 86_100;

/// Described, with these defaults, in `assets/config.yaml`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub hold: Holds,
    pub tell_lead_after: u64,
    pub refuse_after: u64,
    pub alerts: Thresholds,
    pub prices: BTreeMap<String, Price>,
    pub notify: Notify,
    pub theme: ThemeName,
    pub ascii: bool,
    pub mouse: bool,
    pub colors: BTreeMap<ColourRole, Colour>,
    pub keys: BTreeMap<String, Keys>,
    #[serde(skip)]
    source: Source,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            hold: Holds::default(),
            tell_lead_after: 300,
            refuse_after: LONGEST_WAIT_SECONDS,
            alerts: Thresholds::default(),
            prices: BTreeMap::new(),
            notify: Notify::default(),
            theme: ThemeName::Auto,
            ascii: false,
            mouse: true,
            colors: BTreeMap::new(),
            keys: BTreeMap::new(),
            source: Source::default(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Source {
    place: String,
    text: String,
}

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
    Auto,
    Dark,
    Light,
    Monochrome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColourRole {
    Accent,
    Good,
    Attention,
    Bad,
    Person,
}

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
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let place = format!("cannot use {}", path.display());
        let text = files::read_text(path)
            .context(place.clone())?
            .unwrap_or_default();
        let settings = Self {
            source: Source {
                place: place.clone(),
                text: text.clone(),
            },
            ..Self::parse(&text).context(place)?
        };
        if settings.refuse_after > LONGEST_WAIT_SECONDS {
            return Err(settings.error_at(
                "refuse_after",
                &format!("it can be at most {LONGEST_WAIT_SECONDS}"),
            ));
        }
        if shlex::split(&settings.notify.command).is_none() {
            return Err(settings.error_at("command", "a quote is not closed"));
        }
        Ok(settings)
    }

    fn parse(text: &str) -> anyhow::Result<Self> {
        Ok(serde_yaml::from_str::<Option<Self>>(text)?.unwrap_or_default())
    }

    /// An error in a setting that is well formed, with the line on which `key` is set.
    pub fn error_at(&self, key: &str, cause: &str) -> anyhow::Error {
        let Source { place, text } = &self.source;
        let sets_it = |line: &str| {
            !line.trim_start().starts_with('#')
                && line
                    .split([' ', '{', ','])
                    .any(|word| word.replace(['"', '\''], "") == format!("{key}:"))
        };
        let line = text
            .lines()
            .position(sets_it)
            .map(|index| format!(" at line {}", index + 1));
        anyhow!("{place}: {key}: {cause}{}", line.unwrap_or_default())
    }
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

//! The user's folders, by the XDG convention, on macOS too.

use std::path::PathBuf;

use anyhow::Context;
use etcetera::BaseStrategy;

/// Where wavedeck keeps its own files.
#[derive(Clone, Debug)]
pub struct Folders {
    pub home: PathBuf,
    /// The folder of the journal and the logs.
    pub state: PathBuf,
    /// The folder of the settings file.
    pub config: PathBuf,
    /// Anything in it may be deleted at any time.
    pub cache: PathBuf,
}

impl Folders {
    pub fn find() -> anyhow::Result<Self> {
        let base = etcetera::base_strategy::Xdg::new().context("cannot find the home folder")?;
        let state = base.state_dir().unwrap_or_else(|| base.data_dir());
        Ok(Self {
            home: base.home_dir().to_owned(),
            state: state.join("wavedeck"),
            config: base.config_dir().join("wavedeck"),
            cache: base.cache_dir().join("wavedeck"),
        })
    }

    pub fn settings_file(&self) -> PathBuf {
        self.config.join("config.yaml")
    }
}

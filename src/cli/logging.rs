//! Logs go to a rotating file in the state folder, never to the screen.

use std::path::Path;

use tracing_appender::rolling::{Builder, Rotation};

use crate::files;

const DAYS_KEPT: usize = 7;

/// Starts logging. If the log cannot be opened, the program runs without one.
pub fn start(state_folder: &Path) {
    let folder = state_folder.join("logs");
    if files::private_dir(&folder).is_err() {
        return;
    }
    let appender = Builder::new()
        .rotation(Rotation::DAILY)
        .filename_prefix("wavedeck")
        .filename_suffix("log")
        .max_log_files(DAYS_KEPT)
        .build(&folder);
    let Ok(appender) = appender else { return };
    // A log that was made under sudo must stay writable by the folder's owner.
    for log in files::list(&folder) {
        _ = files::match_folder_owner(&log);
    }
    _ = tracing_subscriber::fmt()
        .with_writer(appender)
        .log_internal_errors(false)
        .try_init();
}

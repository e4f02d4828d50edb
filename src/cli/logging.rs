//! Logs go to a rotating file in the state folder, never to the screen.

use std::path::Path;

use tracing_appender::rolling::{Builder, Rotation};

use crate::files;

const DAYS_KEPT: usize = 7;

/// A log that cannot be opened is done without.
pub fn start(state: &Path) {
    let folder = state.join("logs");
    let daily = Builder::new()
        .rotation(Rotation::DAILY)
        .filename_prefix("wavedeck")
        .filename_suffix("log");
    if let Ok(()) = files::private_dir(&folder)
        && let Ok(file) = daily.max_log_files(DAYS_KEPT).build(&folder)
    {
        for log in files::list(&folder) {
            _ = files::match_folder_owner(&log);
        }
        _ = tracing_subscriber::fmt()
            .with_writer(file)
            .log_internal_errors(false)
            .try_init();
    }
}

//! Reading, following, watching and safely changing files that other programs own.

mod database;
mod folder;
mod follow;
mod frame;
mod json;
mod lock;
mod own_path;
mod owner;
mod parallel;
mod patch;
mod pid_lock;
pub mod process;
mod program;
mod read;
mod retry;
mod stored_json;
mod watch;
mod write;

pub use database::{Database, Row, Tables};
pub use folder::{WORTH_THREADS, WatchedFile, WatchedFolder, is_present, list, modified};
pub use follow::{Follower, LogRecord};
pub use frame::count_lines;
pub use json::{FromJson, Object, Value};
pub use lock::{DirLock, is_locked, lock_folder};
pub use own_path::{is_this_program, lasting_path};
pub use owner::{
    create_dir, create_dir_all, ensure_file, match_folder_owner, private_dir, run_as_owner,
};
pub use parallel::map_all;
pub use patch::{Patch, quoted};
pub use pid_lock::PidLock;
pub use program::{Program, UserPath, command_line};
pub use read::{
    Fault, decode, is_readable, open, read_bytes, read_from, read_parsed, read_text,
    retry_while_written,
};
pub use retry::retry;
pub use stored_json::{load_json, save_json};
pub use watch::{ChangedPaths, MOST_WATCHED_FOLDERS, Watcher};
pub use write::{
    Durability, append_line, create_new, remove_older_than, replace, rewrite, safe_join,
};

/// The largest file that is read whole. A log's length has no limit.
pub const FILE_LIMIT: u64 = 256 << 20;
/// The largest single record in a log.
pub const RECORD_LIMIT: usize = 64 << 20;
/// How many of one file's faults are listed. Readers keep one more, which shows that there were others.
pub const FAULT_LIMIT: usize = 200;

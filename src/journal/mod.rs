//! SQLite history of what would otherwise vanish, and of every decision.

mod columns;
mod comments;
mod copies;
mod decisions;
mod history;
mod recorder;
mod reviews;
mod visits;
mod work;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::bail;
use rusqlite::{Connection, ErrorCode, Params, TransactionBehavior};

pub use copies::lost as lost_messages;
pub use history::{PastRun, Unanswered};

use self::columns::Columns;
use crate::files;

/// Each entry takes the journal from the format version that is its index to the next.
/// An entry that has been released never changes.
const MIGRATIONS: &[&str] = &[include_str!("schema.sql"), include_str!("format_2.sql")];

/// A journal, opened when it is first needed and made when it is first written.
pub struct Journal {
    folder: PathBuf,
    connection: Option<Connection>,
    /// Decisions that could be written nowhere, as on a full disk. They go with the next.
    unsaved_in_memory: Vec<decisions::DecisionRow>,
}

impl Journal {
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            connection: None,
            unsaved_in_memory: Vec::new(),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join("journal.sqlite3")
    }

    /// Written after each new decision. A file event on the database itself would come
    /// before the commit can be read.
    pub fn change_file(&self) -> PathBuf {
        self.folder.join("journal.bell")
    }

    /// Tells other processes that there is something new to read.
    pub fn announce_change(&self) {
        _ = files::ensure_file(&self.change_file());
        _ = std::fs::write(self.change_file(), "");
    }

    /// `None` when there is no journal yet. Reading makes none.
    fn existing(&mut self) -> anyhow::Result<Option<&mut Connection>> {
        if self.connection.is_none() && !self.path().exists() {
            Ok(None)
        } else {
            self.connect().map(Some)
        }
    }

    fn rows<T>(
        &mut self,
        query: &str,
        values: impl Params,
        read: impl Fn(&Columns) -> rusqlite::Result<T>,
    ) -> anyhow::Result<Vec<T>> {
        let Some(journal) = self.existing()? else {
            return Ok(Vec::new());
        };
        Ok(journal
            .prepare_cached(query)?
            .query_map(values, |row| read(&Columns(row)))?
            .collect::<Result<_, _>>()?)
    }

    fn connect(&mut self) -> anyhow::Result<&mut Connection> {
        let connection = match self.connection.take() {
            Some(connection) => connection,
            None => self.open()?,
        };
        Ok(self.connection.insert(connection))
    }

    /// Opens the database, making it or bringing its format up to date if need be.
    fn open(&self) -> anyhow::Result<Connection> {
        files::private_dir(&self.folder)?;
        make_private(&self.path());
        let mut connection = Connection::open(self.path())?;
        connection.busy_timeout(Duration::from_secs(5))?;
        migrate(&mut connection, &self.folder)?;
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        connection.pragma_update(None, "cache_size", -256)?;
        Ok(connection)
    }
}

/// Whether the journal could not be used only because another connection has it locked.
pub fn is_locked_error(error: &anyhow::Error) -> bool {
    let sqlite_error = error.downcast_ref::<rusqlite::Error>();
    sqlite_error.and_then(rusqlite::Error::sqlite_error_code) == Some(ErrorCode::DatabaseBusy)
}

/// SQLite would make the file readable by everyone; its side files copy this mode.
fn make_private(journal: &Path) {
    // Closing a file ends every lock that the process has on it, so no thread may open it meanwhile.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    _ = files::create_new(journal, b"");
}

fn migrate(connection: &mut Connection, folder: &Path) -> anyhow::Result<()> {
    let version = |connection: &Connection| {
        connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))
    };
    if version(connection)? as usize == MIGRATIONS.len() {
        return Ok(());
    }
    // Changing the journal mode does not wait for other connections as a transaction does.
    let _turn = files::lock_folder(folder)?;
    let Some(due) = MIGRATIONS.get(version(connection)? as usize..) else {
        bail!("it was written by a newer wavedeck, and is left alone");
    };
    connection.pragma_update(None, "journal_mode", "WAL")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for migration in due {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    Ok(transaction.commit()?)
}

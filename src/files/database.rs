//! Reads another program's SQLite database without leaving a trace beside it.
//!
//! A read-only connection to a WAL database makes `-wal` and `-shm` files that it cannot remove, and
//! its lock keeps the owner from removing them. So SQLite's locks are the last resort here: a database
//! is read unlocked, and read again if its owner wrote meanwhile.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Params};

use super::folder::metadata;
use super::read::is_absent;
use super::{ChangedPaths, Fault, open, retry};

const BUSY_TIMEOUT: Duration = Duration::from_secs(2);
/// A database larger than this is not copied on every change.
const COPY_LIMIT: u64 = 32 << 20;
/// Two writes this close together may leave the same modification time.
const MTIME_RESOLUTION: Duration = Duration::from_millis(20);
/// The suffixes of SQLite's two kinds of journal. While a journal exists, the database file alone
/// does not have the true contents.
const JOURNAL_SUFFIXES: [&str; 2] = ["-wal", "-journal"];

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        Self {
            line: None,
            text: error.to_string(),
        }
    }
}

/// One database, which may not exist yet, and what was last read from it.
pub struct Database<T> {
    path: PathBuf,
    /// The stamps at the last read. `None` forces another read, because the last one failed or
    /// came so soon after a write that a second write might leave the same stamps.
    stamps: Option<Stamps>,
    has_refreshed: bool,
    /// `None` when there is no such file, or it has never been readable.
    pub value: Option<T>,
    /// Why the last read failed. Any value is then an earlier copy.
    pub fault: Option<Fault>,
    /// The faults in single rows of `value`, which was read in spite of them.
    row_faults: Vec<Fault>,
}

impl<T> Database<T> {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            stamps: Some([None; 3]),
            has_refreshed: false,
            value: None,
            fault: None,
            row_faults: Vec::new(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Why the last read failed, or else the faults that it found in single rows.
    pub fn faults(&self) -> Vec<Fault> {
        match &self.fault {
            Some(fault) => vec![fault.clone()],
            None => self.row_faults.clone(),
        }
    }

    /// Whether the last read failed, so that `value` is an earlier copy.
    pub fn is_stale(&self) -> bool {
        self.fault.is_some() && self.value.is_some()
    }

    /// Reads the database if it may have changed, and returns whether it was read.
    pub fn refresh(
        &mut self,
        changed_paths: &ChangedPaths,
        read: impl Fn(&Tables) -> Result<T, Fault>,
    ) -> bool {
        if self.has_refreshed && !self.is_among(changed_paths) {
            return false;
        }
        self.has_refreshed = true;
        if self.stamps == Some(stamps(&self.path)) {
            return false;
        }
        // A failure is kept in `self.fault`.
        _ = self.reread(read);
        true
    }

    fn is_among(&self, changed_paths: &ChangedPaths) -> bool {
        changed_paths.covers(&self.path)
            || JOURNAL_SUFFIXES
                .iter()
                .any(|suffix| changed_paths.names(&with_suffix(&self.path, suffix)))
    }

    /// Reads the database now. Unlike `value`, the result is never an earlier copy.
    pub fn reread(&mut self, read: impl Fn(&Tables) -> Result<T, Fault>) -> Result<&T, Fault> {
        let before = stamps(&self.path);
        let was_just_written = before.iter().flatten().any(Stamp::is_recent);
        self.stamps = None;
        let read_with_faults = |tables: &Tables| Ok((read(tables)?, tables.row_faults.take()));
        match read_consistently(&self.path, read_with_faults) {
            Ok(found) => {
                let (value, row_faults) = found.unzip();
                self.value = value;
                self.row_faults = row_faults.unwrap_or_default();
                self.fault = None;
            }
            Err(fault) => {
                self.fault = Some(fault.clone());
                return Err(fault);
            }
        }
        if !was_just_written {
            self.stamps = Some(before);
        }
        self.value
            .as_ref()
            .ok_or_else(|| io::Error::other("the database is gone").into())
    }
}

/// The stamps of a database and of its two journals.
type Stamps = [Option<Stamp>; 3];

/// The metadata that changes when a file is written. The status time is left out, because SQLite
/// changes it when root merely opens a journal.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    inode: u64,
    length: u64,
    modified: SystemTime,
}

impl Stamp {
    /// An empty file counts as absent, since every passing reader makes an empty journal.
    fn of(path: &Path) -> Option<Self> {
        let file = metadata(path)?;
        if file.is_file() && file.len() == 0 {
            return None;
        }
        Some(Self {
            inode: file.ino(),
            length: file.len(),
            modified: file.modified().ok()?,
        })
    }

    fn is_recent(&self) -> bool {
        self.modified
            .elapsed()
            .is_ok_and(|age| age < MTIME_RESOLUTION)
    }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn stamps(path: &Path) -> Stamps {
    // SQLite keeps the journals beside the target of a link.
    let Ok(real) = path.canonicalize() else {
        return [Stamp::of(path), None, None];
    };
    let [wal, rollback] = JOURNAL_SUFFIXES.map(|suffix| Stamp::of(&with_suffix(&real, suffix)));
    [Stamp::of(&real), wal, rollback]
}

/// The first bytes of each journal that exists. They change whenever the journal starts over, and
/// not when it grows.
type JournalHeaders = [Option<[u8; 32]>; 2];

fn journal_headers(database: &Path) -> JournalHeaders {
    JOURNAL_SUFFIXES.map(|suffix| {
        let (mut journal, _) = open(&with_suffix(database, suffix)).ok()?;
        let mut header = [0; 32];
        journal.read_exact(&mut header).ok()?;
        Some(header)
    })
}

/// The result of one attempt to read a database without locking it.
enum Attempt<T> {
    Read(T),
    /// There is no such file.
    Absent,
    /// The owner wrote during the attempt, so what was read may be torn.
    Interrupted,
}

/// Runs `read` on one consistent state of the database. Returns `None` when there is no such file.
fn read_consistently<T>(
    path: &Path,
    read: impl Fn(&Tables) -> Result<T, Fault>,
) -> Result<Option<T>, Fault> {
    let last_attempt = retry(
        BUSY_TIMEOUT,
        Duration::from_millis(2),
        || try_read(path, &read),
        |attempt| !matches!(attempt, Ok(Attempt::Interrupted)),
    );
    match last_attempt? {
        Attempt::Read(value) => Ok(Some(value)),
        Attempt::Absent => Ok(None),
        Attempt::Interrupted => {
            Err(io::Error::other("another program keeps changing the database").into())
        }
    }
}

fn try_read<T>(
    path: &Path,
    read: impl Fn(&Tables) -> Result<T, Fault>,
) -> Result<Attempt<T>, Fault> {
    let (path, length) = match real_path_and_length(path) {
        Err(error) if is_absent(&error) => return Ok(Attempt::Absent),
        found => found?,
    };
    let stamp = Stamp::of(&path);
    let headers = journal_headers(&path);
    if headers == [None; 2] {
        // `immutable` tells SQLite to take no lock and to make no journal.
        let value = Tables::open(&path, "mode=ro&immutable=1").and_then(|tables| read(&tables));
        if Stamp::of(&path) != stamp {
            return Ok(Attempt::Interrupted);
        }
        return value.map(Attempt::Read);
    }
    if length > COPY_LIMIT {
        return read(&Tables::open(&path, "mode=ro")?).map(Attempt::Read);
    }
    let folder = tempfile::tempdir()?;
    let copy = folder.path().join("copy");
    let copied = copy_with_journals(&path, &copy, &headers);
    // This check comes before the copy's own error, since the owner may have removed its journal.
    if Stamp::of(&path) != stamp || journal_headers(&path) != headers {
        return Ok(Attempt::Interrupted);
    }
    copied?;
    read(&Tables::open(&copy, "mode=rw")?).map(Attempt::Read)
}

fn real_path_and_length(path: &Path) -> io::Result<(PathBuf, u64)> {
    let (_, length) = open(path)?;
    Ok((path.canonicalize()?, length))
}

fn copy_with_journals(from: &Path, to: &Path, headers: &JournalHeaders) -> io::Result<()> {
    copy_file(from, to)?;
    for (suffix, header) in JOURNAL_SUFFIXES.iter().zip(headers) {
        if header.is_some() {
            copy_file(&with_suffix(from, suffix), &with_suffix(to, suffix))?;
        }
    }
    Ok(())
}

fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let (mut source, _) = open(from)?;
    io::copy(&mut source, &mut fs::File::create(to)?)?;
    Ok(())
}

/// One consistent state of a database.
///
/// Table names and clauses go into the SQL as they are, so callers must pass only constants and
/// bind every value as a parameter.
pub struct Tables {
    connection: Connection,
    /// The faults that readers have reported through `Row::report`.
    row_faults: RefCell<Vec<Fault>>,
}

impl Tables {
    fn open(path: &Path, options: &str) -> Result<Self, Fault> {
        let escaped: String = path
            .as_os_str()
            .as_bytes()
            .iter()
            .map(|byte| format!("%{byte:02x}"))
            .collect();
        // The `mode` in the options narrows these flags.
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(format!("file:{escaped}?{options}"), flags)?;
        // Views are turned off, because a view is a query that the file chooses and may never end.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.execute_batch("PRAGMA synchronous = OFF; PRAGMA query_only = ON; BEGIN")?;
        Ok(Self {
            connection,
            row_faults: RefCell::default(),
        })
    }

    /// The schema version that the database's owner has set.
    pub fn user_version(&self) -> Result<i64, Fault> {
        Ok(self
            .connection
            .pragma_query_value(None, "user_version", |row| row.get(0))?)
    }

    fn has_table(&self, table: &str) -> Result<bool, Fault> {
        let sql = "SELECT 1 FROM pragma_table_info(?1)";
        Ok(self.connection.prepare(sql)?.exists([table])?)
    }

    pub fn has_column(&self, table: &str, column: &str) -> Result<bool, Fault> {
        let sql = "SELECT 1 FROM pragma_table_info(?1) WHERE name = ?2 COLLATE NOCASE";
        Ok(self.connection.prepare(sql)?.exists([table, column])?)
    }

    /// Calls `read` on each row that `clause` selects, and collects the values that it returns.
    /// A table that does not exist has no rows.
    pub fn rows<T>(
        &self,
        table: &str,
        clause: &str,
        params: impl Params,
        mut read: impl FnMut(&Row) -> Option<T>,
    ) -> Result<Vec<T>, Fault> {
        let mut values = Vec::new();
        if !self.has_table(table)? {
            return Ok(values);
        }
        let mut statement = self
            .connection
            .prepare(&format!("SELECT * FROM {table} {clause}"))?;
        let columns: Vec<String> = statement.column_names().map(str::to_owned).collect();
        let mut rows = statement.query(params)?;
        while let Some(cells) = rows.next()? {
            let row = Row {
                table,
                columns: &columns,
                cells,
                faults: &self.row_faults,
            };
            if let Some(value) = read(&row) {
                values.push(value);
            }
        }
        Ok(values)
    }
}

/// One row of a table.
///
/// Columns differ between versions of a program, so a column that the table lacks reads as NULL.
/// SQLite lets any column hold any type, so each method converts the cell where it can.
pub struct Row<'a> {
    table: &'a str,
    columns: &'a [String],
    cells: &'a rusqlite::Row<'a>,
    faults: &'a RefCell<Vec<Fault>>,
}

impl Row<'_> {
    fn cell(&self, column: &str) -> Option<ValueRef<'_>> {
        let index = self
            .columns
            .iter()
            .position(|name| name.eq_ignore_ascii_case(column))?;
        self.cells.get_ref(index).ok()
    }

    /// The cell as text. An empty string counts as NULL, since scripts often store one for the other.
    pub fn text(&self, column: &str) -> Option<Cow<'_, str>> {
        match self.cell(column)? {
            ValueRef::Null | ValueRef::Text([]) | ValueRef::Blob([]) => None,
            ValueRef::Integer(number) => Some(number.to_string().into()),
            ValueRef::Real(number) => Some(number.to_string().into()),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Some(String::from_utf8_lossy(bytes)),
        }
    }

    /// The cell as a whole number, even if it is stored as `3.0` or as `'3'`.
    pub fn integer<N: TryFrom<i64>>(&self, column: &str) -> Option<N> {
        if let ValueRef::Integer(number) = self.cell(column)? {
            return number.try_into().ok();
        }
        let text = self.text(column)?;
        let text = text.trim();
        let number: i64 = text.strip_suffix(".0").unwrap_or(text).parse().ok()?;
        number.try_into().ok()
    }

    /// Lists a fault in this row without failing the read.
    pub fn report(&self, mut fault: Fault) {
        fault.text = match self.text("id") {
            Some(id) => format!("row {id} of {}: {}", self.table, fault.text),
            None => format!("a row of {}: {}", self.table, fault.text),
        };
        self.faults.borrow_mut().push(fault);
    }

    /// Whether the cell holds 1, `true` or `yes`.
    pub fn is_true(&self, column: &str) -> bool {
        let text = self.text(column).unwrap_or_default();
        matches!(&*text.to_ascii_lowercase(), "1" | "true" | "yes")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tables(sql: &str) -> Tables {
        let connection = Connection::open_in_memory().unwrap();
        connection.execute_batch(sql).unwrap();
        Tables {
            connection,
            row_faults: RefCell::default(),
        }
    }

    #[test]
    fn a_whole_number_is_read_however_it_is_stored() {
        let tables = tables(
            "CREATE TABLE t (N);
             INSERT INTO t VALUES (3), (3.0), (' 3 '), ('3.0'), (3.5), (-3), ('x'), (NULL)",
        );
        let numbers = tables.rows("t", "", [], |row| Some(row.integer::<u32>("n")));
        let three = Some(3);
        assert_eq!(
            numbers.unwrap(),
            [three, three, three, three, None, None, None, None]
        );
    }

    #[test]
    fn any_cell_but_an_empty_one_is_read_as_text() {
        let tables =
            tables("CREATE TABLE t (a); INSERT INTO t VALUES ('x'), (7), (x'68ff'), (''), (NULL)");
        let texts = tables.rows("t", "", [], |row| row.text("a").map(String::from));
        assert_eq!(texts.unwrap(), ["x", "7", "h\u{fffd}"]);
    }

    #[test]
    fn a_missing_column_or_table_is_not_an_error() {
        let tables = tables("CREATE TABLE t (a); INSERT INTO t VALUES (1)");
        let read = |row: &Row| Some((row.is_true("a"), row.text("b").is_some()));
        assert_eq!(tables.rows("t", "", [], read).unwrap(), [(true, false)]);
        assert_eq!(tables.rows("other", "", [], read).unwrap(), []);
    }
}

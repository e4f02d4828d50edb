//! Reads another program's SQLite database without leaving a trace beside it.
//!
//! A read-only connection to a WAL database makes `-wal` and `-shm` files that it cannot remove, and
//! its lock keeps the owner from removing them. So SQLite's locks are the last resort here: a database
//! is read unlocked, and read again if its owner wrote meanwhile.

use std::fs;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Params};
use serde_json::{Map, Value};

use super::folder::metadata;
use super::read::is_absent;
use super::{ChangedPaths, Fault, Object, open};

const BUSY_TIMEOUT: Duration = Duration::from_secs(2);
/// A database larger than this is not copied on every change.
const COPY_LIMIT: u64 = 32 << 20;
/// Two writes this close together may leave the same modification time.
const TICK: Duration = Duration::from_millis(20);
/// The files that hold what has not reached the database itself, or must be taken out of it.
const JOURNALS: [&str; 2] = ["-wal", "-journal"];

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
    /// The database's and its journals' stamps, if they can be trusted to tell a change.
    stamps: Option<[Option<Stamp>; 3]>,
    looked: bool,
    /// `None` when there is no such file, or it has never been readable.
    pub value: Option<T>,
    /// Why the last read failed. Any value is then an earlier copy.
    pub fault: Option<Fault>,
}

impl<T> Database<T> {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            stamps: Some([None; 3]),
            looked: false,
            value: None,
            fault: None,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Reads it if it may have changed, and says whether it did so.
    pub fn refresh(
        &mut self,
        changed_paths: &ChangedPaths,
        read: impl Fn(&Tables) -> Result<T, Fault>,
    ) -> bool {
        let is_hinted = !std::mem::replace(&mut self.looked, true)
            || changed_paths.covers(&self.path)
            || JOURNALS
                .iter()
                .any(|suffix| changed_paths.names(&beside(&self.path, suffix)));
        let is_due = is_hinted && self.stamps != Some(stamps(&self.path));
        if is_due {
            _ = self.reread(read);
        }
        is_due
    }

    /// Reads it now. Unlike `value`, the result is never an earlier copy.
    pub fn reread(&mut self, read: impl Fn(&Tables) -> Result<T, Fault>) -> Result<&T, Fault> {
        let before = stamps(&self.path);
        let is_settled = !before.iter().flatten().any(Stamp::is_fresh);
        self.fault = snapshot(&self.path, read)
            .map(|value| self.value = value)
            .err();
        self.stamps = (is_settled && self.fault.is_none()).then_some(before);
        self.fault.clone().map_or(Ok(()), Err)?;
        self.value
            .as_ref()
            .ok_or_else(|| io::Error::other("the database is gone").into())
    }
}

/// Without the status time, which SQLite moves when root merely opens a journal.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    inode: u64,
    length: u64,
    modified: SystemTime,
}

impl Stamp {
    /// An empty file counts as absent, since every passing reader makes an empty journal.
    fn of(path: &Path) -> Option<Self> {
        let file = metadata(path).filter(|file| file.len() > 0 || !file.is_file())?;
        Some(Self {
            inode: file.ino(),
            length: file.len(),
            modified: file.modified().ok()?,
        })
    }

    fn is_fresh(&self) -> bool {
        self.modified.elapsed().is_ok_and(|age| age < TICK)
    }
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn stamps(path: &Path) -> [Option<Stamp>; 3] {
    let Ok(real) = path.canonicalize() else {
        return [Stamp::of(path), None, None];
    };
    ["", JOURNALS[0], JOURNALS[1]].map(|suffix| Stamp::of(&beside(&real, suffix)))
}

/// A journal's header changes whenever it starts over, and not when it grows.
fn headers(path: &Path) -> [Option<[u8; 32]>; 2] {
    JOURNALS.map(|suffix| {
        let mut header = [0; 32];
        open(&beside(path, suffix))
            .ok()?
            .0
            .read_exact(&mut header)
            .ok()
            .map(|()| header)
    })
}

fn snapshot<T>(
    path: &Path,
    read: impl Fn(&Tables) -> Result<T, Fault>,
) -> Result<Option<T>, Fault> {
    let started = Instant::now();
    loop {
        let (path, length) =
            match open(path).and_then(|(_, length)| Ok((path.canonicalize()?, length))) {
                Err(error) if is_absent(&error) => return Ok(None),
                found => found?,
            };
        let (stamp, journals) = (Stamp::of(&path), headers(&path));
        let is_unchanged = || Stamp::of(&path) == stamp;
        if journals == [None; 2] {
            let value = Tables::open(&path, "mode=ro&immutable=1").and_then(|tables| read(&tables));
            if is_unchanged() {
                return value.map(Some);
            }
        } else if length > COPY_LIMIT {
            return read(&Tables::open(&path, "mode=ro")?).map(Some);
        } else {
            let folder = tempfile::tempdir()?;
            let copy = folder.path().join("copy");
            let present = JOURNALS
                .into_iter()
                .zip(journals)
                .filter_map(|(suffix, header)| header.and(Some(suffix)));
            let copied = [""].into_iter().chain(present).try_for_each(|suffix| {
                let (mut from, _) = open(&beside(&path, suffix))?;
                io::copy(&mut from, &mut fs::File::create(beside(&copy, suffix))?).map(drop)
            });
            if is_unchanged() && headers(&path) == journals {
                copied?;
                return read(&Tables::open(&copy, "mode=rw")?).map(Some);
            }
        }
        if started.elapsed() > BUSY_TIMEOUT {
            return Err(io::Error::other("another program keeps changing the database").into());
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// One consistent state of a database. Names and clauses are our own constants; values are bound.
pub struct Tables(Connection);

impl Tables {
    fn open(path: &Path, options: &str) -> Result<Self, Fault> {
        let escaped: String = path
            .as_os_str()
            .as_bytes()
            .iter()
            .map(|byte| format!("%{byte:02x}"))
            .collect();
        // The mode among the options narrows these flags.
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(format!("file:{escaped}?{options}"), flags)?;
        // A view is a query of the file's own choosing, which need never end.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.execute_batch("PRAGMA synchronous = OFF; PRAGMA query_only = ON; BEGIN")?;
        Ok(Self(connection))
    }

    pub fn version(&self) -> Result<i64, Fault> {
        Ok(self
            .0
            .pragma_query_value(None, "user_version", |row| row.get(0))?)
    }

    pub fn has(&self, table: &str, column: &str) -> Result<bool, Fault> {
        let sql = "SELECT 1 FROM pragma_table_info(?1) WHERE name = ?2 COLLATE NOCASE";
        Ok(self.0.prepare(sql)?.exists([table, column])?)
    }

    /// What `read` makes of the rows that `clause` picks, or nothing when there is no such table.
    /// A row is a loose record like any other, so a column that this version lacks is an absent field.
    pub fn rows<T>(
        &self,
        table: &str,
        clause: &str,
        params: impl Params,
        mut read: impl FnMut(&Object) -> Option<T>,
    ) -> Result<Vec<T>, Fault> {
        if !self
            .0
            .prepare("SELECT 1 FROM pragma_table_info(?1)")?
            .exists([table])?
        {
            return Ok(Vec::new());
        }
        let mut statement = self.0.prepare(&format!("SELECT * FROM {table} {clause}"))?;
        let columns: Vec<String> = statement.column_names().map(str::to_owned).collect();
        let (mut rows, mut found) = (statement.query(params)?, Vec::new());
        while let Some(row) = rows.next()? {
            let cell =
                |(index, name): (usize, &String)| Ok((name.clone(), json(row.get_ref(index)?)));
            let cells: Map<_, _> = columns
                .iter()
                .enumerate()
                .map(cell)
                .collect::<rusqlite::Result<_>>()?;
            found.extend(read(&Object::parse(&Value::Object(cells).to_string())?));
        }
        Ok(found)
    }
}

fn json(cell: ValueRef) -> Value {
    match cell {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
    }
}

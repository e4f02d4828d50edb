//! Reads rows from a database whose tables, columns and types may not be those expected.

use std::borrow::Cow;
use std::cell::RefCell;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Params};

use super::BUSY_TIMEOUT;
use crate::files::Fault;

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        Self {
            line: None,
            text: error.to_string(),
        }
    }
}

/// One consistent state of a database.
///
/// Table names and clauses go into the SQL as they are, so callers must pass only constants and
/// bind every value as a parameter.
pub struct Tables {
    connection: Connection,
    /// The faults that readers have reported through `Row::report`.
    pub(super) row_faults: RefCell<Vec<Fault>>,
}

impl Tables {
    pub(super) fn open(path: &Path, options: &str) -> Result<Self, Fault> {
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

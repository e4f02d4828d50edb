//! The model's types, read from a row.

use rusqlite::{Result, Row};
use serde::de::DeserializeOwned;

use crate::model::{Text, Time};

pub struct Columns<'a>(pub &'a Row<'a>);

impl Columns<'_> {
    pub fn optional<T: From<String>>(&self, column: &str) -> Result<Option<T>> {
        Ok(self.0.get::<_, Option<String>>(column)?.map(T::from))
    }

    pub fn text(&self, column: &str) -> Result<Text> {
        self.id(column)
    }

    pub fn id<T: From<String> + Default>(&self, column: &str) -> Result<T> {
        Ok(self.optional(column)?.unwrap_or_default())
    }

    pub fn time(&self, column: &str) -> Result<Option<Time>> {
        Ok(self.0.get::<_, Option<i64>>(column)?.map(Time))
    }

    pub fn json<T: DeserializeOwned + Default>(&self, column: &str) -> Result<T> {
        Ok(serde_json::from_str(&self.0.get::<_, String>(column)?).unwrap_or_default())
    }
}

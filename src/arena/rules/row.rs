//! One row of a table, with errors that name the file, the row and the field.

use std::ops::RangeInclusive;

use heck::ToSnakeCase;
use serde_json::{Map, Value};

use crate::data::{DataError, File, within};

pub(super) struct Row<'a> {
    file: &'a File,
    number: usize,
    pub fields: &'a Map<String, Value>,
    /// In snake case, so `MegaMinion` is `mega_minion`. Empty where it has none.
    pub name: String,
}

pub(super) fn rows<'a>(file: &'a File, table: &'a Value) -> Result<Vec<Row<'a>>, DataError> {
    let items = table.as_array().ok_or_else(|| file.error("", "expected a list of rows"))?;
    let read = |(item, number): (&'a Value, usize)| {
        let fields = item.as_object().ok_or_else(|| file.error(format!("row {number}"), "expected an object"))?;
        let row = Row { file, number, fields, name: String::new() };
        Ok(Row { name: row.reference("name")?.unwrap_or_default(), ..row })
    };
    items.iter().zip(1..).map(read).collect()
}

impl Row<'_> {
    /// The name, or the place of a row that has none.
    pub fn label(&self) -> String {
        if self.name.is_empty() { format!("row {}", self.number) } else { self.name.clone() }
    }

    pub fn error(&self, field: &str, cause: impl ToString) -> DataError {
        let name = if self.name.is_empty() { String::new() } else { format!(" ({})", self.name) };
        self.file.error(format!("row {}{name}, `{field}`", self.number), cause)
    }

    /// The field, unless it is null or left out. Tables hold hundreds of fields that we do not read,
    /// so a stray one is an error only when it looks like a slip for one that is missing.
    fn get(&self, field: &str) -> Result<Option<&Value>, DataError> {
        if let Some(value) = self.fields.get(field) {
            return Ok(Some(value).filter(|value| !value.is_null()));
        }
        let is_slip = |key: &&String| {
            key.len().abs_diff(field.len()) <= 2 && strsim::damerau_levenshtein(&key.to_snake_case(), field) <= 1
        };
        match self.fields.keys().find(is_slip) {
            Some(slip) => Err(self.error(slip, format!("unknown field; did you mean `{field}`?"))),
            None => Ok(None),
        }
    }

    fn whole(&self, field: &str, value: &Value, range: RangeInclusive<i32>) -> Result<i32, DataError> {
        let number = value.as_i64().ok_or_else(|| format!("expected a whole number, found {value}"));
        number.and_then(|number| within(number, range)).map_err(|cause| self.error(field, cause))
    }

    pub fn optional(&self, field: &str, range: RangeInclusive<i32>) -> Result<Option<i32>, DataError> {
        self.get(field)?.map(|value| self.whole(field, value, range)).transpose()
    }

    /// A figure from 0, which is also its default, to `most`.
    pub fn figure(&self, field: &str, most: i32) -> Result<i32, DataError> {
        Ok(self.optional(field, 0..=most)?.unwrap_or(0))
    }

    /// One entry of a list of levels. A short list gives its last.
    pub fn level(&self, field: &str, index: i32, most: i32) -> Result<i32, DataError> {
        let Some(value) = self.get(field)? else { return Ok(0) };
        let levels = value.as_array().ok_or_else(|| self.error(field, "expected a list of levels"))?;
        levels.get(index as usize).or(levels.last()).map_or(Ok(0), |level| self.whole(field, level, 0..=most))
    }

    pub fn flag(&self, field: &str) -> Result<bool, DataError> {
        let read = |value: &Value| value.as_bool().ok_or_else(|| self.error(field, "expected true or false"));
        self.get(field)?.map_or(Ok(false), read)
    }

    /// The name of another row.
    pub fn reference(&self, field: &str) -> Result<Option<String>, DataError> {
        let Some(value) = self.get(field)? else { return Ok(None) };
        let name = value.as_str().ok_or_else(|| self.error(field, "expected a name"))?.to_snake_case();
        Ok(Some(name).filter(|name| !name.is_empty()))
    }

    /// The row of `table` that `field` names.
    pub fn follow<'t, 'a>(&self, field: &str, table: &'t [Row<'a>]) -> Result<Option<&'t Row<'a>>, DataError> {
        let Some(name) = self.reference(field)? else { return Ok(None) };
        let found = table.iter().find(|row| row.name == name).ok_or_else(|| {
            let nearest = table.iter().min_by_key(|row| strsim::damerau_levenshtein(&row.name, &name));
            let hint = nearest.map(|row| format!("; did you mean `{}`?", row.name)).unwrap_or_default();
            self.error(field, format!("no row is named `{name}`{hint}"))
        });
        found.map(Some)
    }
}

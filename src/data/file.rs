//! JSON files, from a folder or built in.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::DataError;

/// Ten times the largest public table.
const LARGEST_FILE_BYTES: u64 = 16 << 20;

pub(crate) struct File {
    path: String,
    pub content: Value,
}

/// A user's folder, or none. A file that it does not hold is built in.
pub(crate) struct Folder<'a> {
    path: Option<&'a Path>,
    names: Vec<&'static str>,
    hash: Option<Sha256>,
}

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>, DataError> {
    let error = |cause: String| DataError::new(path.display(), "", cause);
    if path.metadata().is_ok_and(|metadata| metadata.len() > LARGEST_FILE_BYTES) {
        return Err(error(format!("it is over the limit of {} MiB", LARGEST_FILE_BYTES >> 20)));
    }
    std::fs::read(path).map_err(|cause| error(cause.to_string()))
}

impl File {
    fn parse(path: String, bytes: &[u8]) -> Result<Self, DataError> {
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let text = str::from_utf8(json).map_err(|_| DataError::new(&path, "", "it is not UTF-8 text"))?;
        let mut content = serde_json::from_str(text).map_err(|cause| DataError::new(&path, "", cause))?;
        make_whole(&mut content);
        // Another crate may switch on serde_json's `preserve_order`, and the fingerprint must not notice.
        content.sort_all_objects();
        Ok(Self { path, content })
    }

    pub fn decode<T: DeserializeOwned>(&self) -> Result<T, DataError> {
        serde_path_to_error::deserialize(&self.content).map_err(|error| self.error(error.path(), error.inner()))
    }

    pub fn error(&self, place: impl ToString, cause: impl ToString) -> DataError {
        DataError::new(&self.path, place, cause)
    }
}

impl<'a> Folder<'a> {
    pub fn new(path: Option<&'a Path>) -> Self {
        Self { path, names: Vec::new(), hash: None }
    }

    /// A list replaces the built-in one whole. An object need hold only what differs.
    pub fn file(&mut self, (name, built_in): (&'static str, &str)) -> Result<File, DataError> {
        let mut file = File::parse(format!("built-in {name}"), built_in.as_bytes())?;
        if let Some((path, bytes)) = self.read(name)? {
            let own = File::parse(path, &bytes)?;
            self.note(name, own.content.to_string().as_bytes());
            file.path = own.path;
            overlay(&mut file.content, own.content);
        }
        Ok(file)
    }

    /// The path and content of one of the user's files.
    pub fn read(&mut self, name: &'static str) -> Result<Option<(String, Vec<u8>)>, DataError> {
        self.names.push(name);
        let path = self.path.map(|folder| folder.join(name)).filter(|path| path.exists());
        path.map(|path| Ok((path.display().to_string(), read_bytes(&path)?))).transpose()
    }

    /// Adds a file's content to the fingerprint.
    pub fn note(&mut self, name: &str, content: &[u8]) {
        self.hash.get_or_insert_with(Sha256::new).update([name.as_bytes(), content].concat());
    }

    /// SHA-256 of the user's files, whatever their spacing. A folder must hold at least one.
    pub fn fingerprint(self) -> Result<Option<String>, DataError> {
        match (self.hash, self.path) {
            (None, Some(path)) => Err(DataError::new(
                path.display(),
                "",
                format!("it is not a folder with any of {}", self.names.join(", ")),
            )),
            (hash, _) => Ok(hash.map(|hash| hex::encode(hash.finalize()))),
        }
    }
}

fn overlay(base: &mut Value, changes: Value) {
    match (base, changes) {
        (Value::Object(base), Value::Object(changes)) => {
            for (key, change) in changes {
                overlay(base.entry(key).or_insert(Value::Null), change);
            }
        }
        (base, changes) => *base = changes,
    }
}

/// Turns `5.0` into `5`, through its text since the engine has no floats.
fn make_whole(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() => {
            if let Some(Ok(whole)) = number.to_string().strip_suffix(".0").map(str::parse::<i64>) {
                *number = whole.into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Object(fields) => fields.values_mut().for_each(make_whole),
        _ => {}
    }
}

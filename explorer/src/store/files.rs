//! Lists files, and writes them without loss.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

/// The JSON files in a folder and those below it, sorted. A folder that is not there has none.
pub(crate) fn json_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_hidden =
        |entry: &walkdir::DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut paths = Vec::new();
    for entry in entries.filter_entry(|entry| !is_hidden(entry)) {
        match entry {
            Ok(entry) => paths.push(entry.into_path()),
            // Another run may have deleted it since the folder was listed.
            Err(error) if error.path().is_some_and(|path| path.symlink_metadata().is_err()) => {}
            Err(error) => return Err(error).with_context(|| format!("cannot read {}", folder.display())),
        }
    }
    paths.retain(|path| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) && !path.is_dir()
    });
    Ok(paths)
}

pub(crate) fn file_stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().display().to_string()
}

/// A reader sees the old content or the new, never a part.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, false)
}

/// The same, and it outlasts a loss of power.
pub(super) fn write_durably(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, true)
}

fn replace(path: &Path, bytes: &[u8], is_durable: bool) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        // An ordinary file gets the usual permissions, where a temporary one would be private.
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        file.write_all(bytes)?;
        if is_durable {
            file.as_file().sync_all()?;
        }
        // On Windows, only the standard library's rename replaces a file that is being read.
        let mut written = file.into_temp_path();
        fs::rename(&written, path)?;
        written.disable_cleanup(true);
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

//! Where things are in a reports folder, and how they are written without loss.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::{Finding, Recording, pretty};
use crate::engine::Subject;

const IGNORED: &str = "\
# Findings are tracked. Planted ones, and all that a run makes anew, are not.
/findings/planted-*
/canary/
/pages/
/running/
/runs/
/traces/
/trees/
/engine.log
/index.html
/junit.xml
/summary.md
.lock
.tmp*
";

#[derive(Clone, Debug)]
pub(crate) struct Reports {
    pub root: PathBuf,
}

impl Reports {
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// Makes the folder, and fails now if it cannot be written.
    pub fn prepare(&self) -> Result<()> {
        let (findings, ignore) = (self.root.join("findings"), self.root.join(".gitignore"));
        let probe = fs::create_dir_all(&findings).and_then(|()| tempfile::tempfile_in(&findings));
        probe.with_context(|| format!("cannot write to {}", findings.display()))?;
        if ignore.exists() { Ok(()) } else { write_atomically(&ignore, IGNORED.as_bytes()) }
    }

    pub fn must_exist(&self) -> Result<()> {
        let is_reports = ["findings", "runs"].iter().any(|folder| self.root.join(folder).is_dir());
        ensure!(is_reports, "{} is not a reports folder: it has neither findings/ nor runs/", self.root.display());
        Ok(())
    }

    pub fn finding_path(&self, id: &str) -> PathBuf {
        self.root.join("findings").join(format!("{id}.json"))
    }

    /// The folder that a finding's file is in, if it is in one.
    pub fn holding(finding: &Path) -> Option<Self> {
        let findings = finding.parent().filter(|folder| folder.ends_with("findings"))?;
        Some(Self::at(findings.parent()?))
    }

    pub fn finding_paths(&self) -> Result<Vec<PathBuf>> {
        json_files(&self.root.join("findings"))
    }

    /// Keeps other runs out of the folder until the result is dropped.
    pub fn lock(&self) -> Result<File> {
        let path = self.root.join(".lock");
        let file = File::options().append(true).create(true).open(&path).and_then(|file| file.lock().map(|()| file));
        file.with_context(|| format!("cannot lock {}", path.display()))
    }

    /// Joins `finding` with any stored copy, and gives the result. A stored copy that cannot be read
    /// is left as it is, and the finding goes beside it.
    pub fn add(&self, id: &str, finding: Finding, recording: Option<&Recording>) -> Result<(String, Finding)> {
        let _lock = self.lock()?;
        let mut id = id.to_owned();
        let stored = loop {
            match Some(self.finding_path(&id)).filter(|path| path.exists()).map(Finding::read).transpose() {
                Ok(stored) => break stored,
                Err(_) => id += "-again",
            }
        };
        let joined = stored.clone().map_or(finding.clone(), |stored| stored.join(finding.clone()));
        if stored.as_ref() != Some(&joined) {
            write_durably(&self.finding_path(&id), pretty(&joined).as_bytes())?;
        }
        if let Some(recording) = recording.filter(|_| joined.example() == finding.example()) {
            recording.save(self, &id)?;
        }
        Ok((id, joined))
    }

    /// Changes a stored finding, in this folder or not.
    pub fn amend(path: &Path, change: impl FnOnce(&mut Finding)) -> Result<Finding> {
        let _lock = Self::holding(path).map(|reports| reports.lock()).transpose()?;
        let old = Finding::read(path)?;
        let mut new = old.clone();
        change(&mut new);
        if new != old {
            write_durably(path, pretty(&new).as_bytes())?;
        }
        Ok(new)
    }
}

/// The JSON files in a folder, sorted. A folder that is not there has none.
pub(crate) fn json_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths: Result<Vec<_>, _> = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries.and_then(|entries| entries.map_ok(|entry| entry.path()).collect()),
    };
    let paths = paths.with_context(|| format!("cannot read {}", folder.display()))?;
    let is_json = |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    Ok(paths.into_iter().filter(|path| is_json(path) && !file_stem(path).starts_with('.')).sorted().collect())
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
        Ok(file.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// An engine's text as a safe part of a file name.
pub(crate) fn slug(text: &str) -> String {
    let words =
        text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').filter(|word| !word.is_empty());
    let slug: String = words.map(str::to_ascii_lowercase).join("-").chars().take(40).collect();
    if slug.is_empty() || slug.starts_with("planted") { format!("x{slug}") } else { slug }
}

impl Subject {
    /// Its own, and safe as the name of a file.
    pub(crate) fn file_name(&self) -> String {
        format!("{}-{}", slug(&self.name), short_hash(&self.key()))
    }
}

pub(crate) fn short_hash(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..4])
}

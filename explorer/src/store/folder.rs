//! Where things are in a reports folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::files::{json_files, write_atomically};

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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

    /// A file that cannot be read may have its name.
    pub(super) fn unused_finding_path(&self, id: &str) -> PathBuf {
        let names = std::iter::successors(Some(id.to_owned()), |name| Some(format!("{name}-again")));
        names.map(|name| self.finding_path(&name)).find(|path| !path.exists()).unwrap_or_default()
    }

    /// The reports folder that a finding's file is in, at any depth. Not every folder called `findings` is in one.
    pub fn holding(finding: &Path) -> Option<Self> {
        let is_reports = |root: &&Path| {
            let is_ours = |text: String| text.contains("/findings/planted-*");
            root.ends_with("reports")
                || root.join("runs").is_dir()
                || fs::read_to_string(root.join(".gitignore")).is_ok_and(is_ours)
        };
        let find = |path: &Path| {
            path.ancestors()
                .filter(|folder| folder.ends_with("findings"))
                .filter_map(Path::parent)
                .find(is_reports)
                .map(Self::at)
        };
        let found = find(finding).filter(|reports| reports.root != Path::new(""));
        found.or_else(|| find(&dunce::canonicalize(finding).ok()?))
    }

    pub fn finding_paths(&self) -> Result<Vec<PathBuf>> {
        json_files(&self.root.join("findings"))
    }

    /// Keeps other runs out of the folder until the result is dropped.
    pub fn lock(&self) -> Result<File> {
        let path = self.root.join(".lock");
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)
            .and_then(|file| file.lock().map(|()| file));
        file.with_context(|| format!("cannot lock {}", path.display()))
    }
}

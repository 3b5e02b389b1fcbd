//! The routes by which a player got to its `reached` regions. They are tried again before a region is called unreached.

use std::path::PathBuf;

use anyhow::Result;

use super::files::{json_files, write_atomically};
use super::folder::Reports;
use super::format::pretty;
use super::names::{short_hash, slug};
use crate::engine::Subject;
use crate::scenario::Scenario;

impl Reports {
    fn routes_folder(&self, engine: &Subject) -> PathBuf {
        self.root.join("routes").join(engine.file_name())
    }

    /// One that cannot be read is left out, and the next search that gets there replaces it.
    pub fn routes(&self, engine: &Subject) -> Result<Vec<Scenario>> {
        Ok(json_files(&self.routes_folder(engine))?.iter().filter_map(|path| Scenario::read(path).ok()).collect())
    }

    pub fn keep_route(&self, engine: &Subject, region: &str, route: &Scenario) -> Result<()> {
        let folder = self.routes_folder(engine);
        // A folder of an earlier release does not ignore them, and a run that passes must change no tracked file.
        write_atomically(&folder.join(".gitignore"), b"*\n")?;
        write_atomically(
            &folder.join(format!("{}-{}.json", slug(region), short_hash(region))),
            pretty(route).as_bytes(),
        )
    }
}

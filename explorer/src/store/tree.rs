//! The edges of an engine's latest search, for the page that draws them.
//!
//! The files are scripts, since a page that was opened from a file may load nothing else. They are
//! only ever added to, so an open page can follow a run. They are not a format that lasts.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::files::write_atomically;
use super::folder::Reports;
use super::names::short_hash;
use crate::engine::{Body, Subject};
use crate::frames::Backdrop;
use crate::search::{CoverageMap, Edge, SearchSpace};

/// Coordinates are stored as this many parts of the bounds.
const PARTS: f64 = 9999.0;

/// What the page loads first.
#[derive(Serialize, Deserialize)]
pub(crate) struct TreeHead {
    pub run: String,
    pub engine: Subject,
    pub coverage: CoverageMap,
    chunks: usize,
    pub kept_edges: u64,
    pub grown_edges: u64,
    is_growing: bool,
}

pub(crate) struct TreeLog {
    pub folder: PathBuf,
    pub head: TreeHead,
    /// Past this many, only the ways to failing edges are kept, up to a quarter as many again.
    most_edges: u64,
    /// Not yet written. Parents are counted from the first of these.
    pending: Vec<Edge>,
}

impl TreeHead {
    pub fn read(folder: &Path) -> Option<Self> {
        let text = fs::read_to_string(folder.join("head.js")).ok()?;
        serde_json::from_str(text.strip_prefix("tree.head(")?.strip_suffix(')')?).ok()
    }

    /// The folder of each engine's tree, with its head.
    pub fn all(reports: &Reports) -> Vec<(PathBuf, Self)> {
        let folders = fs::read_dir(reports.root.join("trees")).into_iter().flatten().flatten();
        folders.filter_map(|entry| Some((entry.path(), Self::read(&entry.path())?))).collect()
    }

    /// Deletes the files of the run that it heads, and nothing else.
    fn delete_chunks(&self, folder: &Path) {
        for name in self.chunk_names() {
            fs::remove_file(folder.join(name)).ok();
        }
    }

    fn chunk_names(&self) -> impl Iterator<Item = String> {
        (0..self.chunks)
            .flat_map(|chunk| ["lines", "inputs"].map(|part| self.chunk_name(part, chunk)))
            .chain([self.scene_name()])
    }

    fn scene_name(&self) -> String {
        format!("scene-{}.js", short_hash(&self.run))
    }

    fn chunk_name(&self, part: &str, chunk: usize) -> String {
        format!("{part}-{}-{chunk}.js", short_hash(&self.run))
    }

    fn save(&self, folder: &Path) -> Result<()> {
        let mut head = serde_json::to_value(self)?;
        head["key"] = short_hash(&self.run).into();
        write_atomically(&folder.join("head.js"), format!("tree.head({head})").as_bytes())
    }

    /// Copies the tree in `from` into `reports`, unless a later one is there.
    pub(super) fn copy(&self, from: &Path, reports: &Reports) -> Result<()> {
        let folder = TreeLog::folder(reports, &self.engine);
        let old = Self::read(&folder);
        if old.as_ref().is_some_and(|old| (&old.run, old.chunks) >= (&self.run, self.chunks)) {
            return Ok(());
        }
        if let Some(old) = old {
            old.delete_chunks(&folder);
        }
        for name in self.chunk_names() {
            let bytes =
                fs::read(from.join(&name)).with_context(|| format!("cannot read {name} in {}", from.display()))?;
            write_atomically(&folder.join(name), &bytes)?;
        }
        self.save(&folder)
    }
}

/// What is drawn under the edges. It is written once, since a level may be large.
fn scene(space: &SearchSpace) -> serde_json::Value {
    let (world, axes) = (space.world(), space.axes);
    let place = |body: &Body| {
        Some((axes.view(axes.to_rig(body.at)), body.radius.or(world.kinds.get(&body.kind).map(|kind| kind.radius))?))
    };
    json!({
        "name": world.name,
        "radius": world.kinds.values().next().map(|kind| kind.radius),
        "is_side_view": axes.is_side_view(),
        "backdrop": Backdrop::new(&space.config.world_index, None),
        "standing": space.first_frame.bodies.iter().filter_map(place).collect::<Vec<_>>(),
    })
}

impl TreeLog {
    fn folder(reports: &Reports, engine: &Subject) -> PathBuf {
        reports.root.join("trees").join(engine.file_name())
    }

    /// Goes on with the tree of this run, or replaces that of another.
    pub fn open(reports: &Reports, run: &str, engine: &Subject, space: &SearchSpace, most_edges: u64) -> Result<Self> {
        let folder = Self::folder(reports, engine);
        let head = match TreeHead::read(&folder) {
            Some(head) if head.run == run => TreeHead { is_growing: true, ..head },
            old => {
                if let Some(old) = old {
                    old.delete_chunks(&folder);
                }
                let head = TreeHead {
                    run: run.into(),
                    engine: engine.clone(),
                    coverage: space.coverage.blank(&space.config.world_index),
                    chunks: 0,
                    kept_edges: 0,
                    grown_edges: 0,
                    is_growing: true,
                };
                write_atomically(&folder.join(head.scene_name()), format!("tree.scene({})", scene(space)).as_bytes())?;
                head
            }
        };
        head.save(&folder)?;
        Ok(Self { folder, head, most_edges, pending: Vec::new() })
    }

    /// Takes the edges of one whole tree.
    pub fn add(&mut self, edges: Vec<Edge>, unlisted: u64) {
        let (room, before) = (self.most_edges.saturating_sub(self.head.kept_edges) as usize, self.pending.len());
        let takes_failures = self.head.kept_edges < self.most_edges.saturating_add(self.most_edges / 4);
        let mut is_kept: Vec<_> =
            (0..).zip(&edges).map(|(place, edge)| place < room || takes_failures && edge.broke.is_some()).collect();
        for (place, edge) in edges.iter().enumerate().rev() {
            if let Some(parent) = edge.parent {
                is_kept[parent] |= is_kept[place];
            }
        }
        let mut places = Vec::new();
        for (edge, is_kept) in edges.into_iter().zip(is_kept) {
            places.push(self.pending.len());
            self.pending.extend(is_kept.then(|| Edge { parent: edge.parent.map(|parent| places[parent]), ..edge }));
        }
        self.head.grown_edges += places.len() as u64 + unlisted;
        self.head.kept_edges += (self.pending.len() - before) as u64;
    }

    pub fn flush(&mut self, space: &SearchSpace, is_growing: bool) -> Result<()> {
        let edges = std::mem::take(&mut self.pending);
        // A later run that shares the folder has taken it over.
        if TreeHead::read(&self.folder).is_some_and(|head| head.run != self.head.run) {
            return Ok(());
        }
        if !edges.is_empty() {
            let bounds = space.axes.view_of(space.world().bounds);
            let (size, chunk) = (bounds.size(), self.head.chunks);
            let ends = edges.iter().flat_map(|edge| edge.line).map(|end| bounds.nearest(end) - bounds.low);
            let lines: Vec<_> = ends
                .flat_map(|end| [end.x / size.x, end.y / size.y])
                .map(|share| (share * PARTS).round() as u16)
                .collect();
            let broke: Vec<_> =
                edges.iter().enumerate().filter_map(|(place, edge)| Some((place, edge.broke.as_ref()?))).collect();
            let inputs: Vec<_> = edges.iter().map(|edge| (edge.parent, edge.ticks, &edge.events)).collect();
            for (part, text) in [
                ("lines", json!({"lines": lines, "broke": broke}).to_string()),
                ("inputs", serde_json::to_string(&inputs)?),
            ] {
                write_atomically(
                    &self.folder.join(self.head.chunk_name(part, chunk)),
                    format!("tree.{part}({chunk},{text})").as_bytes(),
                )?;
            }
            self.head.chunks += 1;
        }
        space.coverage.add_to(&mut self.head.coverage);
        self.head.is_growing = is_growing;
        self.head.save(&self.folder)
    }
}

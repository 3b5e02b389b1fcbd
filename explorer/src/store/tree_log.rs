//! Chooses which edges of a running search are kept for its page, and writes them as they come.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use rustc_hash::FxHashMap;
use serde_json::json;

use super::folder::Reports;
use super::names::short_hash;
use super::record::Record;
use super::tree::{Growth, Part, StoredTree, write_script};
use crate::engine::Subject;
use crate::frames::{Backdrop, Quantiser, packed};
use crate::scenario::Name;
use crate::search::{Edge, ReachMap, SearchSpace};

/// Past the edges that are kept anyway, each invariant keeps this many failures, with the ways to them.
const MAX_FAILURES: u64 = 1000;
/// Once those ways have added this many edges, it keeps only its first few.
const MAX_EXTRA_EDGES: u64 = 30_000;
const MIN_FAILURES: u64 = 5;
/// In the stream of coordinates, these end an edge and break a line.
const END: u16 = u16::MAX;
const BREAK: u16 = u16::MAX - 1;

pub(crate) struct TreeLog {
    pub tree: StoredTree,
    part: Part,
    ground: ReachMap,
    max_edges: u64,
    /// The edges so far of the trees that are growing, by number.
    open: FxHashMap<u64, Vec<Slot>>,
    /// Not yet written. Their parents are counted among all that were kept.
    pending: Vec<Edge>,
    /// The place in the part's findings of each tree, edge and invariant.
    failures: FxHashMap<(u64, usize, Name), usize>,
}

enum Slot {
    /// It may yet be needed, as the way to a failure.
    Spare(Box<Edge>),
    Kept(usize),
}

/// What is drawn under the edges. It is written once, since a level may be large.
fn scene(space: &SearchSpace, ground: &ReachMap) -> serde_json::Value {
    let (world_index, axes) = (&space.config.world_index, space.axes);
    let (grid, standing) = (Quantiser::new(world_index), space.root.scene.tracks.iter());
    json!({
        "name": space.world().name,
        "radius": space.radius,
        "backdrop": Backdrop::new(world_index, None),
        "standing": standing.map(|track| (axes.to_page(track.now.centre()).to_array(), track.now.radius)).collect::<Vec<_>>(),
        "grid": grid,
        "side": ground.side,
        "cells": packed(ground.middles.iter().flat_map(|&middle| grid.of(middle)).flat_map(u16::to_le_bytes)),
    })
}

impl TreeLog {
    /// Goes on with the tree of this run, or replaces that of another.
    pub fn open(
        reports: &Reports,
        record: &Record,
        engine: &Subject,
        space: &SearchSpace,
        max_edges: u64,
    ) -> Result<Self> {
        let (key, ground) = (short_hash(&record.id), ReachMap::new(space));
        let (scene, _lock) = (scene(space, &ground), reports.lock()?);
        let mut tree = StoredTree::of(reports, engine);
        let mut part = tree.parts.iter().find(|part| part.key == key).cloned().unwrap_or_else(|| Part {
            key,
            series: record.series(),
            shard: record.shard,
            started: record.started,
            engine: engine.clone(),
            limits: space.config.overrides.clone(),
            growth: Growth::Running,
            updated: record.started,
            chunks: 0,
            kept_edges: 0,
            grown_edges: 0,
            failing_edges: 0,
            findings: Vec::new(),
            kept_failures: BTreeMap::new(),
            reached: Vec::new(),
        });
        (part.growth, part.updated) = (Growth::Running, Timestamp::now());
        write_script(&tree.folder, &format!("scene-{}", part.key), &scene)?;
        part.save(&tree.folder)?;
        tree.replace_with(part.clone())?;
        let (open, failures) = Default::default();
        Ok(Self { tree, part, ground, max_edges, open, pending: Vec::new(), failures })
    }

    /// Takes the next edges of tree `number`.
    pub fn add(&mut self, number: u64, edges: Vec<Edge>, is_last: bool) {
        let mut slots = self.open.remove(&number).unwrap_or_default();
        for edge in edges {
            let has_room = self.part.kept_edges < self.max_edges.saturating_add(MAX_EXTRA_EDGES);
            let quota = if has_room { MAX_FAILURES } else { MIN_FAILURES };
            let kept = |invariant: &str| self.part.kept_failures.get(invariant).copied().unwrap_or(0);
            let is_wanted = edge.failures.iter().any(|failure| kept(&failure.invariant) < quota);
            self.part.failing_edges += u64::from(!edge.failures.is_empty());
            slots.push(Slot::Spare(Box::new(edge)));
            if is_wanted || self.part.kept_edges < self.max_edges {
                self.keep_last(number, &mut slots);
            }
        }
        if !is_last {
            self.open.insert(number, slots);
        }
    }

    /// With the way to it.
    fn keep_last(&mut self, number: u64, slots: &mut [Slot]) {
        let (mut way, mut next, mut parent) = (Vec::new(), slots.len().checked_sub(1), None);
        while let Some(place) = next.take() {
            match &slots[place] {
                Slot::Kept(kept) => parent = Some(*kept),
                Slot::Spare(edge) => {
                    way.push(place);
                    next = edge.parent;
                }
            }
        }
        for place in way.into_iter().rev() {
            let kept = self.part.kept_edges as usize;
            let Slot::Spare(edge) = std::mem::replace(&mut slots[place], Slot::Kept(kept)) else { continue };
            for failure in &edge.failures {
                *self.part.kept_failures.entry(failure.invariant.to_string()).or_default() += 1;
                self.failures.insert((number, place, failure.invariant.clone()), self.part.findings.len());
                self.part.findings.push(None);
            }
            self.pending.push(Edge { parent: parent.replace(kept), ..*edge });
            self.part.kept_edges += 1;
        }
    }

    /// Notes the finding that a failure belongs to.
    pub fn attribute(&mut self, failure: &(u64, usize, Name), finding: String) {
        if let Some(place) = self.failures.remove(failure) {
            self.part.findings[place] = Some(finding);
        }
    }

    pub fn flush(&mut self, space: &SearchSpace, grown_edges: u64, growth: Growth) -> Result<()> {
        let (edges, folder) = (std::mem::take(&mut self.pending), &self.tree.folder);
        // A later run that shares the folder has taken it over.
        if !StoredTree::keys(folder).contains(&self.part.key) {
            return Ok(());
        }
        if !edges.is_empty() {
            let (grid, key, chunk) = (Quantiser::new(&space.config.world_index), &self.part.key, self.part.chunks);
            let mut stream = Vec::new();
            for edge in &edges {
                for corner in &edge.path {
                    match corner {
                        Some(corner) => stream.extend(grid.of(*corner)),
                        None => stream.push(BREAK),
                    }
                }
                stream.push(END);
            }
            let failures =
                edges.iter().enumerate().flat_map(|(place, edge)| edge.failures.iter().map(move |own| (place, own)));
            let failures = failures.map(|(place, own)| {
                let at = own.at.map(|at| space.axes.to_page(at).to_array());
                json!({"place": place, "invariant": own.invariant, "tick": own.tick, "at": at, "restores": own.restores})
            });
            let (stream, failures) =
                (packed(stream.into_iter().flat_map(u16::to_le_bytes)), failures.collect::<Vec<_>>());
            let inputs: Vec<_> = edges.iter().map(|edge| (edge.parent, edge.ticks, &edge.events)).collect();
            write_script(folder, &format!("lines-{key}-{chunk}"), &(key, chunk, stream, failures))?;
            write_script(folder, &format!("inputs-{key}-{chunk}"), &(key, chunk, inputs))?;
            self.part.chunks += 1;
        }
        self.ground.update(space, &mut self.part.reached);
        self.part.grown_edges = grown_edges.max(self.part.kept_edges);
        (self.part.growth, self.part.updated) = (growth, Timestamp::now());
        self.part.save(folder)
    }
}

//! Delta frames: only what changed since the frame before.

use std::io::{self, Write};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::frame::{Body, Details, Frame, Margins};
use crate::scenario::number::Whole;
use crate::scenario::{Point, json};

/// A body's id, its position, and its goal if that has moved too.
#[derive(Serialize, Deserialize)]
#[serde(expecting = "an id, a position and perhaps a goal")]
pub(super) struct Move(Whole<i64>, Point, #[serde(default, skip_serializing_if = "Option::is_none")] Option<Point>);

#[derive(Default, Serialize)]
pub(crate) struct Delta {
    pub tick: u32,
    /// The bodies that changed in position or goal alone.
    pub(super) moved: Vec<Move>,
    /// The bodies that are new, or changed in any other way, whole.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) changed: Vec<Body>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) gone: Vec<Whole<i64>>,
    /// All of them, unless they are as before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) margins: Option<Margins>,
    #[serde(skip_serializing_if = "Details::is_empty")]
    pub(super) details: Details,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) refused: Vec<usize>,
}

/// Finds bodies by id, at once if they are asked for in their own order.
#[derive(Default)]
struct Finder {
    next: usize,
    places: Option<FxHashMap<i64, usize>>,
}

impl Finder {
    #[inline]
    fn find(&mut self, bodies: &[Body], id: i64) -> Option<usize> {
        if self.places.is_none()
            && let Some(ahead) = bodies[self.next..].iter().position(|body| body.id == id)
        {
            self.next += ahead + 1;
            return Some(self.next - 1);
        }
        self.places.get_or_insert_with(|| bodies.iter().map(|body| body.id).zip(0..).collect()).get(&id).copied()
    }
}

impl Delta {
    /// Turns the frame before into this one.
    pub fn apply(&mut self, frame: &mut Frame) -> Result<()> {
        let unknown = |list: &str, id: i64| format!("`{list}` has the id {id}, which the frame before has not");
        if !self.gone.is_empty() {
            self.gone.sort_unstable_by_key(|id| id.0);
            frame.bodies.retain(|body| self.gone.binary_search_by_key(&body.id, |id| id.0).is_err());
        }
        let mut finder = Finder::default();
        for &Move(Whole(id), at, goal) in &self.moved {
            let place = finder.find(&frame.bodies, id).with_context(|| unknown("moved", id))?;
            let body = &mut frame.bodies[place];
            body.at = at;
            body.goal = goal.or(body.goal);
        }
        let mut finder = Finder::default();
        for body in self.changed.drain(..) {
            match finder.find(&frame.bodies, body.id) {
                Some(place) => frame.bodies[place] = body,
                None => frame.bodies.push(body),
            }
        }
        if let Some(Margins(margins)) = self.margins.take() {
            frame.margins = margins;
        }
        frame.details = std::mem::take(&mut self.details);
        frame.tick = self.tick;
        frame.refused.clone_from(&self.refused);
        Ok(())
    }
}

/// Writes frames, as deltas where it may.
#[derive(Default)]
pub(super) struct DeltaWriter {
    /// What the reader has, if that is known.
    last: Frame,
    has_last: bool,
    delta: Delta,
}

impl DeltaWriter {
    pub fn write(&mut self, output: &mut impl Write, frame: &Frame, may_be_delta: bool) -> io::Result<()> {
        let had_last = std::mem::replace(&mut self.has_last, may_be_delta);
        if !may_be_delta {
            return json::write_line(output, frame);
        } else if !had_last || self.compare(frame).is_none() {
            self.last.clone_from(frame);
            return json::write_line(output, frame);
        }
        json::write_line(output, &self.delta)?;
        self.delta.apply(&mut self.last).map_err(io::Error::other)
    }

    /// `None` if the bodies have changed order, which a delta cannot say.
    fn compare(&mut self, frame: &Frame) -> Option<()> {
        let Self { last, delta, .. } = self;
        delta.moved.clear();
        delta.changed.clear();
        delta.gone.clear();
        let mut bodies = frame.bodies.iter().peekable();
        for old in &last.bodies {
            match bodies.next_if(|body| body.id == old.id) {
                None => delta.gone.push(Whole(old.id)),
                Some(body) if !body.differs_only_in_points(old) => delta.changed.push(body.clone()),
                Some(body) if (body.at, body.goal) != (old.at, old.goal) => {
                    delta.moved.push(Move(Whole(body.id), body.at, body.goal.filter(|_| body.goal != old.goal)))
                }
                Some(_) => {}
            }
        }
        // A body that is listed twice would replace itself, where a whole frame shows the mistake.
        let added: Vec<_> = bodies.cloned().collect();
        if !added.is_empty() && !frame.bodies.is_sorted_by(|a, b| a.id < b.id) {
            return None;
        }
        delta.changed.extend(added);
        delta.margins = (frame.margins != last.margins).then(|| Margins(frame.margins.clone()));
        delta.details.clone_from(&frame.details);
        delta.tick = frame.tick;
        delta.refused.clone_from(&frame.refused);
        Some(())
    }
}

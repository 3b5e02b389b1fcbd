//! The last two frames, body by body, with who is next to whom.

use std::mem::take;

use super::footing::Footing;
use super::neighbours;
use super::pairs::Pair;
use super::track::{BadFrame, Pose, Track};
use super::world_index::{LayerId, WorldIndex};
use crate::capacity::MAX_BODIES;
use crate::engine::{Applied, Body, Frame, State};
use crate::math::Vec2;

#[derive(Clone, Debug, Default)]
pub(crate) struct Scene {
    pub tick: u32,
    /// By rising id.
    pub tracks: Vec<Track>,
    pub pairs: Vec<Pair>,
    pub mobile_count: usize,
    /// The first frame of the mobile body that has been there longest.
    pub oldest_tick: u32,
    last_acted_on: Option<i64>,
    pub had_event: bool,
    /// Where each track was in the last frame, if a body came or went.
    pub origins: Option<Vec<Option<usize>>>,
    /// A fixed body came, went or changed.
    pub fixed_changed: bool,
    /// The longest step of any body, in its own radii, and that of any driven body, in the world's units.
    pub longest_step_radii: f64,
    pub longest_driven_step: f64,
    pub(super) candidates: Vec<[u32; 2]>,
    /// For each track, its place in the last frame's list.
    places: Vec<u32>,
}

impl Scene {
    /// Moves on to `frame`. After an error the scene is of no more use.
    pub fn advance(&mut self, world_index: &WorldIndex, frame: &Frame) -> Result<(), BadFrame> {
        self.tick = frame.tick;
        self.had_event = !frame.events.is_empty();
        self.origins = None;
        self.fixed_changed = false;
        let is_as_before = |(track, &place): (&Track, &u32)| {
            let body = &frame.bodies[place as usize];
            track.id == body.id && world_index.kinds[track.kind].name == body.kind && track.has_name_of(body)
        };
        if frame.bodies.len() != self.tracks.len() || !self.tracks.iter().zip(&self.places).all(is_as_before) {
            self.match_up(world_index, frame)?;
        }
        self.longest_step_radii = 0.0;
        self.longest_driven_step = 0.0;
        let mut list_is_stale = self.origins.is_some();
        for (index, (track, &place)) in self.tracks.iter_mut().zip(&self.places).enumerate() {
            let body = &frame.bodies[place as usize];
            track.was = track.now;
            track.has_event = false;
            track.is_crowded = false;
            track.push_length = 0.0;
            let old_angle = std::mem::replace(&mut track.angle, body.angle.unwrap_or(0.0));
            track.now = Pose::new(body, &world_index.kinds[track.kind], world_index);
            let now = &track.now;
            track.step = world_index.world.between(track.was.at, now.at);
            track.rise = now.height - track.was.height;
            if !(now.at + now.goal.unwrap_or_default() + Vec2::new(track.angle, now.height)).is_finite() {
                return Err(BadFrame::NotANumber(Box::new(body.clone())));
            } else if !(now.radius > 0.0 && now.speed >= 0.0) {
                return Err(BadFrame::Malformed(format!("body {}: its radius or speed is out of range", body.id)));
            }
            track.is_new = self.origins.as_ref().is_some_and(|origins| origins[index].is_none());
            track.step_length = if track.step == Vec2::ZERO { 0.0 } else { track.step.length() };
            if let Some(layer) = body.layer.as_ref().filter(|_| track.is_new || now.layer != track.was.layer) {
                let undeclared = |error| BadFrame::Undeclared(format!("body {}: {error}", body.id));
                world_index.check_layer(layer).map_err(undeclared)?;
            }
            if track.step_length > self.longest_step_radii * now.radius {
                self.longest_step_radii = track.step_length / now.radius;
            }
            if track.is_fixed {
                let has_moved = track.step_length > 0.0 || track.rise != 0.0 || track.angle != old_angle;
                self.fixed_changed |=
                    track.is_new || has_moved || (track.was.state == State::Ghost) != (now.state == State::Ghost);
                self.longest_driven_step = self.longest_driven_step.max(track.step_length.min(now.speed));
            }
            let (drift, skin) = (now.at - track.listed_at, track.skin());
            list_is_stale |= drift.dot(drift) > skin * skin || now.layer != track.was.layer;
            list_is_stale |= now.radius != track.was.radius || track.reach(world_index) > track.listed_reach;
        }
        if world_index.axes.has_height() {
            self.place_on_level(world_index, frame)?;
        }
        if !world_index.fatal_regions.is_empty() {
            for track in &mut self.tracks {
                track.is_finished |= world_index.fatal_regions.iter().any(|&region| track.has_met(world_index, region));
            }
        }
        if self.had_event {
            self.note_events(world_index, frame);
        }
        if list_is_stale {
            for track in &mut self.tracks {
                track.listed_at = track.now.at;
                track.listed_reach = track.reach(world_index);
            }
            neighbours::candidates(world_index, &self.tracks, &mut self.candidates)?;
        }
        self.find_pairs(world_index);
        if world_index.axes.has_height() {
            for track in self.tracks.iter_mut().filter(|track| !track.is_fixed) {
                track.has_fallen_out |= track.is_falling_out(world_index);
            }
        }
        Ok(())
    }

    fn place_on_level(&mut self, world_index: &WorldIndex, frame: &Frame) -> Result<(), BadFrame> {
        for (track, &place) in self.tracks.iter_mut().zip(&self.places) {
            track.is_finished |= track.has_fallen_out;
            if let Some(goal) = frame.bodies[place as usize].goal {
                track.goal_height = world_index.axes.to_rig(goal).z + world_index.kinds[track.kind].origin_depth;
                if let Some(misfit) = world_index.axes.misfit(goal) {
                    return Err(BadFrame::Undeclared(format!("body {}: its goal {misfit}", track.id)));
                }
            }
            if let Some(level) = world_index.level(track.now.layer).filter(|_| !track.is_fixed && !track.is_finished) {
                track.now.footing = track.footing_on(level, world_index);
            }
        }
        Ok(())
    }

    fn note_events(&mut self, world_index: &WorldIndex, frame: &Frame) {
        // A frame does not say which of its events were refused, unless they all were.
        let is_any_taken = frame.refused.len() < frame.events.len();
        let mut targets = rustc_hash::FxHashMap::default();
        for (body, event) in frame.events.iter().filter_map(|event| Some((event.body()?, event))) {
            let (steered, push_length) = targets.entry(body).or_insert((None, 0.0));
            *steered = event
                .steering()
                .filter(|_| is_any_taken)
                .map(|toward| world_index.axes.plan(toward).unit())
                .or(*steered);
            *push_length += event.push_length();
        }
        let has_spawn = frame.events.iter().any(Applied::is_spawn);
        for track in &mut self.tracks {
            track.is_displaced |= track.is_new && has_spawn && !track.is_in_spawn_area(world_index);
            if let Some(&(steered, push_length)) = track.name.as_deref().and_then(|name| targets.get(name)) {
                track.has_event = true;
                track.steered = steered.unwrap_or(track.steered);
                track.push_length = push_length;
                track.is_displaced |= push_length > 0.0;
                self.last_acted_on = Some(track.id).filter(|_| !track.is_fixed).or(self.last_acted_on);
            }
        }
    }

    /// Pairs the frame's bodies with the tracks, by id.
    fn match_up(&mut self, world_index: &WorldIndex, frame: &Frame) -> Result<(), BadFrame> {
        if frame.bodies.len() > MAX_BODIES {
            return Err(BadFrame::TooLarge(format!("it has over the limit of {MAX_BODIES} bodies")));
        }
        self.places.clear();
        self.places.extend(0..frame.bodies.len() as u32);
        self.places.sort_unstable_by_key(|&place| frame.bodies[place as usize].id);
        let (old_count, old_fixed) = (self.tracks.len(), self.tracks.len() - self.mobile_count);
        let mut old = take(&mut self.tracks).into_iter().enumerate().peekable();
        let mut origins = Vec::with_capacity(self.places.len());
        self.tracks.reserve(self.places.len());
        for body in self.places.iter().map(|&place| &frame.bodies[place as usize]) {
            if self.tracks.last().is_some_and(|last| last.id == body.id) {
                return Err(BadFrame::Malformed(format!("two bodies have the id {}", body.id)));
            }
            while old.next_if(|(_, track)| track.id < body.id).is_some() {}
            let (origin, track) =
                match old.next_if(|(_, track)| track.id == body.id).filter(|(_, track)| track.has_name_of(body)) {
                    Some((origin, track)) if world_index.kinds[track.kind].name == body.kind => (Some(origin), track),
                    // An id that now has another kind has been used again, for a new body.
                    last => {
                        let new = Track::new(body, world_index, frame.tick)?;
                        last.filter(|(_, last)| last.kind == new.kind)
                            .map_or((None, new), |(origin, last)| (Some(origin), last))
                    }
                };
            origins.push(origin);
            self.tracks.push(track);
        }
        self.mobile_count = self.tracks.iter().filter(|track| !track.is_fixed).count();
        let first_ticks = self.tracks.iter().filter(|track| !track.is_fixed).map(|track| track.first_tick);
        self.oldest_tick = first_ticks.min().unwrap_or(frame.tick);
        self.fixed_changed = self.tracks.len() - self.mobile_count != old_fixed;
        self.origins = (origins.len() != old_count || origins.contains(&None)).then_some(origins);
        Ok(())
    }

    /// Whether `frame` has the bodies as this has them, with positions within `slack`.
    pub fn shows(&self, world_index: &WorldIndex, frame: &Frame, slack: f64) -> bool {
        let is_there = |body: &Body| {
            self.track(body.id).is_some_and(|track| {
                let pose = Pose::new(body, &world_index.kinds[track.kind], world_index);
                let plain =
                    Pose { mobile_neighbours: 0, has_fixed_neighbour: false, footing: Footing::Ground, ..track.now };
                pose.centre().distance(plain.centre()) <= slack && (slack > 0.0 || pose == plain)
            })
        };
        frame.bodies.len() == self.tracks.len() && frame.bodies.iter().all(is_there)
    }

    /// Keeps a list that has one item for each track in step with them.
    pub fn carry<T: Default>(&self, items: &mut Vec<T>) {
        if let Some(origins) = &self.origins {
            *items = origins
                .iter()
                .map(|origin| origin.map_or_else(T::default, |origin| take(&mut items[origin])))
                .collect();
        }
    }

    /// The fixed bodies of one layer.
    pub fn fixed_on(&self, layer: LayerId) -> impl Iterator<Item = &Track> {
        self.tracks.iter().filter(move |track| track.is_fixed && track.now.layer == layer)
    }

    /// The mobile body that an event last acted on, or else the newest.
    pub fn last_acted_on(&self) -> Option<&Track> {
        self.last_acted_on.and_then(|id| self.track(id)).or_else(|| self.tracks.iter().rfind(|track| !track.is_fixed))
    }

    pub fn named(&self, name: &str) -> Option<&Track> {
        self.tracks.iter().find(|track| track.name.as_deref() == Some(name))
    }

    pub fn track(&self, id: i64) -> Option<&Track> {
        self.tracks.binary_search_by_key(&id, |track| track.id).ok().map(|index| &self.tracks[index])
    }

    /// The body with the id `focus` if it is mobile, or else the newest mobile one.
    #[inline]
    pub fn body_or_newest(&self, focus: Option<i64>) -> Option<&Track> {
        let focus = focus.and_then(|id| self.track(id)).filter(|track| !track.is_fixed);
        focus.or_else(|| self.tracks.iter().rfind(|track| !track.is_fixed))
    }
}

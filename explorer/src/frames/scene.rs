//! The last two frames, body by body, with who is next to whom.

use std::mem::take;

use super::world_index::KindInfo;
use super::{LayerId, WorldIndex, neighbours};
use crate::capacity::MAX_BODIES;
use crate::engine::{Body, Frame, State};
use crate::scenario::name::resolve;
use crate::scenario::{Name, Point};

/// A body in one frame, with its kind's parameters filled in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pose {
    pub at: Point,
    pub goal: Option<Point>,
    pub radius: f64,
    pub speed: f64,
    pub layer: LayerId,
    pub state: State,
    pub mobile_neighbours: u16,
    pub has_fixed_neighbour: bool,
}

/// A body in this frame and the last.
#[derive(Clone, Debug)]
pub(crate) struct Track {
    pub now: Pose,
    /// The same as `now` for a new body.
    pub was: Pose,
    /// From `was` to `now`, and the length of that.
    pub step: Point,
    pub step_length: f64,
    pub id: i64,
    pub kind: usize,
    pub team: u32,
    pub is_fixed: bool,
    pub is_new: bool,
    /// The first frame that it was in.
    first_tick: u32,
    /// An event of this step acted on it.
    pub has_event: bool,
    /// The unit vector that it was last steered in. Zero if it never was, or was let go.
    pub steered: Point,
    pub name: Option<Name>,
    /// Its place and reach when the candidate pairs were listed.
    listed_at: Point,
    pub(super) listed_reach: f64,
}

/// Two neighbours, not both fixed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pair {
    pub bodies: [u32; 2],
    /// The square of their distance as a share of the distance at which they touch.
    pub share_squared: f64,
}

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
    candidates: Vec<[u32; 2]>,
    /// For each track, its place in the last frame's list.
    places: Vec<u32>,
}

/// Why a frame cannot be judged.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BadFrame {
    #[error("{} {} has a position or goal that is not a number", .0.kind, .0.id)]
    NotANumber(Box<Body>),
    #[error("{0}")]
    Malformed(String),
    #[error("{0}")]
    TooLarge(String),
}

impl Pose {
    #[inline]
    fn new(body: &Body, kind: &KindInfo, world_index: &WorldIndex) -> Self {
        Self {
            at: body.at,
            goal: body.goal,
            radius: body.radius.unwrap_or(kind.radius),
            speed: body.speed.unwrap_or(kind.speed),
            layer: body.layer.as_ref().map_or(kind.layer, |layer| world_index.layer(layer)),
            state: body.state_or_default(),
            mobile_neighbours: 0,
            has_fixed_neighbour: false,
        }
    }

    #[inline]
    pub fn has_neighbour(&self) -> bool {
        self.mobile_neighbours > 0 || self.has_fixed_neighbour
    }
}

impl Track {
    fn new(body: &Body, world_index: &WorldIndex, tick: u32) -> Result<Self, BadFrame> {
        let Some(kind) = world_index.world.kinds.get_index_of(&body.kind) else {
            let kind = resolve("kind", &body.kind, world_index.world.kinds.keys().map(Name::as_str));
            let kind = kind.map_err(|error| BadFrame::Malformed(format!("body {}: {error}", body.id)))?;
            return Self::new(&Body { kind: kind.into(), ..body.clone() }, world_index, tick);
        };
        let now = Pose::new(body, &world_index.kinds[kind], world_index);
        Ok(Self {
            now,
            was: now,
            step: Point::ZERO,
            step_length: 0.0,
            id: body.id,
            kind,
            team: body.team.unwrap_or(0),
            is_fixed: world_index.kinds[kind].speed == 0.0,
            is_new: true,
            first_tick: tick,
            has_event: false,
            steered: Point::ZERO,
            name: body.name.clone(),
            listed_at: Point::ZERO,
            listed_reach: 0.0,
        })
    }

    /// How a message names it.
    pub fn label(&self, world_index: &WorldIndex) -> String {
        let kind = &world_index.kinds[self.kind].name;
        self.name.as_ref().map_or_else(|| format!("{kind} #{}", self.id), |name| format!("{kind} `{name}`"))
    }

    #[inline]
    pub fn was_forced(&self) -> bool {
        self.was.state == State::Forced || self.now.state == State::Forced
    }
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
            track.id == body.id && world_index.kinds[track.kind].name == body.kind
        };
        if frame.bodies.len() != self.tracks.len() || !self.tracks.iter().zip(&self.places).all(is_as_before) {
            self.match_up(world_index, frame)?;
        }
        let mut list_is_stale = self.origins.is_some();
        for (index, (track, &place)) in self.tracks.iter_mut().zip(&self.places).enumerate() {
            let body = &frame.bodies[place as usize];
            track.step = world_index.world.between(track.now.at, body.at);
            track.was = track.now;
            track.has_event = false;
            track.now = Pose::new(body, &world_index.kinds[track.kind], world_index);
            let now = &track.now;
            if !(body.at + body.goal.unwrap_or_default()).is_finite() {
                return Err(BadFrame::NotANumber(Box::new(body.clone())));
            } else if !(now.radius > 0.0 && now.speed >= 0.0) {
                return Err(BadFrame::Malformed(format!("body {}: its radius or speed is out of range", body.id)));
            }
            track.is_new = self.origins.as_ref().is_some_and(|origins| origins[index].is_none());
            track.step_length = if track.step == Point::ZERO { 0.0 } else { track.step.length() };
            self.fixed_changed |=
                track.is_fixed && (track.is_new || (track.was.state == State::Ghost) != (now.state == State::Ghost));
            let (drift, skin) = (body.at - track.listed_at, track.skin());
            list_is_stale |= drift.dot(drift) > skin * skin || now.layer != track.was.layer;
            list_is_stale |= now.radius != track.was.radius || track.reach(world_index) > track.listed_reach;
        }
        if self.had_event {
            self.note_events(frame);
        }
        if list_is_stale {
            for track in &mut self.tracks {
                track.listed_at = track.now.at;
                track.listed_reach = track.reach(world_index);
            }
            neighbours::candidates(world_index, &self.tracks, &mut self.candidates)?;
        }
        self.find_pairs(world_index);
        Ok(())
    }

    fn note_events(&mut self, frame: &Frame) {
        let mut targets = rustc_hash::FxHashMap::default();
        for (body, event) in frame.events.iter().filter_map(|event| Some((event.body()?, event))) {
            let steered = targets.entry(body).or_insert(None);
            *steered = event.steering().or(*steered);
        }
        for track in &mut self.tracks {
            if let Some(steered) = track.name.as_deref().and_then(|name| targets.get(name)) {
                track.has_event = true;
                track.steered = steered.unwrap_or(track.steered);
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
            let (origin, track) = match old.next_if(|(_, track)| track.id == body.id) {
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

    fn find_pairs(&mut self, world_index: &WorldIndex) {
        let avoidance_squared = world_index.avoidance * world_index.avoidance;
        self.pairs.clear();
        for &bodies in &self.candidates {
            let Ok([a, b]) = self.tracks.get_disjoint_mut(bodies.map(|index| index as usize)) else { continue };
            let (line, touching) = (world_index.world.between(a.now.at, b.now.at), a.now.radius + b.now.radius);
            let range = world_index.neighbour_share * touching + a.now.speed + b.now.speed;
            if line.dot(line) < range * range || line.dot(line) < avoidance_squared {
                self.pairs.push(Pair { bodies, share_squared: line.dot(line) / (touching * touching) });
                for (pose, other_is_fixed) in [(&mut a.now, b.is_fixed), (&mut b.now, a.is_fixed)] {
                    pose.has_fixed_neighbour |= other_is_fixed;
                    pose.mobile_neighbours = pose.mobile_neighbours.saturating_add((!other_is_fixed).into());
                }
            }
        }
    }

    /// Whether `frame` has the bodies as this has them.
    pub fn shows(&self, world_index: &WorldIndex, frame: &Frame) -> bool {
        let is_there = |body: &Body| {
            self.track(body.id).is_some_and(|track| {
                let pose = Pose::new(body, &world_index.kinds[track.kind], world_index);
                pose == Pose { mobile_neighbours: 0, has_fixed_neighbour: false, ..track.now }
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

    /// The neighbours of one track, each with its distance as a share of the touching distance.
    pub fn neighbours(&self, index: usize) -> impl Iterator<Item = (&Track, f64)> {
        self.pairs.iter().filter_map(move |pair| {
            let side = pair.bodies.iter().position(|&body| body as usize == index)?;
            Some((&self.tracks[pair.bodies[1 - side] as usize], pair.share_squared.sqrt()))
        })
    }

    /// The fixed bodies of one layer.
    pub fn fixed_on(&self, layer: LayerId) -> impl Iterator<Item = &Track> {
        self.tracks.iter().filter(move |track| track.is_fixed && track.now.layer == layer)
    }

    /// The mobile body that an event last acted on, or else the newest.
    pub fn last_acted_on(&self) -> Option<&Track> {
        self.last_acted_on.and_then(|id| self.track(id)).or_else(|| self.tracks.iter().rfind(|track| !track.is_fixed))
    }

    pub fn track(&self, id: i64) -> Option<&Track> {
        self.tracks.binary_search_by_key(&id, |track| track.id).ok().map(|index| &self.tracks[index])
    }
}

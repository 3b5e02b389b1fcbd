//! Turns a fuzzer's bytes into a scenario, and a scenario back into bytes.
//!
//! Every event is a record of the same size, so a change to one leaves the others as they were.

use arbitrary::{Arbitrary, Unstructured};
use smol_str::format_smolstr;

use super::SearchSpace;
use crate::checks::Invariant;
use crate::math::Vec2;
use crate::scenario::{Action, Event, Name, Scenario, Verb};

const MAX_RECORDS: usize = 64;

/// Delays below this are none, so that events often fall on one tick.
const AT_ONCE: u8 = 128;

/// An offset or a push is at most this many radii long on each axis.
const REACH_RADII: f64 = 16.0;

/// What a fuzz target spends its time on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Focus {
    /// Every event and every check. One input in eight is also held to the checks across runs.
    #[default]
    All,
    /// Mobile bodies, each spawned close to the last.
    Contact,
    /// One team, and as many fixed bodies as mobile ones, for long enough to cross the world.
    Pathing,
    /// `mirror` and `order`, on every input.
    Symmetry,
    /// `determinism` and `restore`, on every input.
    Determinism,
}

#[derive(Arbitrary, Clone, Copy, Default)]
struct EventRecord {
    delay: u8,
    verb: u8,
    /// A kind or a body.
    subject: u8,
    /// The lowest bit makes the point an offset from the last. The rest is a team or an action, and the top four bits
    /// also choose a storey.
    flags: u8,
    point: [u16; 2],
}

impl Focus {
    /// Those that read an input in different ways.
    pub(crate) const READINGS: [Self; 3] = [Self::All, Self::Contact, Self::Pathing];

    pub(crate) fn across_runs(self, input: &[u8]) -> &'static [Invariant] {
        match self {
            Self::All if input.iter().fold(0, |bits, byte| bits ^ byte) % 8 == 0 => &Invariant::ACROSS_RUNS,
            Self::Symmetry => &[Invariant::Mirror, Invariant::Order],
            Self::Determinism => &[Invariant::Determinism, Invariant::Restore],
            _ => &[],
        }
    }
}

/// What a record's numbers choose from.
struct Codec<'a> {
    space: &'a SearchSpace,
    /// `None` only lets time pass.
    verbs: Vec<Option<Verb>>,
    kinds: Vec<usize>,
    bodies: Vec<Name>,
}

impl<'a> Codec<'a> {
    fn new(space: &'a SearchSpace, focus: Focus) -> Self {
        let taken = space.world().events.iter().copied();
        let spawns = taken.clone().map(|_| Verb::Spawn).filter(|&spawn| space.world().takes(spawn));
        let (mobile, fixed) = (&space.mobile_kinds, space.fixed_kinds.iter().cycle());
        let fixed_count = match focus {
            Focus::Contact => 0,
            Focus::Pathing => mobile.len(),
            _ => space.fixed_kinds.len(),
        };
        let kinds = mobile.iter().chain(fixed.take(fixed_count)).copied().collect();
        Self {
            space,
            verbs: spawns.chain(taken).map(Some).chain([None]).collect(),
            kinds,
            bodies: space.initial_names.clone(),
        }
    }

    /// For each axis, the first value, the step, and the number of values.
    fn scales(&self, is_offset: bool) -> [(f64, f64, u32); 2] {
        let (bounds, reach, grain) = (self.space.bounds, REACH_RADII * self.space.radius, self.space.grain);
        let reach = (reach.min(bounds.size().length() / 2.0) / grain).floor() * grain;
        let (low, size) =
            if is_offset { ([-reach; 2], [2.0 * reach; 2]) } else { (bounds.low.into(), bounds.size().into()) };
        [0, 1].map(|axis| {
            let step = grain.max(size[axis] / f64::from(u16::MAX));
            (low[axis], step, (size[axis] / step) as u32 + 1)
        })
    }

    /// Zero stands for the middle, so a fuzzer's favourite bytes give exact symmetry and overlap.
    fn point(&self, numbers: [u16; 2], is_offset: bool) -> Vec2 {
        let axis = |(low, step, count): (f64, f64, u32), number: u16| {
            low + step * f64::from((u32::from(number) + count / 2) % count)
        };
        let [x, y] = self.scales(is_offset);
        Vec2::new(axis(x, numbers[0]), axis(y, numbers[1])).snapped(self.space.grain)
    }

    fn numbers(&self, point: Vec2, is_offset: bool) -> [u16; 2] {
        let axis = |(low, step, count): (f64, f64, u32), value: f64| {
            ((((value - low) / step).round() as u32).min(count - 1) + count - count / 2) % count
        };
        let [x, y] = self.scales(is_offset);
        [axis(x, point.x) as u16, axis(y, point.y) as u16]
    }

    fn action(&mut self, record: EventRecord, place: Vec2, team: u32) -> Option<Action> {
        let (space, world, subject) = (self.space, self.space.world(), usize::from(record.subject));
        let body = self.bodies.iter().rev().cycle().nth(subject % self.bodies.len().max(1)).cloned();
        let (vector, [bottom, top]) =
            (space.axes.level_vector(self.point(record.point, true)), space.config.world_index.heights);
        let place = place.at_height(bottom + (top - bottom) * f64::from(record.flags >> 4) / 15.0);
        Some(match self.verbs[usize::from(record.verb) % self.verbs.len()]? {
            Verb::Spawn => {
                let (kind, name) =
                    (self.kinds[subject.checked_rem(self.kinds.len())?], format_smolstr!("b{}", self.bodies.len()));
                let at = space.spawn_point(kind, team, place)?;
                self.bodies.push(name.clone());
                Action::Spawn { kind: space.config.world_index.kinds[kind].name.clone(), team, at, name: Some(name) }
            }
            Verb::Remove => Action::Remove { body: body? },
            Verb::Push => Action::Push { body: body?, by: vector },
            Verb::Goto => {
                Action::Goto { body: body?, to: space.goal_point(self.kinds.first().copied().unwrap_or(0), place) }
            }
            Verb::Steer => Action::Steer { body: body?, toward: vector },
            Verb::Act => {
                let (action, &[least, most]) =
                    world.actions.get_index(usize::from(record.flags / 2).checked_rem(world.actions.len())?)?;
                let value = match most - least {
                    span if span > 1.0 && least.fract() == 0.0 => f64::from(record.point[0]) % (span.floor() + 1.0),
                    span => span * f64::from(record.point[0]) / f64::from(u16::MAX),
                };
                Action::Act { body: body?, action: action.clone(), value: least + value }
            }
        })
    }

    fn record(&mut self, action: &Action) -> Option<EventRecord> {
        let (world, verb) = (self.space.world(), self.verbs.iter().position(|&verb| verb == Some(action.verb()))?);
        let body = self.bodies.iter().rev().position(|name| Some(name) == action.body());
        let plan = |point| self.space.axes.plan(point);
        let (subject, choice, point) = match action {
            Action::Spawn { kind, team, at, name } => {
                self.bodies.push(name.clone().unwrap_or_default());
                let kind = self.kinds.iter().position(|&known| Some(known) == world.kinds.get_index_of(kind));
                (kind, *team as usize, self.numbers(plan(*at), false))
            }
            Action::Remove { .. } => (body, 0, [0; 2]),
            Action::Goto { to, .. } => (body, 0, self.numbers(plan(*to), false)),
            Action::Push { by, .. } => (body, 0, self.numbers(plan(*by), true)),
            Action::Steer { toward, .. } => {
                (body, 0, self.numbers(plan(*toward).unit() * -self.scales(true)[0].0, true))
            }
            Action::Act { action, value, .. } => {
                let (place, _, range) = world.actions.get_full(action)?;
                (body, place, [(value - range[0]) as u16, 0])
            }
        };
        let [bottom, top] = self.space.config.world_index.heights;
        let storey = action
            .place()
            .map_or(0, |at| (15.0 * (self.space.axes.to_rig(at).z - bottom) / (top - bottom)).round() as u8);
        Some(EventRecord {
            delay: 0,
            verb: verb as u8,
            subject: subject? as u8,
            flags: (2 * choice) as u8 | storey.min(15) << 4,
            point,
        })
    }
}

impl SearchSpace {
    /// Any bytes give a scenario that the world admits.
    pub fn decode(&self, focus: Focus, input: &[u8]) -> Scenario {
        let (world, mut codec, mut bytes) = (self.world(), Codec::new(self, focus), Unstructured::new(input));
        let (mut events, mut tick, mut last) = (Vec::new(), 0, None);
        let records = std::iter::from_fn(|| (!bytes.is_empty()).then(|| EventRecord::arbitrary(&mut bytes).ok())?);
        for record in records.take(MAX_RECORDS) {
            tick += u32::from(record.delay.saturating_sub(AT_ONCE));
            let place = match last.filter(|_| record.flags % 2 == 1 || focus == Focus::Contact) {
                Some(last) => last + codec.point(record.point, true) * 0.25,
                None => codec.point(record.point, false),
            };
            let team = if focus == Focus::Pathing { 0 } else { u32::from(record.flags / 2) % world.teams };
            let action = codec.action(record, self.snapped_into(self.bounds, place), team);
            let is_late =
                |action: &Action| action.verb() == Verb::Spawn && world.spawn_until.is_some_and(|end| tick > end);
            if action.as_ref().is_some_and(is_late) {
                codec.bodies.pop();
            } else if let Some(action) = action {
                last = action.place().map(|at| self.axes.plan(at)).or(last);
                events.push(Event { tick, action });
            }
        }
        let rest =
            if focus == Focus::Pathing { self.horizon_ticks } else { (self.config.limits.stuck_ticks * 1.25) as u32 };
        Scenario { engine: world.name.clone(), ticks: tick + rest.min(self.horizon_ticks), events }
    }

    /// Bytes that decode to about `scenario`.
    pub fn encode(&self, focus: Focus, scenario: &Scenario) -> Vec<u8> {
        let (mut codec, mut records, mut tick) = (Codec::new(self, focus), Vec::new(), 0);
        let (wait, longest) =
            (EventRecord { verb: codec.verbs.len() as u8 - 1, ..EventRecord::default() }, u32::from(u8::MAX - AT_ONCE));
        let steps = scenario.events.iter().filter_map(|event| Some((event.tick, codec.record(&event.action)?)));
        for (due, record) in steps.chain([(scenario.ticks, wait)]) {
            let delay = due.saturating_sub(std::mem::replace(&mut tick, due));
            records.extend((0..delay / longest).take(MAX_RECORDS).map(|_| EventRecord { delay: u8::MAX, ..wait }));
            records.push(EventRecord { delay: AT_ONCE + (delay % longest) as u8, ..record });
        }
        let bytes = |EventRecord { delay, verb, subject, flags, point }| {
            [delay, verb, subject, flags].into_iter().chain(point.into_iter().flat_map(u16::to_le_bytes))
        };
        records.into_iter().take(MAX_RECORDS).flat_map(bytes).collect()
    }
}

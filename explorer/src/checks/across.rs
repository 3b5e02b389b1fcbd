//! `determinism`, `mirror`, `restore` and `order`: two runs that should be the same.

use std::ops::ControlFlow;

use anyhow::Result;

use super::checked_run::ending_violation;
use super::{CheckConfig, CheckResults, Invariant, Violation};
use crate::engine::{Body, Engine, Frame, Mirror, Request, State, Variant, World};
use crate::scenario::{Action, Event, Name, Point};

impl Invariant {
    /// How its second run differs from its first, where the engine must help.
    pub fn variant(self) -> Option<Variant> {
        [(Self::Restore, Variant::Restore), (Self::Order, Variant::Order)]
            .into_iter()
            .find(|own| own.0 == self)
            .map(|own| own.1)
    }
}

/// What is compared of a body.
#[derive(Clone, Copy, PartialEq)]
struct Row {
    id: i64,
    kind: u32,
    team: u32,
    at: Point,
    hp: Option<f64>,
    state: State,
    goal: Option<Point>,
}

/// A first run, which any number of second runs can be held to.
pub(crate) struct Comparison<'a> {
    config: &'a CheckConfig,
    events: &'a [Event],
    /// The first frame that is compared, and the last.
    from: u32,
    ticks: u32,
    /// Each frame's rows by rising id, end to end, and where each frame ends.
    rows: Vec<Row>,
    ends: Vec<usize>,
    first_frame: Frame,
    /// The first run crashed or hung.
    pub violation: Option<Violation>,
}

fn add_rows(world: &World, frame: &Frame, rows: &mut Vec<Row>) {
    let start = rows.len();
    // Looking a kind up costs more than all the rest, and most repeat the last frame's.
    let earlier = start.checked_sub(frame.bodies.len());
    for (place, body) in frame.bodies.iter().enumerate() {
        let guess = earlier.map(|earlier| rows[earlier + place].kind as usize);
        let guess = guess.filter(|&kind| world.kinds.get_index(kind).is_some_and(|(name, _)| *name == body.kind));
        let kind = guess.or_else(|| world.kinds.get_index_of(&body.kind)).map_or(u32::MAX, |kind| kind as u32);
        let &Body { id, at, hp, goal, .. } = body;
        rows.push(Row { id, kind, team: body.team.unwrap_or(0), at, hp, state: body.state_or_default(), goal });
    }
    rows[start..].sort_unstable_by_key(|row| row.id);
}

impl<'a> Comparison<'a> {
    pub fn new(config: &'a CheckConfig, events: &'a [Event], ticks: u32) -> Self {
        let (rows, ends, first_frame, violation) = Default::default();
        Self { config, events, from: 0, ticks, rows, ends, first_frame, violation }
    }

    /// Takes the next frame of the first run.
    pub fn add(&mut self, frame: &Frame) {
        if frame.tick == 0 {
            self.first_frame = frame.clone();
        }
        add_rows(self.config.world(), frame, &mut self.rows);
        self.ends.push(self.rows.len());
    }

    /// Plays the first run.
    pub fn record(engine: &mut dyn Engine, config: &'a CheckConfig, events: &'a [Event], ticks: u32) -> Result<Self> {
        Self::new(config, events, ticks).play(engine)
    }

    fn request(&self) -> Request<'a> {
        Request { from: self.from, ..Request::new(&self.config.world().name, self.events, self.ticks) }
    }

    fn play(mut self, engine: &mut dyn Engine) -> Result<Self> {
        let ending = engine.play(self.request(), &mut |frame| {
            self.add(frame);
            ControlFlow::Continue(())
        })?;
        Ok(Self { violation: ending_violation(&ending, self.from + self.ends.len() as u32), ..self })
    }

    /// Whether all the runs end on the same frame. Most differences last, and the frames before cost
    /// more than the ticks do.
    pub fn end_alike(
        engine: &mut dyn Engine,
        config: &'a CheckConfig,
        (events, ticks): (&'a [Event], u32),
        first_frame: &Frame,
    ) -> Result<bool> {
        let first = Self { from: ticks, first_frame: first_frame.clone(), ..Self::new(config, events, ticks) };
        let (first, mut is_alike) = (first.play(engine)?, true);
        for invariant in config.quick_comparisons() {
            is_alike = is_alike && first.violation.is_none() && first.compare(engine, invariant, |_| {})?.is_none();
        }
        Ok(is_alike)
    }

    /// Holds a scenario to those of `invariants` that apply.
    pub fn judge(
        engine: &mut dyn Engine,
        config: &'a CheckConfig,
        (events, ticks): (&'a [Event], u32),
        invariants: &[Invariant],
        results: &mut CheckResults,
    ) -> Result<()> {
        let invariants = invariants.iter().copied().filter(|&invariant| config.applies(invariant));
        let Some(_) = invariants.clone().next() else { return Ok(()) };
        let first = Self::record(engine, config, events, ticks)?;
        first.violation.iter().for_each(|crash| results.record(crash.clone()));
        for invariant in invariants {
            // Once two plain runs differ, so do any others, and that is no news.
            if first.violation.is_none() && !results.has(Invariant::Determinism.name(), "") {
                results.settle(invariant, first.compare(engine, invariant, |_| {})?);
            }
        }
        Ok(())
    }

    /// Plays the second run of `invariant`, shows its frames to `watch`, and gives the first difference.
    pub fn compare(
        &self,
        engine: &mut dyn Engine,
        invariant: Invariant,
        mut watch: impl FnMut(&Frame),
    ) -> Result<Option<Violation>> {
        let world = self.config.world();
        let mirror = world.mirror.filter(|_| invariant == Invariant::Mirror);
        let flipped = mirror.map(|mirror| mirrored(world, mirror, &self.first_frame, self.events));
        let events = flipped.as_deref().unwrap_or(self.events);
        let request = Request { variant: invariant.variant(), events, ..self.request() };
        let (mut rows, mut shown, mut violation) = (Vec::new(), 0, None);
        let ending = engine.play(request, &mut |frame| {
            watch(frame);
            let start = rows.len();
            add_rows(world, frame, &mut rows);
            rows.drain(..start);
            violation = match self.frame(shown) {
                Some(first) => {
                    self.difference(first, &rows, mirror).map(|pair| self.report(invariant, frame.tick, pair))
                }
                None => Some(self.report_length(invariant, frame.tick)),
            };
            shown += 1;
            if violation.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        let ended_early = || (shown < self.ends.len()).then(|| self.report_length(invariant, shown as u32));
        Ok(violation.or_else(ended_early).map(|mut violation| {
            if let Some(crash) = ending_violation(&ending, shown as u32) {
                violation.message = format!("{} In the second run: {}", violation.message, crash.message);
            }
            violation
        }))
    }

    fn frame(&self, tick: usize) -> Option<&[Row]> {
        Some(
            &self.rows
                [tick.checked_sub(1).map_or(Some(0), |last| self.ends.get(last).copied())?..*self.ends.get(tick)?],
        )
    }

    /// A body of the first run and its counterpart in the second, where they differ.
    fn difference(&self, first: &[Row], second: &[Row], mirror: Option<Mirror>) -> Option<[Option<Row>; 2]> {
        let Some(mirror) = mirror else {
            let place = (0..first.len().max(second.len())).find(|&place| first.get(place) != second.get(place))?;
            let id = first.get(place).into_iter().chain(second.get(place)).map(|row| row.id).min()?;
            return Some([first, second].map(|rows| rows.get(place).copied().filter(|row| row.id == id)));
        };
        let world = self.config.world();
        // Floats about a centre that is not zero cannot be mirrored exactly.
        let slack = if world.finest_step() == 1.0 { 0.0 } else { self.config.limits.tolerance };
        let back = |row: &Row| Row { at: mirror.place(world.bounds, row.at), team: swapped(world, row.team), ..*row };
        let is_like = |a: &Row, b: &Row| (a.kind, a.team) == (b.kind, b.team);
        let mut unmatched: Vec<_> = second.iter().map(back).rev().collect();
        let mut odd_one = None;
        for row in first {
            let is_twin = |other: &Row| is_like(row, other) && row.hp == other.hp && row.at.distance(other.at) <= slack;
            match unmatched.iter().rposition(is_twin) {
                Some(place) => _ = unmatched.remove(place),
                None => odd_one = odd_one.or(Some(*row)),
            }
        }
        let Some(row) = odd_one else { return unmatched.pop().map(|extra| [None, Some(extra)]) };
        let alike = unmatched.into_iter().filter(|other| is_like(&row, other));
        Some([Some(row), alike.min_by(|a, b| a.at.distance(row.at).total_cmp(&b.at.distance(row.at)))])
    }

    fn report(&self, invariant: Invariant, tick: u32, pair: [Option<Row>; 2]) -> Violation {
        let Some(row) = pair[0].or(pair[1]) else { return self.report_length(invariant, tick) };
        let kind = self.config.world().kinds.get_index(row.kind as usize).map_or("body", |(name, _)| name);
        let number = |value: Option<f64>| value.map_or("no".into(), |value| value.to_string());
        let point = |point: Point| format!("({}, {})", point.x, point.y);
        let [first, second] = pair.map(|own| match (own, pair) {
            (None, _) => "is absent".to_owned(),
            (Some(own), [Some(a), Some(b)]) if a.at.distance(b.at) == 0.0 && a.hp != b.hp => {
                format!("has {} hit points", number(own.hp))
            }
            (Some(own), [Some(a), Some(b)]) if a.at.distance(b.at) == 0.0 => {
                format!("is {:?} toward {}", own.state, own.goal.map_or("nothing".into(), point)).to_lowercase()
            }
            (Some(own), _) => format!("is at {}", point(own.at)),
        });
        let message = format!(
            "At tick {tick}, {kind} #{} {first} in the first run, but {second} {}.",
            row.id,
            second_run(invariant)
        );
        let (bodies, at) = (vec![row.id], Some(row.at).filter(|at| at.is_finite()));
        Violation { bodies, at, ..Violation::new(invariant.name(), "", tick, message) }
    }

    fn report_length(&self, invariant: Invariant, tick: u32) -> Violation {
        let message = format!(
            "At tick {tick}, the game has ended in only one of two runs: the first, and the one {}.",
            second_run(invariant)
        );
        Violation::new(invariant.name(), "", tick, message)
    }
}

fn second_run(invariant: Invariant) -> &'static str {
    match invariant {
        Invariant::Mirror => "in the mirrored run, mirrored back",
        Invariant::Restore => "after a snapshot",
        Invariant::Order => "with the bodies in another order",
        _ => "in the second",
    }
}

fn swapped(world: &World, team: u32) -> u32 {
    if world.teams > 1 && team < 2 { 1 - team } else { team }
}

/// The mirror image of `events`. The bodies of `first_frame` pair up by position.
fn mirrored(world: &World, mirror: Mirror, first_frame: &Frame, events: &[Event]) -> Vec<Event> {
    let twin_of = |name: &Name| {
        let body = first_frame.bodies.iter().find(|body| body.name.as_ref() == Some(name))?;
        let offset = |other: &&Body| other.at.distance(mirror.place(world.bounds, body.at));
        first_frame.bodies.iter().min_by(|a, b| offset(a).total_cmp(&offset(b)))?.name.clone()
    };
    let mut events = events.to_vec();
    for Event { action, .. } in &mut events {
        action.place_mut().into_iter().for_each(|place| *place = mirror.place(world.bounds, *place));
        action.vector_mut().into_iter().for_each(|vector| *vector = mirror.vector(*vector));
        match action {
            Action::Spawn { team, .. } => *team = swapped(world, *team),
            _ => action.body_mut().into_iter().for_each(|body| *body = twin_of(body).unwrap_or(body.clone())),
        }
    }
    events
}

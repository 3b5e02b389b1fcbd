//! What every check gets for one frame, and how it reports.

use std::fmt::Arguments;

use super::annotation::{Annotation, Figure};
use super::config::CheckConfig;
use super::episodes::Episodes;
use super::invariant::Invariant;
use super::limits::Limits;
use super::pathfinder::{Clearance, Pathfinder};
use super::results::CheckResults;
use super::violation::{Site, Violation};
use crate::engine::State;
use crate::frames::{Scene, Track};
use crate::math::{Vec2, Vec3};
use crate::scenario::Point;

pub(super) struct CheckContext<'a> {
    pub config: &'a CheckConfig,
    pub limits: &'a Limits,
    pub scene: &'a Scene,
    pub results: &'a mut CheckResults,
    pub episodes: &'a mut Episodes,
}

/// When and where a failure began.
#[derive(Clone, Copy)]
pub(super) struct Onset {
    pub tick: u32,
    pub at: Vec2,
}

impl<'a> CheckContext<'a> {
    /// Takes one reading of one body, and says whether it is broken.
    #[inline]
    pub fn record_margin(&mut self, invariant: Invariant, margin: f64) -> bool {
        self.results.record_margins(invariant, 1, margin)
    }

    /// Counts readings that the rule waives.
    #[inline]
    pub fn excuse(&mut self, invariant: Invariant, count: u64) {
        self.results.tally(invariant).excused += count;
    }

    /// Counts a reading that could not be worked out.
    pub fn give_up(&mut self, invariant: Invariant) {
        self.results.tally(invariant).given_up += 1;
    }

    /// Reports a failure of the last step. `detail` goes on from the first body's name to make the message.
    pub fn report(&mut self, invariant: Invariant, cause: &str, bodies: &[&Track], margin: f64, detail: Arguments) {
        let onset = Onset { tick: self.scene.tick, at: bodies[0].was.at };
        self.report_since(onset, (invariant, cause), bodies, margin, detail);
    }

    /// Reports a failure that has taken some ticks to show. Lends the violation back, unless it was only a repeat.
    #[cold]
    pub fn report_since(
        &mut self,
        onset: Onset,
        (invariant, cause): (Invariant, &str),
        bodies: &[&Track],
        margin: f64,
        detail: Arguments,
    ) -> Option<&mut Violation> {
        let (tick, at, ids) =
            (self.scene.tick, bodies[0].point(&self.config.world_index), bodies.iter().map(|track| track.id));
        // A fixed body does not join the episode, so a second body that goes into it is a separate failure.
        let affected = bodies[..1].iter().chain(bodies[1..].iter().filter(|track| !track.is_fixed));
        let follows = self.episodes.note(invariant.name(), affected.map(|track| track.id), onset.tick, tick);
        if self.results.should_report(invariant.name(), cause, margin, follows.is_some()) {
            let message = format!("At tick {tick}, {} at {at} {detail}.", bodies[0].label(&self.config.world_index));
            let with_fixed_body = bodies[1..].iter().any(|track| track.is_fixed);
            self.results.violations.push(Violation {
                margin,
                bodies: ids.collect(),
                at: Some(at),
                follows,
                site: Some(Site {
                    with_fixed_body,
                    has_company: self.scene.mobile_count > 1,
                    ..self.config.site(bodies[0].kind, self.point(bodies[0], onset.at))
                }),
                ..Violation::new(invariant.name(), cause, tick, message)
            });
            let since = onset.tick.min(tick.saturating_sub(1));
            let label = if since + 1 < tick { format!("since tick {since}") } else { "in one tick".into() };
            let figure = match invariant {
                Invariant::ClipThrough => {
                    let whose = if cause.starts_with("sunk") { "" } else { "its centre: " };
                    (Figure::Fault(bodies[0].now.centre()), format!("{whose}{cause}"))
                }
                Invariant::Stacking => (Figure::Fault(bodies[0].now.centre()), format!("two bodies here {label}")),
                Invariant::Bounds => (Figure::Fault(bodies[0].now.centre()), "outside the world".into()),
                Invariant::Trespass => (Figure::Fault(bodies[0].now.centre()), "it got in here".into()),
                _ => (Figure::Walk(since), label),
            };
            self.annotate(invariant, bodies[0], |_| Some(figure));
            return self.results.violations.last_mut();
        }
        None
    }

    /// Adds to the picture of a failure that has just been reported, if one is being drawn.
    #[cold]
    pub fn annotate<L: Into<String>>(
        &mut self,
        invariant: Invariant,
        track: &Track,
        figure: impl FnOnce(&Self) -> Option<(Figure, L)>,
    ) {
        let is_its_own = |seen: &Violation| seen.is(invariant) && seen.bodies.first() == Some(&track.id);
        if self.results.annotations.is_some()
            && self.results.violations.iter().any(is_its_own)
            && let Some((figure, label)) = figure(self)
        {
            let annotation = Annotation { invariant, body: track.id, figure, label: label.into() };
            self.results.annotations.get_or_insert_default().push(annotation);
        }
    }

    /// Shows the goal of `track`, and a way there from `from`.
    pub fn annotate_goal(&mut self, invariant: Invariant, track: &Track, (from, goal): (Vec3, Vec2), label: &str) {
        let end = self.nearest_image(track, goal).at_height(track.goal_height);
        self.annotate(invariant, track, |context| {
            let route = |clearance| Pathfinder::for_body(context, track, track.now.layer, clearance).route(from, end);
            Some((
                Figure::Route(
                    [Clearance::GENEROUS[0], Clearance::EXACT, Clearance::TIGHT].into_iter().find_map(route)?,
                ),
                label,
            ))
        });
        self.annotate(invariant, track, |_| Some((Figure::Goal(end), "its goal")));
    }

    /// Shows that `track` could go along `motion`.
    pub fn annotate_motion(&mut self, invariant: Invariant, track: &Track, motion: Vec2) {
        let (from, way) = (track.now.centre(), motion.unit() * (3.0 * track.now.radius));
        let route = Figure::Route(vec![from, from + way.at_height(0.0)]);
        self.annotate(invariant, track, |_| {
            (motion != Vec2::ZERO).then_some((route, "it is steered this way, which is open"))
        });
    }

    /// For a message: `at` in the engine's axes, as the position of `track` at its present height.
    pub fn point(&self, track: &Track, at: Vec2) -> Point {
        track.point_at(&self.config.world_index, at.at_height(track.now.height))
    }

    /// The same, of its last position.
    pub fn last_point(&self, track: &Track) -> Point {
        track.point_at(&self.config.world_index, track.was.centre())
    }

    /// The same, of a goal.
    pub fn goal_point(&self, track: &Track, goal: Vec2) -> Point {
        track.point_at(&self.config.world_index, goal.at_height(track.goal_height))
    }

    /// What `track` is up against.
    pub fn surroundings(&self, track: &Track) -> &'static str {
        let reach =
            self.limits.neighbour_share * track.now.radius * self.config.world_index.kinds[track.kind].outer_ratio;
        match self.config.world_index.distance_to_wall(track, &track.now, reach) {
            _ if track.now.has_fixed_neighbour => "at a fixed body",
            room if room < reach => "at a solid",
            _ if track.now.mobile_neighbours > 0 => "among other bodies",
            _ => "in the open",
        }
    }

    /// Whether a body has just appeared next to where `track` was.
    pub fn left_a_newcomer(&self, track: &Track) -> bool {
        self.scene.tracks.iter().any(|other| {
            let reach = self.limits.neighbour_share * (track.now.radius + other.now.radius) + other.now.speed;
            other.is_new && self.config.world().between(track.was.at, other.now.at).length() < reach + track.step_length
        })
    }

    /// The unit vector straight toward its goal, or else its input.
    pub fn intended_heading(&self, track: &Track) -> Vec2 {
        track.now.goal.map_or(track.steered, |goal| self.config.world().between(track.now.at, goal).unit())
    }

    /// `point`, moved by whole laps of a wrapping world to where it is nearest to `track`.
    #[inline]
    pub fn nearest_image(&self, track: &Track, point: Vec2) -> Vec2 {
        let world = self.config.world();
        if world.wrap { track.now.at + world.between(track.now.at, point) } else { point }
    }

    #[inline]
    pub fn is_steady(&self, track: &Track, goal: Option<Vec2>) -> bool {
        let reach = self.limits.steady_radii * track.now.radius;
        match goal.zip(track.now.goal).map(|(then, now)| self.config.world().between(then, now)) {
            Some(shift) => shift.dot(shift) <= reach * reach,
            None => goal == track.now.goal,
        }
    }
}

/// The margin of a count that is broken once it reaches `limit`.
#[inline]
pub(super) fn count_margin(count: f64, limit: f64) -> f64 {
    1.0 - (count + 0.5) / limit.ceil()
}

impl Track {
    #[inline]
    pub(super) fn is_ghost(&self) -> bool {
        self.now.state == State::Ghost
    }

    #[inline]
    pub(super) fn top_speed(&self) -> f64 {
        self.was.speed.max(self.now.speed)
    }
}

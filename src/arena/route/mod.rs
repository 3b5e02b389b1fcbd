//! Which way a troop heads. Everything but [`Arena::route`] works in the troop's team's view.

mod lanes;
mod search;
mod sight;

pub(crate) use search::Search;

use super::body::{Body, State};
use super::ground::{ROUNDING, Terrain};
use super::rules::Layer;
use super::target::Target;
use super::{Arena, BodyId};
use crate::fault::{Fault, Faults};
use crate::geometry::{Direction, Point};

/// A troop's last decision. Every step along it shortens the route, so deciding again would give
/// the same answer until something that it rests on has moved.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    /// What it rested on has changed.
    pub is_void: bool,
    /// The next corner, or `None` where the way to the goal is straight.
    pub corner: Option<Point>,
    /// Where the goal was.
    goal: Point,
    /// How much further the troop may be pushed before it decides again.
    pub slack: i32,
    pub bridge: Option<u8>,
}

impl Plan {
    pub const VOID: Self = Self { is_void: true, corner: None, goal: Point::new(0, 0), slack: 0, bridge: None };
}

/// A question for the router.
#[derive(Clone, Copy)]
struct Trip<'a> {
    terrain: Terrain<'a>,
    from: Point,
    to: Point,
    /// The fixed body that stands on `to`, and a distance from which `to` can be struck on any side of it.
    building: Option<(BodyId, i32)>,
    /// The bridge of the last plan.
    bridge: Option<u8>,
    faults: Faults,
}

/// The router's answer.
#[derive(Clone, Copy)]
struct Way {
    corner: Option<Point>,
    bridge: Option<u8>,
}

impl Arena {
    /// Gives a heading to a troop that walks or has an exit.
    #[inline]
    pub(super) fn route(&mut self, index: usize) {
        self.find_exit(index);
        let (body, is_due) = (&mut self.bodies[index], self.scratch.is_steering_tick);
        if body.state != State::Moving && body.exit.is_none() {
            (body.heading, body.facing) = (Direction::NONE, Direction::NONE);
            return body.delay.stop_waiting();
        }
        let is_stale = body.plan.is_void | body.is_at_corner() || is_due && body.has_strayed();
        if body.layer != Layer::Air && (is_stale || self.faults.has(Fault::BridgeDither)) {
            self.plan_route(index);
        } else if !is_due && body.facing != Direction::NONE {
            return;
        }
        let heading = self.heading(index);
        (self.bodies[index].heading, self.bodies[index].course) = (heading, heading);
    }

    #[inline]
    fn heading(&self, index: usize) -> Direction {
        let body = &self.bodies[index];
        let line = match self.fault_state.stale_route {
            Some((id, old_goal)) if self.faults.has(Fault::StaleRoute) && id == body.id => old_goal - body.at,
            _ => body.plan.corner.unwrap_or(body.destination()) - body.at,
        };
        let overflows = || ((body.goal.distance_squared(body.at) * 5 / 2) as i32) < 0;
        if self.faults.has(Fault::FarOverflow) && overflows() { -line } else { line }.direction()
    }

    fn plan_route(&mut self, index: usize) {
        let mut way = self.way_to_destination(index);
        if way.is_none() && self.give_up(index) {
            way = self.way_to_destination(index);
        }
        let body = &mut self.bodies[index];
        // A refuge may lie in a gap that is shut. It then looks for another.
        body.exit = body.exit.filter(|_| way.is_some() || body.clearance < 0);
        let way = way.unwrap_or(Way { corner: None, bridge: None });
        let corner = way.corner.map(|corner| body.team.view(corner));
        // Near a corner a small push changes the heading a lot.
        let slack = corner.map_or(body.radius, |corner| (corner - body.at).taxicab() / 4).min(body.radius / 2);
        let is_void = body.is_under_building();
        body.plan = Plan { is_void, corner, goal: body.destination(), slack: slack.max(1), bridge: way.bridge };
    }

    fn way_to_destination(&mut self, index: usize) -> Option<Way> {
        let body = &self.bodies[index];
        let terrain = Terrain::of(body, &self.rules, &self.ground);
        let (from, to) = (body.team.view(body.at), body.team.view(body.destination()));
        let mut trip = Trip { terrain, from, to, building: None, bridge: body.plan.bridge, faults: self.faults };
        let target = body.target.filter(|_| body.exit.is_none());
        let past_contact = self.rules.tuning.reach_past_contact;
        if let Some(target) =
            target.map(|target| &self.bodies[target.index as usize]).filter(|target| target.is_fixed())
        {
            trip.building = Some((target.id, body.radius + target.radius + past_contact));
        } else if let Some(Target { reach, .. }) = target.filter(|_| !terrain.is_free(to)) {
            trip.building = trip.building_under_goal(reach, past_contact);
            if trip.building.is_none() {
                // Between two obstacles, the free point on its own side will do if it is in reach.
                let points = [to + (from - to).at_most(reach / 2), to].into_iter();
                trip.to =
                    points.filter_map(|point| terrain.nearest_free(point)).find(|near| near.is_within(reach, to))?;
            }
        }
        let way = trip.by_lanes().or_else(|| self.scratch.search.shortest(trip))?;
        Some(Way { corner: way.corner.or((trip.to != to).then_some(trip.to)), ..way })
    }
}

impl Trip<'_> {
    /// The side nearest to a flyer above a building may be a long way round, so where `reach` allows, any will do.
    fn building_under_goal(&self, reach: i32, past_contact: i32) -> Option<(BodyId, i32)> {
        let mut discs = self.terrain.discs_round(self.to, 0);
        let under = discs.find(|disc| disc.at.is_within(disc.radius - self.terrain.radius, self.to))?;
        let far_side = under.at.distance(self.to) + under.radius;
        (reach > far_side + ROUNDING).then(|| (under.id, reach.min(far_side + past_contact)))
    }
}

impl Body {
    #[inline]
    fn destination(&self) -> Point {
        self.exit.unwrap_or(self.goal)
    }

    #[inline]
    fn has_strayed(&self) -> bool {
        self.plan.slack <= 0 || !self.plan.goal.is_within(self.radius / 2, self.destination())
    }

    #[inline]
    fn is_at_corner(&self) -> bool {
        let stride = if self.exit.is_some() { self.radius } else { self.speed };
        self.plan.corner.is_some_and(|corner| corner.is_within(stride, self.at))
    }
}

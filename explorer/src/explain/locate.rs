//! Finds where a failure happens, by moving its whole scenario about the world.

use anyhow::Result;
use itertools::Itertools;

use super::place::Place;
use super::variation::{Outcome, Variations};
use crate::checks::{NEAR_RADII, Site, mirrored};
use crate::engine::{Mirror, Rect};
use crate::frames::Outline;
use crate::math::{Aabb2, Vec2};
use crate::scenario::{Scenario, Verb};

/// It is tried at this many points spread over the world, and happens anywhere if it fails at this share of them.
const PROBES: u32 = 12;
const ANYWHERE_SHARE: f64 = 0.7;
/// How many other stretches of outline it is tried at.
const OUTLINE_PROBES: usize = 6;
/// The edge of an area is found to within this many radii, or this share of its distance.
const PRECISION_RADII: f64 = 0.125;
const PRECISION_SHARE: f64 = 0.04;
/// The place of a failure that cannot be moved reaches this many radii from where it was seen.
const SEEN_RADII: f64 = 2.0;
const AXES: [Vec2; 4] = [Vec2::new(1.0, 0.0), Vec2::new(-1.0, 0.0), Vec2::new(0.0, 1.0), Vec2::new(0.0, -1.0)];

/// A point on an outline, and the way from there to open ground.
#[derive(Clone, Copy)]
struct Surface {
    at: Vec2,
    normal: Vec2,
}

/// `vector`, turned by the angle from +x to the unit vector `turn`.
fn turned(vector: Vec2, turn: Vec2) -> Vec2 {
    turn * vector.x + turn.left() * vector.y
}

fn surfaces(outline: &Outline, toward: impl Fn([Vec2; 2]) -> Vec2) -> impl Iterator<Item = Surface> {
    outline.sides().map(move |[a, b]| {
        let (target, foot) = (toward([a, b]), toward([a, b]).onto(a, b));
        let normal = if a == b { (target - a).unit() } else { -(b - a).unit().left() };
        Surface { at: foot + normal * outline.radius, normal }
    })
}

impl Place {
    /// All that is known of a failure before it is moved.
    pub(super) fn around(site: Option<&Site>, bounds: Rect, radius: f64) -> Self {
        let seen = site.map(|site| Rect::new(site.at, site.at).grown(SEEN_RADII * radius));
        Self { anywhere: site.is_none(), seen, bounds, slack: radius, ..Self::default() }
    }
}

impl Variations<'_, '_> {
    pub fn locate(&mut self, site: &Site, is_exact: bool) -> Result<Place> {
        let bounds = self.space.bounds;
        let unmoved = Place::around(Some(site), self.space.world().bounds, self.radius);
        let nowhere = Place { seen: None, ..unmoved.clone() };
        if self.example.scenario.events.iter().all(|event| event.action.verb() != Verb::Spawn) {
            return Ok(unmoved);
        }
        let (mut valid, mut failing) = (0.0, Vec::new());
        for probe in (0..PROBES).map(f64::from) {
            // A Fibonacci lattice, which leaves no wide strip untried.
            let target = Vec2::of(self.space.spread((probe + 0.5) / f64::from(PROBES), (0.3 + probe * 0.618).fract()));
            let outcome = self.move_to(site, target, AXES[0])?;
            valid += f64::from(outcome.is_valid());
            failing.extend(outcome.fails().then_some(target));
        }
        if valid < f64::from(PROBES) / 3.0 {
            return Ok(unmoved);
        } else if failing.len() as f64 >= ANYWHERE_SHARE * valid {
            return Ok(Place { anywhere: true, ..nowhere });
        }

        let edges = [Outline::of_corners(bounds.corners().into(), 0.0)];
        if let Some(within) = self.near_outlines(site, site.to_solid, &self.space.solids, 1.0)? {
            return Ok(Place { near_solids: Some(within), ..nowhere });
        } else if let Some(within) = self.near_outlines(site, site.to_edge, &edges, -1.0)? {
            return Ok(Place { near_edges: Some(within), ..nowhere });
        }

        let mut area = Aabb2::new(self.plan(site), self.plan(site));
        for axis in AXES {
            area = area.including(self.plan(site) + axis * self.reach(site, axis)?);
        }
        let areas = self.with_mirror_images(self.snapped_to_bounds(area))?;
        let on_all_storeys = |area: Aabb2| self.space.axes.rect(area, self.space.config.world_index.heights);
        let is_inside = |probe: &Vec2| areas.iter().any(|area| area.grown(2.0 * self.radius).contains(*probe));
        // A failure that needs exact positions may pass by chance, so its edge means little if it also fails elsewhere.
        let is_chance = is_exact && !failing.iter().all(is_inside);
        if area.size().x.max(area.size().y) >= self.radius && self.is_moved_whole() && !is_chance {
            return Ok(Place { areas: areas.into_iter().map(on_all_storeys).collect(), ..nowhere });
        }
        let corners = areas.iter().flat_map(|area| [area.low, area.high]).chain(failing);
        let corners = corners.map(|at| self.space.axes.to_engine(at.at_height(self.space.axes.to_rig(site.at).z)));
        Ok(Place { seen: unmoved.seen.map(|seen| corners.fold(seen, Rect::including)), scattered: true, ..unmoved })
    }

    fn plan(&self, site: &Site) -> Vec2 {
        self.space.axes.plan(site.at)
    }

    /// Whether a pass elsewhere is due to the place alone. A body that chooses its own goal does not take that along,
    /// and where no body is at fault the site is a guess.
    fn is_moved_whole(&self) -> bool {
        let (world, violation) = (self.space.world(), &self.example.violation);
        (world.takes(Verb::Goto) || world.takes(Verb::Steer))
            && (!violation.bodies.is_empty() || !violation.has_exact_tick())
    }

    /// Moves the scenario so that the site comes to `target`, turned about it by `turn`. Where it does not fit in the
    /// world like that, it is also tried at the other quarter turns.
    fn move_to(&mut self, site: &Site, target: Vec2, turn: Vec2) -> Result<Outcome> {
        let (mut result, from) = (Outcome::Invalid, self.plan(site));
        for turn in AXES.map(|quarter| turned(turn, quarter)) {
            let mut is_clamped = false;
            let scenario = self.changed(|_, action| {
                is_clamped |=
                    self.transform(action, |at| target + turned(at - self.plan(site), turn), |by| turned(by, turn));
            });
            // A body that walks back to the old place, and fails there, says nothing about the new one.
            let space = self.space;
            let has_moved = |seen: &Site| {
                space.axes.plan(seen.at).distance(target) <= space.axes.plan(seen.at).distance(from) + space.grain
            };
            match self.play(scenario)? {
                Outcome::Fails(seen) if seen.site.as_ref().is_none_or(has_moved) => return Ok(Outcome::Fails(seen)),
                Outcome::Invalid => {}
                _ if is_clamped => result = Outcome::Passes,
                _ => return Ok(Outcome::Passes),
            }
        }
        Ok(result)
    }

    /// How far the failure can be moved along the unit vector `way`.
    fn reach(&mut self, site: &Site, way: Vec2) -> Result<f64> {
        let bounds = self.space.bounds;
        let farthest =
            (bounds.nearest(self.plan(site) + way * bounds.size().length()) - self.plan(site)).dot(way).max(0.0);
        let (mut fails_at, mut passes_at) = (0.0, None);
        loop {
            let distance = match passes_at {
                None if fails_at >= farthest => return Ok(farthest),
                None => (2.0 * fails_at).max(self.radius / 2.0).min(farthest),
                Some(far) if far - fails_at > (PRECISION_RADII * self.radius).max(PRECISION_SHARE * far) => {
                    f64::midpoint(fails_at, far)
                }
                Some(far) => return Ok(f64::midpoint(fails_at, far)),
            };
            match self.move_to(site, self.plan(site) + way * distance, AXES[0])?.fails() {
                true => fails_at = distance,
                false => passes_at = Some(distance),
            }
        }
    }

    /// A spawn cannot always be put as near to an edge as a body can walk.
    fn snapped_to_bounds(&self, area: Aabb2) -> Aabb2 {
        let (Aabb2 { low, high }, slack) = (self.space.bounds, 2.0 * self.radius);
        let snap = |own: f64, edge: f64| if (own - edge).abs() < slack { edge } else { own };
        let [from, to] =
            [(area.low, low), (area.high, high)].map(|(own, edge)| Vec2::new(snap(own.x, edge.x), snap(own.y, edge.y)));
        Aabb2::new(from.snapped(self.space.grain), to.snapped(self.space.grain))
    }

    /// How far from an outline it happens, if it does at most other stretches of `outlines` too. `side` is 1 if the open
    /// ground is outside them, and -1 if it is inside.
    fn near_outlines(
        &mut self,
        site: &Site,
        distance: Option<f64>,
        outlines: &[Outline],
        side: f64,
    ) -> Result<Option<f64>> {
        let facing = |surface: Surface| Surface { normal: surface.normal * side, ..surface };
        let feet = outlines.iter().flat_map(|outline| surfaces(outline, |_| self.plan(site))).map(facing);
        let nearest = feet.min_by(|a, b| a.at.distance(self.plan(site)).total_cmp(&b.at.distance(self.plan(site))));
        let Some((distance, own)) = distance.zip(nearest) else { return Ok(None) };
        let middles = outlines
            .iter()
            .flat_map(|outline| surfaces(outline, |[a, b]| a.midpoint(b) + own.normal * f64::from(a == b)));
        let is_elsewhere = |other: &Surface| {
            let is_same_wall = other.normal == own.normal && side < 0.0;
            !is_same_wall && other.at.distance(own.at) > 4.0 * self.radius && self.space.bounds.contains(other.at)
        };
        let others: Vec<_> = middles.map(facing).filter(is_elsewhere).collect();
        let (mut valid, mut failing) = (0, 0);
        for other in others.iter().step_by(others.len().div_ceil(OUTLINE_PROBES).max(1)) {
            let turn = Vec2::new(own.normal.dot(other.normal), own.normal.cross(other.normal));
            let outcome = self.move_to(site, other.at + turned(self.plan(site) - own.at, turn), turn)?;
            valid += u32::from(outcome.is_valid());
            failing += u32::from(outcome.fails());
        }
        let is_general = failing >= 2 && (failing == valid || side > 0.0 && 3 * failing >= valid);
        if !is_general {
            return Ok(None);
        }
        let within = (distance + self.reach(site, own.normal)?).max(self.radius);
        Ok(Some(within).filter(|&within| within < NEAR_RADII * self.radius))
    }

    /// A world that declares a symmetry runs the same code on each side, so the images of the area are tried too.
    fn with_mirror_images(&mut self, area: Aabb2) -> Result<Vec<Aabb2>> {
        let (world, mut areas) = (self.space.world(), vec![area]);
        let images = [Mirror::FlipY, Mirror::Rotate].into_iter().powerset().skip(1);
        for mirrors in images.filter(|_| world.mirror.is_some()) {
            let (mut scenario, mut image): (Scenario, _) = (self.example.scenario.clone(), area);
            for mirror in mirrors {
                scenario.events = mirrored(world, mirror, &self.space.first_frame, &scenario.events);
                image =
                    Aabb2::new(mirror.place(self.space.bounds, image.low), mirror.place(self.space.bounds, image.high));
            }
            areas.extend(self.play(scenario)?.fails().then_some(image));
        }
        Ok(areas)
    }
}

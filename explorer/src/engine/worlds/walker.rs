//! The walker's players and lifts.

use std::sync::Arc;

use anyhow::{Context, Result};
use jostle_engine::walker::{Brush, Cuboid, Rules, Walker};
use jostle_engine::{Faults, Vector};
use smol_str::format_smolstr;

use super::source;
use crate::engine::{
    BodyShape, Frame, Kind, Mesh, Options, Origin, Rect, Region, Shape, Simulation, Source, State, Up, World,
};
use crate::scenario::{Action, Name, Point, Verb};

const PLAYER: Name = Name::new_static("player");
const PLAYER_NAMES: [Name; 4] =
    [Name::new_static("p1"), Name::new_static("p2"), Name::new_static("p3"), Name::new_static("p4")];

pub(super) fn open(options: &Options, faults: Faults) -> Result<Source> {
    let rules = options.data.as_deref().map_or(Ok(Rules::built_in()), Rules::load)?;
    let region = |(number, region): (usize, &jostle_engine::walker::Region)| {
        let expect = serde_json::from_value(region.expect.as_str().into());
        let expect = expect.with_context(|| format!("walker.json: regions[{number}].expect"))?;
        Ok((Name::from(&region.name), Region::new(rect(region.r#box), expect)))
    };
    let regions = rules.regions().iter().enumerate().map(region).collect::<Result<_>>()?;
    let walker = Walker::with_faults(rules.clone(), faults);
    let lift_kinds = (1..=walker.lifts().len()).map(|number| format_smolstr!("lift{number}")).collect();
    Ok(source(Walk { walker, regions, lift_kinds }, options, rules.fingerprint()))
}

#[derive(Clone)]
struct Walk {
    walker: Walker,
    regions: Arc<[(Name, Region)]>,
    /// Each lift has its own size, and so its own kind.
    lift_kinds: Arc<[Name]>,
}

fn rect(cuboid: Cuboid) -> Rect {
    Rect::new(cuboid.low.into(), cuboid.high.into())
}

/// A ramp is a box whose top corners at its low end are brought down to its bottom.
fn shape(brush: &Brush) -> Shape {
    let Some((axis, sign)) = brush.rise.map(|rise| rise.axis_and_sign()) else { return Shape::Box(rect(brush.extent)) };
    let corner = |number: usize| {
        let is_high = |axis: usize| number >> axis & 1 == 1;
        let is_raised = [is_high(0), is_high(1) && is_high(axis) == (sign > 0), is_high(2)];
        Point::from(
            [0, 1, 2].map(|axis| if is_raised[axis] { brush.extent.high[axis] } else { brush.extent.low[axis] }),
        )
    };
    let quads = [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]];
    let triangles = quads.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    Shape::Mesh(Mesh { vertices: (0..8).map(corner).collect(), triangles })
}

impl Simulation for Walk {
    fn world(&self) -> World {
        let rules = self.walker.rules();
        let kind = |cuboid, speed: i32| Kind {
            spawn: false,
            ..Kind::with_shape(BodyShape::Cuboid(rect(cuboid).size().into()), speed.into())
        };
        let player = Kind {
            origin: Origin::Feet,
            fall_speed: Some(rules.fall_speed().into()),
            jump: Some(rules.jump_height().into()),
            step: Some(rules.step().into()),
            slope: Some((f64::from(rules.slope_percent()) / 100.0).atan().to_degrees()),
            ..kind(rules.shape_at([0; 3]), rules.speed())
        };
        let lifts = self.walker.lifts().iter().map(|lift| Kind {
            driven: true,
            fall_speed: Some(rules.lift_speed().into()),
            ..kind(lift.shape(), 0)
        });
        World {
            up: Some(Up::Y),
            solids: self.walker.brushes().iter().map(|brush| shape(brush).into()).collect(),
            kinds: [(PLAYER, player)].into_iter().chain(self.lift_kinds.iter().cloned().zip(lifts)).collect(),
            regions: self.regions.iter().cloned().collect(),
            actions: [("jump".into(), [1.0, 1.0])].into(),
            pathfinding: false,
            grain: Some(1.0),
            ..World::new("walker", rect(rules.bounds()), &[Verb::Steer, Verb::Act])
        }
    }

    fn apply(&mut self, action: &Action) -> bool {
        let Some(player) = PLAYER_NAMES.iter().position(|name| Some(name) == action.body()) else { return false };
        match action {
            Action::Steer { toward, .. } => {
                self.walker.steer(player, Point::new(toward.x, toward.z).to_engine_direction())
            }
            Action::Act { .. } => self.walker.jump(player),
            _ => false,
        }
    }

    fn step(&mut self) {
        self.walker.step();
    }

    fn show(&self, frame: &mut Frame) {
        for ((id, player), name) in (0..).zip(self.walker.players()).zip(PLAYER_NAMES) {
            let body = frame.body(id, PLAYER, player.feet);
            body.name = Some(name);
            body.state = Some(if player.input == Vector::ZERO { State::Holding } else { State::Moving });
        }
        for ((id, lift), kind) in (PLAYER_NAMES.len() as i64..).zip(self.walker.lifts()).zip(&*self.lift_kinds) {
            frame.body(id, kind.clone(), rect(lift.shape()).centre());
        }
    }

    fn snapshot(&self) -> Option<Self> {
        Some(self.clone())
    }
}

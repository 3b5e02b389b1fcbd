//! A tank against solid tiles. They stop its centre, and have the last word on its move.

use super::map::{Map, TILE, tile_of};
use super::{FINE, Rules, Tank};
use crate::contact::Wall;
use crate::fault::{Fault, Faults};
use crate::geometry::{COMPASS, Point, Vector};

const AXES: [Vector; 2] = [Vector::new(1, 0), Vector::new(0, 1)];

fn along(axis: usize, length: i32) -> Vector {
    Vector::new(AXES[axis].x * length, AXES[axis].y * length)
}

fn part(vector: Vector, axis: usize) -> i32 {
    [vector.x, vector.y][axis]
}

impl Tank {
    /// How far it can go along an axis, in the direction of `sign`, and stay on its tile.
    fn room(&self, axis: usize, sign: i32) -> i32 {
        let offset = part(self.at - Point::default(), axis).rem_euclid(TILE);
        if sign > 0 { TILE - 1 - offset } else { offset }
    }

    /// The solid tiles beside its own.
    pub(super) fn walls(&self, map: &Map, disc: u32) -> impl Iterator<Item = Wall> {
        let sides = [(0, -1), (1, -1), (0, 1), (1, 1)].into_iter().zip(COMPASS.into_iter().step_by(4));
        let solid = sides.filter(|&((axis, sign), _)| map.is_solid(tile_of(self.at) + along(axis, sign)));
        solid.map(move |((axis, sign), normal)| Wall { disc, normal, room: self.room(axis, sign) })
    }

    /// Takes a step that is shorter than a tile. It crosses one side of a tile at a time, in the
    /// order that it meets them, so two tiles that share only a corner leave no gap.
    #[inline]
    pub(super) fn sweep(&mut self, step: Vector, rules: &Rules, faults: Faults) {
        let (was_on_wall, end) = (std::mem::take(&mut self.is_on_wall), tile_of(self.at + step));
        if end == tile_of(self.at) || faults.has(Fault::CornerGap) && !rules.map().is_solid(end) {
            self.at = self.at + step;
            return;
        }
        let side = |axis| (2 * self.room(axis, part(step, axis)) + 1) * part(step, 1 - axis).abs();
        for axis in if side(0) <= side(1) { [0, 1] } else { [1, 0] } {
            let length = part(step, axis);
            let slips = faults.has(Fault::CornerBounce) && self.is_on_wall[1 - axis] && length.abs() > TILE / 4;
            self.is_on_wall[axis] = rules.map().is_solid(tile_of(self.at + along(axis, length))) && !slips;
            if self.is_on_wall[axis] {
                self.at = self.at + along(axis, length.signum() * self.room(axis, length).min(length.abs()));
                self.hit_wall(axis, length.signum(), was_on_wall[axis], rules);
            } else {
                self.at = self.at + along(axis, length);
            }
        }
    }

    /// A tank that is already on the wall, or comes slowly, only slides.
    fn hit_wall(&mut self, axis: usize, sign: i32, was_on_wall: bool, rules: &Rules) {
        let (impact, settings) = (part(self.velocity(), axis) * sign, &rules.settings);
        let change = match was_on_wall || impact < settings.least_wall_impact * FINE {
            true => (part(self.bounce, axis) * sign).max(0),
            false => impact * (100 + settings.wall_elasticity_percent) / 100,
        };
        self.bounce += along(axis, -sign * change);
    }
}

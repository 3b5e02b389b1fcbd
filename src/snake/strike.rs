//! The Strike: route, savings, sweep, rebuild.

use pathfinding::directed::astar::astar;

use super::{Id, Snake, Snakes};
use crate::fault::Fault;
use crate::geometry::{Point, Vector};

/// Straight steps come first, so that ties between routes always break the same way.
const STEPS: [[i32; 2]; 8] = [[0, -1], [1, 0], [0, 1], [-1, 0], [1, -1], [1, 1], [-1, 1], [-1, -1]];

/// A Strike that was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Strike {
    /// Of the shortest way from the end segment to the head.
    pub steps: usize,
    /// The cells that the head dashed.
    pub savings: usize,
}

/// Why a Strike was not made. Nothing changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Abort {
    /// The snake is gone, or is not that long.
    #[error("there is no such segment")]
    NoSuchSegment,
    /// The snake cannot pay for it.
    #[error("there is too little energy")]
    TooLittleEnergy,
    /// The body is already a shortest way.
    #[error("the shortest way has {steps} steps, which saves nothing")]
    NoSavings {
        /// Of the route.
        steps: usize,
    },
    /// Something is in the way of the dash.
    #[error("{obstacle} is in the way, {distance} cells ahead")]
    Blocked {
        /// Of the route.
        steps: usize,
        /// What is in the way.
        obstacle: Obstacle,
        /// How many cells from the head.
        distance: usize,
    },
}

/// What can stop a dash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each has its text")]
pub enum Obstacle {
    #[error("a wall")]
    Wall,
    #[error("a snail")]
    Snail,
    #[error("another snake")]
    Snake,
    #[error("the new route")]
    Route,
    #[error("its own tail")]
    Tail,
}

impl Snakes {
    /// Straightens the body from the head to segment `end`, and dashes as many cells as that saves.
    pub fn strike(&mut self, id: Id, end: usize) -> Result<Strike, Abort> {
        let place = self.snakes.iter().position(|snake| snake.id == id && end < snake.cells.len());
        let place = place.ok_or(Abort::NoSuchSegment)?;
        if self.snakes[place].energy < self.rules.strike_cost() {
            return Err(Abort::TooLittleEnergy);
        }
        self.board.set(self.snakes[place].cells.range(..=end), false);
        let (plan, snake) = (self.plan(&self.snakes[place], end), &mut self.snakes[place]);
        if let Ok((_, front)) = &plan {
            snake.cells.drain(..=end);
            for &cell in front.iter() {
                snake.cells.push_front(cell);
            }
            snake.energy -= self.rules.strike_cost();
        }
        self.board.set(&snake.cells, true);
        plan.map(|(strike, _)| strike)
    }

    /// Also gives the new front of the body, the head last. The old front is off the board.
    fn plan(&self, snake: &Snake, end: usize) -> Result<(Strike, Vec<Point>), Abort> {
        let mut front = self.route(snake.cells[end], snake.cells[0]).ok_or(Abort::NoSavings { steps: end })?;
        let steps = front.len() - 1;
        let savings = end.saturating_sub(steps + usize::from(self.faults.has(Fault::CellsNotSteps)));
        if savings == 0 {
            return Err(Abort::NoSavings { steps });
        }
        for distance in 1..=savings {
            let blocked = |obstacle| Abort::Blocked { steps, obstacle, distance };
            let cell = self.rules.cell(front[front.len() - 1] + snake.heading).ok_or(blocked(Obstacle::Wall))?;
            match self.obstacle(cell, snake, &front[..=steps]) {
                Some(_) if self.faults.has(Fault::UnsweptDash) && distance < savings => {}
                Some(Obstacle::Tail) if self.faults.has(Fault::SweepIgnoresSelf) => {}
                Some(obstacle) => return Err(blocked(obstacle)),
                None => {}
            }
            front.push(cell);
        }
        Ok((Strike { steps, savings }, front))
    }

    fn route(&self, from: Point, to: Point) -> Option<Vec<Point>> {
        let wraps = self.rules.wraps() && !self.faults.has(Fault::FlatHeuristic);
        let neighbours = |&cell: &Point| {
            let beside = STEPS.iter().filter_map(move |&[x, y]| self.rules.cell(cell + Vector::new(x, y)));
            beside.filter(|&next| !self.board.is_held(next)).map(|next| (next, 1))
        };
        astar(&from, neighbours, |&cell| self.rules.steps(to - cell, wraps), |&cell| cell == to).map(|(route, _)| route)
    }

    fn obstacle(&self, cell: Point, snake: &Snake, route: &[Point]) -> Option<Obstacle> {
        match self.board.is_held(cell) {
            false => route.contains(&cell).then_some(Obstacle::Route),
            true if snake.cells.contains(&cell) => Some(Obstacle::Tail),
            true if self.snails.iter().any(|snail| snail.1 == cell) => Some(Obstacle::Snail),
            true => Some(Obstacle::Snake),
        }
    }
}

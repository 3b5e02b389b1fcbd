//! The Strike is the one in docs/snake.md, and its route is a shortest one.

use jostle_engine::Vector;
use jostle_engine::snake::{Abort, Id, Obstacle, Rules, Snakes};
use pathfinding::directed::bfs::bfs;
use proptest::prelude::*;

use super::{Point, folder_with, seeded};

const NORTH: Vector = Vector::new(0, -1);
const HAIRPIN: [(i32, i32); 7] = [(3, 5), (3, 6), (3, 7), (2, 7), (2, 6), (2, 5), (1, 5)];

fn cells(pairs: &[(i32, i32)]) -> Vec<Point> {
    pairs.iter().map(|&(x, y)| Point::new(x, y)).collect()
}

fn grid_with(body: &[Point], wrap: bool) -> (Snakes, Id) {
    let settings = format!(r#"{{"width": 10, "height": 10, "wrap": {wrap}, "snails": []}}"#);
    let mut grid = Snakes::new(Rules::load(folder_with("snake.json", settings).path()).unwrap());
    let id = grid.place(body, NORTH).unwrap();
    (grid, id)
}

#[test]
fn a_hairpin_saves_four() {
    let (mut grid, id) = grid_with(&cells(&HAIRPIN), true);
    assert_eq!(grid.strike(id, 5).unwrap().savings, 4);
    assert_eq!(grid.snake(id).unwrap().cells, cells(&[(3, 1), (3, 2), (3, 3), (3, 4), (3, 5), (2, 5), (1, 5)]));
    assert_eq!(grid.snake(id).unwrap().energy, 4);
}

#[test]
fn a_route_goes_round_another_snake_and_the_dash_wraps() {
    let (mut grid, id) = grid_with(&cells(&[(7, 1), (7, 2), (7, 3), (6, 3), (5, 3), (5, 2), (5, 1), (4, 1)]), true);
    grid.place(&cells(&[(6, 9), (6, 0), (6, 1), (6, 2)]), NORTH).unwrap();
    assert_eq!(grid.strike(id, 6).unwrap().savings, 2);
    assert_eq!(grid.snake(id).unwrap().cells, cells(&[(7, 9), (7, 0), (7, 1), (7, 2), (6, 3), (5, 2), (5, 1), (4, 1)]));
}

#[test]
fn a_snail_aborts_the_dash_and_nothing_changes() {
    let (mut grid, id) = grid_with(&cells(&HAIRPIN), true);
    grid.add_snail(Point::new(3, 3)).unwrap();
    let before = grid.snake(id).cloned();
    assert_eq!(grid.strike(id, 5), Err(Abort::Blocked { steps: 1, obstacle: Obstacle::Snail, distance: 2 }));
    assert_eq!(grid.snake(id).cloned(), before);
}

#[test]
fn two_heads_that_want_one_cell_both_wait() {
    let (mut grid, id) = grid_with(&cells(&[(3, 5), (3, 6)]), true);
    let other = grid.place(&cells(&[(2, 4), (1, 4)]), Vector::new(1, 0)).unwrap();
    grid.step();
    assert_eq!([id, other].map(|id| grid.snake(id).unwrap().cells[0]), [Point::new(3, 5), Point::new(2, 4)]);
}

fn beside(cell: Point, wrap: bool) -> Vec<Point> {
    let all = (0..9).map(|way| cell + Vector::new(way % 3 - 1, way / 3 - 1));
    let inside = |cell: Point| Point::new(cell.x.rem_euclid(10), cell.y.rem_euclid(10));
    all.filter(|&next| wrap || inside(next) == next).map(inside).collect()
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn the_route_is_as_short_as_a_breadth_first_search_finds(
        wrap: bool,
        turns in prop::collection::vec(0..9_usize, 4..50),
        snails in prop::collection::vec((0..10, 0..10), 0..40),
        end: prop::sample::Index,
    ) {
        let mut body = vec![Point::new(1, 1)];
        for turn in turns {
            let free: Vec<_> = beside(body[body.len() - 1], wrap).into_iter().filter(|cell| !body.contains(cell)).collect();
            body.extend(free.iter().cycle().nth(turn));
        }
        let ((mut grid, id), end) = (grid_with(&body, wrap), 1 + end.index(body.len() - 1));
        let mut held: Vec<_> = cells(&snails).into_iter().filter(|&cell| grid.add_snail(cell).is_some()).collect();
        held.extend(&body[end + 1..]);
        let free = |&cell: &Point| beside(cell, wrap).into_iter().filter(|next| !held.contains(next));
        let shortest = bfs(&body[end], free, |&cell| cell == body[0]).unwrap().len() - 1;
        match grid.strike(id, end) {
            Ok(strike) => prop_assert_eq!((strike.steps, strike.savings), (shortest, end - shortest)),
            Err(Abort::NoSavings { steps } | Abort::Blocked { steps, .. }) => prop_assert_eq!(steps, shortest),
            Err(other) => panic!("{other}"),
        }
        prop_assert_eq!(grid.snake(id).unwrap().cells.len(), body.len());
    }
}

//! Troops that meet steer, push and give way as docs/arena.md says, so crowds come to rest and jams clear.

use jostle_engine::Vector;
use jostle_engine::arena::State;

use super::*;

fn steps(life: &[Body]) -> Vec<Vector> {
    life.windows(2).map(|pair| pair[1].at() - pair[0].at()).collect()
}

fn length(step: Vector) -> i32 {
    distance(Point::default() + step, Point::default())
}

/// How often it turned back between two steps that a player could see.
fn reversals(life: &[Body]) -> usize {
    let turns_back = |a: Vector, b: Vector| a.x * b.x + a.y * b.y < 0 && length(a).min(length(b)) > 4;
    steps(life).windows(2).filter(|pair| turns_back(pair[0], pair[1])).count()
}

fn pile(arena: &mut Arena, kind: &str, count: usize, at: [i32; 2]) -> Vec<BodyId> {
    (0..count).map(|_| spawn(arena, kind, 0, at)).collect()
}

fn least_gap(arena: &Arena) -> i32 {
    gaps(arena).into_iter().min().unwrap()
}

#[test]
fn a_crowd_that_stands_comes_to_rest() {
    let mut arena = new_arena();
    pile(&mut arena, "musketeer", 7, [0, -5000]);
    spawn(&mut arena, "tombstone", 1, [0, -2300]);
    spawn(&mut arena, "golem", 1, [-2500, -2500]);
    play(&mut arena, 23);
    let before = troops(&arena);
    play(&mut arena, 8);
    let settled = troops(&arena);
    play(&mut arena, 1);
    assert!(settled != before && settled[..7] == troops(&arena)[..7]);
}

#[test]
fn the_lighter_of_two_is_pushed_further() {
    let mut arena = new_arena();
    let ids = [("skeleton", 0), ("pekka", 1200)].map(|(kind, x)| spawn(&mut arena, kind, 0, [x, -5000]));
    let [light, heavy] = ids.map(|id| steps(&life(&arena, id, 20))[19].x);
    assert!(light < -30 && heavy < 20, "{light} {heavy}");
}

#[test]
fn a_walker_turns_about_in_thirteen_ticks() {
    let mut arena = new_arena();
    let goblin = spawn(&mut arena, "goblin", 0, [5100, -5000]);
    play(&mut arena, 3);
    spawn(&mut arena, "cannon", 1, [5100, -8000]);
    let walk = steps(&life(&arena, goblin, 45));
    let (last_up, first_down) = (walk.iter().rposition(|step| step.y > 0), walk.iter().position(|step| step.y < -55));
    assert!((10..=13).contains(&(first_down.unwrap() - last_up.unwrap())), "{walk:?}");
    assert_eq!(reversals(&life(&arena, goblin, 45)), 0);
}

#[test]
fn two_that_meet_head_on_pass_without_stopping() {
    let mut arena = new_arena();
    let ids = [(0, -4000), (1, -2000)].map(|(team, y)| spawn(&mut arena, "giant", team, [5100, y]));
    let [south, north] = ids.map(|id| life(&arena, id, 170));
    assert!(south[170].at().y > north[170].at().y + 1500);
    assert!(steps(&south)[20..].iter().all(|&step| length(step) > 3));
    assert!(south.iter().zip(&north).all(|(a, b)| distance(a.at(), b.at()) > 1400));
}

#[test]
fn three_that_make_for_one_gap_go_through_in_turn() {
    let mut arena = new_arena();
    let mut giants = pile(&mut arena, "giant", 2, [-7000, -10000]);
    spawn(&mut arena, "cannon", 0, [-7000, -10000]);
    giants.extend(pile(&mut arena, "giant", 1, [-7000, -10000]));
    play(&mut arena, 450);
    assert!(giants.iter().all(|&id| arena.body(id).unwrap().at().y > -9000), "{:?}", troops(&arena));
}

#[test]
fn one_in_a_dead_end_comes_out_before_another_goes_in() {
    let mut arena = new_arena();
    let ids =
        [("knight", [-2000, 14200]), ("hog_rider", [-1600, 13000])].map(|(kind, at)| spawn(&mut arena, kind, 1, at));
    spawn(&mut arena, "tombstone", 1, [-3000, 12800]);
    play(&mut arena, 320);
    assert!(ids.iter().all(|&id| arena.body(id).unwrap().at().y < 12500), "{:?}", troops(&arena));
}

#[test]
fn a_column_crosses_a_bridge_without_crushing() {
    let mut arena = new_arena();
    let ids = pile(&mut arena, "giant", 12, [2000, -5000]);
    play(&mut arena, 40);
    for _ in 0..650 {
        arena.step();
        assert!(least_gap(&arena) > 1200);
    }
    assert!(ids.iter().filter_map(|&id| arena.body(id)).all(|body| body.at().y > -1200), "{:?}", troops(&arena));
}

#[test]
fn a_pile_in_a_corner_opens_at_any_size() {
    for count in [30, 90, 150] {
        let mut arena = new_arena();
        pile(&mut arena, "knight", count, [8400, -15400]);
        play(&mut arena, 80);
        assert!(least_gap(&arena) > 800, "{count}");
    }
}

#[test]
fn a_packed_line_buckles_and_does_not_bounce() {
    let mut arena = new_arena();
    let ids: Vec<_> = (0..15).map(|place| spawn(&mut arena, "mega_minion", 0, [-5000, 7900 + 120 * place])).collect();
    assert!(ids.iter().all(|&id| reversals(&life(&arena, id, 40)) < 7));
    play(&mut arena, 26);
    assert!(least_gap(&arena) > 960, "{:?}", troops(&arena));
}

#[test]
fn a_squad_in_a_corner_opens_without_scattering() {
    let mut arena = new_arena();
    pile(&mut arena, "knight", 5, [8000, -15400]);
    play(&mut arena, 30);
    assert!(gaps(&arena).iter().all(|gap| (950..3000).contains(gap)), "{:?}", troops(&arena));
}

/// Contact alone leaves two of them wedged against each other, beside a way out that only just fits.
#[test]
fn a_pocket_that_no_push_leads_out_of_is_emptied() {
    let mut arena = new_arena();
    spawn(&mut arena, "tombstone", 0, [-2609, -15400]);
    spawn(&mut arena, "tombstone", 0, [1321, -15400]);
    let ids = pile(&mut arena, "pekka", 6, [-500, -15200]);
    play(&mut arena, 60);
    let places: Vec<_> = ids.iter().map(|&id| arena.body(id).unwrap().at()).collect();
    assert!(places.iter().all(|&a| places.iter().filter(|&&b| distance(a, b) < 1200).count() == 1), "{places:?}");
}

#[test]
fn jumpers_that_meet_do_not_bounce_on_the_bank() {
    let mut arena = new_arena();
    spawn(&mut arena, "hog_rider", 1, [0, 1000]);
    let hog = spawn(&mut arena, "hog_rider", 0, [0, -1000]);
    assert!(reversals(&life(&arena, hog, 120)) < 3);
}

#[test]
fn two_that_are_knocked_together_along_a_bank_do_not_shake() {
    let mut arena = new_arena();
    let [skeleton, giant] = [("skeleton", 0), ("giant", -1000)].map(|(kind, x)| spawn(&mut arena, kind, 0, [x, 0]));
    arena.push(skeleton, Vector::new(-8000, 0)).unwrap();
    arena.push(giant, Vector::new(6000, 9000)).unwrap();
    let flight = life(&arena, giant, 35);
    assert!(flight[20].state() == State::Forced && reversals(&flight) < 3);
}

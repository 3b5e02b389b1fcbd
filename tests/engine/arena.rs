//! The arena plays by the rules in docs/arena.md.

use jostle_engine::Vector;
use jostle_engine::arena::{Layer, Outcome, Refusal, State};

use super::*;

fn hit_ticks(life: &[Body]) -> Vec<usize> {
    (1..life.len()).filter(|&tick| life[tick].hp() < life[tick - 1].hp()).collect()
}

fn first_stand(life: &[Body]) -> usize {
    life.iter().position(|body| body.state() == State::Holding).unwrap()
}

fn without(towers: &[&str]) -> Arena {
    let mut arena = new_arena();
    towers.iter().for_each(|name| arena.remove(tower(&arena, name)).unwrap());
    arena
}

fn duel(kinds: [&str; 2], y: i32) -> [Vec<Body>; 2] {
    let mut arena = new_arena();
    [spawn(&mut arena, kinds[0], 0, [0, -y]), spawn(&mut arena, kinds[1], 1, [0, y])].map(|id| life(&arena, id, 450))
}

#[test]
fn two_that_both_force_their_way_do_not_pass_through_each_other() {
    let mut arena = new_arena();
    spawn(&mut arena, "giant", 0, [-8200, -1000]);
    spawn(&mut arena, "giant", 1, [-8200, 1000]);
    for _ in 0..300 {
        arena.step();
        assert!(gaps(&arena)[0] > 750, "{:?}", troops(&arena));
    }
}

#[test]
fn the_ground_and_kinds_are_as_documented() {
    let (arena, rules) = (new_arena(), Rules::built_in());
    assert_eq!(rules.layout().bounds().high, Point::new(8400, 15400));
    assert_eq!(rules.kinds().count(), 21);
    assert_eq!(arena.body(tower(&arena, "left1")).unwrap().at(), Point::new(-5100, 10200));
    for (name, figures) in
        [("giant", (750, 18, Layer::Ground)), ("minion", (500, 45, Layer::Air)), ("cannon", (600, 0, Layer::Ground))]
    {
        let kind = rules.kind(rules.kind_named(name).unwrap());
        assert_eq!((kind.radius, kind.speed, kind.layer), figures);
    }
}

#[test]
fn piles_part_as_soon_as_they_have_deployed() {
    for (count, ticks) in [(2, 2), (5, 3), (10, 10)] {
        let mut arena = new_arena();
        (0..count).for_each(|_| _ = spawn(&mut arena, "knight", 0, [0, -5000]));
        play(&mut arena, 19);
        assert!(gaps(&arena).iter().all(|&gap| gap == 0));
        play(&mut arena, ticks);
        assert!(gaps(&arena).iter().all(|&gap| gap >= 950), "{count}");
        play(&mut arena, 21 - ticks);
        assert!(gaps(&arena).iter().all(|&gap| gap >= 990), "{count}");
    }
}

#[test]
fn five_barbarians_stay_together() {
    let mut arena = new_arena();
    (0..5).for_each(|_| _ = spawn(&mut arena, "barbarian", 0, [-3000, -6000]));
    for _ in 0..80 {
        arena.step();
        let places = troops(&arena);
        assert!(places.iter().all(|a| places.iter().all(|b| a.x - b.x < 3000)));
        assert!(gaps(&arena).iter().sum::<i32>() / 10 < 2520);
    }
}

#[test]
fn the_shorter_route_beats_the_nearer_bridge() {
    let mut arena = without(&["right1"]);
    let giant = spawn(&mut arena, "giant", 0, [2000, -5000]);
    let walk = life(&arena, giant, 150);
    assert!(walk.is_sorted_by_key(|body| -body.at().x));
    assert!((-200..=250).contains(&walk[150].at().x));
}

#[test]
fn a_new_target_switches_the_bridge() {
    let mut arena = new_arena();
    let giant = spawn(&mut arena, "giant", 0, [1000, -9000]);
    play(&mut arena, 60);
    arena.remove(tower(&arena, "right1")).unwrap();
    let walk = life(&arena, giant, 740);
    assert!(walk[0].at().x > 1000);
    assert!(walk.iter().find(|body| body.at().y > 0).unwrap().at().x < 0);
}

#[test]
fn a_tie_goes_left_and_stays_so() {
    let mut arena = without(&["left1", "right1"]);
    let knight = spawn(&mut arena, "knight", 0, [0, -5000]);
    let walk = life(&arena, knight, 300);
    assert!(walk.iter().filter(|body| body.at().y < -1600).is_sorted_by_key(|body| -body.at().x));
    assert!(walk[300].at().y > -1200 && walk[300].at().x < 0);
}

#[test]
fn equal_knights_trade_blows_and_fall_on_one_tick() {
    let [south, north] = duel(["knight"; 2], 2000);
    let hits = hit_ticks(&south);
    assert!(south.iter().map(Body::hp).eq(north.iter().map(Body::hp)) && south.len() < 450);
    assert_eq!((hits[0] - first_stand(&south), south[hits[0]].hp()), (14, 1564));
    assert!(hits.windows(2).all(|pair| pair[1] - pair[0] == 24));
}

#[test]
fn equal_musketeers_fall_on_one_tick() {
    let [south, north] = duel(["musketeer"; 2], 2500);
    assert!(south.iter().map(Body::hp).eq(north.iter().map(Body::hp)));
    assert_eq!(hit_ticks(&south).iter().map(|&tick| south[tick].hp()).collect::<Vec<_>>(), [607, 344, 81]);
    assert!((30..=34).contains(&hit_ticks(&south)[0]) && south.len() < 150);
}

#[test]
fn a_musketeer_always_hits_a_knight_first() {
    for y in (1200..2700).step_by(100) {
        let [musketeer, knight] = duel(["musketeer", "knight"], y);
        assert!(hit_ticks(&knight)[0] < *hit_ticks(&musketeer).first().unwrap_or(&usize::MAX), "{y}");
    }
}

#[test]
fn a_pekka_winds_up_for_26_ticks() {
    let mut arena = new_arena();
    let pekka = spawn(&mut arena, "pekka", 0, [5100, 8400]);
    assert_eq!(hit_ticks(&life(&arena, tower(&arena, "right1"), 120))[0], first_stand(&life(&arena, pekka, 120)) + 26);
}

#[test]
fn a_flyer_does_not_move_a_walker() {
    let mut arena = new_arena();
    let knight = spawn(&mut arena, "knight", 0, [-2000, -5000]);
    let alone = life(&arena, knight, 100);
    spawn(&mut arena, "mega_minion", 0, [-2000, -5000]);
    assert!(life(&arena, knight, 100).iter().map(Body::at).eq(alone.iter().map(Body::at)));
}

#[test]
fn a_building_pulls_a_giant() {
    let mut arena = new_arena();
    let giant = spawn(&mut arena, "giant", 0, [5100, 2000]);
    spawn(&mut arena, "tombstone", 1, [0, 4000]);
    assert!(life(&arena, giant, 100)[100].at().x < 4200);
}

#[test]
fn an_idle_match_is_a_draw_at_tick_9600() {
    let mut arena = new_arena();
    play(&mut arena, 9700);
    assert_eq!((arena.tick(), arena.outcome()), (9600, Some(Outcome::Draw)));
}

#[test]
fn a_lead_in_crowns_wins_at_tick_3600() {
    let mut arena = without(&["left1"]);
    play(&mut arena, 4000);
    assert_eq!((arena.tick(), arena.outcome()), (3600, Some(Outcome::Won(Team::South))));
}

#[test]
fn both_sides_can_take_a_tower_on_one_tick() {
    let mut arena = new_arena();
    spawn(&mut arena, "pekka", 0, [5100, 8000]);
    spawn(&mut arena, "pekka", 1, [5100, -8000]);
    for _ in 0..200 {
        arena.step();
        assert_eq!(arena.crowns(Team::South), arena.crowns(Team::North));
    }
    assert_eq!(arena.crowns(Team::South), 1);
}

#[test]
fn ids_rise_and_a_great_fight_leaves_no_dead() {
    let mut arena = new_arena();
    let place = |number: i32| [number / 2 % 10 * 1100 - 5000, (number % 2 * 2 - 1) * (1500 + number / 20 * 500)];
    let ids: Vec<_> = (0..200).map(|number| spawn(&mut arena, "archer", number as usize % 2, place(number))).collect();
    assert!(ids.is_sorted_by(|a, b| a < b));
    for _ in 0..600 {
        arena.step();
        assert!(arena.bodies().iter().all(|body| body.hp() > 0));
    }
    assert!(arena.bodies().len() < 100);
    assert!(spawn(&mut arena, "knight", 0, [0, -5000]) > ids[199]);
}

#[test]
fn cards_cost_elixir() {
    let mut arena = new_arena();
    let (pekka, at) = (arena.rules().kind_named("pekka").unwrap(), Point::new(0, -5000));
    assert_eq!(arena.play(pekka, Team::South, at), Err(Refusal::TooLittleElixir));
    play(&mut arena, 2 * 56);
    arena.play(pekka, Team::South, at).unwrap();
    assert_eq!(Team::BOTH.map(|team| arena.elixir(team)), [0, 7]);
}

#[test]
fn a_building_may_shut_one_bridge_but_not_both() {
    let mut arena = new_arena();
    let tombstone = arena.rules().kind_named("tombstone").unwrap();
    let mut build = |x, y| arena.spawn(tombstone, Team::South, Point::new(x, y)).err();
    assert_eq!(build(0, -2000), Some(Refusal::OnRiver));
    assert_eq!(build(5100, -9000), Some(Refusal::OnFixedBody));
    assert_eq!(build(5100, -2200), None);
    assert_eq!(build(-5100, -2200), Some(Refusal::ClosesRing));
}

#[test]
fn a_flyer_above_a_building_is_neared_from_the_troops_own_side() {
    for x in [-5400, 5400] {
        let mut arena = new_arena();
        spawn(&mut arena, "cannon", 1, [0, 6000]);
        spawn(&mut arena, "cannon", 1, [0, 7300]);
        spawn(&mut arena, "balloon", 0, [0, 6000]);
        let archer = spawn(&mut arena, "archer", 1, [x, 6000]);
        let walk = life(&arena, archer, 60);
        assert_eq!(walk[first_stand(&walk)].at(), Point::new(4980 * x.signum(), 6000));
    }
}

#[test]
fn a_jumper_that_takes_off_pushes_nobody() {
    let mut arena = new_arena();
    let knight = spawn(&mut arena, "knight", 1, [300, -1900]);
    let hog = spawn(&mut arena, "hog_rider", 0, [0, -1200]);
    assert_eq!(life(&arena, hog, 20)[20].layer(), Layer::Jump);
    assert_eq!(life(&arena, knight, 20)[20].at(), Point::new(300, -1900));
}

/// The only way out of this pile is along the bank, so those that leave it are all in one line.
#[test]
fn two_that_leave_a_crush_carry_no_third_between_them() {
    let folder = folder_with("arena.json", r#"{"bridges": [{"x": 1500, "width": 1600}], "river_half_width": 3000}"#);
    let mut arena = Arena::new(Rules::load(folder.path()).unwrap());
    for tick in 0..9 {
        let golem = spawn(&mut arena, "golem", 0, [-7000, -1000]);
        play(&mut arena, u32::from(tick > 0));
        arena.remove(golem).unwrap();
    }
    play(&mut arena, 40);
    let mut stacked_ticks = vec![0; gaps(&arena).len()];
    for _ in 0..30 {
        for (ticks, gap) in stacked_ticks.iter_mut().zip(gaps(&arena)) {
            *ticks = if gap < 100 { *ticks + 1 } else { 0 };
            assert!(*ticks < 10);
        }
        arena.step();
    }
}

#[test]
fn a_push_stops_at_the_river() {
    let mut arena = new_arena();
    let golem = spawn(&mut arena, "golem", 0, [0, -2000]);
    arena.push(golem, Vector::new(0, 6000)).unwrap();
    assert_eq!(life(&arena, golem, 100).iter().map(|body| body.at().y).max(), Some(-1200));
}

#[test]
fn the_dead_leave_their_broods() {
    for (parent, children) in [("golem", 2), ("tombstone", 4)] {
        let mut arena = new_arena();
        let id = spawn(&mut arena, parent, 0, [0, -6000]);
        arena.remove(id).unwrap();
        assert_eq!(troops(&arena).len(), children);
    }
}

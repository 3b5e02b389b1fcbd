//! The same orders give the same bits: again, after a snapshot, in any order of storage, in any build.

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use sha2::{Digest, Sha256};

use super::*;

fn mixed_scene() -> Arena {
    let mut arena = new_arena();
    let rules = arena.rules().clone();
    for (number, (kind, _)) in (0..).zip(rules.kinds().filter(|(_, kind)| !kind.is_tower)) {
        arena.spawn(kind, Team::South, Point::new(700 * number - 6500, -4000 - number % 2 * 2000)).unwrap();
        arena.spawn(kind, Team::North, Point::new(6000 - 650 * number, 4500 + number % 2 * 2000)).unwrap();
    }
    play(&mut arena, 500);
    arena
}

fn assert_repeats(times: usize, scene: impl Fn() -> Arena) {
    let first = scene().state_hash();
    assert_ne!(first, new_arena().state_hash());
    assert!((1..times).all(|_| scene().state_hash() == first));
}

#[test]
fn a_4v4_repeats() {
    assert_repeats(100, || {
        let mut arena = new_arena();
        for (x, kind) in (3000..).step_by(900).zip(["knight", "archer", "giant", "minion"]) {
            spawn(&mut arena, kind, 0, [x, -3000]);
            spawn(&mut arena, kind, 1, [x + 300, 3500]);
        }
        play(&mut arena, 400);
        arena
    });
}

#[test]
fn a_mixed_scene_repeats() {
    assert_repeats(50, mixed_scene);
}

#[test]
fn a_whole_match_repeats() {
    assert_repeats(10, || {
        let mut arena = new_arena();
        for kind in ["knight", "archer", "skeleton", "minion"].iter().cycle().take(32) {
            spawn(&mut arena, kind, 0, [4000, -3000]);
            spawn(&mut arena, kind, 1, [4000, 3000]);
            play(&mut arena, 300);
        }
        assert_eq!(arena.tick(), 9600);
        arena
    });
}

/// CI runs this in both profiles. A change of the rules changes the hash, and must say so in the changelog.
#[test]
fn the_hash_is_pinned() {
    assert_eq!(
        hex::encode(mixed_scene().state_hash()),
        "1439bd1be80f1b73f5bb1b1121870932ff8c48651749e5cdf9d9d8ee321c6305"
    );
}

/// The same for what one scene seldom has: piles, pockets between buildings, banks, corners and knockbacks.
#[test]
fn the_hash_is_pinned_in_tight_places() {
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let (mut all, rules) = (Sha256::new(), Rules::built_in());
    let (buildings, troops): (Vec<_>, Vec<_>) =
        rules.kinds().filter(|(_, kind)| !kind.is_tower).partition(|(_, kind)| kind.is_fixed());
    for centre in
        [[8400, 15400], [0, 14500], [5100, 0], [-6300, 1200], [0, -1200], [-6500, -10200]].iter().cycle().take(90)
    {
        let mut arena = new_arena();
        let mut draw = |count: usize| rng.next_u32() as usize % count;
        for kinds in [&buildings, &troops].iter().cycle().take(12) {
            let [x, y] = centre.map(|axis| axis + draw(7000) as i32 - 3500);
            let (kind, team) = (kinds[draw(kinds.len())].0, Team::BOTH[draw(2)]);
            let last = (0..=draw(5)).filter_map(|_| arena.spawn(kind, team, Point::new(x, y)).ok()).last();
            if let Some(id) = last.filter(|_| draw(3) == 0) {
                arena.push(id, Point::new(centre[0], centre[1]) - Point::new(x, y)).ok();
            }
            play(&mut arena, draw(20) as u32);
        }
        play(&mut arena, 150);
        all.update(arena.state_hash());
    }
    assert_eq!(hex::encode(all.finalize()), "a4a82a2c19d163614fab1cd0751c61e46f16b831b2345010f102d356a069ad38");
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn snapshots_and_order_change_nothing(spawns in prop::collection::vec((2..21_usize, 0..2_usize, 2000..8000, -5000..5000), 2..120)) {
        let mut plain = new_arena();
        for (kind, team, x, y) in spawns {
            let kind = plain.rules().kinds().nth(kind).unwrap().0;
            plain.spawn(kind, Team::BOTH[team], Point::new(x, y)).ok();
        }
        let mut shuffled = plain.clone();
        for _ in 0..120 {
            plain.step();
            shuffled = shuffled.clone();
            shuffled.reorder();
            shuffled.step();
        }
        prop_assert_eq!(plain.state_hash(), shuffled.state_hash());
    }
}

//! Players fall, jump, climb and ride, and are never in a solid.

use jostle_engine::Vector;
use jostle_engine::walker::{Rules, Walker};
use proptest::prelude::*;

use super::*;

/// A floor with `more` on it, and one player at the origin.
fn level(more: &str, lifts: &str) -> Walker {
    let text = format!(
        r#"{{"bounds": [-9000, -9000, -9000, 9000, 9000, 9000], "starts": [[0, 0, 0]], "regions": [], "lifts": [{lifts}],
        "brushes": [{more} {{"box": [-8000, -10, -8000, 8000, 0, 8000]}}]}}"#
    );
    Walker::new(Rules::load(folder_with("walker.json", text).path()).unwrap())
}

/// The first player's feet after each tick.
fn walk(world: &mut Walker, toward: [i32; 2], ticks: usize) -> Vec<[i32; 3]> {
    world.steer(0, Vector::new(toward[0], toward[1]));
    let step = |_| {
        world.step();
        world.players()[0].feet
    };
    (0..ticks).map(step).collect()
}

#[test]
fn a_step_is_climbed_and_a_higher_ledge_is_not() {
    let end =
        |height| walk(&mut level(&format!(r#"{{"box": [1000, 0, -900, 7000, {height}, 900]}},"#), ""), [1, 0], 30)[29];
    assert_eq!(end(300), [3000, 300, 0]);
    assert_eq!(end(301), [600, 0, 0]);
}

#[test]
fn a_ramp_is_climbed_unless_it_is_steep() {
    let ramp = |height| format!(r#"{{"box": [1000, 0, -900, 4000, {height}, 900], "rises": "+x"}},"#);
    let top = |height| walk(&mut level(&ramp(height), ""), [1, 0], 45).iter().map(|feet| feet[1]).max().unwrap();
    assert_eq!(top(3000), 3000);
    assert!(top(4000) <= 300);
}

#[test]
fn a_wall_is_slid_along() {
    let [x, _, z] = walk(&mut level(r#"{"box": [500, 0, -8000, 510, 3000, 8000]},"#, ""), [1, 1], 40)[39];
    assert!(x == 100 && z > 2700, "{x} {z}");
}

#[test]
fn a_jump_ends_under_a_ceiling_and_lands_on_a_thin_floor() {
    let heights = |more| {
        let mut world = level(more, "");
        world.step();
        world.jump(0);
        let heights: Vec<_> = walk(&mut world, [0, 0], 40).iter().map(|feet| feet[1]).collect();
        (*heights.iter().max().unwrap(), heights[39])
    };
    assert!(matches!(heights(""), (1200..1450, 0)));
    assert_eq!(heights(r#"{"box": [-900, 2300, -900, 900, 2310, 900]},"#), (500, 0));
}

#[test]
fn a_lift_carries_its_rider_up_and_down() {
    let mut world = level("", r#"{"box": [-900, -200, -900, 900, 0, 900], "travel": 2000}"#);
    let heights: Vec<_> = walk(&mut world, [0, 0], 190).iter().map(|feet| feet[1]).collect();
    assert_eq!((heights.iter().max(), heights.last()), (Some(&2000), Some(&0)));
}

#[test]
fn a_start_in_a_solid_is_refused() {
    let error = Rules::load(folder_with("walker.json", r#"{"starts": [[25000, 0, 4500]]}"#).path()).unwrap_err();
    assert!(error.to_string().contains("walker.json: starts[0]"), "{error}");
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn players_stay_in_the_level_and_apart_and_a_clone_goes_on_alike(
        moves in prop::collection::vec((0..2_usize, -9..10, -9..10, any::<bool>(), 1..80), 1..40),
    ) {
        let mut world = Walker::new(Rules::built_in());
        for (player, x, z, jumps, ticks) in moves {
            world.steer(player, Vector::new(x, z));
            if jumps {
                world.jump(player);
            }
            let mut clone = world.clone();
            for _ in 0..ticks {
                world.step();
                clone.step();
                let [a, b] = [0, 1].map(|player| world.players()[player].feet);
                prop_assert_eq!([a, b], [0, 1].map(|player| clone.players()[player].feet));
                prop_assert!((0..3).any(|axis| (a[axis] - b[axis]).abs() >= [800, 1800, 800][axis]));
                for [x, y, z] in [a, b] {
                    prop_assert!(y >= -2000 && [x, z].iter().all(|along| (400..=31_600).contains(along)));
                }
            }
        }
    }
}

//! Tanks touch as circles, part without chance, and read Bolo's maps.

use jostle_engine::tanks::{Map, Rules, Tanks, Terrain};
use jostle_engine::{Fault, Faults, Vector};
use proptest::prelude::*;

use super::{Point, distance, folder_with, seeded};

/// A pillbox, a base and a start, then one run: a building, a mined road, and three tiles of grass.
const MAP: &[u8] = b"BMAPBOLO\x01\x01\x01\x01\x0c\x14\xff\x0f\x32\x0d\x14\xff\x5a\x5a\x5a\x0e\x14\x04\x07\x14\x0a\x0f\x10\xc9\x70\x04\xff\xff\xff";

/// Open road, with starts on these tiles.
fn road(starts: &[(usize, usize)], faults: Faults) -> Tanks {
    let row = |y| (0..80).map(|x| if starts.contains(&(x, y)) { '>' } else { '=' }).collect::<String>();
    let settings = serde_json::json!({"map": (0..40).map(row).collect::<Vec<_>>(), "start_room_tiles": 0});
    Tanks::with_faults(Rules::load(folder_with("tanks.json", settings.to_string()).path()).unwrap(), faults)
}

#[test]
fn sixteen_tanks_on_two_starts_come_apart_without_jitter() {
    let mut tanks = road(&[(20, 20), (60, 20)], Faults::default());
    for (x, y) in [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)] {
        for near in [0, 20_000] {
            let id = tanks.spawn(0, Point::new(near, 5000)).unwrap();
            tanks.steer(id, Vector::new(x, y));
        }
    }
    assert!(tanks.tanks().iter().all(|tank| tank.is_no_clip));
    let (mut last_steps, mut reversals) = ([Vector::ZERO; 16], [0; 16]);
    for _ in 0..200 {
        let before = tanks.clone();
        tanks.step();
        for (place, (was, now)) in before.tanks().iter().zip(tanks.tanks()).enumerate() {
            let (step, last) = (now.at - was.at, std::mem::replace(&mut last_steps[place], now.at - was.at));
            reversals[place] += i32::from(step.x * last.x + step.y * last.y < 0);
        }
    }
    assert!(reversals.iter().all(|&count| count <= 1), "{reversals:?}");
    for tank in tanks.tanks() {
        assert!(!tank.is_no_clip);
        assert!(tanks.tanks().iter().all(|other| other.id == tank.id || distance(other.at, tank.at) > 256));
    }
}

#[test]
fn tanks_300_apart_on_a_diagonal_touch_only_as_boxes() {
    let touches = |faults| {
        let mut tanks = road(&[(5, 5), (6, 6)], faults);
        let ids = [0, 9000].map(|near| tanks.spawn(0, Point::new(near, near)).unwrap());
        tanks.push(ids[0], Vector::new(50, 50));
        let touch_counts: Vec<_> = (0..100)
            .map(|_| {
                tanks.step();
                tanks.touches().len()
            })
            .collect();
        (touch_counts.iter().sum::<usize>(), distance(tanks.tanks()[0].at, tanks.tanks()[1].at))
    };
    let (count, apart) = touches(Faults::default());
    assert!(count == 0 && (285..=315).contains(&apart), "{count} {apart}");
    assert_eq!(touches([Fault::BoxContact].into_iter().collect()).0 > 0, cfg!(feature = "faults"));
}

#[test]
fn a_tank_gains_a_quarter_a_tick_up_to_the_top_speed() {
    let mut tanks = road(&[(5, 5)], Faults::default());
    let id = tanks.spawn(0, Point::new(0, 0)).unwrap();
    tanks.steer(id, Vector::new(1, 0));
    for tick in 1..100 {
        tanks.step();
        assert_eq!(tanks.tank(id).unwrap().speed_quarters, tick.min(64));
    }
}

#[test]
fn a_bolo_map_is_read() {
    let map = Map::from_bolo("island.map", MAP).unwrap();
    let row: Vec<_> = (10..16).map(|x| map.terrain(Point::new(x, 20))).collect();
    assert_eq!(
        row,
        [Terrain::Building, Terrain::Road, Terrain::Grass, Terrain::Grass, Terrain::Grass, Terrain::DeepSea]
    );
    assert!(map.is_solid(Point::new(12, 20)) && !map.is_solid(Point::new(13, 20)));
    assert_eq!((map.runs, map.bases.len(), map.starts[0].tile), (1, 1, Point::new(14, 20)));
}

#[test]
fn a_cut_or_foreign_map_gives_its_offset() {
    for length in 0..MAP.len() {
        let error = Map::from_bolo("island.map", &MAP[..length]).unwrap_err().to_string();
        assert!(error.starts_with(&format!("island.map: offset {length}: the file is cut short")), "{error}");
    }
    assert!(Map::from_bolo("photo", b"BMP...").unwrap_err().to_string().contains("offset 2: it is not a Bolo map"));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_damaged_map_is_read_or_refused_with_an_offset(place in 0..MAP.len(), byte: u8) {
        let mut bytes = MAP.to_vec();
        bytes[place] = byte;
        prop_assert!(Map::from_bolo("map", &bytes).err().is_none_or(|error| error.to_string().contains("offset")));
    }
}

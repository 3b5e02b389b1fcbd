//! Levels of rooms from a seed, each sound or with one slip. Lengths are millimetres, and y is up.

use itertools::iproduct;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

pub const ROOM: i32 = 16_000;
const PANEL: i32 = 4000;
const WALL_HEIGHT: i32 = 5900;
const HALF_WALL: i32 = 150;
const DOOR: i32 = 1600;

pub type Extent = [i32; 6];

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Slip {
    Hole,
    Gap,
    Panel,
    Crate,
    Jumps,
    Pit,
    Door,
    /// A sound level.
    None,
}

pub struct Level {
    pub rooms: i32,
    pub slip: Slip,
    pub solids: Vec<Extent>,
    /// It is drawn, and stops nobody.
    pub ghost: Option<Extent>,
    pub start: [i32; 3],
    pub vault: Extent,
    pub exit: Extent,
}

type Room = [i32; 2];

/// A wall of a room: its west one along z, or its north one along x.
type Wall = (Room, bool);

impl Slip {
    /// The invariant that it breaks.
    pub fn invariant(self) -> Option<&'static str> {
        match self {
            Self::Hole | Self::Gap | Self::Jumps => Some("fell"),
            Self::Panel => Some("clip-through"),
            Self::Crate => Some("trespass"),
            Self::Pit => Some("trapped"),
            Self::Door => Some("unreached"),
            Self::None => None,
        }
    }
}

fn within([column, row]: Room, [x0, y0, z0, x1, y1, z1]: Extent) -> Extent {
    let [x, z] = [column * ROOM, row * ROOM];
    [x + x0, y0, z + z0, x + x1, y1, z + z1]
}

fn part_of((room, is_west): Wall, [from, to]: [i32; 2], [bottom, top]: [i32; 2]) -> Extent {
    within(
        room,
        if is_west {
            [-HALF_WALL, bottom, from, HALF_WALL, top, to]
        } else {
            [from, bottom, -HALF_WALL, to, top, HALF_WALL]
        },
    )
}

/// The walls with doors: a random tree over the rooms, and the last room that it came to, which has only one.
fn doors(rng: &mut ChaCha8Rng, rooms: i32) -> (Vec<Wall>, Room) {
    let (mut is_joined, mut doors, mut last) = (vec![false; (rooms * rooms) as usize], Vec::new(), [0, 0]);
    let mut frontier = vec![([0, 0], None)];
    while !frontier.is_empty() {
        let (room @ [x, z], door): (Room, Option<Wall>) = frontier.swap_remove(rng.random_range(0..frontier.len()));
        if room.iter().all(|place| (0..rooms).contains(place))
            && !std::mem::replace(&mut is_joined[(z * rooms + x) as usize], true)
        {
            doors.extend(door);
            last = room;
            frontier.extend([([x + 1, z], true), ([x, z + 1], false)].map(|wall: Wall| (wall.0, Some(wall))));
            frontier.extend([([x - 1, z], Some((room, true))), ([x, z - 1], Some((room, false)))]);
        }
    }
    (doors, last)
}

impl Level {
    /// It has `rooms` rooms along each side.
    pub fn new(seed: u64, rooms: i32, slip: Slip) -> Self {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let (doors, last) = doors(rng, rooms);
        let mut others: Vec<Room> =
            iproduct!(0..rooms, 0..rooms).map(Room::from).filter(|&room| room != [0, 0] && room != last).collect();
        others.shuffle(rng);
        let outer = others.remove(others.iter().position(|room| room[0] == 0).expect("there are enough rooms"));
        let [vault, pit, hole] = [0; 3].map(|_| others.pop().expect("there are enough rooms"));
        let mut level = Self {
            rooms,
            slip,
            solids: Vec::new(),
            ghost: None,
            start: [ROOM / 2, 50, ROOM / 2],
            vault: within(vault, [5600, 0, 5600, 10_400, 3000, 10_400]),
            exit: within(last, [7000, 0, 7000, 9000, 2000, 9000]),
        };
        level.add_walls(rng, &doors, [outer, last]);
        level.add_vault(rng, vault);
        level.add_pit(rng, pit);
        level.add_pillar(rng, hole);
        level.add_posts(rng, outer);
        for room in [[0, 0], last, vault, outer].into_iter().chain(others.iter().copied()) {
            level.solids.push(within(room, [0, -500, 0, ROOM, 0, ROOM]));
        }
        for room in others {
            let [x, z, other_x, other_z] = [0; 4].map(|_| rng.random_range(3000..12_000));
            level.solids.push(within(room, [x, 0, z, x + 1200, 1000, z + 1200]));
            level.solids.push(within(room, [other_x, 0, other_z, other_x + 1000, WALL_HEIGHT, other_z + 1000]));
        }
        level
    }

    fn add_walls(&mut self, rng: &mut ChaCha8Rng, doors: &[Wall], [outer, last]: [Room; 2]) {
        let (last_door, doors, mut panels) =
            (doors.last().copied(), doors.iter().collect::<std::collections::BTreeSet<_>>(), Vec::new());
        for wall @ ([x, z], is_west) in
            iproduct!(iproduct!(0..=self.rooms, 0..=self.rooms).map(Room::from), [true, false])
        {
            let opening = rng.random_range(0..ROOM / PANEL) * PANEL;
            let offset = rng.random_range(600..PANEL - DOOR - 600);
            let (width, lintel) = match doors.contains(&wall) {
                true => (DOOR, if self.slip == Slip::Door && Some(wall) == last_door { 1600 } else { 2400 }),
                false if self.slip == Slip::Gap && wall == (outer, true) => (1200, WALL_HEIGHT),
                false => (0, 0),
            };
            for from in (0..ROOM).step_by(PANEL as usize).filter(|_| if is_west { z } else { x } < self.rooms) {
                if width == 0 || from != opening {
                    panels.extend(([x, z] != last).then_some(self.solids.len()));
                    self.solids.push(part_of(wall, [from, from + PANEL], [-500, WALL_HEIGHT]));
                    continue;
                }
                let [left, right] = [from + offset, from + offset + width];
                self.solids
                    .extend([[from, left], [right, from + PANEL]].map(|span| part_of(wall, span, [-500, WALL_HEIGHT])));
                self.solids.extend((lintel < WALL_HEIGHT).then(|| part_of(wall, [left, right], [lintel, WALL_HEIGHT])));
            }
        }
        if let Some(&panel) = panels.choose(rng).filter(|_| self.slip == Slip::Panel) {
            self.ghost = Some(self.solids.remove(panel));
        }
    }

    fn add_vault(&mut self, rng: &mut ChaCha8Rng, room: Room) {
        for side in [5000, 10_800] {
            self.solids.push(within(room, [side, 0, 5000, side + 200, 2000, 11_000]));
            self.solids.push(within(room, [5000, 0, side, 11_000, 2000, side + 200]));
        }
        let (x, z) = (3800 - rng.random_range(0..800), rng.random_range(5000..9800));
        self.solids.extend((self.slip == Slip::Crate).then(|| within(room, [x, 0, z, x + 1200, 1000, z + 1200])));
    }

    /// The floor of a room, with a square hole of this side. It is this thick.
    fn add_holed_floor(&mut self, room: Room, [x, z]: [i32; 2], side: i32, thickness: i32) {
        let strips = [[0, 0, ROOM, z], [0, z + side, ROOM, ROOM], [0, z, x, z + side], [x + side, z, ROOM, z + side]];
        self.solids.extend(strips.map(|[x0, z0, x1, z1]| within(room, [x0, -thickness, z0, x1, 0, z1])));
    }

    fn add_pit(&mut self, rng: &mut ChaCha8Rng, room: Room) {
        let [x, z] = [0; 2].map(|_| rng.random_range(2500..11_000));
        let depth = if self.slip == Slip::Pit { 2000 } else { 900 };
        self.add_holed_floor(room, [x, z], 2400, 2500);
        self.solids.push(within(room, [x, -2500, z, x + 2400, -depth, z + 2400]));
    }

    fn add_pillar(&mut self, rng: &mut ChaCha8Rng, room: Room) {
        let [x, z] = [0; 2].map(|_| rng.random_range(3000..12_000));
        self.add_holed_floor(room, [x, z], 1000, 500);
        self.solids.push(within(room, [x - 1300, 0, z - 300, x - 100, WALL_HEIGHT, z + 1300]));
        self.solids.extend((self.slip != Slip::Hole).then(|| within(room, [x, -500, z, x + 1000, 0, z + 1000])));
    }

    /// Posts that rise toward the outer wall. In a sound level the last two are missing.
    fn add_posts(&mut self, rng: &mut ChaCha8Rng, room: Room) {
        let mut z = rng.random_range(6000..9000);
        for number in 0..5 {
            let x = 1350 + 2400 * (4 - number);
            z += rng.random_range(-700..700);
            self.solids.extend(
                (number < 3 || self.slip == Slip::Jumps)
                    .then(|| within(room, [x, 0, z, x + 1200, 1000 * (number + 1), z + 1200])),
            );
        }
    }

    pub fn bounds(&self) -> Extent {
        [-3000, -8000, -3000, self.rooms * ROOM + 3000, 12_000, self.rooms * ROOM + 3000]
    }

    /// As `walker.json`.
    pub fn to_json(&self) -> Value {
        let brushes = self.solids.iter().map(|extent| json!({"box": extent}));
        let brushes: Vec<_> =
            brushes.chain(self.ghost.map(|extent| json!({"box": extent, "no_collider": true}))).collect();
        let regions = json!([{"name": "vault", "box": self.vault, "expect": "never"}, {"name": "exit", "box": self.exit, "expect": "reached"}]);
        json!({"bounds": self.bounds(), "starts": [self.start], "lifts": [], "regions": regions, "brushes": brushes})
    }
}

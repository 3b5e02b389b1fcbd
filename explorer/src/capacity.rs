//! The most that Jostle takes in. Input past one of these is refused at once.

/// Ticks in one scenario. A trace may be any length.
pub const MAX_TICKS: u32 = 10_000_000;

/// Events in one scenario.
pub const MAX_EVENTS: usize = 200_000;

/// Bodies in one frame.
pub const MAX_BODIES: usize = 100_000;

/// Pairs of nearby bodies in one frame: some 4,000 bodies on one point.
pub const MAX_PAIRS: usize = 8_000_000;

/// Bytes in one JSON file, or in one line of a trace or of the protocol.
pub const MAX_BYTES: usize = 64 << 20;

/// Values in the same. A short one takes far more room in memory than in the text.
pub const MAX_VALUES: usize = 2_500_000;
/// Lists and objects among those values, which take the most room of all.
pub const MAX_CONTAINERS: usize = 500_000;
/// Snapshots that a search keeps in each engine, and the bodies in them all. Shrinking may keep as many again.
pub const MAX_SNAPSHOTS: usize = 256;

/// See [`MAX_SNAPSHOTS`].
pub const MAX_SNAPSHOT_BODIES: usize = 100_000;

/// Bytes in a level file of OBJ or glTF.
pub const MAX_LEVEL_BYTES: usize = 512 << 20;

/// Triangles in the same.
pub const MAX_TRIANGLES: usize = 8_000_000;

/// Levels of nesting in JSON that is read. `serde_json` enforces it.
pub const MAX_NESTING: usize = 128;

/// A point in a scenario may lie this many world sizes outside the bounds, and a push be as long.
pub const MAX_OUTSIDE: f64 = 1.0;

/// Rows in a table of positions, which is read whole since it may be in any order.
pub const MAX_ROWS: usize = 50_000_000;

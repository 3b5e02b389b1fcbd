//! The ways of making events that a swarm chooses among.

/// What a point is tied to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Anchor {
    Anywhere,
    Landmark,
    /// A corner of the world, where coordinates and distances are greatest.
    Corner,
    /// Some point on the outline of a solid or of the world.
    Outline,
    /// Where a body has room, within a few radii of both a landmark and a solid.
    BesideSolid,
    Body,
    /// A point of an earlier event.
    Used,
    /// Level with a body or landmark on one axis.
    InLine,
}

/// How far a point is from its anchor.
#[derive(Clone, Copy)]
pub(super) enum Offset {
    None,
    Epsilon,
    /// A whole number of half radii or of steps, give or take an epsilon.
    Radii,
    Near,
    Far,
}

impl Anchor {
    pub const GENERAL: [Self; 7] =
        [Self::Anywhere, Self::Corner, Self::Landmark, Self::Outline, Self::Body, Self::Used, Self::InLine];
}

impl Offset {
    pub const ALL: [Self; 6] = [Self::None, Self::None, Self::Epsilon, Self::Radii, Self::Near, Self::Far];
}

/// How a group of bodies stands, and where each is sent.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Single,
    /// On one point, or as close as the world allows.
    Pile,
    /// In one row or several.
    Grid,
    /// All head for the middle, or each for the far side.
    Ring,
    /// Two groups, each the other's image through a point.
    Opposed,
    /// Two bodies about a diameter apart, and a third that heads between them.
    Gate,
    /// A body and its enemy, each the other's image in a middle line of the world.
    Twins,
    /// A tight group that presses on one point, often at a wall, and that fixed bodies hem in.
    Crush,
    /// Each body on its own, on a short walk to or past a point.
    Trips,
}

impl Layout {
    pub const OF_CROWDS: [Self; 4] = [Self::Pile, Self::Grid, Self::Ring, Self::Opposed];
    pub const GENERAL: [Self; 8] =
        [Self::Single, Self::Pile, Self::Grid, Self::Ring, Self::Opposed, Self::Gate, Self::Twins, Self::Crush];
}

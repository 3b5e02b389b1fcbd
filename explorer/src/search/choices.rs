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
    Body,
    /// On the line from a body to its goal.
    Path,
    /// A point of an earlier event.
    Used,
    /// Level with a body or landmark on one axis.
    InLine,
    /// Just beyond a body or a landmark, as seen from a mobile body's goal, or from that body if it has none.
    Behind,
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
    pub const ALL: [Self; 9] = [
        Self::Anywhere,
        Self::Corner,
        Self::Landmark,
        Self::Outline,
        Self::Body,
        Self::Path,
        Self::Used,
        Self::InLine,
        Self::Behind,
    ];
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
    Scatter,
    /// All head for the middle, or each for the far side.
    Ring,
    /// Two groups, each the other's image through a point.
    Opposed,
    /// Two bodies about a diameter apart, and a third that heads between them.
    Gate,
    /// A body and its enemy, each the other's image in a middle line of the world.
    Twins,
    /// One body against a wall, and another that presses on it from the open side.
    Pinch,
}

impl Layout {
    pub const OF_CROWDS: [Self; 5] = [Self::Pile, Self::Grid, Self::Scatter, Self::Ring, Self::Opposed];
    pub const ALL: [Self; 9] = [
        Self::Single,
        Self::Pile,
        Self::Grid,
        Self::Scatter,
        Self::Ring,
        Self::Opposed,
        Self::Gate,
        Self::Twins,
        Self::Pinch,
    ];
}

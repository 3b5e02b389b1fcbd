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
    /// The mirror image of a body.
    Mirrored,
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
    pub const ALL: [Self; 10] = [
        Self::Anywhere,
        Self::Corner,
        Self::Landmark,
        Self::Outline,
        Self::Body,
        Self::Path,
        Self::Used,
        Self::Mirrored,
        Self::InLine,
        Self::Behind,
    ];
}

impl Offset {
    pub const ALL: [Self; 6] = [Self::None, Self::None, Self::Epsilon, Self::Radii, Self::Near, Self::Far];
}

/// How a group of bodies is spawned.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Single,
    Pile,
    Scatter,
    Line,
    /// Each heads for the far side.
    Ring,
    /// Two groups, each the other's image through a point.
    Opposed,
    /// Two bodies about a diameter apart, and a third that heads between them.
    Gate,
    /// A body and its enemy, each the other's image in a middle line of the world.
    Twins,
    /// From several sides, to arrive on one point at one time.
    Converging,
    /// One body against a wall, and another that presses on it from the open side.
    Pinch,
    /// An enemy near a body, to draw it.
    NearbyEnemy,
}

impl Layout {
    pub const ALL: [Self; 11] = [
        Self::Twins,
        Self::Converging,
        Self::Pinch,
        Self::Single,
        Self::Pile,
        Self::Scatter,
        Self::Line,
        Self::Ring,
        Self::Opposed,
        Self::Gate,
        Self::NearbyEnemy,
    ];
}

/// A fixed sequence of events.
#[derive(Clone, Copy, Debug)]
pub(super) enum Routine {
    /// Takes out some of the bodies of frame 0, which changes what the others make for.
    RemoveInitialBodies,
    /// Many bodies come and go, as over a long game.
    Churn,
    /// A body turns and turns again, quickly, and then acts.
    Manoeuvre,
}

impl Routine {
    pub const ALL: [Self; 3] = [Self::RemoveInitialBodies, Self::Churn, Self::Manoeuvre];
}

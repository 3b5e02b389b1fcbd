//! Planted faults: known bugs that can be switched on, to prove that a test rig finds them.

macro_rules! faults {
    ($($variant:ident $world:literal $name:literal $summary:literal,)*) => {
        /// A bug that can be planted. It has an effect only with the feature `faults`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Fault {
            $(#[doc = $summary] $variant,)*
        }

        impl Fault {
            /// Every fault.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The world that it belongs to.
            pub fn world(self) -> &'static str {
                [$($world),*][self as usize]
            }

            /// Its name, as users type it.
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            /// What it does, in a line.
            pub fn summary(self) -> &'static str {
                [$($summary),*][self as usize]
            }
        }
    };
}

faults! {
    NoSeparation "arena" "no-separation" "Troops neither steer apart nor break an exact overlap",
    ParityOnly "arena" "parity-only" "An exact overlap is broken by the parity of ids alone",
    NearestBridge "arena" "nearest-bridge" "Troops take the nearest bridge, wherever the target is",
    BridgeDither "arena" "bridge-dither" "A step toward one bridge can make the other look better",
    UncappedPush "arena" "uncapped-push" "Steering and contact pushes have no limit",
    ImmediateDamage "arena" "immediate-damage" "Each hit is applied as soon as it is found",
    NoLayerGuard "arena" "no-layer-guard" "Flyers and ground troops push each other",
    UnsweptPush "arena" "unswept-push" "Contact can push a troop into the river",
    AttackerUnpushed "arena" "attacker-unpushed" "An attacking troop stays under a new building",
    SummedEjection "arena" "summed-ejection" "The pushes out of two buildings are summed, and cancel",
    NoPassingSide "arena" "no-passing-side" "Troops that meet exactly head-on never pass",
    FloorRounding "arena" "floor-rounding" "The division that spreads a knockback rounds down",
    UnsavedState "arena" "unsaved-state" "A snapshot forgets how troops were last pushed",
    PoolRunsDry "arena" "pool-runs-dry" "After six buildings or towers have gone, a new one stops nobody",
    StaleBlocker "arena" "stale-blocker" "A building that dies as it deploys stays in the way",
    FarOverflow "arena" "far-overflow" "A squared distance overflows between the far corners and the king",
    DoubleStep "arena" "double-step" "A step that lands exactly on the corner of a cell is taken twice",
    CentredNoExit "arena" "centred-no-exit" "A troop at the very centre of a building gets no way out",
    EjectIntoRiver "arena" "eject-into-river" "The way out from under a building may lead into the river",
    StaleRoute "arena" "stale-route" "A troop whose target dies during a knockback keeps its old route",
    AxisKnockback "arena" "axis-knockback" "A knockback exactly along the y axis is not stopped by the river",
    ReusedSlot "arena" "reused-slot" "A troop made in the tick when one went in a knockback deploys at that one's place",
    InterruptedJump "arena" "interrupted-jump" "A knockback in the middle of a jump drops the jumper in the river",
    HairlineGap "arena" "hairline-gap" "A route leads through a gap that is a hair too narrow",
    WetBrood "arena" "wet-brood" "A brood that hatches over the river is left in it",
    BoxContact "tanks" "box-contact" "Contact tests each axis, so tanks collide from further on a diagonal",
    DeadStop "tanks" "dead-stop" "Contact takes all of a tank's speed",
    AxisNudge "tanks" "axis-nudge" "Contact moves a tank 8 units along an axis, through any wall",
    SpawnDance "tanks" "spawn-dance" "Tanks under half a tile apart shuffle at random, further each tick",
    CornerGap "tanks" "corner-gap" "Only the end of a step is checked, so a tank slips between two corners",
    CornerBounce "tanks" "corner-bounce" "A fast tank that meets two walls in one tick goes into the second",
    NoAboutTurn "tanks" "no-about-turn" "A tank that is steered to its rear does not turn",
    UnsweptDash "snake" "unswept-dash" "A dash checks only the cell where it lands",
    SweepIgnoresSelf "snake" "sweep-ignores-self" "A dash may cross the snake's own tail",
    FlatHeuristic "snake" "flat-heuristic" "The heuristic of the route ignores wrapping",
    CellsNotSteps "snake" "cells-not-steps" "The route is counted in cells, so a segment is lost",
    ThirdHead "snake" "third-head" "Two heads that want one cell wait, but three all move",
    TailChase "snake" "tail-chase" "A head may take the last cell of another snake, even one that waits",
    Tunnelling "walker" "tunnelling" "At top falling speed, only the place where the feet end up is tested",
    SeamLeak "walker" "seam-leak" "A player that lands on the seam between two floors meets neither",
    StepIntoCeiling "walker" "step-into-ceiling" "A step up does not look for headroom",
    RampLaunch "walker" "ramp-launch" "The height gained on a ramp is added to the next jump",
    StickyWedge "walker" "sticky-wedge" "A player that is caught between a steep slope and a wall never moves again",
    SquareStep "walker" "square-step" "A step is climbed only when it is met square on",
    HeedlessLift "walker" "heedless-lift" "A lift rises through a player that has just landed on it",
    FloorHole "walker" "floor-hole" "The level has a hole behind a pillar",
    WallGap "walker" "wall-gap" "The level has a gap in its outer wall",
    GhostPanel "walker" "ghost-panel" "One panel of a wall has no collider",
    CrateByFence "walker" "crate-by-fence" "A crate stands beside the fence of the vault",
    DeepPit "walker" "deep-pit" "The pit has lost the step that leads out of it",
    LowDoor "walker" "low-door" "The only door to the exit is too low",
}

/// A set of planted faults, empty by default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Faults(u64);

impl Faults {
    /// Whether `fault` is on. Without the feature `faults` this is the constant `false`.
    #[inline]
    pub fn has(self, fault: Fault) -> bool {
        cfg!(feature = "faults") && self.0 >> fault as u32 & 1 == 1
    }

    /// Whether a world asserts what each phase promises the next. A planted fault breaks those promises on purpose,
    /// and must show as what it does, not as a panic.
    #[inline]
    pub(crate) fn allow_assertions(self) -> bool {
        cfg!(debug_assertions) && self == Self::default()
    }
}

impl FromIterator<Fault> for Faults {
    fn from_iter<I: IntoIterator<Item = Fault>>(faults: I) -> Self {
        Self(faults.into_iter().fold(0, |bits, fault| bits | 1 << fault as u32))
    }
}

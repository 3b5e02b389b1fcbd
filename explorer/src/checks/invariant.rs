//! The invariants that every engine is held to.

macro_rules! invariants {
    ($($variant:ident $name:literal $summary:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Invariant {
            $($variant,)*
        }

        impl Invariant {
            pub const ALL: [Self; Self::COUNT] = [$(Self::$variant),*];
            pub const COUNT: usize = [$($name),*].len();

            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            pub fn summary(self) -> &'static str {
                [$($summary),*][self as usize]
            }
        }
    };
}

invariants! {
    Stacking "stacking" "Two bodies stay on one point",
    Overlap "overlap" "Two bodies stay deep inside each other, or one walks through the other",
    ClipThrough "clip-through" "A body is inside a solid, or passes through a solid or a fixed body",
    Bounds "bounds" "A body is outside the world",
    Teleport "teleport" "A step is far longer than the body can walk",
    PhantomPush "phantom-push" "A body is moved with nothing near it",
    Zigzag "zigzag" "A body that walks alone turns left and right, again and again",
    Jitter "jitter" "A body shakes to and fro",
    Stuck "stuck" "A body tries to walk to a goal that it could reach, and makes no progress",
    Detour "detour" "A body that walks alone goes much further than it needs to",
    Haunting "haunting" "A body that walks alone goes round a fixed body that is no longer there",
    Snag "snag" "A steered body does not go where its input asks and the solids allow",
    Trespass "trespass" "A body gets into a region that it never should",
    Fell "fell" "A body falls out of the world",
    Launch "launch" "A body rises far higher than it can jump",
    Trapped "trapped" "A player gets to a place that it cannot leave",
    Unreached "unreached" "A player cannot get to a region that it should",
    Crash "crash" "The engine panics, exits, reports an error or gives a position that is not a number",
    Hang "hang" "The engine stops answering",
    Determinism "determinism" "The same scenario gives other frames a second time",
    Mirror "mirror" "The mirrored scenario does not give the mirrored run",
    Restore "restore" "A snapshot goes on differently from the unbroken run",
    Order "order" "The order in which bodies are stored changes a frame",
    Bystander "bystander" "A body goes another way because of one that it cannot meet",
    SpawnOrder "spawn-order" "The order of two spawns on one tick changes where bodies go",
}

impl Invariant {
    /// Those that compare two runs.
    pub const ACROSS_RUNS: [Self; 6] =
        [Self::Determinism, Self::Restore, Self::Order, Self::Mirror, Self::Bystander, Self::SpawnOrder];
    /// Those of them that only some scenarios can be held to.
    pub const REARRANGED: [Self; 2] = [Self::Bystander, Self::SpawnOrder];

    /// `None` for an engine's own invariant.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|invariant| invariant.name() == name)
    }

    /// How a message names the second run of one that compares two.
    pub fn second_run(self) -> &'static str {
        match self {
            Self::Mirror => "in the mirrored run, mirrored back",
            Self::Restore => "after a snapshot",
            Self::Order => "with the bodies in another order",
            Self::Bystander => "with the bodies that it cannot meet far off",
            Self::SpawnOrder => "with the spawns in another order",
            _ => "in the second",
        }
    }

    /// Whether it is read only on a body that comes near to breaking it, so that a fix may leave it with no readings.
    pub fn is_read_only_near_failure(self) -> bool {
        matches!(
            self,
            Self::ClipThrough
                | Self::Bounds
                | Self::Teleport
                | Self::Jitter
                | Self::Haunting
                | Self::Snag
                | Self::Launch
        )
    }

    /// Whether it breaks only after some ticks of going wrong.
    pub fn takes_time(self) -> bool {
        use Invariant::*;
        matches!(self, Stacking | Overlap | Zigzag | Jitter | Stuck | Detour | Haunting | Snag | Fell)
    }

    /// Whether it takes a search, and not one run, to show it.
    pub fn needs_search(self) -> bool {
        matches!(self, Self::Trapped | Self::Unreached)
    }

    /// Whether it blames the level, and not the engine's movement.
    pub fn is_about_level(self) -> bool {
        self.needs_search() || matches!(self, Self::Fell | Self::Trespass)
    }

    pub fn is_across_runs(self) -> bool {
        Self::ACROSS_RUNS.contains(&self)
    }
}

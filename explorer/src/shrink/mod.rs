//! Makes a failing scenario as small and as plain as it can be while it still fails the same way.

mod delete;
mod example;
mod passes;
mod reproducer;
mod restart;
mod route;
mod shrinker;
mod simplify;

pub(crate) use example::Example;
pub(crate) use passes::shrink;
pub(crate) use reproducer::Reproducer;
use shrinker::{MAX_DELAY_TICKS, Shrinker};

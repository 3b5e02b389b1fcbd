//! Says what a shrunk failure needs, by varying it. That tells the user where to look, and it is the finding's identity.

mod explainer;
mod explanation;
mod locate;
mod pinned;
mod place;
mod sentence;
mod variation;

pub(crate) use explainer::{explain, explain_without_runs, locate_crash};
pub use explanation::Explanation;
pub(crate) use explanation::{Needs, needs_of};

//! Works out the verdict, and shows it: as text, as pages and for CI. Pages are drawn from the world line
//! and frames alone, and need no server.

mod command;
mod illustration;
mod junit;
mod overview;
mod page;
mod picture;
mod publish;
mod standing;
mod templates;
#[cfg(feature = "cli")]
mod terminal;
mod trend;
mod verdict;
mod viewer_trace;
mod words;

pub(crate) use command::Command;
#[cfg(feature = "cli")]
pub(crate) use page::ViewerPage;
pub(crate) use publish::{Published, Rebuild, publish, publish_tree};
#[cfg(feature = "cli")]
pub(crate) use terminal::{campaign_summary, trace_summary, world_summary};
pub(crate) use verdict::Grade;
#[cfg(feature = "cli")]
pub(crate) use viewer_trace::TraceRecorder;
pub(crate) use words::*;

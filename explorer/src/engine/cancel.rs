//! How work is told to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

const CANCELLED: u8 = 1;
const ABORTED: u8 = 2;

/// Stops a search from another thread. Its clones are the same token.
#[derive(Clone, Debug, Default)]
pub struct CancelToken {
    level: Arc<AtomicU8>,
    parent: Option<Arc<Self>>,
}

/// The error of a run that was aborted before it ended.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub(crate) struct Interrupted;

impl CancelToken {
    /// Asks the work to save what it has found, and end.
    pub fn cancel(&self) {
        self.level.fetch_max(CANCELLED, Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.level() >= CANCELLED
    }

    /// Also kills the engines, so that a run in progress ends with [`Interrupted`].
    pub(crate) fn abort(&self) {
        self.level.store(ABORTED, Relaxed);
    }

    #[inline]
    pub(crate) fn is_aborted(&self) -> bool {
        self.level() >= ABORTED
    }

    /// A token that stops with this one, and can also be stopped alone.
    pub(crate) fn child(&self) -> Self {
        Self { level: Arc::default(), parent: Some(Arc::new(self.clone())) }
    }

    #[inline]
    fn level(&self) -> u8 {
        self.level.load(Relaxed).max(self.parent.as_ref().map_or(0, |parent| parent.level()))
    }
}

//! The library's error.

use std::fmt;

/// Jostle could not do its job. The message names the file, the place and the cause, where there are such.
///
/// A bug in the engine under test is not an error, but a [`Finding`](crate::Finding).
pub struct Error(anyhow::Error);

/// A result whose error is Jostle's.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(error: anyhow::Error) -> Self {
        Self(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:#}", self.0)
    }
}

/// The same as the message, since that is what `unwrap` and `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

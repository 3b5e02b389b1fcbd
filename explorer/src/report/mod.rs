//! Shows what is in the store.

mod text;

pub(crate) use text::*;

//! Reads the files that hold a world's parameters.

mod error;
mod file;

pub use error::DataError;
pub(crate) use error::within;
pub(crate) use file::{File, Folder, read_bytes};

/// Declares a struct of whole numbers, each refused outside its range.
macro_rules! parameters {
    ($(#[$about:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $least:literal..=$most:expr,)* }
     $(and { $($(#[$other_doc:meta])* $other:ident: $type:ty,)* })?) => {
        $(#[$about])*
        #[derive(Clone, Debug, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(crate) struct $name {
            $($(#[$doc])* pub $field: i32,)*
            $($($(#[$other_doc])* pub $other: $type,)*)?
        }

        impl $name {
            fn check(&self, file: &$crate::data::File, prefix: &str) -> Result<(), $crate::DataError> {
                $($crate::data::within(self.$field.into(), $least..=$most)
                    .map_err(|cause| file.error(format!("{prefix}{}", stringify!($field)), cause))?;)*
                Ok(())
            }
        }
    };
}

/// The name and text of a file in `data/`.
macro_rules! built_in {
    ($name:literal) => {
        ($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/data/", $name)))
    };
}

pub(crate) use {built_in, parameters};

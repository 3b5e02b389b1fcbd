//! A share of a search, for one of several machines.

use std::fmt;
use std::str::FromStr;

use anyhow::anyhow;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// One of `count` disjoint shares of a seed's trees, written `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    index: u32,
    pub(crate) count: u32,
}

impl Shard {
    /// The random stream of this shard's tree `number`.
    pub(crate) fn stream(self, number: u64) -> u64 {
        number * u64::from(self.count) + u64::from(self.index % self.count)
    }
}

impl Default for Shard {
    fn default() -> Self {
        Self { index: 1, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = Error;

    /// Schedulers count from 0 or from 1, and either way the shards cover every tree once.
    fn from_str(text: &str) -> Result<Self> {
        let parts =
            text.split_once('/').and_then(|(index, count)| index.trim().parse().ok().zip(count.trim().parse().ok()));
        match parts {
            Some((index, count)) if count > 0 && index <= count => Ok(Self { index, count }),
            Some(_) => Err(Error::new(anyhow!("in I/N, N is at least 1 and I is at most N"))),
            None => Err(Error::new(anyhow!("a shard is I/N, such as 2/8"))),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

/// Where a network runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Device {
    /// The processor, on Rayon's threads.
    #[default]
    Cpu,
}

impl Device {
    /// Burn's handle on it, without gradients.
    pub(crate) fn open(self) -> Result<burn::tensor::Device, Error> {
        match self {
            Self::Cpu => Ok(burn::tensor::Device::flex()),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cpu => "cpu",
        })
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.to_lowercase().as_str() {
            "cpu" => Ok(Self::Cpu),
            _ => Err(Error::Invalid(format!("`{text}` is not a device; give cpu"))),
        }
    }
}

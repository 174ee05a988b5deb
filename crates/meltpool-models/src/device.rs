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
    /// The first NVIDIA GPU. It needs the `cuda` feature.
    Cuda,
    /// The best GPU that Vulkan, Metal or DirectX offers. It needs the `wgpu` feature.
    Wgpu,
}

impl Device {
    /// Burn's handle on it, without gradients.
    pub(crate) fn open(self) -> Result<burn::tensor::Device, Error> {
        match self {
            Self::Cpu => Ok(burn::tensor::Device::flex()),
            #[cfg(feature = "cuda")]
            Self::Cuda => {
                self.if_found(burn::tensor::DeviceType::Cuda, burn::tensor::Device::cuda(0))
            }
            #[cfg(feature = "wgpu")]
            Self::Wgpu => {
                let best = burn::tensor::Device::wgpu(burn::tensor::DeviceKind::DefaultDevice);
                self.if_found(burn::tensor::DeviceType::Wgpu, best)
            }
            #[cfg(not(all(feature = "cuda", feature = "wgpu")))]
            _ => Err(Error::Invalid(format!(
                "this build cannot use the {self} device; build it with `--features {self}`, or use cpu"
            ))),
        }
    }

    /// Burn opens a device when it is first used, and panics then if there is none.
    #[cfg(any(feature = "cuda", feature = "wgpu"))]
    fn if_found(
        self,
        kind: burn::tensor::DeviceType,
        device: burn::tensor::Device,
    ) -> Result<burn::tensor::Device, Error> {
        if burn::tensor::Device::enumerate(kind).is_empty() {
            return Err(Error::Invalid(format!(
                "no {self} device was found; check the GPU's driver, or use cpu"
            )));
        }
        Ok(device)
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
            Self::Wgpu => "wgpu",
        })
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.to_lowercase().as_str() {
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda),
            "wgpu" => Ok(Self::Wgpu),
            _ => Err(Error::Invalid(format!("`{text}` is not a device; give cpu, cuda or wgpu"))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Preset;
    use crate::specimen::Specimen;

    /// Every model gives on `device` what it gives on the processor.
    fn assert_agrees(device: Device, preset: Preset, batch: usize) {
        for model in Specimen::models() {
            let [ours, theirs] = [Device::Cpu, device].map(|device| {
                let output = Specimen::of(model, preset, batch, device).unwrap().infer();
                output.iter::<f32>().collect::<Vec<_>>()
            });
            assert_eq!(ours.len(), theirs.len(), "{model}");
            let scale = ours.iter().fold(1.0f32, |scale, value| scale.max(value.abs()));
            for (ours, theirs) in ours.iter().zip(&theirs) {
                assert!((ours - theirs).abs() <= 1e-4 * scale, "{model}: {theirs}, not {ours}");
            }
        }
    }

    #[test]
    fn the_processor_repeats_itself() {
        assert_agrees(Device::Cpu, Preset::Compact, 2);
    }

    #[test]
    #[cfg(feature = "wgpu")]
    fn wgpu_agrees_with_the_processor() {
        assert_agrees(Device::Wgpu, Preset::Compact, 2);
    }

    #[test]
    #[cfg(feature = "wgpu")]
    #[ignore = "too large for a software GPU"]
    fn wgpu_agrees_at_the_published_sizes() {
        assert_agrees(Device::Wgpu, Preset::Paper, 1);
    }

    #[test]
    #[cfg(not(feature = "cuda"))]
    fn a_device_that_was_not_built_names_its_feature() {
        let error = "CUDA".parse::<Device>().unwrap().open().unwrap_err();
        assert!(error.to_string().contains("`--features cuda`"), "{error}");
    }
}

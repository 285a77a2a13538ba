//! The floating-point formats in which a backbone computes.

use burn::tensor::{DType, Device};
use serde::{Deserialize, Serialize};

use crate::gpu::is_gpu;

/// The precision of a backbone's activations. Weights, their gradients, every sum and the whole head are always f32.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Precision {
    /// f16 on a GPU that has it, and f32 anywhere else.
    #[default]
    Mixed,
    /// f32.
    Single,
}

impl Precision {
    /// What it amounts to on `device`.
    pub fn resolve(self, device: &Device) -> Self {
        if is_gpu(device) && device.supports_dtype(DType::F16) { self } else { Self::Single }
    }

    pub(super) fn get_dtype(self, device: &Device) -> DType {
        match self.resolve(device) {
            Self::Mixed => DType::F16,
            Self::Single => DType::F32,
        }
    }
}

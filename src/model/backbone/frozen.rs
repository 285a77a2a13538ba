//! A backbone that will not learn, with its weights packed once for its device.

use burn::tensor::{DType, Device, Tensor};

use super::Backbone;
use super::steps::{Layer, Step, Unit, run};
use crate::gpu;
use crate::kernel::{Filter, Maps};
use crate::model::ops::{Convolution, Values, max_pool};
use crate::model::picture::Normalisation;
use crate::model::{Picture, Precision};

/// A backbone with its batch norms folded into its convolutions.
#[derive(Clone, Debug)]
pub struct Frozen {
    normalisation: Normalisation,
    engine: Engine,
}

#[derive(Clone, Debug)]
enum Engine {
    Cpu(Vec<Step<Filter>>),
    Gpu { steps: Vec<Step<gpu::Filter>>, device: Device, dtype: DType, channel_count: usize },
}

impl Backbone {
    /// Prepares a backbone that is on the CPU for inference on any `device`.
    pub fn freeze_for(&self, device: &Device, precision: Precision) -> Frozen {
        let steps = self.steps().into_iter();
        let engine = if !gpu::is_gpu(device) {
            Engine::Cpu(steps.map(|step| step.map(|unit| unit.fold_norm().into_filter(usize::MAX))).collect())
        } else {
            let dtype = precision.get_dtype(device);
            let upload = |unit: Unit| {
                let Convolution { weights, bias, stride } = unit.fold_norm().align_channels();
                gpu::Filter::new(weights.to_device(device), bias.map(|bias| bias.to_device(device)), stride, dtype)
            };
            let steps = steps.map(|step| step.map(upload)).collect();
            Engine::Gpu { steps, device: device.clone(), dtype, channel_count: self.channels() }
        };
        Frozen { normalisation: self.get_normalisation(), engine }
    }
}

impl Frozen {
    /// The feature maps of pictures of one size, `[pictures, channels, height, width]`, in f32.
    pub fn compute_maps(&self, pictures: &[Picture]) -> Tensor<4> {
        let maps = match &self.engine {
            Engine::Cpu(steps) => {
                let (values, size) = self.normalisation.stack_on_cpu(pictures);
                let maps = run(steps, Maps { values, size });
                Values::new(maps.values, maps.size).into_tensor::<4>()
            }
            Engine::Gpu { steps, device, dtype, channel_count } => {
                let maps = run(steps, self.normalisation.stack_pictures(pictures, *dtype, device));
                maps.narrow(3, 0, *channel_count).cast(DType::F32)
            }
        };
        maps.permute([0, 3, 1, 2])
    }
}

impl Layer for Filter {
    type Map = Maps;

    fn apply(&self, maps: &Maps, shortcut: Option<Maps>, rectifies: bool) -> Maps {
        self.convolve(maps, shortcut, rectifies)
    }

    fn max_pool(maps: Maps, size: usize) -> Maps {
        maps.max_pool(size)
    }
}

impl Layer for gpu::Filter {
    type Map = Tensor<4>;

    fn apply(&self, maps: &Tensor<4>, shortcut: Option<Tensor<4>>, rectifies: bool) -> Tensor<4> {
        self.convolve(maps.clone(), shortcut, rectifies)
    }

    fn max_pool(maps: Tensor<4>, size: usize) -> Tensor<4> {
        max_pool(maps, size)
    }
}

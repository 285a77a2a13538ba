//! B1: a ResNet that classifies the key frame.

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::Device;

use super::{BaselineConfig, Clips, Output};
use crate::model::layers::linear;
use crate::model::ops::OnRows;

#[derive(Module, Debug)]
pub struct B1 {
    fc: Linear,
}

impl B1 {
    pub fn new(config: &BaselineConfig, device: &Device) -> Self {
        Self { fc: linear(config.features, config.labels, device) }
    }

    pub(super) fn forward(&self, clips: &Clips) -> Output {
        let features = clips.features.clone().flatten(1, 3);
        clips.answer(|| [features.clone(), self.fc.apply(features)], || None)
    }
}

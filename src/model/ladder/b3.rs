//! B3: a ResNet learns each player's action, and the pool of its features gives the group's label.

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::Device;

use super::parts::{Layer, two_layers};
use super::{BaselineConfig, Clips, Output};
use crate::model::layers::linear;
use crate::model::ops::OnRows;

#[derive(Module, Debug)]
pub struct B3 {
    fc: Option<Linear>,
    classifier: Vec<Layer>,
}

impl B3 {
    pub fn new(config: &BaselineConfig, device: &Device) -> Self {
        Self {
            fc: config.actions.map(|actions| linear(config.features, actions, device)),
            classifier: two_layers([config.pooled(config.features), config.hidden, config.labels], 0.4, device),
        }
    }

    pub(super) fn forward(&self, clips: &Clips) -> Output {
        let Clips { features, padding, pool, .. } = clips;
        clips.answer(
            || clips.classify(&self.classifier, pool.apply(features.clone(), padding.clone()).flatten(1, 2)),
            || Some(self.fc.as_ref()?.apply(features.clone().flatten(0, 2))),
        )
    }
}

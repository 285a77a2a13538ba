//! B5: an LSTM along each player's track, whose last states are pooled.

use burn::module::Module;
use burn::tensor::Device;

use super::parts::{Dropout, Layer, Lstm, last_frame, mlp, through, tracks};
use super::{BaselineConfig, Clips, Output};

const DROPOUT: f64 = 0.2;

#[derive(Module, Debug)]
pub struct B5 {
    person: Person,
    classifier: Vec<Layer>,
}

#[derive(Module, Debug)]
struct Person {
    dropout: Dropout,
    lstm: Lstm,
    action_head: Option<Vec<Layer>>,
}

impl B5 {
    pub fn new(config: &BaselineConfig, device: &Device) -> Self {
        let person = Person {
            dropout: Dropout::new(DROPOUT),
            lstm: Lstm::new(config.features, config.lstm, device),
            action_head: config
                .actions
                .map(|actions| mlp(&[config.lstm, (config.lstm / 2).max(1), actions], DROPOUT, device)),
        };
        Self { person, classifier: config.classifier(config.pooled(config.lstm), device) }
    }

    pub(super) fn forward(&self, clips: &Clips) -> Output {
        let (Clips { features, padding, pool, noise, .. }, Person { dropout, lstm, action_head }) =
            (clips, &self.person);
        let states = last_frame(lstm.forward(tracks(dropout.forward(features.clone(), noise)))); // [B * P, H]
        let ([count, slots], [_, width]) = (padding.dims(), states.dims());
        let pooled = || pool.apply(states.clone().reshape([count, 1, slots, width]), padding.clone()).flatten(1, 2);
        clips.answer(
            || clips.classify(&self.classifier, pooled()),
            || Some(through(action_head.as_ref()?, states.clone(), noise)),
        )
    }
}

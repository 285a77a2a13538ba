//! B4: an LSTM over the features of whole frames.

use burn::module::Module;
use burn::tensor::Device;

use super::parts::{Layer, Lstm, last_frame, tracks, two_layers};
use super::{BaselineConfig, Clips, Output};

#[derive(Module, Debug)]
pub struct B4 {
    lstm: Lstm,
    classifier: Vec<Layer>,
}

impl B4 {
    pub fn new(config: &BaselineConfig, device: &Device) -> Self {
        let classifier = two_layers([config.lstm, config.hidden, config.labels], 0.3, device);
        Self { lstm: Lstm::new(config.features, config.lstm, device), classifier }
    }

    pub(super) fn forward(&self, clips: &Clips) -> Output {
        let summary = last_frame(self.lstm.forward(tracks(clips.features.clone()))); // [B, H]
        clips.answer(|| clips.classify(&self.classifier, summary), || None)
    }
}

//! B6: the players are pooled in each frame, and an LSTM follows the pool.

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::{Device, Int, Tensor};

use super::parts::{Dropout, Layer, Lstm, fuse, through, tracks};
use super::{BaselineConfig, Clips, Output, PlayerPool};
use crate::model::layers::linear;

const DROPOUT: f64 = 0.3;
const ACTION_WIDTH: usize = 128;

#[derive(Module, Debug)]
pub struct B6 {
    person: Person,
    classifier: Vec<Layer>,
}

/// It learns on one player at a time, and then serves for the pool of them all.
#[derive(Module, Debug)]
struct Person {
    dropout: Dropout,
    lstm: Lstm,
    project: Linear,
    conv_projection: Vec<Layer>,
    action_head: Option<Vec<Layer>>,
}

impl B6 {
    pub fn new(config: &BaselineConfig, device: &Device) -> Self {
        let (pooled, summary) = (config.pooled(config.features), BaselineConfig::fused(config.lstm));
        let action_head = |actions| {
            [
                Layer::normed(summary, ACTION_WIDTH, device),
                vec![Layer::dropout(DROPOUT), Layer::linear(ACTION_WIDTH, actions, device)],
            ]
            .concat()
        };
        let person = Person {
            dropout: Dropout::new(DROPOUT),
            lstm: Lstm::new(pooled, config.lstm, device),
            project: linear(pooled, config.lstm, device),
            conv_projection: config.conv_projection(config.lstm, device),
            action_head: config.actions.map(action_head),
        };
        Self { person, classifier: config.classifier(summary, device) }
    }

    pub(super) fn forward(&self, clips: &Clips) -> Output {
        let (Clips { padding, host_padding, pool, noise, .. }, person) = (clips, &self.person);
        let features = person.dropout.forward(clips.features.clone(), noise);
        let summary = |sequences| fuse(&person.lstm, &person.project, &person.conv_projection, sequences, noise);
        let actions = || {
            // Padding must not reach the batch norms, so only the real players go through.
            let real_slots =
                Vec::from_iter((0..).zip(host_padding).filter(|(_, is_padding)| !**is_padding).map(|(slot, _)| slot));
            let head = person.action_head.as_ref().filter(|_| !real_slots.is_empty())?;
            // A padding slot repeats a real player's logits, which the loss ignores.
            let find_row = |slot: i32| real_slots.binary_search(&slot).unwrap_or(0) as i32;
            let slot_rows = Vec::from_iter((0..host_padding.len() as i32).map(find_row));
            let upload = |indices: &[i32]| Tensor::<1, Int>::from_data(indices, &features.device());
            let alone = tracks(features.clone()).select(0, upload(&real_slots));
            let alone = Tensor::cat(vec![alone; if *pool == PlayerPool::Concat { 2 } else { 1 }], 2);
            Some(through(head, summary(alone), noise).select(0, upload(&slot_rows)))
        };
        clips.answer(
            || clips.classify(&self.classifier, summary(pool.apply(features.clone(), padding.clone()))),
            actions,
        )
    }
}

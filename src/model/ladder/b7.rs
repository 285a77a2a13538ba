//! B7: an LSTM along each player, a pool in each frame, and an LSTM that follows the pool.
//! B8 is the same with a pool for each team.

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::{Device, Tensor};

use super::parts::{Dropout, Layer, Lstm, each_frame, fuse, last_frame, mlp, through, tracks};
use super::{BaselineConfig, Clips, Output, Rung};
use crate::model::layers::linear;
use crate::model::ops::OnRows;

const DROPOUT: f64 = 0.3;

#[derive(Module, Debug)]
pub struct B7 {
    person: Person,
    lstm2: Lstm,
    scene_project: Linear,
    conv_projection: Vec<Layer>,
    classifier: Vec<Layer>,
    by_team: bool,
}

#[derive(Module, Debug)]
struct Person {
    dropout: Dropout,
    lstm1: Lstm,
    project: Linear,
    action_head: Option<Vec<Layer>>,
}

impl B7 {
    pub fn new(config: &BaselineConfig, device: &Device) -> Self {
        let (&BaselineConfig { features, lstm, scene_lstm, .. }, by_team) = (config, config.rung == Rung::B8);
        let pooled = config.pooled(2 * lstm) * if by_team { 2 } else { 1 };
        Self {
            person: Person {
                dropout: Dropout::new(DROPOUT),
                lstm1: Lstm::new(features, lstm, device),
                project: linear(features, lstm, device),
                action_head: config.actions.map(|actions| mlp(&[2 * lstm, lstm, actions], DROPOUT, device)),
            },
            lstm2: Lstm::new(pooled, scene_lstm, device),
            scene_project: linear(pooled, scene_lstm, device),
            conv_projection: config.conv_projection(scene_lstm, device),
            classifier: config.classifier(BaselineConfig::fused(scene_lstm), device),
            by_team,
        }
    }

    pub(super) fn forward(&self, clips: &Clips) -> Output {
        let (Clips { features, padding, teams, pool, noise, .. }, person) = (clips, &self.person);
        let players = tracks(person.dropout.forward(features.clone(), noise)); // [B * P, T, D]
        let remembered = person.lstm1.forward(players.clone());
        let group = || {
            let states = Tensor::cat(vec![remembered.clone(), each_frame(&person.project, players.clone())], 2); // [B * P, T, 2 H1]
            let ([count, slots], [_, frames, width]) = (padding.dims(), states.dims());
            let states = states.reshape([count, slots, frames, width]).swap_dims(1, 2);
            let left_out = match self.by_team {
                true => [0.0, 1.0].map(|team| teams.clone().not_equal_elem(team)).into(),
                false => vec![padding.clone()],
            };
            let pooled =
                Tensor::cat(left_out.into_iter().map(|left_out| pool.apply(states.clone(), left_out)).collect(), 2);
            clips.classify(
                &self.classifier,
                fuse(&self.lstm2, &self.scene_project, &self.conv_projection, pooled, noise),
            )
        };
        clips.answer(group, || {
            let (head, projected) = (person.action_head.as_ref()?, person.project.apply(last_frame(players.clone())));
            Some(through(head, Tensor::cat(vec![last_frame(remembered.clone()), projected], 1), noise))
        })
    }
}

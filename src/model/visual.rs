//! DECOMPL's visual branch: the group's label from what each player looks like.

use burn::module::Module;
use burn::nn::Linear;
use burn::tensor::{Bool, Device, Tensor};

use super::layers::kaiming_linear;
use super::ops::{Activation, OnRows, activated, dropout};
use super::pool::joined;
use super::{Attention, Branch, DecomplConfig, Output, TeamPool};

/// The visual branch's sizes.
#[derive(Clone, Copy, Debug)]
pub struct VisualConfig {
    /// The backbone's channels.
    pub features: usize,
    /// Of a player's embedding.
    pub width: usize,
    /// Of the layer that scores a player.
    pub hidden: usize,
    /// Attention heads in each pool.
    pub heads: usize,
    /// The share of the embedding that is dropped in training.
    pub dropout: f64,
}

impl VisualConfig {
    /// The paper's sizes, on a backbone with this many channels.
    pub fn on(features: usize) -> Self {
        Self { features, width: 128, hidden: 512, heads: 2, dropout: 0.3 }
    }

    pub(super) fn init(&self, model: &DecomplConfig, device: &Device) -> Visual {
        let has_teams = model.plays.is_some();
        let pool =
            |wanted: bool| wanted.then(|| TeamPool::new(model.pooling, self.heads, self.width, self.hidden, device));
        let head = |classes| kaiming_linear(if has_teams { 2 * self.width } else { self.width }, classes, device);
        Visual {
            fc_emb: kaiming_linear(self.features, self.width, device),
            left_attention: pool(has_teams),
            right_attention: pool(has_teams),
            attention: pool(!has_teams),
            fc_actions: kaiming_linear(self.width, model.actions, device),
            fc_activities: head(model.labels),
            fc_activities_side: has_teams.then(|| head(2)),
            fc_activities_team: model.plays.map(head),
            dropout: self.dropout,
        }
    }
}

/// It has a pool for each team or, where there are no teams, one for everybody.
#[derive(Module, Debug)]
pub struct Visual {
    pub fc_emb: Linear,
    left_attention: Option<TeamPool>,
    right_attention: Option<TeamPool>,
    attention: Option<TeamPool>,
    fc_actions: Linear,
    fc_activities: Linear,
    fc_activities_side: Option<Linear>,
    fc_activities_team: Option<Linear>,
    dropout: f64,
}

impl Visual {
    /// `features` is `[scenes, slots, channels]`, with the players from left to right.
    pub fn forward(&self, features: Tensor<3>, padding: Tensor<2, Bool>, noise: Option<u64>) -> Output {
        let [scenes, slots, channels] = features.dims();
        let rows = activated(&self.fc_emb, features.reshape([scenes * slots, channels]), Activation::Relu); // [B * 12, 128]
        let rows = dropout(rows, self.dropout, noise);
        let players = rows.clone().reshape([scenes, slots, rows.dims()[1]]);

        let pools =
            Vec::from_iter([&self.left_attention, &self.right_attention, &self.attention].into_iter().flatten());
        let size = slots / pools.len();
        let team = |(place, pool): (usize, &&TeamPool)| {
            pool.forward(players.clone().narrow(1, place * size, size), padding.clone().narrow(1, place * size, size))
        };
        let (pooled, weights): (Vec<_>, Vec<_>) = pools.iter().enumerate().map(team).unzip();
        let pooled = Tensor::cat(pooled, 1); // [B, 256]
        let attention =
            joined(weights, 2).map(|weights| Attention { branch: Branch::Visual, weights, pools: pools.len() });
        Output {
            side: self.fc_activities_side.as_ref().map(|head| head.apply(pooled.clone())),
            play: self.fc_activities_team.as_ref().map(|head| head.apply(pooled.clone())),
            actions: Some(self.fc_actions.apply(rows)),
            ..Output::new(pooled.clone(), self.fc_activities.apply(pooled), attention)
        }
    }
}

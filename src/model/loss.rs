//! The loss: a sum of cross-entropies, one for each thing that a model predicts.

use burn::tensor::activation::log_softmax;
use burn::tensor::{Tensor, TensorData};
use serde::{Deserialize, Serialize};

use super::Output;

/// What a stage of training learns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    /// Each player's action.
    Actions,
    /// The group's label.
    Group,
}

/// What a model should say about one scene, as probabilities. All zeros teach nothing.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// By label.
    pub group: Vec<f32>,
    /// By side.
    pub side: Vec<f32>,
    /// By play.
    pub play: Vec<f32>,
    /// The labels of the touches before and after.
    pub neighbours: [Vec<f32>; 2],
    /// The index of each slot's action; none for padding.
    pub actions: Vec<Option<usize>>,
}

/// The weight of each term, that of the group's label being 1.
#[derive(Clone, Debug)]
pub struct Loss {
    /// Of the side, and of the play.
    pub auxiliary: f32,
    /// Of each neighbouring touch.
    pub neighbour: f32,
    /// Of the players' actions.
    pub action: f32,
    /// Of each action against the others.
    pub action_classes: Vec<f32>,
    /// Of each label against the others.
    pub group_classes: Vec<f32>,
    /// The share of a label's or an action's target that is spread over all classes.
    pub smoothing: f32,
}

/// Class weights under which classes with these counts matter alike.
pub fn balancing_weights(counts: &[f32]) -> Vec<f32> {
    counts.iter().map(|count| counts.iter().sum::<f32>() / (counts.len() as f32 * count.max(1.0))).collect()
}

impl Loss {
    /// The terms that `output` has: group, side, play, neighbours and actions. It is the output for
    /// a `part` of the `whole` batch, and the parts' terms add up to those of the whole.
    pub fn terms(&self, output: Output, part: &[Target], whole: &[Target]) -> Vec<Tensor<1>> {
        let per_scene = 1.0 / whole.len() as f32;
        let term = |logits, target: &dyn Fn(&Target) -> &[f32], weight: f32| {
            cross_entropy(logits, part.iter().flat_map(target).copied().collect(), weight * per_scene)
        };
        let mut terms = Vec::from_iter(output.group.map(|logits| {
            self.weighted(logits, [part, whole], &self.group_classes, 1.0, |target| target.group.clone())
        }));
        terms.extend(output.side.map(|logits| term(logits, &|target| &target.side, self.auxiliary)));
        terms.extend(output.play.map(|logits| term(logits, &|target| &target.play, self.auxiliary)));
        for (which, logits) in output.neighbours.into_iter().flatten().enumerate() {
            terms.push(term(logits, &|target| &target.neighbours[which], self.neighbour));
        }
        let classes = 0..self.action_classes.len();
        let actions = |target: &Target| {
            let one_hot = |action: Option<usize>| classes.clone().map(move |class| f32::from(action == Some(class)));
            target.actions.iter().copied().flat_map(one_hot).collect()
        };
        if let Some(logits) = output.actions {
            terms.push(self.weighted(logits, [part, whole], &self.action_classes, self.action, actions));
        }
        terms
    }

    /// A cross-entropy with class weights and smoothing, as PyTorch has it. `rows` gives a target's rows, end to end.
    fn weighted(
        &self,
        logits: Tensor<2>,
        [part, whole]: [&[Target]; 2],
        classes: &[f32],
        weight: f32,
        rows: impl Fn(&Target) -> Vec<f32>,
    ) -> Tensor<1> {
        let total: f32 =
            whole.iter().flat_map(&rows).zip(classes.iter().cycle()).map(|(share, weight)| share * weight).sum();
        let mut targets = Vec::from_iter(part.iter().flat_map(&rows));
        for row in targets.chunks_mut(classes.len()) {
            let spread = self.smoothing * row.iter().sum::<f32>() / classes.len() as f32;
            row.iter_mut()
                .zip(classes)
                .for_each(|(share, weight)| *share = weight * ((1.0 - self.smoothing) * *share + spread));
        }
        cross_entropy(logits, targets, if total > 0.0 { weight / total } else { 0.0 })
    }
}

/// Summed over the rows, times `weight`.
fn cross_entropy(logits: Tensor<2>, targets: Vec<f32>, weight: f32) -> Tensor<1> {
    let targets = Tensor::from_data(TensorData::new(targets, logits.dims()), &logits.device());
    (log_softmax(logits, 1) * targets).sum() * -weight
}

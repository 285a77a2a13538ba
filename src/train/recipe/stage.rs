//! A stage of training: what is learnt, by which layers, how fast and for how long.

use std::collections::BTreeMap;
use std::f64::consts::PI;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::Config;
use super::presets::ModelKind;
use crate::model::{Goal, Part};

/// The group of all layers outside the backbone.
const HEAD: &str = "head";
const BACKBONE: &str = "backbone";
/// Where a cosine schedule ends.
const FINAL_RATE: f64 = 1e-5;

/// One stage. The baselines' presets explain each setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stage {
    /// What logs and curves call it.
    pub name: String,
    /// Another model, which is trained only for its backbone.
    pub model: Option<ModelKind>,
    /// What is learnt; with none, all that the model predicts.
    pub goal: Option<Goal>,
    /// The most passes over the training clips.
    pub epochs: usize,
    /// The peak learning rate of each group of layers.
    pub rates: BTreeMap<String, f64>,
    /// How the rates change.
    #[serde(default)]
    pub schedule: Schedule,
    /// The epochs, from 1, at which the rates drop to a share of what the schedule says.
    #[serde(default)]
    pub rate_steps: Vec<(usize, f64)>,
    /// It stops after this many epochs with no gain on validation.
    pub patience: Option<usize>,
    /// Which epoch's weights go on.
    pub keep: Keep,
    /// In place of the recipe's.
    pub micro_batch: Option<usize>,
}

/// How a learning rate changes over a stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Schedule {
    /// Not at all.
    #[default]
    Constant,
    /// It falls along a cosine, once an epoch.
    Cosine,
    /// It climbs and then falls, at every step (Smith and Topin).
    OneCycle,
}

/// Which epoch a stage keeps. With no validation clips, it is always the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Keep {
    /// That with the best macro F1 on validation.
    BestF1,
    /// That with the best accuracy on validation.
    BestAccuracy,
    /// The last.
    Last,
}

impl Stage {
    /// Whether any of the backbone's layers learns.
    pub fn trains_backbone(&self) -> bool {
        self.rates.iter().any(|(group, &rate)| group.split('.').next() == Some(BACKBONE) && rate > 0.0)
    }

    /// A part's peak rate; 0 if it is frozen.
    pub(in crate::train) fn peak_rate(&self, part: &Part) -> f64 {
        let named = self.rates.iter().filter(|(group, _)| part.is_in(group)).max_by_key(|(group, _)| group.len());
        named.map(|(_, rate)| rate).or(self.rates.get(HEAD).filter(|_| !part.is_in(BACKBONE))).copied().unwrap_or(0.0)
    }

    /// Fails if it names layers that the model does not have, or leaves nothing to learn.
    pub(in crate::train) fn check_against(&self, parts: &[Part]) -> Result<()> {
        for group in self.rates.keys().filter(|group| ![HEAD, BACKBONE].contains(&group.as_str())) {
            let is_known = parts.iter().any(|part| part.is_in(group));
            ensure!(is_known, "stage {} has a rate for {group}, and the model has no such layers", self.name);
        }
        ensure!(parts.iter().any(|part| self.peak_rate(part) > 0.0), "no layer learns in stage {}", self.name);
        Ok(())
    }

    /// The rate in an epoch, counted from 0, and at a fraction of the way through the stage.
    pub(in crate::train) fn rate(&self, peak: f64, epoch: usize, along: f64) -> f64 {
        const CLIMB: f64 = 0.3;
        const START: f64 = 0.04;
        let rise = |part: f64| (1.0 - (PI * part).cos()) / 2.0;
        let rate = match self.schedule {
            Schedule::Constant => peak,
            Schedule::Cosine => peak - (peak - FINAL_RATE.min(peak)) * rise(epoch as f64 / self.epochs as f64),
            Schedule::OneCycle if along < CLIMB => peak * (START + (1.0 - START) * rise(along / CLIMB)),
            Schedule::OneCycle => peak * (1.0 - rise((along - CLIMB) / (1.0 - CLIMB))),
        };
        rate * self.rate_steps.iter().rfind(|&&(from, _)| from <= epoch + 1).map_or(1.0, |&(_, share)| share)
    }
}

impl Config {
    /// The stages that it goes through. A recipe that lists none has one, from its other settings.
    pub fn stages(&self) -> Vec<Stage> {
        if let Some(stages) = &self.stages {
            let is_needed = |stage: &&Stage| stage.model.is_none() || self.borrowed_backbone().is_none();
            return stages.iter().filter(is_needed).cloned().collect();
        }
        let learns_backbone = self.pixels().is_some_and(|backbone| backbone.frozen == Some(false));
        let groups = [HEAD].into_iter().chain(learns_backbone.then_some(BACKBONE));
        let rate_steps = self.rate_steps.clone().unwrap_or_default();
        vec![Stage {
            name: "training".into(),
            model: None,
            goal: None,
            epochs: self.epochs.unwrap_or(0),
            rates: groups.map(|group| (group.into(), self.learning_rate.unwrap_or(0.0))).collect(),
            schedule: if rate_steps.is_empty() { Schedule::OneCycle } else { Schedule::Constant },
            rate_steps,
            patience: None,
            keep: Keep::BestAccuracy,
            micro_batch: None,
        }]
    }

    /// The model that it trains first, for its backbone.
    pub(in crate::train) fn lender(&self) -> Option<ModelKind> {
        self.stages().iter().find_map(|stage| stage.model)
    }

    /// Gives every stage this many epochs.
    pub fn set_epochs(&mut self, epochs: usize) {
        self.epochs = self.epochs.map(|_| epochs);
        self.stages.iter_mut().flatten().for_each(|stage| stage.epochs = epochs);
    }

    /// The most epochs that all its stages take together.
    pub fn most_epochs(&self) -> usize {
        self.stages().iter().map(|stage| stage.epochs).sum()
    }
}

#[cfg(test)]
mod tests {
    use crate::dataset::Profile;
    use crate::train::Preset;

    #[test]
    fn rates_follow_the_papers_schedules() {
        let in_millionths = |preset: Preset, stage: usize, peak: f64, epoch: usize| {
            (preset.config(&Profile::volleyball()).stages()[stage].rate(peak, epoch - 1, 0.0) * 1e6).round()
        };
        let decompl = [1, 29, 30, 59, 60, 89, 90, 120].map(|epoch| in_millionths(Preset::Decompl, 0, 1e-4, epoch));
        assert_eq!(decompl, [100.0, 100.0, 50.0, 50.0, 20.0, 20.0, 10.0, 10.0]);
        assert_eq!([1, 26, 51].map(|epoch| in_millionths(Preset::B3, 1, 1e-3, epoch)), [1000.0, 505.0, 10.0]);
    }
}

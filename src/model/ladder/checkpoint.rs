//! Reading a baseline from its authors' checkpoint, in any of the layouts that they have had.

use anyhow::{Result, bail, ensure};
use burn::tensor::Device;

use super::{Baseline, BaselineConfig, PlayerPool, Rung};
use crate::model::StateDict;

impl Baseline {
    /// The head among `weights`, with its rung and sizes read from their shapes. `classes` says which
    /// of their outputs each of ours is. Shapes do not tell `mean` from `max`, nor B8 with either
    /// from B7 with `concat`; there `guess` decides.
    pub fn load(weights: &StateDict, classes: &[usize], guess: (Rung, PlayerPool), device: &Device) -> Result<Self> {
        let keys = ["classifier.1.weight", "classifier.0.weight", "backbone.fc.weight", "backbone.fc.1.weight"];
        let Some(mut weights) = keys.into_iter().find_map(|key| weights.around(key)) else {
            bail!("it has no head of DECOMPL's or of a baseline's for the group's label")
        };
        weights.rename("backbone.fc.1.", "fc.");
        weights.rename("backbone.fc.", "fc.");
        if weights.has("classifier.8.weight") {
            // This layout has no dropout before its first layer.
            for old in [8, 5, 4, 1, 0] {
                weights.rename(&format!("classifier.{old}."), &format!("classifier.{}.", old + 1));
            }
        }
        let last = ["classifier.9", "classifier.3"]
            .into_iter()
            .find(|layer| weights.has(&format!("{layer}.weight")))
            .unwrap_or("fc");
        let theirs = weights.size(&format!("{last}.weight"), 0)?;
        ensure!(
            theirs == classes.len(),
            "it has {theirs} classes, and this dataset {}; a stage A checkpoint serves only as a backbone",
            classes.len()
        );
        weights.select_rows(&format!("{last}.weight"), classes)?;
        weights.select_rows(&format!("{last}.bias"), classes)?;
        weights.fill(BaselineConfig::read_from(&weights, classes.len(), guess)?.init(device))
    }
}

impl BaselineConfig {
    fn read_from(weights: &StateDict, labels: usize, (guessed_rung, guessed_pool): (Rung, PlayerPool)) -> Result<Self> {
        let size = |layer: &str, axis| weights.size(&format!("{layer}.weight"), axis);
        let lstm = |name: &str| ["ih", "hh"].map(|part| weights.size(&format!("{name}.weight_{part}_l0"), 1).ok());
        let frames = |convolutions: &str| Ok::<_, anyhow::Error>((size(&format!("{convolutions}.0"), 2)? / 2).max(1));
        let single = if guessed_pool == PlayerPool::Mean { PlayerPool::Mean } else { PlayerPool::Max };
        let pool = |pooled: usize, width: usize| if pooled == 2 * width { PlayerPool::Concat } else { single };
        // Where the ResNet is there, its last batch norm says how wide the features are.
        let seen = ["layer4.0.bn3.weight", "layer4.0.bn2.weight"]
            .into_iter()
            .find_map(|key| weights.around(key)?.size(key, 0).ok());
        let actions =
            ["person.action_head.5", "person.action_head.4"].into_iter().find_map(|layer| size(layer, 0).ok());
        let hidden = size("classifier.1", 0).or_else(|_| size("classifier.0", 0)).unwrap_or(1);
        let usual = Self {
            rung: Rung::B1,
            labels,
            actions,
            features: 1,
            frames: 9,
            pool: single,
            lstm: 1,
            scene_lstm: 1,
            hidden,
        };

        Ok(match (lstm("person.lstm1"), lstm("lstm2"), lstm("person.lstm"), lstm("lstm")) {
            ([Some(features), Some(lstm)], [Some(pooled), Some(scene_lstm)], ..) => {
                let by_team = pooled == 8 * lstm || (pooled == 4 * lstm && guessed_rung == Rung::B8);
                let (rung, pool) =
                    if by_team { (Rung::B8, pool(pooled / 2, 2 * lstm)) } else { (Rung::B7, pool(pooled, 2 * lstm)) };
                Self { rung, features, frames: frames("conv_projection")?, pool, lstm, scene_lstm, ..usual }
            }
            (.., [Some(pooled), Some(lstm)], _) if weights.has("person.project.weight") => {
                let features = seen.unwrap_or(if guessed_pool == PlayerPool::Concat { pooled / 2 } else { pooled });
                Self {
                    rung: Rung::B6,
                    features,
                    frames: frames("person.conv_projection")?,
                    pool: pool(pooled, features),
                    lstm,
                    ..usual
                }
            }
            (.., [Some(features), Some(lstm)], _) => {
                Self { rung: Rung::B5, features, pool: pool(size("classifier.1", 1)?, lstm), lstm, ..usual }
            }
            (.., [Some(features), Some(lstm)]) => Self { rung: Rung::B4, features, lstm, ..usual },
            _ if weights.has("classifier.0.weight") => {
                let pooled = size("classifier.0", 1)?;
                let features = seen.or(size("fc", 1).ok()).unwrap_or(pooled);
                Self {
                    rung: Rung::B3,
                    actions: size("fc", 0).ok(),
                    features,
                    frames: 1,
                    pool: pool(pooled, features),
                    ..usual
                }
            }
            _ => Self { features: size("fc", 1)?, frames: 1, ..usual },
        })
    }
}

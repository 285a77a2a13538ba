//! The models that can be trained, and the recipes that come with the program.

use std::path::Path;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::Config;
use crate::dataset::Profile;
use crate::model::Rung;

/// A model, by the name that commands and runs give it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs, reason = "`Preset::summary` says what each is")]
pub enum ModelKind {
    Formation,
    Decompl,
    DecomplCoords,
    B1,
    B3,
    B4,
    B5,
    B6,
    B7,
    B8,
}

/// A recipe that users may print, edit and pass back. One that has a model's name is that
/// model's whole default, and the others are changes to it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs, reason = "`summary` says what each is")]
pub enum Preset {
    Formation,
    DecomplCoords,
    DecomplLight,
    DecomplHeads,
    Decompl,
    DecomplCollective,
    B1,
    B3,
    B4,
    B5,
    B6,
    B7,
    B8,
}

impl Preset {
    /// Its YAML file.
    pub fn text(self) -> &'static str {
        match self {
            Self::Formation => include_str!("../../../assets/presets/formation.yaml"),
            Self::DecomplCoords => include_str!("../../../assets/presets/decompl-coords.yaml"),
            Self::DecomplLight => include_str!("../../../assets/presets/decompl-light.yaml"),
            Self::DecomplHeads => include_str!("../../../assets/presets/decompl-heads.yaml"),
            Self::Decompl => include_str!("../../../assets/presets/decompl.yaml"),
            Self::DecomplCollective => include_str!("../../../assets/presets/decompl-collective.yaml"),
            Self::B1 => include_str!("../../../assets/presets/b1.yaml"),
            Self::B3 => include_str!("../../../assets/presets/b3.yaml"),
            Self::B4 => include_str!("../../../assets/presets/b4.yaml"),
            Self::B5 => include_str!("../../../assets/presets/b5.yaml"),
            Self::B6 => include_str!("../../../assets/presets/b6.yaml"),
            Self::B7 => include_str!("../../../assets/presets/b7.yaml"),
            Self::B8 => include_str!("../../../assets/presets/b8.yaml"),
        }
    }

    /// Those to choose from on a dataset of this profile.
    pub fn offered(profile: &Profile) -> impl Iterator<Item = Self> {
        let has_teams = profile.team_size.is_some();
        Self::VARIANTS.iter().copied().filter(move |preset| match preset {
            Self::DecomplCoords | Self::B8 => has_teams,
            // A profile applies this one itself.
            Self::DecomplCollective => false,
            _ => true,
        })
    }

    /// The model that it is for.
    pub fn model(self) -> ModelKind {
        match self {
            Self::Formation => ModelKind::Formation,
            Self::DecomplCoords => ModelKind::DecomplCoords,
            Self::DecomplLight | Self::DecomplHeads | Self::Decompl | Self::DecomplCollective => ModelKind::Decompl,
            Self::B1 => ModelKind::B1,
            Self::B3 => ModelKind::B3,
            Self::B4 => ModelKind::B4,
            Self::B5 => ModelKind::B5,
            Self::B6 => ModelKind::B6,
            Self::B7 => ModelKind::B7,
            Self::B8 => ModelKind::B8,
        }
    }

    /// A sentence or two for people choosing one.
    pub fn summary(self) -> String {
        let own = match self {
            Self::Formation => "A small transformer. It reads the players' boxes and needs no frames.",
            Self::DecomplCoords => "DECOMPL's coordinate branch. It reads the players' boxes and needs no frames.",
            Self::DecomplLight => {
                "DECOMPL's head on key frames and a frozen ResNet-18, a download of 47 MB. Minutes on a laptop."
            }
            Self::DecomplHeads => {
                "DECOMPL's head on ten frames a clip and a frozen VGG16, a download of 553 MB. Slow only once."
            }
            Self::Decompl | Self::DecomplCollective => {
                "DECOMPL end to end as in the paper, from VGG16, a download of 553 MB. It needs a GPU."
            }
            Self::B1 => "A ResNet on the key frame.",
            Self::B3 => "A pool of the key frame's players.",
            Self::B4 => "An LSTM over whole frames.",
            Self::B5 => "An LSTM along each player, and then a pool.",
            Self::B6 => "A pool in each frame, and then an LSTM.",
            Self::B7 => "An LSTM along each player, a pool in each frame, and a second LSTM.",
            Self::B8 => "B7 with a pool for each team.",
        };
        let cost = " As preset, it trains a ResNet-50 (102 MB to download), which needs a GPU.";
        format!("{own}{}", if self.model().rung().is_some() { cost } else { "" })
    }

    /// The file to edit for this preset on a dataset of this profile.
    pub fn text_for(self, profile: &Profile) -> String {
        Self::of_profile(profile).filter(|changes| changes.model().preset() == self).unwrap_or(self).suited_to(profile)
    }

    /// Its file, without the actions that a profile lacks, or what it cannot do for want of teams.
    fn suited_to(self, profile: &Profile) -> String {
        let mut text = self.text().to_owned();
        let weights = self.text().split_once("action_class_weights: {").and_then(|(_, rest)| rest.split_once(" }"));
        if let Some((weights, _)) = weights {
            let is_known =
                |weight: &&str| weight.split(':').next().is_some_and(|name| profile.parse_action(name.trim()).is_ok());
            text = text.replace(weights, &Vec::from_iter(weights.split(',').filter(is_known)).join(","));
        }
        if profile.team_size.is_none() {
            text = text.replace("branches: both", "branches: visual");
            if !profile.symmetric {
                text = text.replace("mirror: true", "mirror: false").replace("_at_test: true", "_at_test: false");
            }
        }
        text
    }

    pub(in crate::train) fn of_profile(profile: &Profile) -> Option<Self> {
        profile.decompl.preset.as_deref()?.parse().ok()
    }

    /// The model whose backbone it takes, if it takes one.
    pub fn lender(self, profile: &Profile) -> Option<ModelKind> {
        self.config(profile).lender()
    }

    /// The whole recipe, on a dataset of this profile: the model's default, the profile's changes
    /// to it, and then this preset's.
    pub fn config(self, profile: &Profile) -> Config {
        let own = self.model().preset();
        let of_profile = Self::of_profile(profile);
        let changes =
            of_profile.into_iter().chain([self]).filter(|&preset| preset != own && preset.model() == self.model());
        let whole = serde_saphyr::from_str(&own.suited_to(profile)).expect("the built-in presets are valid");
        changes.fold(whole, |config: Config, preset| {
            config.with_yaml(&preset.suited_to(profile), Path::new("")).expect("the built-in presets are valid")
        })
    }
}

impl ModelKind {
    /// Its default recipe.
    pub fn preset(self) -> Preset {
        match self {
            Self::Formation => Preset::Formation,
            Self::Decompl => Preset::Decompl,
            Self::DecomplCoords => Preset::DecomplCoords,
            Self::B1 => Preset::B1,
            Self::B3 => Preset::B3,
            Self::B4 => Preset::B4,
            Self::B5 => Preset::B5,
            Self::B6 => Preset::B6,
            Self::B7 => Preset::B7,
            Self::B8 => Preset::B8,
        }
    }

    /// A batch norm over whole clips learns nothing from one alone.
    pub(in crate::train) fn least_clips_in_a_pass(self) -> usize {
        if matches!(self, Self::B6 | Self::B7 | Self::B8) { 2 } else { 1 }
    }

    /// Which baseline it is, if it is one.
    pub fn rung(self) -> Option<Rung> {
        match self {
            Self::Formation | Self::Decompl | Self::DecomplCoords => None,
            Self::B1 => Some(Rung::B1),
            Self::B3 => Some(Rung::B3),
            Self::B4 => Some(Rung::B4),
            Self::B5 => Some(Rung::B5),
            Self::B6 => Some(Rung::B6),
            Self::B7 => Some(Rung::B7),
            Self::B8 => Some(Rung::B8),
        }
    }
}

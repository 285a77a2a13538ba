//! DECOMPL (Demirel and Ozkan, 2023): a visual branch and a coordinate branch, and their fusion.

use anyhow::{Context, Result, ensure};
use burn::module::{Initializer, Module, Param};
use burn::tensor::{Device, Tensor};

use super::coords::{Coords, SLOTS, differences};
use super::visual::Visual;
use super::{
    Backbone, Batch, Branch, CoordsConfig, Encoded, Looks, Model, Output, Part, Pooling, Scene, Slot, StateDict,
    VisualConfig, Vote, roi_align,
};

/// Where there are no teams.
const CROWD_SLOTS: usize = 13;

/// The model's sizes, and which of its parts it has.
#[derive(Clone, Copy, Debug)]
pub struct DecomplConfig {
    /// The number of group labels.
    pub labels: usize,
    /// The number of plays, which DECOMPL calls team activities; none if there are no teams.
    pub plays: Option<usize>,
    /// The number of players' actions.
    pub actions: usize,
    /// The rows and columns of the grid on which boxes are measured and pooled.
    pub grid: [usize; 2],
    /// How both branches pool their players.
    pub pooling: Pooling,
    /// The visual branch.
    pub visual: Option<VisualConfig>,
    /// The coordinate branch, which needs teams. There must be at least one branch.
    pub coords: Option<CoordsConfig>,
}

impl DecomplConfig {
    /// The paper's grid for Volleyball.
    pub const GRID: [usize; 2] = [22, 40];

    /// A model with random weights and no backbone.
    pub fn init(&self, device: &Device) -> Decompl {
        let zeros = |count| Initializer::Zeros.init([count], device);
        let fusion = self.plays.filter(|_| self.visual.is_some() && self.coords.is_some());
        Decompl {
            backbone: None,
            visual: self.visual.map(|visual| visual.init(self, device)),
            coords: self.coords.zip(self.plays).map(|(coords, plays)| coords.init(self, plays, device)),
            fusion: fusion.map(|plays| Fusion {
                activity_fusion: zeros(self.labels),
                side_fusion: zeros(2),
                team_fusion: zeros(plays),
            }),
            config: *self,
        }
    }

    fn read_from(weights: &StateDict, grid: [usize; 2], pooling: Pooling) -> Result<Self> {
        let has_teams = has_teams(weights);
        let pool = if has_teams { "left_attention" } else { "attention" };
        let rows = |key: &str| weights.size(&format!("{key}.weight"), 0);
        let coords = || -> Result<_> {
            let channels: Vec<_> =
                (1..=6).map(|layer| rows(&format!("spatial_block.conv{layer}"))).collect::<Result<_>>()?;
            Ok(CoordsConfig {
                channels: std::array::from_fn(|layer| channels[layer]),
                width: rows("spatial_block.fc")?,
                hidden: rows("shared_attention.attention.0")?,
                head: rows("fc_activities_spat.0")?,
            })
        };
        Ok(Self {
            labels: rows("fc_activities")?,
            plays: has_teams.then(|| rows("fc_activities_team")).transpose()?,
            actions: rows("fc_actions")?,
            grid,
            pooling,
            visual: Some(VisualConfig {
                width: rows("fc_emb")?,
                hidden: rows(&format!("{pool}.msa.0.attention.0"))?,
                heads: weights.count(|head| format!("{pool}.msa.{head}.attention.0.weight")),
                ..VisualConfig::on(weights.size("fc_emb.weight", 1)?)
            }),
            coords: has_teams.then(coords).transpose()?,
        })
    }
}

/// Without teams, the authors' model has one pool for everybody and no coordinate branch.
fn has_teams(weights: &StateDict) -> bool {
    !weights.has("attention.fc.weight")
}

/// The models `decompl` and `decompl-coords`.
#[derive(Module, Debug)]
pub struct Decompl {
    backbone: Option<Backbone>,
    visual: Option<Visual>,
    coords: Option<Coords>,
    fusion: Option<Fusion>,
    /// How it was built.
    #[module(skip)]
    pub config: DecomplConfig,
}

/// How much of the coordinate branch's logit is added to the visual one's, for each class.
#[derive(Module, Debug)]
struct Fusion {
    activity_fusion: Param<Tensor<1>>,
    side_fusion: Param<Tensor<1>>,
    team_fusion: Param<Tensor<1>>,
}

impl Decompl {
    /// Whether these are a DECOMPL's weights.
    pub fn is_in(weights: &StateDict) -> bool {
        weights.around("fc_emb.weight").is_some()
    }

    /// The head among the authors' `weights`, with its sizes read from their shapes.
    /// `classes` says which of their group outputs each of ours is.
    pub fn load(
        weights: &StateDict,
        classes: &[usize],
        grid: [usize; 2],
        pooling: Pooling,
        device: &Device,
    ) -> Result<Self> {
        let mut weights =
            weights.around("fc_emb.weight").context("it is not a DECOMPL checkpoint, as it has no fc_emb.weight")?;
        let theirs = weights.size("fc_activities.weight", 0)?;
        // Their model for Collective Activity has one output to spare.
        ensure!(theirs.abs_diff(classes.len()) <= 1, "it has {theirs} classes, and this dataset {}", classes.len());
        let mut by_label = vec!["fc_activities.weight", "fc_activities.bias"];
        if has_teams(&weights) {
            by_label.extend(["fc_activities_spat.2.weight", "fc_activities_spat.2.bias", "activity_fusion"]);
        }
        by_label.into_iter().try_for_each(|key| weights.select_rows(key, classes))?;
        weights.fill(DecomplConfig::read_from(&weights, grid, pooling)?.init(device))
    }

    /// Twelve slots from left to right, of which the first six are the left team.
    ///
    /// The release pads with the first boxes of the annotation line, and counts them twice. Models
    /// trained here mask their padding. It repeats the player nearest the frame's edge, beyond
    /// which the missing players stand, and so keeps the others at their usual ranks.
    fn teams(&self, scene: &Scene) -> Vec<Slot> {
        let (mut players, corners) = (scene.lineup(SLOTS), |player| scene.corners(player, self.config.grid));
        if self.config.pooling == Pooling::Sum && !players.is_empty() {
            players.sort_unstable();
            players = players.into_iter().cycle().take(SLOTS).collect();
            players.sort_by(|&a, &b| corners(a)[0].total_cmp(&corners(b)[0]));
        }
        let (place, shows) = match (players.first(), players.last()) {
            (Some(&left), Some(&right)) if corners(left)[0] < self.config.grid[1] as f32 - corners(right)[2] => {
                (1, Some(left))
            }
            (_, right) => (players.len(), right.copied()),
        };
        let mut slots = Slot::filled(scene, &players, players.len());
        slots.splice(place..place, vec![Slot { shows, counts: false }; SLOTS - players.len()]);
        // The others' features are differences from every box, so one that is left out takes its nearest neighbour's.
        let before = slots.clone();
        let is_there = |slot: &Slot| slot.shows.is_some_and(|player| !scene.players[player].is_left_out);
        for (place, slot) in slots.iter_mut().enumerate().filter(|(_, slot)| !is_there(slot)) {
            let nearest =
                (0..SLOTS).filter(|&other| is_there(&before[other])).min_by_key(|other| other.abs_diff(place));
            slot.shows = nearest.and_then(|other| before[other].shows);
        }
        slots
    }

    fn features(&self, visual: &Visual, Batch { looks, padding, precision, .. }: Batch) -> Tensor<3> {
        let ([scenes, slots], [rows, columns]) = (padding.dims(), self.config.grid.map(|cells| cells as f32));
        match (looks, &self.backbone) {
            (Looks::Features(features), _) => features,
            (Looks::Pictures { images, boxes }, Some(backbone)) => {
                let boxes = boxes.iter().map(|[x1, y1, x2, y2]| [x1 * columns, y1 * rows, x2 * columns, y2 * rows]);
                roi_align(
                    backbone.compute_maps(&images, precision, &padding.device()),
                    &Vec::from_iter(boxes),
                    self.config.grid,
                )
            }
            _ => Tensor::zeros([scenes, slots, visual.fc_emb.weight.dims()[0]], &padding.device()),
        }
    }
}

impl Model for Decompl {
    fn encode(&self, scene: &Scene) -> Encoded {
        let slots = match self.config.plays {
            Some(_) => self.teams(scene),
            None => Slot::filled(scene, &scene.lineup(CROWD_SLOTS), CROWD_SLOTS),
        };
        let boxes =
            slots.iter().map(|slot| slot.shows.map_or([0.0; 4], |player| scene.corners(player, self.config.grid)));
        Encoded { geometry: differences(&Vec::from_iter(boxes)), slots }
    }

    fn forward(&self, batch: Batch) -> Output {
        let seen = self
            .visual
            .as_ref()
            .map(|visual| visual.forward(self.features(visual, batch.clone()), batch.padding.clone(), batch.noise));
        let placed = self.coords.as_ref().map(|coords| match batch.settled {
            Some(pooled) => coords.classify((pooled, None)),
            None => coords.classify(coords.pool(batch.geometry, batch.padding)),
        });
        match (seen, placed, &self.fusion) {
            (Some(seen), Some(placed), Some(fusion)) => fusion.forward(seen, placed),
            (seen, placed, _) => seen.or(placed).expect("the model has a branch"),
        }
    }

    /// The coordinate branch is most of the head's work, and the smaller part of its verdict.
    fn settle(&self, batch: Batch) -> Option<Tensor<2>> {
        self.visual.as_ref().and(self.coords.as_ref()).map(|coords| coords.pool(batch.geometry, batch.padding).0)
    }

    fn backbone(&mut self) -> Option<&mut Option<Backbone>> {
        Some(&mut self.backbone)
    }
}

impl Fusion {
    fn forward(&self, seen: Output, placed: Output) -> Output {
        let fuse = |seen: Option<Tensor<2>>, placed: Option<Tensor<2>>, weights: &Param<Tensor<1>>| {
            Some(seen? + placed? * weights.val().unsqueeze())
        };
        let vote = |branch, logits: &Option<Tensor<2>>, fusion| Some(Vote { branch, logits: logits.clone()?, fusion });
        let votes = [
            vote(Branch::Visual, &seen.group, None),
            vote(Branch::Coordinates, &placed.group, Some(self.activity_fusion.val())),
        ];
        Output {
            group: fuse(seen.group, placed.group, &self.activity_fusion),
            side: fuse(seen.side, placed.side, &self.side_fusion),
            play: fuse(seen.play, placed.play, &self.team_fusion),
            embedding: seen.embedding.zip(placed.embedding).map(|both| Tensor::cat(vec![both.0, both.1], 1)),
            neighbours: None,
            actions: seen.actions,
            attention: seen.attention.into_iter().chain(placed.attention).collect(),
            votes: votes.into_iter().flatten().collect(),
        }
    }
}

/// The size of the head, without the backbone and the embedding, as the paper counts it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HeadCost {
    /// Learnt numbers.
    pub parameters: usize,
    /// In the linear layers and convolutions for one frame, taken one by one. Each is two FLOPs.
    pub multiply_adds: usize,
}

impl Decompl {
    /// Counts the head of a model with teams.
    pub fn head_cost(&self) -> HeadCost {
        let mut cost = HeadCost::default();
        for Part { path, shape, .. } in Part::all(self) {
            let within = |names: &[&str]| path.split('.').any(|name| names.contains(&name));
            // How many times a frame uses each of the layer's weights.
            let uses = match shape.len() {
                _ if shape.is_empty() || within(&["backbone", "fc_emb", "running_mean", "running_var"]) => continue,
                1 => 0,
                _ if within(&["conv1", "conv2"]) => SLOTS * SLOTS,
                _ if within(&["conv3", "conv4", "conv5"]) => SLOTS * SLOTS / 2,
                _ if within(&["conv6"]) => SLOTS * SLOTS / 4,
                _ if within(&["spatial_block", "shared_attention", "fc_actions"]) => SLOTS,
                _ if within(&["msa"]) => SLOTS / 2,
                _ => 1,
            };
            let size: usize = shape.iter().product();
            cost.parameters += size;
            cost.multiply_adds += size * uses;
        }
        cost
    }
}

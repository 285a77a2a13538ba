//! What a model is shown: one frame's players, and batches of such frames on a device.

use std::sync::Arc;

use burn::tensor::{Bool, DType, Device, Int, Tensor, TensorData};
use glam::Vec2;

use super::{Corners, Goal, Picture, Precision};
use crate::dataset::{BoundingBox, PlayerAction, Side};

/// One player in one frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    /// Tells the player from the others, in every frame of a clip.
    pub number: usize,
    /// Where the player is.
    pub bounds: BoundingBox,
    /// The player's team, in a clip where someone has said what anyone's is. Models otherwise go by where players stand.
    pub team: Option<Side>,
    /// A target, never an input.
    pub action: PlayerAction,
    /// What a frozen backbone saw in the box; empty if none has looked.
    pub features: Vec<f32>,
    /// The box's pixels, for a model that looks at each player alone.
    pub crop: Option<Picture>,
    /// Whether the model is to do without this player, while everyone else keeps their rank and team.
    pub is_left_out: bool,
}

impl Figure {
    /// Without any pixels.
    pub fn new(number: usize, bounds: BoundingBox, action: PlayerAction) -> Self {
        Self { number, bounds, team: None, action, features: Vec::new(), crop: None, is_left_out: false }
    }
}

/// One frame's players.
#[derive(Clone, Debug)]
pub struct Scene {
    /// In no meaningful order.
    pub players: Vec<Figure>,
    /// The frame's size, in the boxes' pixels.
    pub size: Vec2,
    /// The frame's pixels, for a model that has a backbone.
    pub picture: Option<Picture>,
    /// Where its players' features are, if they are on a GPU in place of [`Figure::features`].
    pub feature_rows: Option<FeatureRows>,
    /// What [`Model::settle`](super::Model::settle) has made of it, and of its mirror image.
    pub settled: [Option<Arc<[f32]>>; 2],
}

/// Consecutive rows, one for each player of a scene, of a table of features that stays on a GPU.
#[derive(Clone, Debug)]
pub struct FeatureRows {
    /// `[rows, features]`. The first row is all zeros, and every scene of a batch has the same table.
    pub table: Arc<Tensor<2>>,
    /// The row of the scene's first player.
    pub first_row: usize,
}

impl Scene {
    /// Without any pixels.
    pub fn new(players: Vec<Figure>, size: Vec2) -> Self {
        Self { players, size, picture: None, feature_rows: None, settled: [None, None] }
    }

    /// The boxes and pictures as seen in a mirror. Features stay as they are, for a feed to replace.
    pub fn mirrored(&self) -> Self {
        let mirror = |player: &Figure| Figure {
            bounds: player.bounds.mirrored(self.size.x),
            team: player.team.map(Side::opposite),
            crop: player.crop.as_ref().map(Picture::mirror),
            ..player.clone()
        };
        let [plain, mirrored] = self.settled.clone();
        let picture = self.picture.as_ref().map(Picture::mirror);
        Self {
            picture,
            feature_rows: self.feature_rows.clone(),
            settled: [mirrored, plain],
            ..Self::new(self.players.iter().map(mirror).collect(), self.size)
        }
    }

    /// Whether it has pixels for a backbone to look at.
    pub fn has_pictures(&self) -> bool {
        self.picture.is_some() || self.players.iter().any(|player| player.crop.is_some())
    }

    /// The pixels that a backbone reads of it.
    pub fn count_pixels(&self) -> usize {
        let pictures = self.picture.iter().chain(self.players.iter().filter_map(|player| player.crop.as_ref()));
        pictures.map(|picture| picture.size.element_product() as usize).sum()
    }

    /// A player's box on a grid of `[rows, columns]` that covers the frame.
    pub fn corners(&self, player: usize, [rows, columns]: [usize; 2]) -> Corners {
        let (bounds, grid) = (self.players[player].bounds, Vec2::new(columns as f32, rows as f32));
        let (min, max) = (bounds.min * grid / self.size, bounds.max() * grid / self.size);
        [min.x, min.y, max.x, max.y]
    }

    /// The indices of at most `slots` players, left to right, and the left team first where teams are known.
    /// Of too many, the shortest are dropped.
    pub(super) fn lineup(&self, slots: usize) -> Vec<usize> {
        // Every coordinate breaks ties, so that the labeller's order leaves no trace.
        let key = |player: usize| {
            let BoundingBox { min, size } = self.players[player].bounds;
            [min.x, min.y, size.x, size.y]
        };
        let mut players = Vec::from_iter(0..self.players.len());
        players.sort_by(|&a, &b| key(a).partial_cmp(&key(b)).unwrap_or(std::cmp::Ordering::Equal));
        while players.len() > slots {
            let smallest = (0..players.len()).min_by(|&a, &b| key(players[a])[3].total_cmp(&key(players[b])[3]));
            players.remove(smallest.unwrap_or(0));
        }
        players.sort_by_key(|&player| self.players[player].team == Some(Side::Right));
        players
    }
}

/// One of a model's fixed places for a player.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slot {
    /// Whose box and pixels it has, as an index into [`Scene::players`]. Padding may repeat someone's.
    pub shows: Option<usize>,
    /// Whether it counts. Padding is left out of every pool and of the loss.
    pub counts: bool,
}

impl Slot {
    /// `players` in their slots, and then empty ones up to `slots`.
    pub(super) fn filled(scene: &Scene, players: &[usize], slots: usize) -> Vec<Self> {
        let slot = |&player: &usize| Self { shows: Some(player), counts: !scene.players[player].is_left_out };
        (0..slots).map(|place| players.get(place).map(slot).unwrap_or_default()).collect()
    }

    /// The player in it, unless it is padding.
    pub fn player(self) -> Option<usize> {
        self.shows.filter(|_| self.counts)
    }
}

/// A scene, lined up for one model.
#[derive(Clone, Debug)]
pub struct Encoded {
    /// Who is where.
    pub slots: Vec<Slot>,
    /// What the model reads of each slot's box, laid end to end.
    pub geometry: Vec<f32>,
}

/// What the players look like.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "a batch has one")]
pub enum Looks {
    /// The model reads no pixels, or nobody is there.
    Unseen,
    /// `[scenes, slots, features]`, from a frozen backbone.
    Features(Tensor<3>),
    /// Whole frames, for the model's own backbone.
    Pictures {
        /// One for each scene.
        images: Vec<Picture>,
        /// Each slot's box, as fractions of its frame.
        boxes: Vec<Corners>,
    },
    /// The players' crops, for the model's own backbone.
    Crops {
        /// One for each slot that shows a player.
        images: Vec<Picture>,
        /// Each slot's image, counted from 1; 0 for none.
        rows: Vec<i32>,
    },
}

/// Encoded scenes on a device.
#[derive(Clone, Debug)]
pub struct Batch {
    /// `[scenes, slots, features]`
    pub geometry: Tensor<3>,
    /// `[scenes, slots]`, true where a slot does not count.
    pub padding: Tensor<2, Bool>,
    /// The same on the host, where reading it does not wait for a GPU.
    pub host_padding: Vec<bool>,
    /// That of the model's own backbone.
    pub precision: Precision,
    /// The pixels.
    pub looks: Looks,
    /// `[scenes, features]`, if every scene has been settled.
    pub settled: Option<Tensor<2>>,
    /// In training, the one thing to predict, if not everything.
    pub goal: Option<Goal>,
    /// In training, the seed of the dropout. burn's own generator is shared by the whole process,
    /// so a run that drew from it could be neither repeated nor resumed.
    pub noise: Option<u64>,
}

impl Batch {
    /// Stacks scenes that one model encoded. There must be at least one.
    pub fn new(scenes: &[Scene], encoded: &[Encoded], device: &Device) -> Self {
        let (count, slots) = (encoded.len(), encoded[0].slots.len());
        let geometry: Vec<f32> = encoded.iter().flat_map(|scene| scene.geometry.iter().copied()).collect();
        let padding: Vec<bool> = encoded.iter().flat_map(|scene| scene.slots.iter().map(|slot| !slot.counts)).collect();
        let per_slot = encoded[0].geometry.len() / slots;
        let settled: Option<Vec<_>> = scenes.iter().map(|scene| scene.settled[0].as_deref()).collect();
        Self {
            settled: settled
                .map(|rows| Tensor::from_data(TensorData::new(rows.concat(), [count, rows[0].len()]), device)),
            geometry: Tensor::from_data(TensorData::new(geometry, [count, slots, per_slot]), device),
            padding: Tensor::from_data(TensorData::new(padding.clone(), [count, slots]), device),
            host_padding: padding,
            precision: Precision::Single,
            looks: Looks::from_scenes(scenes, encoded, device),
            goal: None,
            noise: None,
        }
    }
}

impl Looks {
    fn from_scenes(scenes: &[Scene], encoded: &[Encoded], device: &Device) -> Self {
        let [scene_count, slot_count] = [scenes.len(), encoded[0].slots.len()];
        // For each slot, its scene and the index of the player that it shows.
        let slots = Vec::from_iter(
            scenes
                .iter()
                .zip(encoded)
                .flat_map(|(scene, encoded)| encoded.slots.iter().map(move |slot| Some((scene, slot.shows?)))),
        );
        let crops = Vec::from_iter(
            slots.iter().map(|slot| slot.and_then(|(scene, player)| scene.players[player].crop.clone())),
        );
        if crops.iter().any(Option::is_some) {
            let mut numbers = 1..;
            let rows = crops.iter().map(|crop| crop.as_ref().and_then(|_| numbers.next()).unwrap_or(0)).collect();
            return Self::Crops { images: crops.into_iter().flatten().collect(), rows };
        }
        let images = Vec::from_iter(scenes.iter().filter_map(|scene| scene.picture.clone()));
        if !images.is_empty() {
            let boxes = slots.iter().map(|slot| slot.map_or([0.0; 4], |(scene, player)| scene.corners(player, [1, 1])));
            return Self::Pictures { images, boxes: boxes.collect() };
        }
        if let Some(FeatureRows { table, .. }) = scenes.iter().find_map(|scene| scene.feature_rows.as_ref()) {
            let find_row =
                |(scene, player): (&Scene, usize)| Some((scene.feature_rows.as_ref()?.first_row + player) as i32);
            let rows = Vec::from_iter(slots.iter().map(|slot| slot.and_then(find_row).unwrap_or(0)));
            let rows = Tensor::<1, Int>::from_data(rows.as_slice(), &table.device());
            let features = Tensor::clone(table).select(0, rows).cast(DType::F32).reshape([
                scene_count,
                slot_count,
                table.dims()[1],
            ]);
            let features = features.to_device(&device.clone().without_autodiff());
            return Self::Features(if device.is_autodiff() { Tensor::from_inner(features) } else { features });
        }
        let width = slots.iter().flatten().next().map_or(0, |&(scene, player)| scene.players[player].features.len());
        if width == 0 {
            return Self::Unseen;
        }
        let mut features = vec![0.0; slots.len() * width];
        for (row, slot) in features.chunks_mut(width).zip(slots) {
            if let Some((scene, player)) = slot {
                row.copy_from_slice(&scene.players[player].features);
            }
        }
        Self::Features(Tensor::from_data(TensorData::new(features, [scene_count, slot_count, width]), device))
    }
}

//! The networks that turn a picture into a map of features, with torchvision's names for their weights.

mod frozen;
mod steps;

use std::cell::Cell;
use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use burn::module::{Initializer, Module};
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::{BatchNorm, BatchNormConfig, PaddingConfig2d};
use burn::tensor::{Device, Tensor};
use serde::{Deserialize, Serialize};

pub use self::frozen::Frozen;
use self::steps::{CountingLayer, Step, Unit};
use super::ops::cast_to_single;
use super::picture::Normalisation;
use super::{Part, Picture, Precision, StateDict};

/// The indices of VGG16's convolutions among its layers, in the groups that each end in a max-pool.
const VGG_GROUPS: [&[usize]; 5] = [&[0, 2], &[5, 7], &[10, 12, 14], &[17, 19, 21], &[24, 26, 28]];

/// A backbone by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Architecture {
    /// Simonyan and Zisserman, 2015.
    Vgg16,
    /// He et al., 2016.
    Resnet18,
    /// The same, with bottleneck blocks.
    Resnet50,
    /// The same, deeper.
    Resnet101,
}

/// A backbone's sizes. Its stages are the parts that each halve the map, a ResNet's stem being the first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BackboneConfig {
    /// The channels after each convolution, by stage.
    Vgg(Vec<Vec<usize>>),
    /// A ResNet.
    Resnet {
        /// The channels after the stem.
        width: usize,
        /// The number of blocks in each stage after the stem.
        blocks: Vec<usize>,
        /// Whether a block has three convolutions, and four times the channels, rather than two.
        bottleneck: bool,
    },
}

impl BackboneConfig {
    /// The stages of a whole backbone.
    pub const STAGES: usize = 5;

    /// The usual sizes.
    pub fn of(architecture: Architecture) -> Self {
        match architecture {
            Architecture::Vgg16 => {
                let stages = VGG_GROUPS.iter().zip([64, 128, 256, 512, 512]);
                Self::Vgg(stages.map(|(group, width)| vec![width; group.len()]).collect())
            }
            Architecture::Resnet18 => Self::Resnet { width: 64, blocks: vec![2; 4], bottleneck: false },
            Architecture::Resnet50 => Self::Resnet { width: 64, blocks: vec![3, 4, 6, 3], bottleneck: true },
            Architecture::Resnet101 => Self::Resnet { width: 64, blocks: vec![3, 4, 23, 3], bottleneck: true },
        }
    }

    /// Only the first `stages`, for a finer map of simpler features.
    pub fn cut(mut self, stages: usize) -> Self {
        match &mut self {
            Self::Vgg(groups) => groups.truncate(stages),
            Self::Resnet { blocks, .. } => blocks.truncate(stages - 1),
        }
        self
    }

    /// A backbone with random weights.
    pub fn init(&self, device: &Device) -> Backbone {
        match self {
            Self::Vgg(groups) => {
                let (mut features, mut channels) = (Vec::new(), 3);
                for (&index, &width) in VGG_GROUPS.concat().iter().zip(groups.iter().flatten()) {
                    features.resize(index, None);
                    features.push(Some(convolution([channels, width], 3, 1).with_bias(true).init(device)));
                    channels = width;
                }
                Backbone::Vgg(Vgg { features })
            }
            &Self::Resnet { width, ref blocks, bottleneck } => {
                let mut channels = width;
                let [layer1, layer2, layer3, layer4] = std::array::from_fn(|layer| {
                    let block = |place| {
                        let stride = if layer > 0 && place == 0 { 2 } else { 1 };
                        let block = Block::new(channels, width << layer, stride, bottleneck, device);
                        channels = block.channels();
                        block
                    };
                    (0..blocks.get(layer).copied().unwrap_or(0)).map(block).collect()
                });
                let (conv1, bn1) = normed([3, width], 7, 2, device);
                Backbone::Resnet(Resnet { conv1, bn1, layer1, layer2, layer3, layer4 })
            }
        }
    }
}

fn convolution(channels: [usize; 2], kernel: usize, stride: usize) -> Conv2dConfig {
    let padding = kernel / 2;
    Conv2dConfig::new(channels, [kernel; 2])
        .with_stride([stride; 2])
        .with_padding(PaddingConfig2d::Explicit(padding, padding, padding, padding))
        .with_bias(false)
        .with_initializer(Initializer::KaimingNormal { gain: 2_f64.sqrt(), fan_out_only: false })
}

fn normed(channels: [usize; 2], kernel: usize, stride: usize, device: &Device) -> (Conv2d, BatchNorm) {
    (convolution(channels, kernel, stride).init(device), BatchNormConfig::new(channels[1]).init(device))
}

/// A network from pictures to features.
#[derive(Module, Debug)]
#[allow(clippy::large_enum_variant, reason = "a run has one")]
pub enum Backbone {
    /// VGG16's convolutions.
    Vgg(Vgg),
    /// A ResNet without its classifier.
    Resnet(Resnet),
}

impl Backbone {
    /// The first `stages` of the backbone among `weights`, wherever it lies in them, with its sizes read from their shapes.
    pub fn load(weights: &StateDict, stages: usize, device: &Device) -> Result<Self> {
        let (weights, config) = if let Some(weights) = weights.around("features.0.weight") {
            let width = |index: &usize| weights.size(&format!("features.{index}.weight"), 0);
            let groups = VGG_GROUPS.iter().take_while(|group| weights.has(&format!("features.{}.weight", group[0])));
            let groups = groups.map(|group| group.iter().map(width).collect()).collect::<Result<_>>()?;
            (weights, BackboneConfig::Vgg(groups))
        } else if let Some(weights) = weights.around("layer1.0.conv1.weight") {
            let blocks =
                (1..=4).map(|layer| weights.count(|block| format!("layer{layer}.{block}.conv1.weight"))).collect();
            let (width, bottleneck) = (weights.size("conv1.weight", 0)?, weights.has("layer1.0.conv3.weight"));
            (weights, BackboneConfig::Resnet { width, blocks, bottleneck })
        } else {
            bail!("it holds no VGG16 or ResNet; expected a tensor features.0.weight or layer1.0.conv1.weight")
        };
        check_no_unused_tensors(&weights, &config, device)?;
        let backbone = weights.fill(config.cut(stages).init(device))?;
        ensure!(
            backbone.channels().is_multiple_of(16),
            "its last layer's channels are not a multiple of 16, as RoI align needs"
        );
        Ok(backbone)
    }

    /// The number of features in each cell of its map.
    pub fn channels(&self) -> usize {
        match self {
            Self::Vgg(vgg) => vgg.features.iter().flatten().last().map_or(3, outputs),
            Self::Resnet(resnet) => resnet.blocks().last().map_or(outputs(&resnet.conv1), Block::channels),
        }
    }

    /// The feature maps of pictures of one size, `[pictures, channels, height, width]`, in f32.
    /// The backbone must be on `device`.
    pub fn compute_maps(&self, pictures: &[Picture], precision: Precision, device: &Device) -> Tensor<4> {
        let images = self.get_normalisation().stack_pictures(pictures, precision.get_dtype(device), device);
        cast_to_single(steps::run(&self.steps(), images)).permute([0, 3, 1, 2])
    }

    /// The same of `[images, 3, height, width]` that are already normalised.
    pub fn forward(&self, images: Tensor<4>) -> Tensor<4> {
        steps::run(&self.steps(), images.permute([0, 2, 3, 1])).permute([0, 3, 1, 2])
    }

    /// The multiply-adds of its convolutions, computed directly, for one picture of `[height, width]`.
    pub fn count_multiply_adds(&self, size: [usize; 2]) -> usize {
        let count = Cell::new(0);
        let steps = self.steps().into_iter().map(|step| step.map(|unit| CountingLayer(unit, &count)));
        steps::run(&Vec::from_iter(steps), size);
        count.get()
    }

    fn get_normalisation(&self) -> Normalisation {
        let [mean, deviation] = match self {
            // As DECOMPL feeds it, though ImageNet's weights were trained otherwise.
            Self::Vgg(_) => [[0.5; 3], [0.5; 3]],
            Self::Resnet(_) => [[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]],
        }
        .map(|shares: [f32; 3]| shares.map(|share| 255.0 * share));
        Normalisation { mean, deviation }
    }

    /// They share its weights and its batch norms' statistics.
    fn steps(&self) -> Vec<Step<Unit>> {
        match self {
            Self::Vgg(Vgg { features }) => {
                let stage = |group: &[usize]| {
                    let convolutions = group.iter().flat_map(|&index| features[index].clone());
                    Vec::from_iter(convolutions.map(|conv| Step::Plain(Unit(conv, None))).chain([Step::MaxPool(2)]))
                };
                VGG_GROUPS.into_iter().take_while(|group| group[0] < features.len()).flat_map(stage).collect()
            }
            Self::Resnet(resnet) => {
                let stem = [Step::Plain(unit((&resnet.conv1, &resnet.bn1))), Step::MaxPool(3)];
                stem.into_iter().chain(resnet.blocks().map(Block::step)).collect()
            }
        }
    }
}

/// Refuses the weights of a larger or different network, which would otherwise load as a part of it.
fn check_no_unused_tensors(weights: &StateDict, config: &BackboneConfig, device: &Device) -> Result<()> {
    const LISTED_COUNT: usize = 3;
    let (expected, prefixes): (_, &[_]) = match config {
        BackboneConfig::Vgg(_) => ("VGG16", &["features."]),
        BackboneConfig::Resnet { .. } => ("ResNet", &["conv1.", "bn1.", "layer", "maxpool."]),
    };
    let used = BTreeSet::from_iter(Part::all(&config.init(device)).into_iter().map(|part| part.path));
    // A classifier, or a head that was saved with the backbone, is outside these prefixes.
    let unused = Vec::from_iter(weights.list_names().filter(|name| {
        prefixes.iter().any(|prefix| name.starts_with(prefix))
            && !used.contains(*name)
            && !name.ends_with(".num_batches_tracked")
    }));
    ensure!(
        unused.is_empty(),
        "it has extra tensors that torchvision's {expected} does not have: {}{}",
        unused[..unused.len().min(LISTED_COUNT)].join(", "),
        if unused.len() > LISTED_COUNT { format!(" and {} more", unused.len() - LISTED_COUNT) } else { String::new() }
    );
    Ok(())
}

/// The mean of each image's map, `[images, channels]`.
pub fn average_pool(maps: Tensor<4>) -> Tensor<2> {
    maps.flatten::<3>(2, 3).mean_dim(2).flatten(1, 2)
}

fn unit((conv, norm): (&Conv2d, &BatchNorm)) -> Unit {
    Unit(conv.clone(), Some(norm.clone()))
}

fn outputs(convolution: &Conv2d) -> usize {
    convolution.weight.lazy_shape()[0]
}

/// The gaps in `features` are where torchvision has a ReLU or a max-pool.
#[derive(Module, Debug)]
pub struct Vgg {
    features: Vec<Option<Conv2d>>,
}

/// A stem, and up to four layers of residual blocks.
#[derive(Module, Debug)]
pub struct Resnet {
    conv1: Conv2d,
    bn1: BatchNorm,
    layer1: Vec<Block>,
    layer2: Vec<Block>,
    layer3: Vec<Block>,
    layer4: Vec<Block>,
}

impl Resnet {
    fn blocks(&self) -> impl Iterator<Item = &Block> {
        [&self.layer1, &self.layer2, &self.layer3, &self.layer4].into_iter().flatten()
    }
}

#[derive(Module, Debug)]
struct Block {
    conv1: Conv2d,
    bn1: BatchNorm,
    conv2: Conv2d,
    bn2: BatchNorm,
    conv3: Option<Conv2d>,
    bn3: Option<BatchNorm>,
    downsample: Option<(Conv2d, BatchNorm)>,
}

impl Block {
    fn new(inputs: usize, width: usize, stride: usize, bottleneck: bool, device: &Device) -> Self {
        // The stride is in the first 3x3 convolution.
        let (kernel, strides, outputs) = if bottleneck { (1, [1, stride], 4 * width) } else { (3, [stride, 1], width) };
        let (conv1, bn1) = normed([inputs, width], kernel, strides[0], device);
        let (conv2, bn2) = normed([width, width], 3, strides[1], device);
        let (conv3, bn3) = bottleneck.then(|| normed([width, outputs], 1, 1, device)).unzip();
        let downsample = (stride > 1 || inputs != outputs).then(|| normed([inputs, outputs], 1, stride, device));
        Self { conv1, bn1, conv2, bn2, conv3, bn3, downsample }
    }

    fn channels(&self) -> usize {
        outputs(self.conv3.as_ref().unwrap_or(&self.conv2))
    }

    fn step(&self) -> Step<Unit> {
        let (mut inner, mut last) = (vec![unit((&self.conv1, &self.bn1))], unit((&self.conv2, &self.bn2)));
        if let Some(third) = self.conv3.as_ref().zip(self.bn3.as_ref()) {
            inner.push(std::mem::replace(&mut last, unit(third)));
        }
        Step::Residual { inner, last, shortcut: self.downsample.as_ref().map(|(conv, norm)| unit((conv, norm))) }
    }
}

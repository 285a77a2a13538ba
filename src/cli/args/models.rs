//! The options of the commands that train or use a model.

use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum, value_parser};

use super::{At, Target, one_of};
use crate::dataset::{ClipId, Split};
use crate::model::Branch;
use crate::relabel::{CURRENT, ORIGINAL};
use crate::report::TableFormat;
use crate::train::{Config, ModelKind, Preset};

#[derive(Debug, Args)]
pub struct Recipe {
    /// The model; or name a --preset
    #[arg(long, value_parser = one_of::<ModelKind>(), required_unless_present = "preset")]
    pub model: Option<ModelKind>,
    /// The recipe to start from [default: the model's own]
    #[arg(long, value_parser = one_of::<Preset>())]
    pub preset: Option<Preset>,
    /// A YAML file of settings that replace the preset's
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// One setting that replaces those, such as head.pooling=max; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    pub set: Vec<String>,
    /// For b4 to b8: the b1 or b3 run whose backbone is taken [default: train one first]
    #[arg(long, value_name = "RUN")]
    pub backbone: Option<String>,
    /// Fixes the first weights and the order of the clips
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

#[derive(Debug, Args)]
pub struct Features {
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub recipe: Recipe,
    /// Do only part I of N, counted from 0, such as one task of a job array
    #[arg(long, value_name = "I/N", default_value = "0/1", value_parser = shard)]
    pub shard: (usize, usize),
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let parts = text.split_once('/').and_then(|(part, parts)| part.parse().ok().zip(parts.parse().ok()));
    parts.filter(|(part, parts)| part < parts).ok_or("write I/N with I from 0 to N - 1, such as 0/8 to 7/8")
}

#[derive(Debug, Args)]
pub struct Attention {
    #[command(flatten)]
    pub target: Target,
    /// A run's folder, or a DECOMPL checkpoint from PyTorch
    pub run: PathBuf,
    /// Only this clip, such as 10/20525
    #[arg(value_name = "VIDEO/CLIP", conflicts_with_all = ["split", "summary"])]
    pub clip: Option<ClipId>,
    /// Only the clips of train, val or test [default: all, or test for --summary]
    #[arg(long, value_parser = scored_split)]
    pub split: Option<Split>,
    /// Only this branch [default: all, or for a picture the first]
    #[arg(long, value_parser = one_of::<Branch>(), conflicts_with_all = ["left_out", "summary"])]
    pub branch: Option<Branch>,
    /// Only this head, from 1 [default: all, or for a picture their mean]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=64), conflicts_with_all = ["left_out", "summary"])]
    pub head: Option<u32>,
    /// Instead of attention, how far the predicted label's probability falls without each player
    #[arg(long, conflicts_with = "summary")]
    pub left_out: bool,
    /// Mean attention against chance: on those who take part, by action and by class
    #[arg(long)]
    pub summary: bool,
    /// Print the summary as JSON
    #[arg(long, requires = "summary")]
    pub json: bool,
    /// The file to write; a name in .png or .svg gives a picture of the clip [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Train {
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub recipe: Recipe,
    /// Passes over the training clips, in each stage [default: the preset's]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=Config::MAX_EPOCHS as i64))]
    pub epochs: Option<u32>,
    #[command(flatten)]
    pub at: At,
    /// Train on the validation clips too, and keep the last epoch
    #[arg(long)]
    pub with_val: bool,
    /// A new or empty folder for the run, or that of the same training if it was stopped
    #[arg(short, long, value_name = "RUN")]
    pub output: PathBuf,
}

#[derive(Debug, Args)]
pub struct Eval {
    #[command(flatten)]
    pub target: Target,
    /// A run's folder, a PyTorch checkpoint, or a CSV of a model's probabilities
    pub run: PathBuf,
    /// train, val or test
    #[arg(long, default_value_t = Split::Test, value_parser = scored_split)]
    pub split: Split,
    #[command(flatten)]
    pub at: At,
    /// Decode the predictions along each rally first. The papers do not, so this is reported apart
    #[arg(long)]
    pub rally: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// A folder for the scores, each clip's probabilities, and four plots
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Render {
    #[command(flatten)]
    pub target: Target,
    /// Such as 10/20525
    #[arg(value_name = "VIDEO/CLIP")]
    pub clip: ClipId,
    /// A run or a checkpoint whose prediction is shown
    #[arg(long, value_name = "RUN")]
    pub run: Option<PathBuf>,
    /// A .png for the key frame, or a .gif for the whole clip
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}

#[derive(Debug, Args)]
pub struct Retrain {
    #[command(flatten)]
    pub target: Target,
    /// The run to go on from, which stays as it is
    pub run: PathBuf,
    #[command(flatten)]
    pub at: At,
    /// A new or empty folder for the retrained run
    #[arg(short, long, value_name = "RUN")]
    pub output: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Suite {
    /// DECOMPL and its paper's ablations; --model picks a lighter preset
    Ablations,
    /// B1 and B3 to B8
    Ladder,
}

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("trains").multiple(true))]
pub struct Compare {
    #[command(flatten)]
    pub target: Target,
    /// Runs, PyTorch checkpoints, or CSVs of a model's probabilities
    #[arg(value_name = "RUN", required_unless_present_any = ["model", "suite"])]
    pub runs: Vec<PathBuf>,
    /// A model or preset to train on each version; may be repeated
    #[arg(long, alias = "preset", value_parser = one_of::<Preset>(), group = "trains")]
    pub model: Vec<Preset>,
    /// A set of models to train
    #[arg(long, value_enum, group = "trains")]
    pub suite: Option<Suite>,
    /// A version of the labels to train and test on; may be repeated
    #[arg(long, value_name = "VERSION", default_values = [ORIGINAL, CURRENT])]
    pub at: Vec<String>,
    /// How many times to train each, with seeds from 0
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u8).range(1..=100), requires = "trains")]
    pub seeds: u8,
    /// Cross-validate by video in this many folds, in place of the dataset's splits
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(2..=100), requires = "trains", conflicts_with = "with_val")]
    pub folds: Option<u8>,
    /// Train on the validation clips too, and keep the last epoch
    #[arg(long, requires = "trains")]
    pub with_val: bool,
    /// Passes over the training clips, in each stage [default: the preset's]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=Config::MAX_EPOCHS as i64), requires = "trains")]
    pub epochs: Option<u32>,
    /// One setting, for each model that has it; may be repeated
    #[arg(long, value_name = "NAME=VALUE", requires = "trains")]
    pub set: Vec<String>,
    /// What to write [default: as the file's name ends, else markdown]
    #[arg(long, value_parser = one_of::<TableFormat>())]
    pub format: Option<TableFormat>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Disagreements {
    #[command(flatten)]
    pub target: Target,
    /// Two runs, PyTorch checkpoints, or CSVs of a model's probabilities
    #[arg(value_name = "RUN", num_args = 2, required = true, action = clap::ArgAction::Set)]
    pub runs: Vec<PathBuf>,
    /// train, val or test
    #[arg(long, default_value_t = Split::Test, value_parser = scored_split)]
    pub split: Split,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Curve {
    #[command(flatten)]
    pub target: Target,
    /// A run's folder, a PyTorch checkpoint, or a CSV of a model's probabilities
    pub run: PathBuf,
    /// train, val or test
    #[arg(long, default_value_t = Split::Test, value_parser = scored_split)]
    pub split: Split,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Similar {
    #[command(flatten)]
    pub target: Target,
    /// A run's folder, or a PyTorch checkpoint
    pub run: PathBuf,
    /// Such as 10/20525
    #[arg(value_name = "VIDEO/CLIP")]
    pub clip: ClipId,
    /// How many to list
    #[arg(long, value_name = "N", default_value_t = 24)]
    pub count: usize,
}

fn scored_split(text: &str) -> Result<Split, &'static str> {
    text.parse().ok().filter(|&split| split != Split::None).ok_or("use train, val or test")
}

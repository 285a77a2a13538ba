//! The options of the commands that are about a dataset and its labels.

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum, value_parser};

use super::{At, Target};
use crate::dataset::ClipId;
use crate::dataset::demo::{self, MAX_CLIPS};
use crate::relabel::{ActionId, CURRENT};

#[derive(Debug, Args)]
pub struct Demo {
    /// A new or empty folder
    pub dir: PathBuf,
    /// How many videos; three or more give all three splits
    #[arg(long, value_name = "N", default_value_t = demo::Recipe::default().videos, value_parser = value_parser!(u32).range(1..=10_000))]
    pub videos: u32,
    /// How many clips in each video
    #[arg(long, value_name = "N", default_value_t = demo::Recipe::default().clips, value_parser = value_parser!(u32).range(1..=i64::from(MAX_CLIPS)))]
    pub clips: u32,
    /// The same seed gives the same match
    #[arg(long, value_name = "N", default_value_t = demo::Recipe::default().seed)]
    pub seed: u64,
    /// Write no frames, which take about 4 MB a clip
    #[arg(long)]
    pub no_frames: bool,
}

#[derive(Debug, Args)]
pub struct Check {
    #[command(flatten)]
    pub target: Target,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Debug, Args)]
pub struct OneClip {
    #[command(flatten)]
    pub target: Target,
    /// Such as 10/20525
    #[arg(value_name = "VIDEO/CLIP")]
    pub clip: ClipId,
    /// A note to keep with the decision
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub note: Option<String>,
    /// Count it as an answer in the audit with this number
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub audit: Option<u32>,
}

#[derive(Debug, Args)]
pub struct Relabel {
    #[command(flatten)]
    pub clip: OneClip,
    /// Such as l-pass or "Left pass"
    pub label: String,
    /// Why, such as first-touch [default: inferred from the change and the rally]
    #[arg(long)]
    pub rule: Option<String>,
}

#[derive(Debug, Args)]
pub struct Import {
    #[command(flatten)]
    pub target: Target,
    /// A folder of <video>/annotations_corrected.txt, or a CSV with video, clip and label
    pub source: PathBuf,
    /// List what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Also take rows that contradict someone's decision
    #[arg(long)]
    pub overwrite: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Format {
    /// One row for every clip
    Csv,
    /// A folder of <video>/annotations_corrected.txt
    Annotations,
    /// One row for every player
    Players,
    /// A new folder with all of those and a summary, to publish
    Release,
}

#[derive(Debug, Args)]
pub struct Export {
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub at: At,
    /// What to write
    #[arg(long, value_enum, default_value_t = Format::Csv)]
    pub format: Format,
    /// The file or folder to write [default for a CSV: standard output]
    #[arg(short, long, value_name = "PATH", required_if_eq_any([("format", "annotations"), ("format", "release")]))]
    pub output: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Tag {
    #[command(flatten)]
    pub target: Target,
    /// The version's name
    pub name: String,
}

#[derive(Debug, Args)]
pub struct Diff {
    #[command(flatten)]
    pub target: Target,
    /// original, current, or a tag's name
    pub from: String,
    /// Likewise
    #[arg(default_value = CURRENT)]
    pub to: String,
    /// Count the changes from each label to each other
    #[arg(long, conflicts_with = "csv")]
    pub matrix: bool,
    /// Print a CSV
    #[arg(long)]
    pub csv: bool,
}

#[derive(Debug, Args)]
pub struct Revert {
    #[command(flatten)]
    pub target: Target,
    /// An action's id, as log gives it. One that has been taken back is restored
    #[arg(required_unless_present = "to", conflicts_with = "to")]
    pub action: Option<ActionId>,
    /// Make everything as it was in this version
    #[arg(long, value_name = "VERSION")]
    pub to: Option<String>,
}

#[derive(Debug, Args)]
pub struct Assign {
    #[command(flatten)]
    pub target: Target,
    /// The annotators' names, exactly as they decide under them
    #[arg(value_name = "NAME", required_unless_present = "end")]
    pub people: Vec<String>,
    /// How many clips in a hundred go to two people
    #[arg(long, value_name = "PERCENT", default_value = "0", value_parser = percentage)]
    pub overlap: f64,
    /// Share out only this many of the likeliest mislabels [default: every clip without an answer]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    pub top: Option<usize>,
    /// End the assignment, and so reveal every hidden answer
    #[arg(long, conflicts_with_all = ["people", "overlap", "top"])]
    pub end: bool,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    // 0.2 is more likely to mean a fifth than one clip in five hundred.
    let is_fine = |&value: &f64| value == 0.0 || (1.0..=100.0).contains(&value);
    text.trim_end_matches('%').parse().ok().filter(is_fine).ok_or("write 0, or a percentage from 1 to 100, such as 20")
}

#[derive(Debug, Args)]
pub struct Suspects {
    #[command(flatten)]
    pub target: Target,
    /// Train no model: go by the rally, the poses and the ball
    #[arg(long)]
    pub quick: bool,
    /// A run, or a CSV of a model's probabilities, to use as evidence too, on the videos that it has not seen; may be repeated
    #[arg(long, value_name = "RUN")]
    pub run: Vec<PathBuf>,
    /// Only the clips in your share of the queue
    #[arg(long)]
    pub mine: bool,
    /// The seed of the model that is trained
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Audit {
    #[command(flatten)]
    pub target: Target,
    /// Which audit; a new number draws a new sample [default: the latest]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub number: Option<u32>,
    /// How many of the sample's next clips to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    pub next: usize,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

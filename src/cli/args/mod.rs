//! The command line's grammar. Scripts depend on these names.

mod examples;
mod labels;
mod models;

use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, value_parser};
use strum::VariantNames;

pub use self::labels::*;
pub use self::models::*;
use crate::model::Precision;
use crate::relabel::CURRENT;
use crate::train::{DeviceChoice, PROBE_COMMAND, Preset};

/// Find and fix wrong labels in group-activity datasets, and see what the fixes do to a score.
#[derive(Debug, Parser)]
#[command(name = "sideout", version)]
pub struct Cli {
    /// The dataset to open in the window [default: the last one used, else the demo match]
    pub dataset: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Option<Command>,
    /// The folder of the relabel files [default: relabels/ in the dataset]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Options for every command")]
    pub relabels: Option<PathBuf>,
    /// Who decides [default: the name in the settings, else the login name]
    #[arg(long, global = true, value_name = "NAME", help_heading = "Options for every command")]
    pub annotator: Option<String>,
    /// Where to compute; gpu also accepts a software adapter
    #[arg(long, global = true, default_value_t, value_parser = one_of::<DeviceChoice>(), help_heading = "Options for every command")]
    pub device: DeviceChoice,
    /// Share each training step among this many GPUs of one kind
    #[arg(long, global = true, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(1..=64), help_heading = "Options for every command")]
    pub gpus: u8,
    /// How a GPU runs a backbone: mixed is f16 with f32 sums and weights, and single is all f32
    #[arg(long, global = true, default_value_t, value_parser = one_of::<Precision>(), help_heading = "Options for every command")]
    pub precision: Precision,
}

impl Cli {
    pub fn grammar() -> clap::Command {
        examples::with_examples(Self::command())
    }

    /// Reads the program's arguments. A wrong call, or one for help, ends the process.
    pub fn read() -> Self {
        let cli = Self::from_arg_matches(&Self::grammar().get_matches()).unwrap_or_else(|error| error.exit());
        if let Some(word) = cli.dataset.as_ref().filter(|dataset| cli.command.is_some() || !dataset.exists()) {
            let message = match cli.command {
                Some(_) => format!("the command comes first, before {}", word.display()),
                None => format!("{} is neither a command nor a folder", word.display()),
            };
            Self::grammar().error(ErrorKind::InvalidSubcommand, message).exit();
        }
        cli
    }
}

fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse())
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Write a simulated match, in the real dataset's layout
    Demo(Demo),
    /// Say what a dataset has, and what is wrong with it
    Check(Check),
    /// Give a clip a label; its present label confirms it
    Relabel(Relabel),
    /// Leave a clip out of training, scoring and annotation exports
    Exclude(OneClip),
    /// Mark a clip as needing another look
    Unsure(OneClip),
    /// Take back your last action, a whole import included
    Undo(Target),
    /// Take back your last undo
    Redo(Target),
    /// Take fixes from a folder of annotations_corrected.txt, or from a CSV
    Import(Import),
    /// Write the labels as a CSV, or as annotation files
    Export(Export),
    /// Name the current labels as a version
    Tag(Tag),
    /// List everyone's actions, oldest first
    Log(Target),
    /// List the clips that differ between two versions
    Diff(Diff),
    /// Take back anyone's action, or go back to a version; either is a new event
    Revert(Revert),
    /// Share out the queue among people
    Assign(Assign),
    /// How well people agree, and how far each has come
    Agreement(Check),
    /// Rank every clip by how likely its label is to be wrong, as a CSV
    Suspects(Suspects),
    /// Train a model
    Train(Train),
    /// Score a run, a PyTorch checkpoint, or a CSV of another model's probabilities
    Eval(Eval),
    /// Teach a run the fixes that were made since it was trained, in seconds
    Retrain(Retrain),
    /// Tabulate models against versions of the labels, with intervals and paired tests
    Compare(Compare),
    /// List the clips that two runs label differently, as a CSV
    Disagreements(Disagreements),
    /// A run's score after each fix, and the clips that it turned, as a CSV
    Curve(Curve),
    /// Estimate the share of wrong labels that is left, from a random sample
    Audit(Audit),
    /// Show whom a run looks at: a CSV of weights, a picture, or a summary
    Attention(Attention),
    /// List the clips that a run sees as most like one, as a CSV
    Similar(Similar),
    /// Draw a clip with its boxes, ball, label and prediction
    Render(Render),
    /// Fill the feature cache; train and eval also do so by themselves
    Features(Features),
    /// Say how large the feature cache is, and where
    Cache {
        /// Delete it; it is filled again when needed
        #[arg(long)]
        clear: bool,
    },
    /// Check the GPU against the CPU, and time it; exits with 1 on a mismatch
    Selftest {
        /// Print the report as JSON, for a bug report
        #[arg(long)]
        json: bool,
    },
    /// Print a preset's settings, to edit and pass to train --config
    Preset {
        /// The preset
        #[arg(value_parser = one_of::<Preset>())]
        name: Preset,
    },
    /// Count the parameters and FLOPs of DECOMPL's head
    Cost {
        /// One setting, such as head.heads=4; may be repeated
        #[arg(long, value_name = "NAME=VALUE")]
        set: Vec<String>,
    },
    /// Print a script that lets a shell complete commands and options
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Add Sideout, with its icon, to a Linux desktop's menu
    DesktopEntry,
    #[command(name = PROBE_COMMAND, hide = true)]
    Probe { request: Option<String>, cache_directory: Option<PathBuf> },
}

impl Command {
    /// What it writes, and the runs that it reads, if it has both.
    pub fn output_and_runs(&self) -> Option<(&PathBuf, &[PathBuf])> {
        let (output, runs) = match self {
            Self::Suspects(args) => (args.output.as_ref(), &args.run[..]),
            Self::Compare(args) => (args.output.as_ref(), &args.runs[..]),
            Self::Disagreements(args) => (args.output.as_ref(), &args.runs[..]),
            Self::Eval(Eval { output, run, .. })
            | Self::Curve(Curve { output, run, .. })
            | Self::Attention(Attention { output, run, .. }) => (output.as_ref(), std::slice::from_ref(run)),
            _ => return None,
        };
        Some((output?, runs))
    }
}

#[derive(Debug, Args)]
pub struct Target {
    /// The dataset's folder
    pub dataset: PathBuf,
}

#[derive(Debug, Args)]
pub struct At {
    /// The version of the labels: original, current, or a tag's name
    #[arg(long = "at", value_name = "VERSION", default_value = CURRENT)]
    pub version: String,
}

//! Devices, recipes, the feature cache, one trainer for all models, runs and their predictions.
//!
//! The folders are the parts: a `recipe` says what to train and `device` where, `input` and `weights` supply a
//! `network`, the `trainer` takes it through one stage, and a `run` keeps the result. `training`, `retrain`, `folds`,
//! `study` and `selftest` each put those parts to one use.

mod device;
mod folds;
mod input;
mod network;
mod recipe;
mod retrain;
mod run;
mod selftest;
mod study;
mod threads;
mod trainer;
mod training;
mod weights;

pub use self::device::{Compute, DeviceChoice, PROBE_COMMAND, Prober, Workload, answer_probe};
pub use self::folds::{fold_config, out_of_fold};
pub use self::input::{FeatureCache, Shot, Take, answers};
pub use self::network::{Ballot, Guess, Judgement, Reading, Viewing, Weight, decompl_sizes, mean, softmax};
pub use self::recipe::{
    BackboneSettings, Boxes, Branches, Config, HeadSettings, Keep, ModelKind, Optimiser, Preset, Schedule, Sizes, Stage,
};
pub use self::retrain::{Retrained, Retrainer};
pub use self::run::{Predictor, Request, Run, RunInfo, Taught, predictions_csv, read_predictions};
pub use self::selftest::{Check, Quantity, SelfTestReport, Throughput};
pub use self::study::{Study, Trial, Variant};
pub use self::trainer::{Epoch, History, Monitor, Plan, Unfinished};
pub use self::training::{Bench, Filled};
pub use self::weights::{fetch_weights, read_weights};

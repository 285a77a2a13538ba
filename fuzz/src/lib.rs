//! The modules of Sideout that read files, compiled a second time so that fuzzing them builds in minutes.

#![allow(dead_code, reason = "the rest of Sideout uses it")]

extern crate self as sideout;

use std::sync::LazyLock;

#[path = "../../src/dataset/mod.rs"]
pub mod dataset;
#[path = "../../src/files/mod.rs"]
pub mod files;
#[path = "../../src/metrics/mod.rs"]
pub mod metrics;
#[path = "../../src/relabel/mod.rs"]
pub mod relabel;
#[path = "../../src/suspect/mod.rs"]
pub mod suspect;
#[path = "../../src/progress.rs"]
pub mod progress;
#[path = "../../src/sheet.rs"]
pub mod sheet;
#[path = "../../src/words.rs"]
pub mod words;

#[path = "../../tests/sideout/readers/feed.rs"]
pub mod feed;

pub static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

//! Sideout finds and fixes wrong labels in group-activity datasets, and shows what the fixes do
//! to a model's score. `ARCHITECTURE.md` explains how the modules fit together.
//!
//! ```
//! use sideout::dataset::demo::{Recipe, write_demo};
//! use sideout::relabel::{Intent, Origin, Status};
//! use sideout::workspace::{Home, Options, Workspace};
//!
//! let folder = tempfile::tempdir()?;
//! let dataset = folder.path().join("demo");
//! write_demo(&dataset, &Recipe { videos: 3, clips: 5, ..Recipe::default() }, &Default::default())?;
//!
//! let mut workspace = Workspace::open(&dataset, &Options::new(Home::at(folder.path())))?;
//! let flipped = workspace.profile().mirror(workspace.labels()[0].label);
//! workspace.commit(|workspace| workspace.decide(vec![Intent::label(0, flipped)], Origin::Review))?;
//! assert_eq!(workspace.labels()[0].status, Status::Relabeled);
//! # anyhow::Ok(())
//! ```

pub mod app;
pub mod attention;
pub mod cli;
pub mod dataset;
pub mod files;
pub mod fonts;
mod gpu;
mod kernel;
mod look;
pub mod metrics;
pub mod model;
pub mod progress;
pub mod relabel;
pub mod report;
mod sheet;
pub mod suspect;
pub mod svg;
pub mod train;
pub mod words;
pub mod workspace;

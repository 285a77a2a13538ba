//! Checks a GPU against the CPU, and times it, on synthetic clips and random weights.

mod agreement;
mod report;
mod speed;
mod synthetic;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

pub use self::report::{Check, Finding, Quantity, SelfTestReport, Throughput};
pub use self::speed::{Timing, time_workload};
use super::device::Compute;
use super::recipe::Preset;
use crate::model::Architecture;

/// Between them, these use every kernel.
const TRIAL_PRESETS: &[Preset] = &[Preset::Decompl, Preset::B3, Preset::B6];

/// How much is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scope {
    /// The short form that precedes the first use of a GPU.
    Trial,
    /// Every preset and backbone, memory and speed.
    Full,
    /// For the CPU, which has nothing to be compared with.
    SpeedOnly,
}

impl Scope {
    fn list_presets(self) -> &'static [Preset] {
        match self {
            Self::Trial => TRIAL_PRESETS,
            Self::Full => Preset::VARIANTS,
            Self::SpeedOnly => &[],
        }
    }

    /// The number of findings that [`run_checks`] reports.
    pub fn count_findings(self) -> usize {
        let backbone_count = Architecture::VARIANTS.len();
        let other_count = match self {
            Self::Trial => 1,
            Self::Full => 2 * backbone_count + 1,
            Self::SpeedOnly => backbone_count,
        };
        1 + self.list_presets().len() + other_count
    }
}

/// Passes each finding about `compute` to `report` as soon as it is known.
pub fn run_checks(compute: &Compute, scope: Scope, report: &mut dyn FnMut(Finding) -> Result<()>) -> Result<()> {
    report(Finding::Precision(compute.precision))?;
    let step_count = if scope == Scope::Trial { 4 } else { 20 };
    for &preset in scope.list_presets() {
        report(Finding::Checks(agreement::check_preset(preset, step_count, compute)?))?;
    }
    if scope == Scope::Full {
        report(Finding::Checks(vec![agreement::check_memory_growth(compute)?]))?;
    }
    let architectures = if scope == Scope::Trial { &[Architecture::Resnet18] } else { Architecture::VARIANTS };
    for &architecture in architectures {
        let backbone = synthetic::init_backbone(architecture);
        if scope != Scope::SpeedOnly {
            report(Finding::Checks(vec![agreement::check_features(architecture, &backbone, compute)?]))?;
        }
        if scope != Scope::Trial {
            report(Finding::Throughput(speed::measure_throughput(architecture, &backbone, compute)?))?;
        }
    }
    Ok(())
}

//! The results of a self-test.

use serde::{Deserialize, Serialize};

use crate::model::{Architecture, Precision};

/// What a check measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Quantity {
    /// The relative L2 error of an untrained model's embeddings, or of a frozen backbone's feature maps.
    #[strum(to_string = "forward pass")]
    ForwardPass,
    /// The largest relative L2 error of any parameter's gradient.
    #[strum(to_string = "gradients")]
    Gradients,
    /// The L2 error of the trained weights, relative to how far training moved them.
    #[strum(to_string = "weights")]
    Weights,
    /// The largest L2 error of any batch norm's running variance, relative to it, or of its running mean, relative to
    /// the standard deviation; after training.
    #[strum(to_string = "running statistics")]
    RunningStatistics,
    /// The largest difference of any predicted probability, after training.
    #[strum(to_string = "predictions")]
    Predictions,
    /// The megabytes by which the memory of the process and of the GPU grew during training.
    #[strum(to_string = "memory growth")]
    MemoryGrowthMb,
}

/// One measurement, with its limit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    /// A preset or a backbone.
    pub subject: String,
    /// What was measured.
    pub quantity: Quantity,
    /// `None` if it is not a finite number.
    pub value: Option<f64>,
    /// The largest value that passes.
    pub limit: f64,
    /// Whether the value is within the limit.
    pub passed: bool,
}

impl Check {
    pub(super) fn new(subject: impl ToString, quantity: Quantity, value: f64, limit: f64) -> Self {
        let value = Some(value).filter(|value| value.is_finite());
        Self { subject: subject.to_string(), quantity, value, limit, passed: value.is_some_and(|value| value <= limit) }
    }

    /// The value as people read it.
    pub fn format_value(&self) -> String {
        self.value.map_or("not a number".into(), |value| self.format_number(value))
    }

    /// What failed, and by how much.
    pub fn describe_failure(&self) -> String {
        format!(
            "{}, {}: {}; expected at most {}",
            self.subject,
            self.quantity,
            self.format_value(),
            self.format_number(self.limit)
        )
    }

    fn format_number(&self, number: f64) -> String {
        if self.quantity == Quantity::MemoryGrowthMb { format!("{number:.0} MB") } else { format!("{number:.1e}") }
    }
}

/// How fast a frozen backbone runs, from pixels in main memory to pooled features there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Throughput {
    /// The backbone.
    pub backbone: Architecture,
    /// The height and width of a frame. A slow device is timed on smaller ones than the presets use.
    pub input: [usize; 2],
    /// The frames in one pass.
    pub batch_size: usize,
    /// Frames of that size.
    pub frames_per_second: f64,
    /// Counted as for direct convolutions, with two operations in a multiply-add.
    pub tflops: f64,
}

/// A part of a report.
#[derive(Debug, Serialize, Deserialize)]
pub enum Finding {
    Precision(Precision),
    Checks(Vec<Check>),
    Throughput(Throughput),
}

/// All that a self-test found.
#[derive(Clone, Debug, Serialize)]
pub struct SelfTestReport {
    /// Sideout's version.
    pub version: &'static str,
    /// The operating system and the processor's architecture.
    pub platform: String,
    /// The adapter's name, or "CPU".
    pub device: String,
    /// The adapter's driver.
    pub driver: Option<String>,
    /// That in which the device ran backbones; `None` if it could not be opened.
    pub precision: Option<Precision>,
    /// Whether the test finished, and every check passed.
    pub passed: bool,
    /// Why the test did not finish.
    pub error: Option<String>,
    /// Comparisons with the CPU, and memory growth.
    pub checks: Vec<Check>,
    /// For each backbone.
    pub throughput: Vec<Throughput>,
}

impl SelfTestReport {
    pub(in crate::train) fn new(
        device: String,
        driver: Option<String>,
        findings: Vec<Finding>,
        error: Option<String>,
    ) -> Self {
        let mut precision = None;
        let mut checks = Vec::new();
        let mut throughput = Vec::new();
        for finding in findings {
            match finding {
                Finding::Precision(found) => precision = Some(found),
                Finding::Checks(found) => checks.extend(found),
                Finding::Throughput(found) => throughput.push(found),
            }
        }
        let passed = error.is_none() && checks.iter().all(|check| check.passed);
        let platform = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
        Self {
            version: env!("CARGO_PKG_VERSION"),
            platform,
            device,
            driver,
            precision,
            passed,
            error,
            checks,
            throughput,
        }
    }

    /// The first result that differed from the CPU's.
    pub(in crate::train) fn describe_first_mismatch(&self) -> Option<String> {
        let is_mismatch = |check: &&Check| !check.passed && check.quantity != Quantity::MemoryGrowthMb;
        self.checks.iter().find(is_mismatch).map(Check::describe_failure)
    }

    /// The first check that failed, or else why the test did not finish; `None` if it passed.
    pub fn describe_first_failure(&self) -> Option<String> {
        self.checks.iter().find(|check| !check.passed).map(Check::describe_failure).or_else(|| self.error.clone())
    }
}

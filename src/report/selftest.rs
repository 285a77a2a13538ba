//! A self-test's report as people read it.

use super::Table;
use crate::train::{Check, Quantity, SelfTestReport, Throughput};
use crate::words::{count, number};

const COMPARED_QUANTITIES: [(Quantity, &str); 5] = [
    (Quantity::ForwardPass, "Forward pass"),
    (Quantity::Gradients, "Gradients"),
    (Quantity::Weights, "Weights"),
    (Quantity::RunningStatistics, "Running statistics"),
    (Quantity::Predictions, "Predictions"),
];

/// The text of a [`SelfTestReport`], for the terminal and the window.
#[derive(Clone, Debug)]
pub struct SelfTestSummary {
    /// The device, its driver and the precision.
    pub device: String,
    /// Whether no check failed.
    pub passed: bool,
    /// The outcome in a sentence, and then each failure.
    pub verdict: Vec<String>,
    /// The errors against the CPU, and the speeds.
    pub tables: Vec<Table>,
}

impl SelfTestSummary {
    /// Of any report, finished or not.
    pub fn new(report: &SelfTestReport) -> Self {
        let driver = report.driver.as_ref().map(|driver| format!(", driver {driver}")).unwrap_or_default();
        let precision = report.precision.map(|precision| format!(", {precision} precision")).unwrap_or_default();
        let tables = [tabulate_errors(&report.checks), tabulate_throughput(&report.throughput)];
        Self {
            device: format!("{}{driver}{precision}", report.device),
            passed: report.passed,
            verdict: describe_outcome(report),
            tables: tables.into_iter().filter(|table| table.lines.len() > 1).collect(),
        }
    }

    /// For a terminal.
    pub fn format_plain(&self) -> String {
        let tables = self.tables.iter().map(|table| format!("{}\n{}\n", table.title, table.plain()));
        format!("{}\n\n{}{}\n", self.device, String::from_iter(tables), self.verdict.join("\n"))
    }
}

fn describe_outcome(report: &SelfTestReport) -> Vec<String> {
    if !report.passed {
        let failures = report.checks.iter().filter(|check| !check.passed).map(Check::describe_failure);
        let headline = "Failed. Do not train on this GPU with this driver and precision.".into();
        return [headline].into_iter().chain(failures).chain(report.error.clone()).collect();
    }
    let Some(memory) = report.checks.iter().find(|check| check.quantity == Quantity::MemoryGrowthMb) else {
        return vec![
            "No GPU was checked, so only the CPU was timed. A software adapter is checked only with --device gpu."
                .into(),
        ];
    };
    let checks = count(report.checks.len(), "check");
    vec![format!("Passed all {checks}. Memory grew by {} over {}.", memory.format_value(), memory.subject)]
}

fn tabulate_errors(checks: &[Check]) -> Table {
    let subjects = checks.chunk_by(|a, b| a.subject == b.subject);
    let build_row = |checks: &[Check]| {
        let cells =
            COMPARED_QUANTITIES.map(|(quantity, _)| match checks.iter().find(|check| check.quantity == quantity) {
                Some(check) if check.passed => check.format_value(),
                Some(check) => format!("{} (failed)", check.format_value()),
                None => "–".into(),
            });
        [checks[0].subject.clone()].into_iter().chain(cells).collect()
    };
    let rows = subjects.filter(|checks| checks[0].quantity != Quantity::MemoryGrowthMb).map(build_row);
    Table::new("Error against the CPU", &["Model"], &COMPARED_QUANTITIES.map(|(_, title)| title), rows)
}

fn tabulate_throughput(throughput: &[Throughput]) -> Table {
    let build_row = |&Throughput { backbone, input: [height, width], batch_size, frames_per_second, tflops }| {
        let frame_rate = if frames_per_second < 100.0 {
            format!("{frames_per_second:.1}")
        } else {
            number(frames_per_second.round() as usize)
        };
        let decimals = if tflops < 10.0 { 3 } else { 1 };
        vec![
            backbone.to_string(),
            format!("{height}×{width}"),
            batch_size.to_string(),
            frame_rate,
            format!("{tflops:.decimals$}"),
        ]
    };
    let figures = ["Input", "Batch", "Frames a second", "TFLOP/s"];
    Table::new("Speed of a frozen backbone", &["Backbone"], &figures, throughput.iter().map(build_row))
}

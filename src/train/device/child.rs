//! Runs a task on a GPU in a child process, so that a driver that crashes or hangs takes only that process with it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wait_timeout::ChildExt;

use super::Workload;
use super::adapter::{Adapter, open_best_gpus};
use crate::model::Precision;
use crate::progress::Progress;
use crate::train::selftest::{Scope, run_checks, time_workload};

/// The hidden command with which the program must call [`answer_probe`].
pub const PROBE_COMMAND: &str = "probe-gpu";
/// A child that prints nothing for this long is taken to hang.
const IDLE_TIMEOUT: Duration = Duration::from_secs(300);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Task {
    /// Prints each `Finding`.
    Check(Scope),
    /// Prints a `Timing`.
    Time(Workload),
}

#[derive(Debug, Serialize, Deserialize)]
struct Request {
    task: Task,
    precision: Precision,
}

/// The child's side. `arguments` are a request and the cache directory; with none, it describes the best adapter.
/// It prints one JSON value on each line.
pub fn answer_probe(arguments: Option<(String, PathBuf)>, output: &mut impl Write) -> Result<()> {
    let Some((request, cache_directory)) = arguments else { return print_json(output, &Adapter::find_best()) };
    let Request { task, precision } = serde_json::from_str(&request)?;
    let gpu = open_best_gpus(1, precision, &cache_directory)?;
    match task {
        Task::Check(scope) => run_checks(&gpu, scope, &mut |finding| print_json(output, &finding)),
        Task::Time(workload) => print_json(output, &time_workload(&gpu, workload)?),
    }
}

fn print_json(output: &mut impl Write, value: &impl Serialize) -> Result<()> {
    writeln!(output, "{}", serde_json::to_string(value)?)?;
    Ok(output.flush()?)
}

/// What a child printed, and why it did not finish if it did not.
pub struct ChildOutput<T> {
    pub values: Vec<T>,
    pub failure: Option<String>,
}

/// The command that starts a child which describes the best adapter.
pub fn build_listing_command(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.arg(PROBE_COMMAND);
    command
}

pub fn build_task_command(program: &Path, task: Task, precision: Precision, cache_directory: &Path) -> Result<Command> {
    let mut command = build_listing_command(program);
    command.arg("--").arg(serde_json::to_string(&Request { task, precision })?).arg(cache_directory);
    Ok(command)
}

/// Runs a child to its end, and advances `progress` for each value that it prints.
pub fn run_child<T: DeserializeOwned>(mut command: Command, progress: &Progress) -> Result<ChildOutput<T>> {
    let output_file = tempfile::NamedTempFile::new()?;
    let error_file = tempfile::NamedTempFile::new()?;
    command.stdin(Stdio::null()).stdout(output_file.reopen()?).stderr(error_file.reopen()?);
    let mut child = command.spawn().context("could not start a process to try the GPU")?;
    let mut value_count = 0;
    let mut last_output = Instant::now();
    let status = loop {
        let status = child.wait_timeout(POLL_INTERVAL)?;
        for _ in parse_lines::<T>(output_file.path()).iter().skip(value_count) {
            value_count += 1;
            last_output = Instant::now();
            // Cancellation is handled below, where the child is killed.
            let _ = progress.advance();
        }
        if status.is_some() {
            break status;
        }
        if progress.check().is_err() || last_output.elapsed() > IDLE_TIMEOUT {
            child.kill()?;
            child.wait()?;
            break None;
        }
    };
    progress.check()?;
    let failure = match status {
        Some(status) if status.success() => None,
        Some(status) => {
            let errors = read_lossily(error_file.path());
            let cause = errors.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("no message");
            Some(format!("the process on the GPU ended with {status} ({cause})"))
        }
        None => Some(format!("the process on the GPU gave no result for {} s", IDLE_TIMEOUT.as_secs())),
    };
    Ok(ChildOutput { values: parse_lines(output_file.path()), failure })
}

/// A driver may print lines of its own, which are skipped.
fn parse_lines<T: DeserializeOwned>(path: &Path) -> Vec<T> {
    read_lossily(path).lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// What a driver prints may be in the system's own encoding.
fn read_lossily(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into()
}

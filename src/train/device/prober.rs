//! Chooses a device from the stored results of trying and timing the GPU, and obtains those that are missing.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::adapter::{Adapter, AdapterKind, open_best_gpus};
use super::child::{ChildOutput, Task, build_listing_command, build_task_command, run_child};
use super::{Compute, DeviceChoice, Workload};
use crate::files::{read_json, write_whole};
use crate::model::Precision;
use crate::progress::{Cancelled, Progress};
use crate::train::selftest::{Finding, Scope, SelfTestReport, Timing, run_checks};

const RECORDS_FILE: &str = "adapters.json";

/// What is known about one adapter with one driver and precision.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct AdapterRecord {
    /// Why it failed its trial, if it did.
    failure: Option<String>,
    timings: Vec<Timing>,
}

/// Finds the device to compute on. Some drivers crash the whole process on a first kernel, so a GPU is opened here
/// only after it has passed a trial in a child process.
#[derive(Clone, Debug)]
pub struct Prober {
    /// The `sideout` program.
    pub program: PathBuf,
    /// The user's cache directory, which has the stored results and the compiled kernels.
    pub cache_directory: PathBuf,
    /// How many GPUs to train on.
    pub gpus: usize,
    /// The precision asked for.
    pub precision: Precision,
}

impl Prober {
    /// The best device that `choice` allows for these `workloads`.
    pub fn compute(
        &self,
        choice: DeviceChoice,
        workloads: &[Workload],
        progress: &Progress,
    ) -> Result<Compute, Cancelled> {
        if workloads.is_empty() {
            return Ok(Compute::cpu());
        }
        let gpu = self.open_gpu(choice, workloads, progress);
        progress.check()?;
        Ok(match gpu {
            Ok(gpu) => gpu.unwrap_or_else(Compute::cpu),
            Err(reason) => Compute { warning: Some(format!("{reason:#}; using the CPU")), ..Compute::cpu() },
        })
    }

    /// Checks the GPU that `choice` allows against the CPU, and times it. Without one, it times the CPU.
    pub fn run_selftest(&self, choice: DeviceChoice, progress: &Progress) -> Result<SelfTestReport> {
        let Some(adapter) = self.find_adapter(choice, progress)? else {
            let mut findings = Vec::new();
            progress.begin("Timing the CPU", Scope::SpeedOnly.count_findings());
            run_checks(&Compute::cpu(), Scope::SpeedOnly, &mut |finding| {
                findings.push(finding);
                Ok(progress.advance()?)
            })?;
            return Ok(SelfTestReport::new("CPU".into(), None, findings, None));
        };
        let report = self.check_adapter(&adapter, Scope::Full, progress)?;
        // This supersedes the trial, unless it failed only for lack of memory or for a measurement of that.
        let mismatch = report.describe_first_mismatch();
        if report.passed || mismatch.is_some() {
            let timings = self.load_record(&adapter).map(|record| record.timings).unwrap_or_default();
            self.store_record(&adapter, AdapterRecord { failure: mismatch, timings });
        }
        Ok(report)
    }

    fn open_gpu(&self, choice: DeviceChoice, workloads: &[Workload], progress: &Progress) -> Result<Option<Compute>> {
        let Some(adapter) = self.find_adapter(choice, progress)? else { return Ok(None) };
        // A GPU may only have been busy, so one that is asked for explicitly gets another trial.
        let stored =
            self.load_record(&adapter).filter(|record| record.failure.is_none() || choice == DeviceChoice::Auto);
        let mut record = match stored {
            Some(record) => record,
            None => {
                let failure = self.check_adapter(&adapter, Scope::Trial, progress)?.describe_first_failure();
                let record = AdapterRecord { failure, timings: Vec::new() };
                self.store_record(&adapter, record.clone());
                record
            }
        };
        if let Some(failure) = &record.failure {
            let Adapter { name, driver, .. } = adapter;
            let failure = format!("{name} failed a trial with its driver, {driver}: {failure}");
            if self.precision == Precision::Single {
                bail!("{failure} (update the driver, and run `sideout selftest`)");
            }
            let gpu = Self { precision: Precision::Single, ..self.clone() }.open_gpu(choice, workloads, progress)?;
            return Ok(gpu.map(|gpu| Compute { warning: Some(format!("{failure}; using single precision")), ..gpu }));
        }

        let mut faster_workloads = None;
        if choice == DeviceChoice::Auto && self.gpus == 1 {
            self.time_missing_workloads(&adapter, &mut record, workloads, progress)?;
            let faster =
                record.timings.iter().filter(|timing| workloads.contains(&timing.workload) && timing.is_gpu_faster());
            faster_workloads = Some(Vec::from_iter(faster.map(|timing| timing.workload)));
        }
        if faster_workloads.as_ref().is_some_and(Vec::is_empty) {
            return Ok(None);
        }
        Ok(Some(Compute { faster_workloads, ..open_best_gpus(self.gpus, self.precision, &self.cache_directory)? }))
    }

    fn find_adapter(&self, choice: DeviceChoice, progress: &Progress) -> Result<Option<Adapter>> {
        if choice == DeviceChoice::Cpu {
            return Ok(None);
        }
        progress.begin("Looking for a GPU", 0);
        let ChildOutput { mut values, failure } = run_child::<Adapter>(build_listing_command(&self.program), progress)?;
        if let Some(failure) = failure {
            bail!("the graphics driver failed while listing its adapters: {failure}");
        }
        match choice {
            DeviceChoice::Gpu => values.pop().context("no GPU was found").map(Some),
            // A software adapter is many times slower than the CPU's own kernels.
            _ => Ok(values.pop().filter(|adapter| adapter.kind != AdapterKind::Software)),
        }
    }

    fn check_adapter(&self, adapter: &Adapter, scope: Scope, progress: &Progress) -> Result<SelfTestReport> {
        progress.begin(format!("Checking {}", adapter.name), scope.count_findings());
        let ChildOutput { values, failure } = self.run_task::<Finding>(Task::Check(scope), progress)?;
        Ok(SelfTestReport::new(adapter.name.clone(), Some(adapter.driver.clone()), values, failure))
    }

    fn time_missing_workloads(
        &self,
        adapter: &Adapter,
        record: &mut AdapterRecord,
        workloads: &[Workload],
        progress: &Progress,
    ) -> Result<()> {
        for &workload in workloads {
            if record.timings.iter().all(|timing| timing.workload != workload) {
                progress.begin(format!("Timing {} against the CPU", adapter.name), 0);
                let ChildOutput { mut values, failure } = self.run_task(Task::Time(workload), progress)?;
                let timing = values
                    .pop()
                    .with_context(|| format!("could not time {}: {}", adapter.name, failure.unwrap_or_default()))?;
                record.timings.push(timing);
                self.store_record(adapter, record.clone());
            }
        }
        Ok(())
    }

    fn run_task<T: DeserializeOwned>(&self, task: Task, progress: &Progress) -> Result<ChildOutput<T>> {
        run_child(build_task_command(&self.program, task, self.precision, &self.cache_directory)?, progress)
    }

    fn format_record_key(&self, Adapter { name, driver, .. }: &Adapter) -> String {
        let version = env!("CARGO_PKG_VERSION");
        let thread_count = std::thread::available_parallelism().map_or(1, usize::from);
        format!("{name} with {driver}, {} precision, {thread_count} CPU threads, Sideout {version}", self.precision)
    }

    fn load_records(&self) -> BTreeMap<String, AdapterRecord> {
        read_json(&self.cache_directory.join(RECORDS_FILE)).unwrap_or_default()
    }

    fn load_record(&self, adapter: &Adapter) -> Option<AdapterRecord> {
        self.load_records().remove(&self.format_record_key(adapter))
    }

    /// If the record cannot be written, its results are merely obtained again next time.
    fn store_record(&self, adapter: &Adapter, record: AdapterRecord) {
        let mut records = self.load_records();
        records.insert(self.format_record_key(adapter), record);
        if let Ok(bytes) = serde_json::to_vec_pretty(&records) {
            let _ = write_whole(&self.cache_directory.join(RECORDS_FILE), &bytes);
        }
    }
}

//! Keeping the chosen run up to date with the fixes to its training clips.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use super::{Computed, Job, LiveScore, Workspace};
use crate::dataset::Dataset;
use crate::progress::Progress;
use crate::relabel::{CURRENT, Version};
use crate::train::{Bench, Retrained, Retrainer, Run, Taught};

/// Keys that come this close together are a burst, which is waited out.
const LULL: Duration = Duration::from_millis(200);

/// How the chosen run's retraining stands. There is no way to get at a result that is out of date.
pub enum Freshness<'a> {
    /// It is switched off, or no run is open.
    Off,
    /// Why it cannot be done.
    Unable(&'a str),
    /// No training label has changed since the run was trained.
    NothingToLearn,
    /// The work is under way.
    Behind(&'a Progress),
    /// It has learnt the labels as they are now.
    Current {
        /// With predictions for the test split.
        run: &'a Run,
        /// Its test accuracy.
        score: LiveScore,
        /// How many training labels differ from those that it was first trained on.
        fixes: usize,
    },
}

/// The training clips whose labels are not those that the chosen run learnt, with their labels.
type Fixes = Vec<(usize, Option<Taught>)>;

pub(super) struct Upkeep {
    run_id: String,
    fixes: Fixes,
    preparing: Option<Job<(Retrainer, Retrained)>>,
    /// With the run as it was trained.
    ready: Option<(Arc<Retrainer>, Retrained)>,
    retraining: Option<(Fixes, Job<Retrained>)>,
    last: Option<(Fixes, Retrained)>,
    score: LiveScore,
    failure: Option<String>,
}

impl Upkeep {
    fn current(&self) -> Option<&Retrained> {
        self.last.as_ref().filter(|(learnt, _)| *learnt == self.fixes).map(|(_, last)| last)
    }

    /// Takes in what has finished, and says whether anything has.
    fn receive(&mut self) -> Result<bool> {
        if let Some(prepared) = Job::take_finished(&mut self.preparing) {
            self.ready = prepared.map(|(retrainer, first)| Some((Arc::new(retrainer), first)))?;
            return Ok(true);
        }
        let Some(result) = self.retraining.as_ref().and_then(|(_, job)| job.try_finish()) else { return Ok(false) };
        self.last = self.retraining.take().map(|(fixes, _)| fixes).zip(Some(result?));
        Ok(true)
    }
}

impl Workspace {
    /// Whether fixes to training clips retrain the chosen run.
    pub fn keeps_up_to_date(&self) -> bool {
        self.keeps_up_to_date
    }

    /// Switches that on or off.
    pub fn keep_up_to_date(&mut self, wanted: bool) {
        self.keeps_up_to_date = wanted;
        self.tend();
    }

    /// How the chosen run's retraining stands.
    pub fn freshness(&self) -> Freshness<'_> {
        let Some(upkeep) = &self.upkeep else { return Freshness::Off };
        let work =
            upkeep.retraining.as_ref().map(|(_, job)| job.progress()).or(upkeep.preparing.as_ref().map(Job::progress));
        match (&upkeep.failure, upkeep.current(), work) {
            (Some(failure), ..) => Freshness::Unable(failure),
            (_, Some(last), _) => Freshness::Current { run: &last.run, score: upkeep.score, fixes: upkeep.fixes.len() },
            (_, _, Some(progress)) => Freshness::Behind(progress),
            _ => Freshness::NothingToLearn,
        }
    }

    /// The work of loading a run to retrain it, to be done on any thread.
    pub fn preparing(
        &self,
        run: Run,
        dataset: Arc<Dataset>,
    ) -> impl FnOnce(&Arc<Progress>) -> Result<(Retrainer, Retrained)> + Send + use<> {
        let options = self.options.clone();
        move |progress| {
            let workloads = Retrainer::list_workloads(&run.info.retrainable()?.config);
            let compute = options.prober().compute(options.device, &workloads, progress)?;
            Retrainer::new(&run, Bench { dataset: &dataset, compute: &compute, cache: options.home.cache() }, progress)
        }
    }

    /// Starts saving the retrained model among the user's own runs, and then opens it.
    pub fn keep_retrained(&mut self) -> Result<()> {
        let kept =
            self.upkeep.as_ref().and_then(|upkeep| Some((upkeep.ready.as_ref()?.0.clone(), upkeep.current()?.clone())));
        let (retrainer, retrained) = kept.context("no retrained model is up to date")?;
        let folder = self.new_run_folder(&format!("{}-retrained", retrained.run.info.kind()));
        let save = move |folder: &Path, progress: &Progress| -> Result<Computed> {
            Ok((retrainer.save(&retrained, folder, progress)?, None))
        };
        self.start_run_job("Saving the run", folder, save);
        Ok(())
    }

    /// Follows a change in the labels, the chosen run or the switch. Work on older labels is dropped.
    pub(super) fn tend(&mut self) {
        let Some(run) = self.runs.last().map(|open| &open.run).filter(|_| self.keeps_up_to_date) else {
            return self.upkeep = None;
        };
        let mut upkeep = self.upkeep.take().filter(|upkeep| upkeep.run_id == run.info.id).unwrap_or_else(|| Upkeep {
            run_id: run.info.id.clone(),
            fixes: Vec::new(),
            preparing: Some(Job::spawn(
                "Getting ready to retrain",
                &self.options.waker,
                self.preparing(run.clone(), self.dataset.clone()),
            )),
            ready: None,
            retraining: None,
            last: None,
            score: LiveScore::default(),
            failure: None,
        });
        let labels = self.labels.usable();
        let fixes = Vec::from_iter(
            run.fixes_since(&self.dataset, &labels)
                .into_iter()
                .map(|clip| (clip, Run::taught(&self.dataset, &labels, clip))),
        );
        // Other labels may well be learnt where the last could not.
        upkeep.failure.take_if(|_| upkeep.ready.is_some() && fixes != upkeep.fixes);
        upkeep.retraining.take_if(|(learning, _)| *learning != fixes);
        upkeep.last.take_if(|_| fixes.is_empty());
        upkeep.fixes = fixes;

        if let Some(last) = upkeep.current() {
            upkeep.score = self.live_score(&last.run, &self.dataset);
        } else if let Some((retrainer, first)) = upkeep
            .ready
            .as_ref()
            .filter(|_| !upkeep.fixes.is_empty() && upkeep.retraining.is_none() && upkeep.failure.is_none())
        {
            let (retrainer, last) = (retrainer.clone(), upkeep.last.as_ref().map_or(first, |(_, last)| last).clone());
            let (dataset, labels, is_whole) =
                (self.dataset.clone(), self.labels.clone(), self.ensure_journal_is_whole());
            let work = move |progress: &Arc<Progress>| {
                std::thread::sleep(LULL);
                is_whole.and(Ok(progress.check()?))?;
                retrainer.retrain(&last, &Version::of(CURRENT, &dataset, labels), progress)
            };
            upkeep.retraining = Some((upkeep.fixes.clone(), Job::spawn("Retraining", &self.options.waker, work)));
        }
        self.upkeep = Some(upkeep);
    }

    pub(super) fn finish_upkeep(&mut self) {
        let Some(upkeep) = &mut self.upkeep else { return };
        match upkeep.receive() {
            Ok(true) => self.tend(),
            Ok(false) => {}
            Err(error) => upkeep.failure = Some(format!("{error:#}")),
        }
    }
}

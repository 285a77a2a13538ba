//! One open dataset with its journal and runs, and the background jobs that serve them.
//!
//! The window and the commands are both thin faces on [`Workspace`].

mod frames;
mod hints;
mod home;
mod insight;
mod job;
mod likeness;
mod options;
mod ranking;
mod recording;
mod run_jobs;
mod runs;
mod scribe;
mod settings;
mod team;
mod upkeep;
mod versions;
mod work;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};

pub use self::frames::{FRAME_CACHE_BYTES, Frame, Loader, Want};
pub use self::home::{HOME_VARIABLE, Home};
pub use self::insight::Insight;
pub use self::job::{Job, Pending, Urgency, Waker, put_window_first, without_panic};
pub use self::likeness::Likeness;
pub use self::options::Options;
use self::ranking::Ranking;
pub use self::ranking::{fold_opinion, run_opinion};
pub use self::recording::{NothingToChange, Unsaved};
pub use self::run_jobs::{Leftovers, Queued, RunJob};
pub use self::runs::{LiveScore, OpenRun};
use self::scribe::Scribe;
pub use self::settings::{Bookmark, SavedFilter, Settings, Theme};
pub use self::team::{Position, Sharing};
pub use self::upkeep::Freshness;
use self::upkeep::Upkeep;
pub use self::work::Computed;
use crate::dataset::{Dataset, Profile};
use crate::files::{MAX_BAD_LINES, Problem};
use crate::relabel::{Annotator, Belonging, Folder, Journal, Labels, Version};
use crate::words::count;

const MAX_NAME_CHARS: usize = 100;

/// Something that happened in the background, which the user should hear of.
#[derive(Debug)]
pub enum Happening {
    /// Decisions could not be saved.
    Unsaved(Unsaved),
    /// Evidence for the queue could not be gathered, or that was cancelled.
    EvidenceFailed(anyhow::Error),
    /// A run has been added.
    RunReady {
        /// Whether it was trained, rather than opened.
        trained: bool,
        /// Why the CPU was used, if a GPU was expected.
        warning: Option<String>,
    },
    /// A run's job failed or was cancelled.
    RunFailed {
        /// Whether it was being trained, rather than opened.
        trained: bool,
        /// Why.
        error: anyhow::Error,
    },
}

/// An open dataset, with everything that has been decided and computed about it.
pub struct Workspace {
    options: Options,
    /// With every edit so far.
    dataset: Arc<Dataset>,
    annotator: Annotator,
    relabels: PathBuf,
    scribe: Scribe,
    journal: Journal,
    belonging: Belonging,
    /// With everyone's decisions, which is what scores go by.
    labels: Labels,
    /// Without the answers that are hidden from this annotator.
    visible: Labels,
    browsed: Option<Version>,
    revision: u64,
    runs: Vec<OpenRun>,
    run_jobs: Vec<RunJob>,
    refreshing: Option<Job<runs::Refreshed>>,
    queued: Vec<Queued>,
    jobs_ended: usize,
    ranking: Option<Ranking>,
    is_blind: bool,
    keeps_up_to_date: bool,
    upkeep: Option<Upkeep>,
}

impl Workspace {
    /// Reads a dataset's annotations and everyone's relabel files. Nothing is written to either.
    pub fn open(folder: &Path, options: &Options) -> Result<Self> {
        let dataset = Arc::new(Dataset::open(folder)?);
        let settings = options.home.settings()?;
        let remembered = settings.bookmark(dataset.root()).relabels;
        let must_exist = options.relabels.is_none() && remembered.is_some();
        let relabels = options.relabels.clone().or(remembered).unwrap_or_else(|| dataset.layout().relabels_folder());
        let name = options.annotator.clone().or(settings.annotator).or_else(|| whoami::username().ok());
        let annotator = Annotator {
            name: annotator_name(name.as_deref().unwrap_or("annotator"))?,
            installation: settings.installation,
        };
        let (scribe, journal, belonging) = read_journal(&relabels, must_exist, &dataset, &annotator, &options.waker)?;
        let labels = Labels::new(&dataset, &journal);
        let dataset = dataset.amended(labels.iter().map(|state| &state.amendments).enumerate());
        let (runs, run_jobs, ranking) = Default::default();
        Ok(Self {
            options: options.clone(),
            visible: labels.clone().without_hidden(&dataset, &journal, &journal),
            browsed: None,
            refreshing: None,
            dataset,
            annotator,
            relabels,
            scribe,
            journal,
            belonging,
            labels,
            revision: 0,
            runs,
            run_jobs,
            queued: Vec::new(),
            jobs_ended: 0,
            ranking,
            is_blind: false,
            keeps_up_to_date: false,
            upkeep: None,
        })
    }

    /// Goes on under another name.
    pub fn rename_annotator(&mut self, name: &str) -> Result<()> {
        self.switch_journal(name, &self.relabels.clone())
    }

    /// Goes on with another relabel folder, and takes along copies of the files so far.
    pub fn move_relabels(&mut self, folder: &Path) -> Result<()> {
        ensure!(!self.is_saving(), "decisions are still being saved; try again");
        Folder::copy_files(&self.relabels, folder)?;
        self.switch_journal(&self.annotator.name.clone(), folder)
    }

    fn switch_journal(&mut self, annotator: &str, relabels: &Path) -> Result<()> {
        let annotator = Annotator { name: annotator_name(annotator)?, ..self.annotator.clone() };
        if let Some(unsaved) = self.wait_until_saved() {
            return Err(unsaved.error.into());
        }
        (self.scribe, self.journal, self.belonging) =
            read_journal(relabels, false, &self.dataset, &annotator, &self.options.waker)?;
        (self.annotator, self.relabels) = (annotator, relabels.to_owned());
        self.follow(crate::relabel::Touched::All);
        Ok(())
    }

    /// Takes in what background work has finished. Call it until it gives nothing; it never waits.
    pub fn poll(&mut self) -> Option<Happening> {
        self.finish_upkeep();
        self.receive_reports(false)
            .map(Happening::Unsaved)
            .or_else(|| self.finish_run_job())
            .or_else(|| self.finish_refreshing())
            .or_else(|| self.finish_gathering())
            .or_else(|| self.finish_ranking())
    }

    /// Whether anything is being saved, opened, trained or ranked in the background.
    pub fn is_working(&self) -> bool {
        self.is_saving()
            || !self.run_jobs.is_empty()
            || self.refreshing.is_some()
            || self.ranking.as_ref().is_some_and(Ranking::is_working)
            || matches!(self.freshness(), Freshness::Behind(_))
    }

    /// How it was opened.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The dataset, with its players and ball as they are in the version on view.
    pub fn dataset(&self) -> &Arc<Dataset> {
        self.browsed.as_ref().map_or(&self.dataset, |version| &version.dataset)
    }

    /// The dataset with every edit so far, which is what the open runs' predictions are for.
    pub fn current_dataset(&self) -> &Arc<Dataset> {
        &self.dataset
    }

    /// The dataset's profile.
    pub fn profile(&self) -> &Profile {
        self.dataset.profile()
    }

    /// The name that decisions are made under.
    pub fn annotator(&self) -> &str {
        &self.annotator.name
    }

    /// The folder of the relabel files, which may not exist yet.
    pub fn relabels_folder(&self) -> &Path {
        &self.relabels
    }

    /// Everyone's actions.
    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    /// The labels on view: the current ones unless a version is being browsed, and without any hidden answer.
    pub fn labels(&self) -> &Labels {
        self.browsed.as_ref().map_or(&self.visible, |version| &version.labels)
    }

    /// Goes up whenever the labels or the queue may have changed.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// What is wrong with the annotations and the relabel files.
    pub fn problems(&self) -> Vec<Problem> {
        let clips = self.dataset.clips().iter().zip(self.labels.iter());
        let outdated = clips.filter(|(_, state)| state.outdated).map(|(clip, _)| {
            let message =
                "was decided when the dataset gave it another label; that decision is set aside until it is made again";
            Problem::new(&self.relabels, format!("{} {message}", clip.id))
        });
        let outdated = outdated.take(self.labels.outdated().min(MAX_BAD_LINES));
        self.dataset.problems().iter().cloned().chain(self.journal_problems()).chain(outdated).collect()
    }

    /// What may make the labels wrong.
    fn journal_problems(&self) -> impl Iterator<Item = Problem> {
        self.journal.problems().cloned().chain(self.belonging.strangers(&self.relabels))
    }

    /// What is worth knowing about the relabel files, and does no harm.
    pub fn notes(&self) -> Vec<Problem> {
        let absent = self.journal.clips().filter(|&clip| self.dataset.index_of(clip).is_none()).count();
        let message = format!(
            "decisions on {} that this dataset lacks are kept, and count wherever those are",
            count(absent, "clip")
        );
        self.belonging
            .suspects(&self.relabels)
            .chain((absent > 0).then(|| Problem::new(&self.relabels, message)))
            .collect()
    }
}

fn annotator_name(name: &str) -> Result<String> {
    let name = name.trim();
    let is_fine = (1..=MAX_NAME_CHARS).contains(&name.chars().count()) && !name.contains(char::is_control);
    ensure!(is_fine, "an annotator's name is 1 to {MAX_NAME_CHARS} characters on one line");
    Ok(name.into())
}

fn read_journal(
    path: &Path,
    must_exist: bool,
    dataset: &Dataset,
    annotator: &Annotator,
    waker: &Waker,
) -> Result<(Scribe, Journal, Belonging)> {
    let mut folder = Folder::new(path, dataset.profile().clone(), annotator.clone());
    if must_exist {
        folder.expect_to_exist();
    }
    let (mut journal, mut belonging) = (Journal::new(annotator), Belonging::default());
    for news in folder.read_news() {
        belonging.follow(&news, dataset);
        journal.absorb(news);
    }
    Ok((Scribe::start(folder, waker.clone())?, journal, belonging))
}

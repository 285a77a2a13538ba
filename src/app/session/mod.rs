//! The window's state for one open dataset, and the commands that act on it.

mod deciding;
mod errands;
mod offers;

use std::path::PathBuf;

use anyhow::{Context as _, Result, ensure};
use egui::Context;

use self::errands::Errand;
use super::command::{Command, Editing, Switch, Tab};
use super::dialogs::{Dialog, Preview, Rules};
use super::history::HistoryTab;
use super::models::ModelsTab;
use super::notice::Notice;
use super::results::ResultsTab;
use super::review::Review;
use crate::dataset::Split;
use crate::files::Problem;
use crate::progress::{Cancelled, Progress};
use crate::relabel::{CURRENT, Diff, Intent, ORIGINAL, Verdict};
use crate::report::Audit;
use crate::train::{DeviceChoice, FeatureCache, Preset, Request, RunInfo, Unfinished};
use crate::words::capitalised;
use crate::workspace::{Bookmark, Happening, Job, Waker, Workspace};

/// The run that the demo match trains by itself.
const FIRST_RUN: &str = "formation-demo";

/// What the user is told, over whichever tab is shown.
#[derive(Default)]
pub struct Messages {
    pub notice: Option<Notice>,
    pub dialog: Option<Dialog>,
}

pub struct Session {
    pub workspace: Workspace,
    pub tab: Tab,
    pub review: Review,
    pub models: ModelsTab,
    pub results: ResultsTab,
    pub history: HistoryTab,
    /// The name of the version that the path which is being asked for is to get.
    pub version_to_export: String,
    /// The relabel folder that was chosen in the window, now or earlier.
    chosen_relabels: Option<PathBuf>,
    /// The one that the command line named.
    named_relabels: Option<PathBuf>,
    /// Whether the user has asked for blind mode. An audit is blind in any case.
    is_blind: bool,
    /// Whether this is the window's own demo match.
    pub is_demo: bool,
    errands: Vec<Job<Errand>>,
    waker: Waker,
}

impl Session {
    /// Picks up where the bookmark says that the user left off.
    pub fn new(mut workspace: Workspace, bookmark: Bookmark) -> Result<Self> {
        let options = workspace.options().clone();
        for run in bookmark.runs.iter().filter(|run| run.exists()) {
            workspace.start_opening(run);
        }
        let is_demo = options.home.is_demo(workspace.dataset().root());
        let first_run = options.home.runs().join(FIRST_RUN);
        // A newcomer gets a score without asking, also if they closed the window before it was ready.
        if is_demo && bookmark.runs.is_empty() && RunInfo::read(&first_run, workspace.profile()).is_err() {
            let request = Request { labels: ORIGINAL.into(), ..Request::new(Preset::Formation, workspace.profile()) };
            workspace.start_training_into(first_run, request, DeviceChoice::Cpu)?;
        }
        workspace.keep_up_to_date(bookmark.keeps_up_to_date.unwrap_or(is_demo));
        workspace.set_blind(bookmark.is_blind);
        workspace.start_gathering();
        Ok(Self {
            review: Review::new(&workspace, &bookmark)?,
            models: ModelsTab::new(&workspace),
            workspace,
            results: ResultsTab::default(),
            history: HistoryTab::default(),
            version_to_export: CURRENT.into(),
            tab: Tab::Review,
            chosen_relabels: bookmark.relabels,
            named_relabels: options.relabels.as_deref().map(std::path::absolute).transpose()?,
            is_blind: bookmark.is_blind,
            is_demo,
            errands: Vec::new(),
            waker: options.waker.clone(),
        })
    }

    pub fn bookmark(&self) -> Bookmark {
        let open = self.workspace.runs().iter().map(|open| open.run.folder.clone());
        let opening =
            self.workspace.run_jobs().iter().filter(|job| job.training.is_none()).map(|job| job.folder.clone());
        let clip = self.review.clip().map(|clip| self.workspace.dataset().clips()[clip].id);
        let (relabels, named_relabels) = (self.chosen_relabels.clone(), self.named_relabels.clone());
        Bookmark {
            clip,
            relabels,
            named_relabels,
            order: Some(self.review.listing().order.name()),
            runs: open.chain(opening).collect(),
            keeps_up_to_date: Some(self.workspace.keeps_up_to_date()),
            is_blind: self.is_blind,
            filters: self.review.listing().saved.clone(),
        }
    }

    /// Whether leaving the dataset would stop a training that the user asked for.
    pub fn is_busy(&self) -> bool {
        self.workspace.training_job().is_some_and(|job| !job.folder.ends_with(FIRST_RUN))
            || !self.workspace.queued().is_empty()
            || self.results.compare.progress().is_some()
    }

    /// How far the window's own background work is.
    pub fn progress(&self) -> Option<&Progress> {
        self.review.finder.progress().or(self.results.compare.progress())
    }

    /// Saves what is being typed, and waits for decisions and exports to reach the disk.
    pub fn finish(&mut self, messages: &mut Messages) -> Result<()> {
        self.save_drafts(messages)?;
        self.wait_until_saved(messages)?;
        self.errands.drain(..).try_for_each(|errand| errand.wait().map(drop))
    }

    fn wait_until_saved(&mut self, messages: &mut Messages) -> Result<()> {
        if let Some(unsaved) = self.workspace.wait_until_saved() {
            messages.dialog = Some(self.unsaved_dialog(&unsaved));
            return Err(anyhow::anyhow!(unsaved.error).context("the last decisions were not saved"));
        }
        Ok(())
    }

    /// What is wrong with the annotations, the relabel files, and the clips seen so far.
    pub fn problems(&self) -> Vec<Problem> {
        [self.workspace.problems(), self.review.problems_met().to_vec()].concat()
    }

    pub fn run(&mut self, command: Command, ctx: &Context, messages: &mut Messages) -> Result<()> {
        match command {
            Command::Decide(choice) => self.decide(choice, messages)?,
            Command::Undo => self.revert(self.workspace.undo()?, Command::Redo, messages),
            Command::Redo => self.revert(self.workspace.redo()?, Command::Undo, messages),
            Command::EditNote => self.review.edit_note(ctx),
            Command::ChangeRule => {
                let candidates =
                    messages.notice.as_ref().and_then(|notice| notice.clip).into_iter().chain(self.review.clip());
                let clip = candidates.into_iter().find(|&clip| self.workspace.labels()[clip].has_own_rule());
                messages.dialog = Some(Dialog::Rules(Rules::new(clip)));
            }
            Command::SetRule(clip, rule) => {
                let is_excluded = self.workspace.labels()[clip].usable_label().is_none();
                let verdict = if is_excluded { Verdict::Exclude } else { Verdict::Label };
                self.record(Intent { rule: Some(rule), ..Intent::new(clip, verdict) }, messages)?;
            }
            Command::Settle(place) => self.settle(place, messages)?,
            Command::Edit(Editing::Done) | Command::Toggle(Switch::Editor) => self.review.toggle_editor(),
            Command::Edit(control) => {
                let amendments = self.review.edit(control, &self.workspace);
                self.amend(amendments, messages)?;
            }
            Command::Amend(amendments) => self.amend(amendments, messages)?,
            Command::Revert(id) => _ = self.announce(self.workspace.revert(id)?, vec![Command::Restore(id)], messages),
            Command::Restore(id) => {
                for redo in self.workspace.restore(id) {
                    self.announce(redo, vec![Command::Revert(id)], messages);
                }
            }
            Command::Tag(name) => {
                self.wait_until_saved(messages)?;
                self.announce(self.workspace.tag(&name)?, Vec::new(), messages);
            }
            Command::Browse(name) => self.browse(&name).map(|()| self.tab = Tab::Review)?,
            Command::GoBack(name) => {
                let diff =
                    Diff::new(&self.workspace.visible_version(CURRENT)?, &self.workspace.visible_version(&name)?);
                messages.dialog = Some(Dialog::GoBack(name, diff.summary()));
            }
            Command::ConfirmGoBack(name) => {
                self.browse(CURRENT)?;
                self.revert(self.workspace.go_back_to(&name)?, Command::Undo, messages);
            }
            Command::TrainAt(name) => (self.tab, self.models.form.labels) = (Tab::Models, name),
            Command::ScoreAt(name) => {
                self.tab = Tab::Results;
                self.results.score_at(name);
            }
            Command::Assign(sharing) => {
                let queue = self.workspace.queue().context("the queue is not ready")?;
                self.announce(self.workspace.assign(queue, &sharing)?, Vec::new(), messages);
            }
            Command::EndAssignment => _ = self.announce(self.workspace.end_assignment()?, Vec::new(), messages),
            Command::Toggle(Switch::MyShare) => {
                self.tab = Tab::Review;
                self.review.toggle_share(&self.workspace);
            }
            Command::ShowDisputes => {
                self.tab = Tab::Review;
                self.review.list_disputes(&self.workspace);
            }
            Command::ShowFilmed => self.find_filmed(),
            Command::SaveFilter(name) => {
                messages.notice = Some(Notice::new(format!("Saved the filter “{name}”"), Vec::new()));
                self.review.save_filter(name, &self.workspace);
            }
            Command::FindLike(clip) => {
                if let Some((clip, run)) = clip.or(self.review.clip()).zip(self.workspace.visible_run()) {
                    self.review.finder.start(clip, run, &self.workspace);
                }
            }
            Command::Go(to) => self.review.go(to, &self.workspace),
            Command::Watch(control) => self.review.watch(control),
            Command::Search => {
                self.tab = Tab::Review;
                self.review.search(ctx);
            }
            Command::GoTo(clip) => {
                self.tab = Tab::Review;
                self.review.go_to(clip);
            }
            Command::Audit(is_new) => {
                let latest = Audit::latest(self.workspace.journal());
                self.tab = Tab::Review;
                self.review
                    .start_audit(latest.map_or(1, |number| number.saturating_add(is_new.into())), &self.workspace);
            }
            Command::Toggle(Switch::Blind) => self.is_blind = !self.is_blind,
            Command::Toggle(Switch::UpToDate) => self.workspace.keep_up_to_date(!self.workspace.keeps_up_to_date()),
            Command::KeepRetrained => self.workspace.keep_retrained()?,
            Command::Compare => self.results.compare.start(&self.workspace)?,
            Command::ShowTab(tab) => self.tab = tab,
            Command::ImportCorrections => self.read_source(self.workspace.dataset().root().to_owned()),
            Command::OrderBy(order) => self.review.set_order(order, &self.workspace),
            Command::ShowClips(title, mut clips) => {
                clips.retain(|&clip| !self.workspace.hides_change(clip));
                self.tab = Tab::Review;
                self.review.list_only(title, clips, &self.workspace);
            }
            Command::ShowDisagreements(other) => self.show_disagreements(other)?,
            Command::Dequeue(folder) => self.workspace.dequeue(&folder),
            Command::ToggleGrid | Command::CloseGrid => self.review.toggle_grid(&self.workspace),
            Command::ToggleAttention => self.review.toggle_attention(),
            Command::SelectGroup => self.review.select_group(),
            Command::PreviewFix => {
                let intents = self.review.selection().map(|selection| selection.intents(&self.workspace));
                messages.dialog = intents.map(|intents| Dialog::Preview(Preview::of_fix(intents)));
            }
            Command::ConfirmPreview => self.confirm_preview(messages)?,
            Command::SetEvidence(folder, wanted) => self.workspace.set_evidence(&folder, wanted),
            Command::UsePath(purpose, path) => self.use_path(purpose, path, messages)?,
            Command::Train => {
                let form = &mut self.models.form;
                let request = form.request(self.workspace.profile())?;
                self.workspace.start_training(&form.preset.to_string(), request, form.device)?;
                form.is_editing = false;
            }
            Command::Resume(folder, request) => {
                self.workspace.start_training_into(folder, *request, self.models.form.device)?
            }
            Command::Discard(folder) => self.models.tidy(&self.workspace, move |_| Ok(Unfinished::discard(&folder)?)),
            Command::ClearFeatures => self.models.tidy(&self.workspace, |cache| Ok(FeatureCache::clear(cache)?)),
            Command::CancelTraining => {
                self.workspace.training_job().into_iter().for_each(|job| job.progress().cancel())
            }
            Command::ChooseRun(folder) => self.workspace.choose_run(&folder),
            Command::CloseRun(folder) => self.workspace.close_run(&folder),
            Command::Pick(_)
            | Command::PickAt(..)
            | Command::Rebind(_)
            | Command::OpenDemo
            | Command::Rename(_)
            | Command::Quit
            | Command::Tour(_)
            | Command::Show(_)
            | Command::SetTheme(_) => {}
        }
        self.draw_blinds();
        Ok(())
    }

    fn show_disagreements(&mut self, other: Option<PathBuf>) -> Result<()> {
        let before = self.workspace.runs().iter().nth_back(1).map(|open| open.run.folder.clone());
        let other = other.or(before).context("open a second run first")?;
        let found = self.workspace.disagreement(&other, Split::Test).context("that run is no longer open")?;
        ensure!(!found.clips.is_empty(), found.summary());
        let (title, clips) = (found.runs.join(" against "), found.clips.iter().map(|differing| differing.clip));
        self.tab = Tab::Review;
        self.review.list_only(title, clips.collect(), &self.workspace);
        self.review.compare_attention(other);
        Ok(())
    }

    fn browse(&mut self, version: &str) -> Result<()> {
        if version != self.workspace.browsed() {
            self.workspace.browse(version)?;
            self.review.show_viewer();
        }
        Ok(())
    }

    fn draw_blinds(&mut self) {
        let is_blind = self.is_blind || self.review.audit().is_some();
        if is_blind && !self.workspace.is_blind() {
            self.review.hide_hints(&self.workspace);
        }
        self.workspace.set_blind(is_blind);
    }

    /// Takes in what has happened in the background.
    pub fn poll(&mut self, messages: &mut Messages) {
        while let Some(happening) = self.workspace.poll() {
            messages.notice = match happening {
                Happening::Unsaved(unsaved) => {
                    messages.dialog = Some(self.unsaved_dialog(&unsaved));
                    None
                }
                Happening::RunReady { warning: Some(warning), .. } => Some(Notice::error(capitalised(warning))),
                Happening::RunReady { trained: true, .. } => {
                    Some(Notice::new("The model is trained. Its score is in the status bar.", Vec::new()))
                }
                Happening::RunReady { .. } => continue,
                Happening::EvidenceFailed(error) if error.is::<Cancelled>() => continue,
                Happening::EvidenceFailed(error) => {
                    Some(Notice::error(format!("The queue goes without some evidence: {error:#}")))
                }
                Happening::RunFailed { error, .. } if error.is::<Cancelled>() => {
                    Some(Notice::new("Cancelled", Vec::new()))
                }
                Happening::RunFailed { trained, error } => Some(Notice::error(format!(
                    "{}: {error:#}",
                    if trained { "Training failed" } else { "Could not open the run" }
                ))),
            };
        }
        self.finish_errands(messages);
        match self.review.finder.take_found() {
            Some(Ok(found)) if self.allows(&Command::FindLike(Some(found.of))) => {
                self.review.show_lookalikes(found, &self.workspace)
            }
            Some(Err(error)) if !error.is::<Cancelled>() => {
                messages.notice = Some(Notice::error(format!("Could not compare the clips: {error:#}")))
            }
            _ => {}
        }
        self.results.compare.poll();
        self.review.follow(&self.workspace);
        self.draw_blinds();
    }
}

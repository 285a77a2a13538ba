//! The Results tab: the chosen run's report, what the fixes did to it, comparisons, and what the dataset holds.

mod compare;
mod course;
mod disagreements;
mod distribution;
mod scores;

use anyhow::Result;
use egui::{Rect, ScrollArea, Ui, vec2};

pub use self::compare::ComparePage;
use super::command::{Command, Tab};
use super::memo::Memo;
use super::pick::Purpose;
use super::theme::{PAD, Palette, ROW};
use super::widgets::{self, Controls, caption, drop_down, empty_state, failure, page, pages, toolbar, versions};
use crate::dataset::Split;
use crate::relabel::{CURRENT, Version};
use crate::report::{Audit, Course, Report};
use crate::train::Run;
use crate::words::capitalised;
use crate::workspace::{Freshness, Workspace};

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
enum Page {
    Scores,
    Fixes,
    Compare,
    Dataset,
}

const PAGES: [(Page, &str); 4] = [
    (Page::Scores, "The chosen run's report"),
    (Page::Fixes, "Its accuracy after each fix"),
    (Page::Compare, "Models against each other, and against versions of the labels"),
    (Page::Dataset, "How the clips are spread over classes and splits"),
];

/// The run's id, the split, the version's name, and the workspace's revision.
type Key = (Option<String>, Split, String, u64);

pub struct ResultsTab {
    page: Page,
    split: Split,
    version: String,
    shows_retrained: bool,
    /// The labels, and the report if there is one.
    report: Memo<Key, Result<(Version, Option<Report>)>>,
    course: Memo<Key, Course>,
    audit: Memo<u64, Option<Audit>>,
    pub compare: ComparePage,
}

impl Default for ResultsTab {
    fn default() -> Self {
        let (report, course, audit, compare) = Default::default();
        Self {
            page: Page::Scores,
            split: Split::Test,
            version: CURRENT.into(),
            shows_retrained: false,
            report,
            course,
            audit,
            compare,
        }
    }
}

impl ResultsTab {
    /// The report that is on screen.
    pub fn report(&self) -> Option<&Report> {
        self.report.last().filter(|_| self.page == Page::Scores)?.as_ref().ok()?.1.as_ref()
    }

    pub fn shows_comparison(&self) -> bool {
        self.page == Page::Compare && self.compare.comparison().is_some()
    }

    /// Draws the tab, and gives the place for notices.
    pub fn show(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) -> Rect {
        toolbar(ui, |ui| self.toolbar(ui, workspace, controls));
        page(ui, |ui| {
            let area = ScrollArea::vertical().id_salt(self.page as u8).auto_shrink(false);
            area.content_margin(egui::Margin { right: PAD as i8, ..Default::default() }).show(ui, |ui| {
                match self.page {
                    Page::Compare => self.compare.show(ui, workspace, controls),
                    _ => self.page_of_one_run(ui, workspace, controls),
                }
            });
        })
    }

    /// Shows the scores against a version.
    pub fn score_at(&mut self, version: String) {
        (self.page, self.version) = (Page::Scores, version);
    }

    fn offers_retrained(&self, workspace: &Workspace) -> bool {
        let has_one = matches!(workspace.freshness(), Freshness::Current { .. } | Freshness::Behind(_));
        has_one && (self.page, self.split) == (Page::Scores, Split::Test)
    }

    fn page_of_one_run(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) {
        let (dataset, is_retrained) =
            (workspace.current_dataset(), self.shows_retrained && self.offers_retrained(workspace));
        let run = match workspace.freshness() {
            Freshness::Current { run, .. } if is_retrained => Some(run),
            Freshness::Behind(progress) if is_retrained => {
                self.report = Memo::default();
                return empty_state(ui, "Learning the latest fixes", "", |ui| widgets::progress(ui, progress, 240.0));
            }
            _ => workspace.runs().last().map(|open| &open.run),
        };
        let name = if self.page == Page::Fixes { CURRENT } else { &self.version };
        let key = (run.map(|run| run.info.id.clone()), self.split, name.to_owned(), workspace.revision());
        let outcome = self.report.get(key.clone(), || {
            let version = workspace.version(name)?;
            let predicted = workspace.runs().last().filter(|_| !is_retrained).map_or(dataset, |open| &open.dataset);
            let report = run.and_then(|run| Report::new(predicted, run, None, self.split, &version));
            Ok((version, report))
        });
        match (outcome, run) {
            (Err(error), _) => failure(ui, "These labels cannot be read", error),
            (Ok((version, _)), _) if self.page == Page::Dataset => {
                distribution::show(ui, &version.dataset, &version.labels);
                let latest = || {
                    Some(Audit::new(
                        Audit::latest(workspace.journal())?,
                        dataset,
                        workspace.journal(),
                        workspace.labels(),
                    ))
                };
                distribution::audit(ui, self.audit.get(workspace.revision(), latest).as_ref(), controls);
            }
            _ if workspace.is_blind() => empty_state(
                ui,
                "Hidden in blind mode",
                "A report would give away what the model says of each clip.",
                |_| {},
            ),
            (Ok((_, Some(report))), Some(run @ Run { predictions, .. })) => {
                caption(ui, report.scope());
                for caveat in &report.caveats {
                    ui.colored_label(Palette::of(ui).caution, capitalised(caveat));
                }
                if self.page == Page::Scores {
                    return scores::show(ui, report, controls);
                }
                let course =
                    self.course.get(key, || Course::new(dataset, workspace.journal(), predictions, self.split));
                course::show(ui, course, run, workspace, controls);
            }
            (_, Some(_)) => empty_state(
                ui,
                "Nothing to score",
                "This split has no clip that the run can read. Choose another above.",
                |_| {},
            ),
            (_, None) => no_model(ui, controls),
        }
    }

    fn toolbar(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) {
        pages(ui, &mut self.page, &PAGES);
        ui.separator();
        if self.page == Page::Compare {
            return self.compare.toolbar(ui, workspace, controls);
        }
        if self.page != Page::Fixes {
            ui.allocate_ui(vec2(170.0, ROW), |ui| {
                drop_down(ui, "Labels to score against", &mut self.version, versions(workspace))
            });
        }
        if self.page == Page::Dataset || workspace.runs().is_empty() {
            return;
        }
        let splits = [Split::Test, Split::Val, Split::Train].map(|split| (split, split.name().into()));
        ui.allocate_ui(vec2(130.0, ROW), |ui| drop_down(ui, "Split to score", &mut self.split, splits.into()));
        ui.allocate_ui(vec2(170.0, ROW), |ui| controls.choose_run(ui, workspace));
        if self.offers_retrained(workspace) {
            let states = vec![(false, "As trained".into()), (true, "Retrained".into())];
            ui.allocate_ui(vec2(110.0, ROW), |ui| {
                drop_down(ui, "As trained or retrained", &mut self.shows_retrained, states)
            });
        }
        if self.shows_retrained && self.offers_retrained(workspace) {
            controls.add(ui, egui::Button::new("Keep as a run"), Command::KeepRetrained);
        } else if self.page == Page::Scores {
            controls.button(ui, Command::Pick(Purpose::ExportReport));
        }
    }
}

fn no_model(ui: &mut Ui, controls: &mut Controls) {
    empty_state(ui, "No model yet", "Train a model or open a run, and its report appears here.", |ui| {
        controls.button(ui, Command::ShowTab(Tab::Models));
        controls.button(ui, Command::Pick(Purpose::ImportPredictions));
    });
}

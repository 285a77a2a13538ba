//! What the fixes bought: the open runs, or a set that is trained for it, against two versions of the labels.

use anyhow::Result;
use egui::{Align, Button, DragValue, Layout, RichText, ScrollArea, Ui, vec2};

use super::disagreements::Disagreements;
use crate::app::command::Command;
use crate::app::memo::Memo;
use crate::app::pick::Purpose;
use crate::app::theme::{Palette, ROW};
use crate::app::widgets::{self, Controls, caption, card, drop_down, empty_state, failure, primary, versions};
use crate::dataset::{Profile, Split};
use crate::progress::{Cancelled, Progress};
use crate::relabel::{CURRENT, ORIGINAL};
use crate::report::{Comparison, Entrant};
use crate::train::{ModelKind, Preset, Study, Trial, Variant};
use crate::words::count;
use crate::workspace::{Computed, Job, Pending, Workspace};

const FOLDS: usize = 5;

/// Which models are compared.
#[derive(Clone, Copy, PartialEq)]
enum Field {
    OpenRuns,
    OnBoxes,
    Ablations(Preset),
    Ladder,
    One(Preset),
}

impl Field {
    fn offered(profile: &Profile) -> Vec<(Self, String)> {
        let decompls = Preset::offered(profile).filter(|preset| preset.model() == ModelKind::Decompl);
        let sets = [
            (Self::OpenRuns, "The open runs"),
            (Self::OnBoxes, "The models on boxes"),
            (Self::Ladder, "The baseline ladder"),
        ];
        (sets.into_iter().map(|(field, name)| (field, name.into())))
            .chain(decompls.map(|preset| (Self::Ablations(preset), format!("Ablations of {preset}"))))
            .chain(Preset::offered(profile).map(|preset| (Self::One(preset), format!("Only {preset}"))))
            .collect()
    }

    fn variants(self, profile: &Profile) -> Result<Vec<Variant>> {
        let all = Preset::offered(profile).map(|preset| Variant::of(preset, profile));
        Ok(match self {
            Self::OpenRuns => Vec::new(),
            Self::OnBoxes => all.filter(|variant| variant.config.pixels().is_none()).collect(),
            Self::Ablations(preset) => Variant::of(preset, profile).ablations(profile)?,
            Self::Ladder => Variant::ladder(profile),
            Self::One(preset) => vec![Variant::of(preset, profile)],
        })
    }
}

#[derive(Clone, PartialEq)]
struct Choices {
    field: Field,
    versions: [String; 2],
    seeds: u64,
    cross_validates: bool,
}

pub struct ComparePage {
    choices: Choices,
    /// The last one that was started, with the choices behind it.
    study: Option<(Choices, Pending<Computed<Vec<Trial>>>)>,
    /// By the choices, the runs' ids and the workspace's revision.
    comparison: Memo<(Choices, Vec<String>, u64), Result<Option<Comparison>>>,
    disagreements: Disagreements,
}

impl Default for ComparePage {
    fn default() -> Self {
        let choices = Choices {
            field: Field::OpenRuns,
            versions: [ORIGINAL, CURRENT].map(String::from),
            seeds: 3,
            cross_validates: false,
        };
        Self { choices, study: None, comparison: Memo::default(), disagreements: Disagreements::default() }
    }
}

impl ComparePage {
    /// The one that was last on screen.
    pub fn comparison(&self) -> Option<&Comparison> {
        self.comparison.last()?.as_ref().ok()?.as_ref()
    }

    /// How far its training is, while that goes on.
    pub fn progress(&self) -> Option<&Progress> {
        self.study.as_ref()?.1.progress()
    }

    pub fn poll(&mut self) {
        self.study.take_if(|(_, study)| matches!(study.look(), Ok(Err(error)) if error.is::<Cancelled>()));
    }

    pub fn start(&mut self, workspace: &Workspace) -> Result<()> {
        let Choices { field, versions, seeds, cross_validates } = &self.choices;
        let study = Study {
            variants: field.variants(workspace.profile())?,
            seeds: *seeds,
            with_val: false,
            folds: cross_validates.then_some(FOLDS),
        };
        let work = workspace.studying(study, workspace.versions(versions)?);
        let job = Job::spawn("Comparing", &workspace.options().waker, work);
        self.study = Some((self.choices.clone(), job.into()));
        Ok(())
    }

    pub fn toolbar(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) {
        let Choices { field, versions: [from, to], .. } = &mut self.choices;
        ui.allocate_ui(vec2(200.0, ROW), |ui| {
            drop_down(ui, "Models to compare", field, Field::offered(workspace.profile()))
        });
        ui.allocate_ui(vec2(170.0, ROW), |ui| drop_down(ui, "Labels before", from, versions(workspace)));
        ui.weak("→");
        ui.allocate_ui(vec2(170.0, ROW), |ui| drop_down(ui, "Labels after", to, versions(workspace)));
        controls.button(ui, Command::Pick(Purpose::ExportTable));
    }

    fn training_row(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) {
        ui.horizontal(|ui| {
            ui.add_enabled_ui(self.progress().is_none(), |ui| {
                controls.add(ui, primary(ui, "Train and compare"), Command::Compare);
                let label = ui.weak("Seeds");
                ui.add_sized([40.0, ROW], DragValue::new(&mut self.choices.seeds).range(1..=20)).labelled_by(label.id).on_hover_text("How many times each model is trained");
                widgets::checkbox(ui, &mut self.choices.cross_validates, "Cross-validate by video").on_hover_text(format!(
                    "For a dataset too small for its splits: {FOLDS} folds, so every clip is scored by a model that never saw its video."
                ));
            });
            if let Some(progress) = self.progress() {
                if ui.add(Button::new("Stop")).on_hover_text("The runs so far are kept").clicked() {
                    progress.cancel();
                }
                widgets::progress(ui, progress, 160.0);
            } else {
                let place = workspace.options().home.studies();
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| caption(ui, "No run is trained twice").on_hover_text(format!("They are kept in {}", place.display())));
            }
        });
    }

    pub fn show(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) {
        if self.choices.field != Field::OpenRuns {
            self.training_row(ui, workspace, controls);
        }
        let (choices, dataset, earlier) =
            (&self.choices, workspace.current_dataset(), std::mem::take(&mut self.comparison));
        let trials: &[Trial] =
            match self.study.as_mut().filter(|(behind, _)| behind == choices).map(|(_, study)| study.look()) {
                _ if choices.field == Field::OpenRuns => &[],
                Some(Ok(Ok((trials, _)))) => trials,
                Some(Ok(Err(error))) => return failure(ui, "The training failed", error),
                Some(Err(_)) => {
                    return empty_state(
                        ui,
                        "Training",
                        "The table appears here. You can go on reviewing meanwhile.",
                        |_| {},
                    );
                }
                None => return plan(ui, choices, workspace.profile()),
            };
        let mut runs = Vec::from_iter(workspace.runs().iter().map(|open| &open.run).filter(|_| trials.is_empty()));
        runs.sort_by_key(|run| (run.info.finished, &run.folder));
        if runs.is_empty() && trials.is_empty() {
            return empty_state(
                ui,
                "No run is open",
                "Open some in the Models tab, or choose models to train above.",
                |ui| {
                    controls.button(ui, Command::Pick(Purpose::ImportPredictions));
                },
            );
        }
        if workspace.is_blind() {
            return empty_state(ui, "Hidden in blind mode", "Scores would give away what the models say.", |_| {});
        }
        let ids = runs.iter().copied().chain(trials.iter().map(|trial| &trial.run)).map(|run| run.info.id.clone());
        self.comparison = earlier;
        let outcome = self.comparison.get((choices.clone(), ids.collect(), workspace.revision()), || {
            let versions = workspace.versions(&choices.versions)?;
            let entrants = [Entrant::of_trials(trials, &versions), Entrant::of_runs(&runs, &versions)].concat();
            let is_folded = choices.cross_validates && !trials.is_empty();
            Ok(Comparison::new(dataset, &entrants, &versions, (!is_folded).then_some(Split::Test)))
        });
        match outcome {
            Ok(Some(comparison)) => tables(ui, comparison),
            Ok(None) => empty_state(
                ui,
                "Nothing to compare on",
                "No test clip has a label in both versions and a prediction from every run.",
                |_| {},
            ),
            Err(error) => failure(ui, "These labels cannot be read", error),
        }
        if trials.is_empty() {
            self.disagreements.show(ui, workspace, controls);
        }
    }
}

fn plan(ui: &mut Ui, choices: &Choices, profile: &Profile) {
    let variants = choices.field.variants(profile).unwrap_or_default();
    let names = Vec::from_iter(variants.iter().map(|variant| variant.name.as_str())).join(", ");
    let folds = if choices.cross_validates { format!(" and {FOLDS} folds") } else { String::new() };
    let is_heavy = variants.iter().any(|variant| variant.config.stages().iter().any(|stage| stage.trains_backbone()));
    let cost = if is_heavy { " These train a backbone, which needs frames and a GPU." } else { "" };
    let advice = format!(
        "This trains {names} on each version of the labels, with {}{folds}.{cost}",
        count(choices.seeds as usize, "seed")
    );
    empty_state(ui, "Not trained yet", &advice, |_| {});
}

fn tables(ui: &mut Ui, comparison: &Comparison) {
    caption(ui, comparison.notes.join(" "));
    comparison.caveats.iter().for_each(|caveat| _ = ui.label(RichText::new(caveat).color(Palette::of(ui).caution)));
    for table in comparison.tables() {
        let remark = if table.words > 2 {
            "Rescoring changes the answers; retraining changes what the model learns"
        } else {
            ""
        };
        card(ui, table.title, remark, |ui| {
            ScrollArea::horizontal().id_salt(table.title).show(ui, |ui| widgets::table(ui, &table));
        });
    }
}

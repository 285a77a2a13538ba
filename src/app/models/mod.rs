//! The Models tab: settings, the Train button, the open runs, and the chosen one's curves and attention.

mod curves;
mod focus;
mod form;
mod selftest;

use std::path::Path;

use anyhow::Result;
use egui::{Align2, CentralPanel, Panel, ScrollArea, Sides, Ui, vec2};
use indicatif::DecimalBytes;

use self::curves::curves;
use self::focus::FocusPage;
use self::form::TrainForm;
use self::selftest::SelfTestPage;
use super::command::Command;
use super::theme::{self, GAP, PAD, Palette, WIDE};
use super::widgets::{self, Controls, caption, empty_state, paint_line, section, tile};
use crate::app::widgets::sentence;
use crate::train::{History, Preset, Request, Run};
use crate::words::{capitalised, count, local_time, percent};
use crate::workspace::{Leftovers, OpenRun, Pending, Workspace};

pub struct ModelsTab {
    pub form: TrainForm,
    /// Whether the other runs' curves are drawn too.
    overlays: bool,
    /// The chosen run's attention, while that is shown in place of its curves.
    focus: Option<FocusPage>,
    /// The GPU's self-test, while that is shown in place of a run.
    selftest: Option<SelfTestPage>,
    /// As found when this many jobs had ended.
    leftovers: Option<(usize, Pending<Leftovers>)>,
}

impl ModelsTab {
    pub fn new(workspace: &Workspace) -> Self {
        let form = TrainForm::new(Preset::Formation, workspace.options().device, workspace.profile());
        Self { form, overlays: false, focus: None, selftest: None, leftovers: None }
    }

    /// Deletes something in the background, given the cache folder, and then shows what is left.
    pub fn tidy(&mut self, workspace: &Workspace, tidy: impl FnOnce(&Path) -> Result<()> + Send + 'static) {
        self.leftovers = Some((workspace.jobs_ended(), workspace.find_leftovers(tidy).into()));
    }

    /// Draws the tab, and gives the place of its main part.
    pub fn show(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) -> egui::Rect {
        let palette = Palette::of(ui);
        Panel::left("training").frame(palette.panel_frame()).exact_size(320.0).resizable(false).show(ui, |ui| {
            ScrollArea::vertical().content_margin(egui::Margin { right: PAD as i8, ..Default::default() }).show(
                ui,
                |ui| {
                    self.form.show(ui, workspace, controls);
                    self.show_selftest_button(ui, workspace);
                    queue(ui, workspace, controls);
                    self.leftovers(ui, workspace, controls);
                    runs(ui, workspace, controls);
                },
            );
        });
        let main = CentralPanel::default().frame(egui::Frame::new().fill(palette.backdrop).inner_margin(WIDE));
        let shown = main.show(ui, |ui| {
            if self.form.is_editing {
                self.form.editor(ui);
            } else if self.selftest.is_some() {
                self.selftest.take_if(|page| page.show(ui));
            } else if let Some((job, (request, monitor))) =
                workspace.training_job().and_then(|job| Some((job, job.training.as_ref()?)))
            {
                let name = job.folder.file_name().unwrap_or_default().to_string_lossy();
                ui.heading(format!("Training {name}"));
                ui.horizontal(|ui| {
                    // The progress goes last, as its words keep changing in length.
                    controls.button(ui, Command::CancelTraining);
                    self.overlay_switch(ui, !workspace.runs().is_empty());
                    widgets::progress(ui, job.progress(), 160.0);
                });
                monitor.notices().iter().for_each(|notice| _ = ui.colored_label(palette.caution, capitalised(notice)));
                let history = monitor.history().clone();
                self.curves(ui, (&name, &history), request.config.most_epochs(), workspace.runs());
            } else if let Some(open) = workspace.runs().last() {
                self.finished(ui, open, workspace, controls);
            } else {
                let advice =
                    "Train one here, or open a run that the train command made. You can go on reviewing meanwhile.";
                empty_state(ui, "No model yet", advice, |_| {});
            }
        });
        shown.response.rect
    }

    fn show_selftest_button(&mut self, ui: &mut Ui, workspace: &Workspace) {
        // The test measures speed and memory, so it does not run beside a training.
        let is_training = workspace.training_job().is_some();
        self.selftest.take_if(|_| is_training);
        let button = ui.add_enabled(!is_training && self.selftest.is_none(), egui::Button::new("Check the GPU"));
        if button.on_hover_text("Compare its results with the CPU's, and time it").clicked() {
            self.form.is_editing = false;
            self.selftest = Some(SelfTestPage::start(workspace, self.form.device));
        }
    }

    fn overlay_switch(&mut self, ui: &mut Ui, has_others: bool) {
        if has_others {
            ui.add_space(GAP);
            widgets::checkbox(ui, &mut self.overlays, "Overlay the other runs")
                .on_hover_text("Draw the other open runs' curves too");
        }
    }

    fn curves(&self, ui: &mut Ui, own: (&str, &History), epochs: usize, others: &[OpenRun]) {
        let others =
            others.iter().filter(|_| self.overlays).map(|open| (open.run.info.name.as_str(), &open.run.history));
        curves(ui, &Vec::from_iter([own].into_iter().chain(others)), epochs);
    }

    fn leftovers(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) {
        if self.leftovers.as_ref().is_none_or(|(jobs, _)| *jobs != workspace.jobs_ended()) {
            self.tidy(workspace, |_| Ok(()));
        }
        let Leftovers { unfinished, feature_bytes } =
            match self.leftovers.as_mut().and_then(|(_, found)| found.look().ok()) {
                Some(Ok(leftovers)) => leftovers,
                Some(Err(error)) => {
                    ui.colored_label(Palette::of(ui).bad, sentence(error));
                    return;
                }
                None => return,
            };
        let is_taken_up = |folder: &Path| {
            workspace
                .run_jobs()
                .iter()
                .map(|job| &job.folder)
                .chain(workspace.queued().iter().map(|queued| &queued.folder))
                .any(|other| other == folder)
        };
        for run in unfinished.iter().filter(|run| !is_taken_up(&run.folder)) {
            let (request, name) = (&run.plan.request, run.folder.file_name().unwrap_or_default().display());
            section(ui, "Unfinished");
            ui.label(format!(
                "{name}, stopped after epoch {} of at most {}",
                run.epochs_done(),
                request.config.most_epochs()
            ));
            ui.horizontal(|ui| {
                controls.button(ui, Command::Resume(run.folder.clone(), request.clone().into()));
                ui.menu_button("Discard…", |ui| controls.button(ui, Command::Discard(run.folder.clone())))
                    .response
                    .on_hover_text("Delete the unfinished run");
            });
        }
        if *feature_bytes > 0 {
            section(ui, "Feature cache");
            // A job may be using it.
            let clear = |ui: &mut Ui| {
                ui.add_enabled_ui(workspace.run_jobs().is_empty(), |ui| controls.button(ui, Command::ClearFeatures))
            };
            Sides::new().show(ui, |ui| ui.label(DecimalBytes(*feature_bytes).to_string()), clear);
        }
    }

    fn finished(&mut self, ui: &mut Ui, OpenRun { run, .. }: &OpenRun, workspace: &Workspace, controls: &mut Controls) {
        let info = &run.info;
        Sides::new().show(
            ui,
            |ui| ui.heading(info.name.clone()),
            |ui| controls.button(ui, Command::CloseRun(run.folder.clone())),
        );
        origin(ui, run, controls);
        for caveat in run.caveats() {
            ui.colored_label(Palette::of(ui).caution, capitalised(caveat));
        }
        let mut is_evidence = workspace.is_evidence(&run.folder);
        let name = Command::SetEvidence(run.folder.clone(), is_evidence).name(controls.profile);
        if widgets::checkbox(ui, &mut is_evidence, &name)
            .on_hover_text("It judges only the videos that it has not seen.")
            .changed()
        {
            controls.send(Command::SetEvidence(run.folder.clone(), is_evidence));
        }

        let mut shows_focus = self.focus.is_some() || info.is_imported;
        if !info.is_imported {
            ui.horizontal(|ui| {
                ui.selectable_value(&mut shows_focus, false, "Training")
                    .on_hover_text("Its loss and validation scores, by epoch");
                ui.selectable_value(&mut shows_focus, true, "Attention")
                    .on_hover_text("Whom it looks at, against chance");
                self.overlay_switch(ui, !shows_focus && workspace.runs().len() > 1);
            });
        }
        shows_focus &= info.request.is_some();
        self.focus.take_if(|page| !shows_focus || !page.is_for(run, workspace));
        match shows_focus {
            true => self.focus.get_or_insert_with(|| FocusPage::new(run, workspace)).show(ui, controls.profile),
            false if info.is_imported => {}
            false => self.curves(
                ui,
                (&info.name, &run.history),
                run.history.epochs.len(),
                &workspace.runs()[..workspace.runs().len() - 1],
            ),
        }
    }
}

/// How a run was made, and where it is.
fn origin(ui: &mut Ui, run @ Run { info, .. }: &Run, controls: &Controls) {
    let Ok(Request { config, seed, labels, .. }) = info.retrainable() else {
        ui.label(match info.request {
            Some(_) => format!("A PyTorch checkpoint of {}, run as it was trained.", info.kind()),
            None => format!(
                "An outside model's predictions for {}.",
                count(run.predictions.rows().flatten().count(), "clip")
            ),
        });
        caption(ui, run.folder.display().to_string());
        return;
    };
    let (clips, epochs) = (count(info.trained_clips, "clip"), count(run.history.epochs.len(), "epoch"));
    let (device, kept) = (&info.device, run.describe_kept_epoch());
    let since = if info.retrained_from.is_some() { " Its head was then retrained on later fixes." } else { "" };
    ui.label(format!(
        "{} trained on {clips} for {epochs}, with seed {seed}, on {device}. {kept}.{since}",
        config.model
    ));
    let changes = config.differences(&config.model.preset().config(controls.profile));
    if !changes.is_empty() {
        ui.add(egui::Label::new(egui::RichText::new(changes.join(", ")).small().weak()).truncate());
    }
    caption(
        ui,
        format!("Labels {}, then version {labels}. Saved in {}", info.labels_fingerprint, run.folder.display()),
    );
}

fn queue(ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) {
    if !workspace.queued().is_empty() {
        section(ui, "Waiting to be trained");
    }
    for queued in workspace.queued() {
        let name = queued.folder.file_name().unwrap_or_default().to_string_lossy();
        Sides::new().show(ui, |ui| ui.label(name), |ui| controls.button(ui, Command::Dequeue(queued.folder.clone())));
    }
}

fn runs(ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) {
    let (palette, runs) = (Palette::of(ui), workspace.runs());
    let Some(chosen) = runs.last() else { return };
    section(ui, "Runs");
    let mut newest_first = Vec::from_iter(runs);
    newest_first.sort_by_key(|open| std::cmp::Reverse((open.run.info.finished, &open.run.folder)));
    for OpenRun { run, score, .. } in newest_first {
        let (model, time) = (run.info.name.clone(), format!("{}, {}", run.info.kind(), local_time(run.info.finished)));
        let row = tile(
            ui,
            vec2(ui.available_width(), 48.0),
            &format!("{model}, {time}"),
            run.folder == chosen.run.folder,
            palette.raised,
        );
        let (inside, painter) = (row.rect.shrink2(vec2(PAD, GAP)), ui.painter());
        paint_line(
            ui,
            inside.with_max_x(inside.right() - 48.0),
            Align2::LEFT_TOP,
            &model,
            theme::strong(),
            palette.text,
        );
        let detail = match score.unpredicted {
            _ if score.has_seen => "Trained on test videos, which flatters it".into(),
            0 => time,
            clips => format!("{time} · {clips} left out"),
        };
        painter.text(
            inside.left_bottom(),
            Align2::LEFT_BOTTOM,
            detail,
            theme::SMALL,
            if score.has_seen { palette.caution } else { palette.weak },
        );
        painter.text(
            inside.right_center(),
            Align2::RIGHT_CENTER,
            score.current.filter(|_| !workspace.is_blind()).map(percent).unwrap_or_default(),
            theme::BODY,
            palette.text,
        );
        controls.bind(row, Command::ChooseRun(run.folder.clone()));
    }
}

//! The settings of the next training.

use std::path::Path;

use anyhow::{Error, Result};
use egui::{DragValue, Grid, ScrollArea, TextEdit, TextStyle, Ui, vec2};

use crate::app::command::Command;
use crate::app::pick::Purpose;
use crate::app::theme::{GAP, PAD, Palette, ROW, TIGHT};
use crate::app::widgets::{self, Controls, caption, primary, sentence, versions};
use crate::dataset::{Profile, Split};
use crate::model::Rung;
use crate::relabel::CURRENT;
use crate::train::{Config, DeviceChoice, Preset, Request};
use crate::workspace::Workspace;

/// What the Train button will do.
pub struct TrainForm {
    pub preset: Preset,
    pub device: DeviceChoice,
    /// Whether the settings are being edited, in place of the curves.
    pub is_editing: bool,
    /// The preset's file, as the user has edited it.
    yaml: String,
    /// The same for the presets that were chosen before.
    put_aside: Vec<(Preset, String)>,
    /// For every stage, in place of the file's.
    epochs: Option<usize>,
    /// The folder of the run that lends its backbone; empty for none.
    backbone: String,
    pub labels: String,
    with_val: bool,
    seed: u64,
}

impl TrainForm {
    pub fn new(preset: Preset, device: DeviceChoice, profile: &Profile) -> Self {
        let (yaml, labels) = (preset.text_for(profile), CURRENT.into());
        Self {
            preset,
            device,
            is_editing: false,
            yaml,
            put_aside: Vec::new(),
            epochs: None,
            backbone: String::new(),
            labels,
            with_val: false,
            seed: 0,
        }
    }

    pub fn request(&self, profile: &Profile) -> Result<Request> {
        let mut config = self.preset.config(profile).with_yaml(&self.yaml, Path::new("settings"))?;
        self.epochs.into_iter().for_each(|epochs| config.set_epochs(epochs));
        if !self.backbone.is_empty() {
            config = config.borrowing(&self.backbone, profile)?;
        }
        config.check().map_err(Error::msg)?;
        Ok(Request { config, seed: self.seed, with_val: self.with_val, labels: self.labels.clone(), held_out: None })
    }

    pub fn show(&mut self, ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) {
        let (before, profile) = (self.preset, workspace.profile());
        ui.heading("Train a model");
        caption(ui, self.preset.summary());
        let request = self.request(profile);
        Grid::new("settings").min_col_width(92.0).spacing([PAD, GAP]).show(ui, |ui| {
            choice(ui, "Model", &mut self.preset, Preset::offered(profile).map(|preset| (preset, preset.to_string())));
            if let Some(lender) = self.preset.lender(profile) {
                let runs = workspace.runs().iter().map(|open| &open.run).filter(|run| {
                    run.info.request.as_ref().and_then(|request| request.config.model.rung()).map(Rung::has_players)
                        == lender.rung().map(Rung::has_players)
                });
                let runs = runs.map(|run| (run.folder.display().to_string(), run.info.name.clone()));
                choice(
                    ui,
                    "Backbone",
                    &mut self.backbone,
                    [(String::new(), format!("Train {lender} first"))].into_iter().chain(runs),
                );
            }
            choice(ui, "Labels", &mut self.labels, versions(workspace));
            choice(
                ui,
                "Clips",
                &mut self.with_val,
                [(false, "Training split".into()), (true, "Training and validation".into())],
            );
            let devices = [
                (DeviceChoice::Auto, "Whichever is faster"),
                (DeviceChoice::Gpu, "GPU, even a software one"),
                (DeviceChoice::Cpu, "CPU"),
            ];
            choice(ui, "Device", &mut self.device, devices.map(|(device, name)| (device, name.into())));
            let stages = request
                .as_ref()
                .map_or_else(|_| self.preset.config(profile).stages(), |request| request.config.stages());
            let mut epochs = stages.last().map_or(1, |stage| stage.epochs);
            let title = if stages.len() > 1 { "Epochs a stage" } else { "Epochs" };
            if number(ui, title, DragValue::new(&mut epochs).range(1..=Config::MAX_EPOCHS)) {
                self.epochs = Some(epochs);
            }
            number(ui, "Seed", DragValue::new(&mut self.seed).range(0..=u32::MAX));
        });
        if self.preset != before {
            let Self { yaml, epochs, backbone, .. } = Self::new(self.preset, self.device, profile);
            let edited =
                self.put_aside.extract_if(.., |(preset, _)| *preset == self.preset).next().map(|(_, yaml)| yaml);
            self.put_aside.push((before, std::mem::replace(&mut self.yaml, edited.unwrap_or(yaml))));
            (self.epochs, self.backbone) = (epochs, backbone);
        }
        ui.add_space(TIGHT);
        ui.horizontal(|ui| {
            let title = if workspace.training_job().is_some() { "Add to the queue" } else { "Start training" };
            ui.add_enabled_ui(request.is_ok(), |ui| controls.add(ui, primary(ui, title), Command::Train));
            self.is_editing ^= ui
                .add(egui::Button::new("All settings").selected(self.is_editing))
                .on_hover_text("Edit the whole recipe")
                .clicked();
        });
        ui.horizontal(|ui| {
            controls.button(ui, Command::Pick(Purpose::OpenRun));
            controls.add(ui, egui::Button::new("Import predictions…"), Command::Pick(Purpose::ImportPredictions));
        });
        if let Err(error) = request {
            ui.colored_label(Palette::of(ui).bad, sentence(&error));
        } else if !workspace.dataset().has_clips_in(Split::Train) {
            caption(ui, "This dataset has no clips in the training split.");
        }
    }

    pub fn editor(&mut self, ui: &mut Ui) {
        ui.heading(format!("Settings of {}", self.preset));
        caption(
            ui,
            "This is the file that the train command takes as --config. Epochs and a backbone chosen at the left override it.",
        );
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let editor =
                TextEdit::multiline(&mut self.yaml).font(TextStyle::Monospace).background_color(Palette::of(ui).panel);
            if ui.add(editor.margin(PAD).desired_width(f32::INFINITY)).accessible_name("Settings as YAML").changed() {
                self.epochs = None;
            }
        });
    }
}

fn choice<T: PartialEq>(ui: &mut Ui, name: &str, value: &mut T, options: impl IntoIterator<Item = (T, String)>) {
    ui.weak(name);
    ui.allocate_ui(vec2(180.0, ROW), |ui| widgets::drop_down(ui, name, value, Vec::from_iter(options)));
    ui.end_row();
}

/// Says whether it was changed.
fn number(ui: &mut Ui, name: &str, value: DragValue) -> bool {
    let label = ui.weak(name);
    let changed =
        ui.add_sized([64.0, ROW], value).labelled_by(label.id).on_hover_text("Drag, or click and type").changed();
    ui.end_row();
    changed
}

//! The score as rescored and as retrained, background work and the device.

use egui::{Align, Button, Label, Layout, Panel, RichText, Ui};

use super::command::{Command, Switch};
use super::icons;
use super::theme::{self, Palette};
use super::tour::Landmark;
use super::widgets::{self, Controls, chip, points, seen_chip};
use crate::dataset::Split;
use crate::progress::Progress;
use crate::words::{capitalised, count, number};
use crate::workspace::{Freshness, LiveScore, OpenRun, Workspace};

pub fn show(ui: &mut Ui, workspace: &Workspace, work: Option<&Progress>, controls: &mut Controls) {
    Panel::bottom("status bar").frame(Palette::of(ui).bar_frame()).exact_size(32.0).show(ui, |ui| {
        ui.spacing_mut().interact_size.y = 22.0;
        ui.spacing_mut().button_padding.y = 0.0;
        ui.horizontal_centered(|ui| {
            match workspace.runs().last() {
                _ if workspace.is_blind() => blind(ui, controls),
                Some(open) => score(ui, open, workspace, controls),
                None => invitation(ui, workspace, controls),
            }
            controls.landmarks.push((Landmark::Score, ui.min_rect().shrink2(egui::vec2(0.0, 6.0))));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
                if let Some(progress) = work
                    .or(workspace.run_jobs().first().map(|job| job.progress()))
                    .or(workspace.refreshing())
                    .or(workspace.gathering())
                {
                    if ui
                        .add(Button::new("Cancel").frame_when_inactive(false))
                        .on_hover_text("Stop this work")
                        .clicked()
                    {
                        progress.cancel();
                    }
                    widgets::progress(ui, progress, (ui.available_width() / 4.0).min(120.0));
                } else if let Some(open) = workspace.runs().last().filter(|open| !open.run.info.is_imported) {
                    ui.weak(format!("{} {}", icons::CPU, open.run.info.device))
                        .on_hover_text("Where this run was trained");
                }
            });
        });
    });
}

/// A score that moved at each key would give the predictions away.
fn blind(ui: &mut Ui, controls: &mut Controls) {
    ui.label(RichText::new("Blind mode").font(theme::strong()));
    ui.weak("Suggestions, predictions and the score are hidden.");
    let command = Command::Toggle(Switch::Blind);
    if controls.allows(&command) {
        controls.add(ui, Button::new("Show them"), command);
    }
}

fn invitation(ui: &mut Ui, workspace: &Workspace, controls: &mut Controls) {
    let has = |split| workspace.dataset().has_clips_in(split);
    if !has(Split::Test) {
        ui.weak("This dataset has no test clips, so there is no score.");
    } else if !workspace.run_jobs().is_empty() {
        ui.weak("The score appears here when the model is ready.");
    } else if has(Split::Train) {
        ui.weak("Train a model, and its test accuracy follows each fix here.");
        controls.button(ui, Command::Train);
    } else {
        ui.weak("This dataset has no training clips. Open a run to see a score.");
    }
}

/// One clip is less than a tenth of a point on the real test split.
fn exact(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * fraction)
}

fn score(ui: &mut Ui, OpenRun { run, score, .. }: &OpenRun, workspace: &Workspace, controls: &mut Controls) {
    ui.scope(|ui| {
        ui.set_max_width(160.0);
        ui.add(Label::new(RichText::new(&run.info.name).font(theme::strong())).truncate());
    });
    let LiveScore { original: Some(original), current: Some(current), unpredicted, outdated, has_seen, prompted } =
        *score
    else {
        let lack = if score.unpredicted > 0 { "It predicts no test clip" } else { "There are no test clips" };
        ui.weak(format!("{lack}, so there is no score."));
        return;
    };
    ui.label(format!("Test accuracy {} → {} with your fixes", exact(original), exact(current))).on_hover_text(
        "Rescored: the same predictions, marked against the original labels and then yours. Only fixes to test clips move it.",
    );
    points(ui, current - original);
    seen_chip(ui, has_seen);
    if let Some(text) = prompted.describe("its own") {
        chip(ui, &format!("{} prompted", number(prompted.fixes)), Palette::of(ui).caution)
            .on_hover_text(format!("{text}. Blind mode hides the suggestions."));
    }
    if outdated > 0 {
        chip(ui, &format!("{} out of date", number(outdated)), Palette::of(ui).caution).on_hover_text(
            "Test clips that it predicted before their players were edited. Opening the run again predicts them anew.",
        );
    }
    if unpredicted > 0 {
        ui.weak(format!("{} left out", number(unpredicted))).on_hover_text("Test clips that it has no prediction for");
    }
    if run.info.retrainable().is_ok() {
        ui.separator();
        retraining(ui, current, workspace, controls);
    }
}

fn retraining(ui: &mut Ui, rescored: f64, workspace: &Workspace, controls: &mut Controls) {
    controls.checkbox(ui, "Keep up to date", Switch::UpToDate);
    match workspace.freshness() {
        Freshness::Off => {}
        Freshness::Unable(why) => {
            ui.colored_label(Palette::of(ui).bad, "Not retrained").on_hover_text(capitalised(why));
        }
        Freshness::NothingToLearn => _ = ui.weak("Fix a training clip to retrain it"),
        Freshness::Behind(progress) => widgets::progress(ui, progress, 48.0),
        Freshness::Current { score, fixes, .. } => {
            let Some(accuracy) = score.current else { return };
            ui.label(format!("Retrained on {}: {}", count(fixes, "fix"), exact(accuracy))).on_hover_text(
                "Its head has learnt your fixes to training clips, and is marked against your test labels. A change of a few tenths may be chance.",
            );
            points(ui, accuracy - rescored);
        }
    }
}

//! What the window shows while no dataset is open.

use std::path::PathBuf;

use egui::{CentralPanel, Frame, Rect, Ui};

use super::command::Command;
use super::pick::Purpose;
use super::theme::Palette;
use super::top_bar::recent_datasets;
use super::widgets::{Controls, empty_state, primary, section};
use crate::progress::Progress;

/// It gives the place for notices.
pub fn show(ui: &mut Ui, opening: Option<&Progress>, recent: &[PathBuf], controls: &mut Controls) -> Rect {
    let shown = CentralPanel::default().frame(Frame::new().fill(Palette::of(ui).backdrop)).show(ui, |ui| {
        if let Some(progress) = opening {
            ui.ctx().request_repaint_after_secs(0.1);
            return empty_state(ui, &format!("{}…", progress.stage()), "", |_| {});
        }
        let advice = "Choose the folder with the videos and their annotations, or drop it here.";
        empty_state(ui, "No dataset is open", advice, |ui| {
            let open = Command::Pick(Purpose::OpenDataset);
            controls.add(ui, primary(ui, &open.name(controls.profile)), open);
            controls.button(ui, Command::OpenDemo);
            if !recent.is_empty() {
                section(ui, "Recent");
                recent_datasets(ui, recent, controls);
            }
        });
    });
    shown.response.rect
}

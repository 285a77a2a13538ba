//! The GPU's self-test, while it runs and when it has ended.

use egui::{ScrollArea, Sides, Ui};

use crate::app::theme::{GAP, Palette};
use crate::app::widgets::{self, caption, section};
use crate::report::SelfTestSummary;
use crate::train::DeviceChoice;
use crate::workspace::{Job, Pending, Workspace};

/// Dropping the page cancels its test.
pub struct SelfTestPage(Pending<SelfTestSummary>);

impl SelfTestPage {
    pub fn start(workspace: &Workspace, device: DeviceChoice) -> Self {
        let options = workspace.options();
        let prober = options.prober();
        let job = Job::spawn("Checking the GPU", &options.waker, move |progress| {
            Ok(SelfTestSummary::new(&prober.run_selftest(device, progress)?))
        });
        Self(job.into())
    }

    /// Returns whether the user has closed it.
    pub fn show(&mut self, ui: &mut Ui) -> bool {
        let outcome = self.0.look();
        let button_title = if outcome.is_ok() { "Close" } else { "Cancel" };
        let (_, button) = Sides::new().show(ui, |ui| ui.heading("Self-test"), |ui| ui.button(button_title));
        match outcome {
            Ok(Ok(summary)) => show_summary(ui, summary),
            Ok(Err(error)) => widgets::failure(ui, "The self-test could not run", error),
            Err(progress) => {
                caption(ui, "Trains every model briefly on the GPU and on the CPU, and compares the results.");
                ui.horizontal(|ui| widgets::progress(ui, progress, 240.0));
            }
        }
        button.clicked()
    }
}

fn show_summary(ui: &mut Ui, summary: &SelfTestSummary) {
    let palette = Palette::of(ui);
    caption(ui, &summary.device);
    ScrollArea::vertical().show(ui, |ui| {
        for line in &summary.verdict {
            ui.colored_label(if summary.passed { palette.text } else { palette.bad }, line);
        }
        for table in &summary.tables {
            section(ui, table.title);
            palette.card_frame().show(ui, |ui| widgets::table(ui, table));
            ui.add_space(GAP);
        }
    });
}

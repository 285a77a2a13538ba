//! What is wrong with the dataset, where, and what to do.

use egui::{RichText, ScrollArea, Ui};

use super::{Sheet, Stays, footer};
use crate::app::session::Session;
use crate::app::theme::{self, Palette};
use crate::app::widgets::{self, caption};
use crate::dataset::Survey;
use crate::files::Problem;
use crate::words::{capitalised, number};
use crate::workspace::{Job, Pending};

const SHOWN: usize = 200;

/// Shows what is known at once, and reads every file meanwhile. Closing it stops that.
pub struct Problems {
    found: Vec<Problem>,
    notes: Vec<Problem>,
    survey: Option<Pending<Survey>>,
}

impl Problems {
    pub fn new(session: &Session) -> Self {
        let (dataset, waker) = (session.workspace.dataset().clone(), &session.workspace.options().waker);
        let survey = Job::spawn("Checking every file", waker, move |progress| Ok(dataset.survey(progress)?));
        Self { found: session.problems(), notes: session.workspace.notes(), survey: Some(survey.into()) }
    }

    pub fn show(&mut self, ui: &mut Ui) -> Stays {
        ui.heading(Sheet::Problems.title());
        match self.survey.as_mut().map(Pending::look) {
            Some(Err(progress)) => _ = ui.horizontal(|ui| widgets::progress(ui, progress, 160.0)),
            Some(Ok(Err(error))) => _ = ui.colored_label(Palette::of(ui).bad, format!("The check failed: {error:#}")),
            Some(Ok(Ok(survey))) => {
                self.found.retain(|problem| !survey.problems.contains(problem));
                self.found.extend_from_slice(&survey.problems);
                self.notes.extend_from_slice(&survey.notes);
                self.survey = None;
                ui.request_repaint();
            }
            None if self.found.is_empty() => _ = ui.weak("Every file can be read."),
            None => _ = ui.weak("What could not be read is left out; all the rest works."),
        }
        ScrollArea::vertical().max_height(380.0).show(ui, |ui| {
            ui.style_mut().interaction.selectable_labels = true;
            list(ui, "Could not be read", Palette::of(ui).bad, &self.found);
            list(ui, "Worth knowing", Palette::of(ui).caution, &self.notes);
        });
        footer(ui, "Close", |_| {})
    }
}

fn list(ui: &mut Ui, title: &str, colour: egui::Color32, problems: &[Problem]) {
    if !problems.is_empty() {
        ui.separator();
        ui.label(RichText::new(title).font(theme::small_strong()).color(colour));
    }
    for Problem { file, line, message } in problems.iter().take(SHOWN) {
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            ui.label(capitalised(message));
            caption(ui, format!("{}{}", file.display(), line.map(|line| format!(", line {line}")).unwrap_or_default()));
        });
    }
    if problems.len() > SHOWN {
        ui.weak(format!("and {} more, which sideout check lists", number(problems.len() - SHOWN)));
    }
}

//! The brief message that says what just happened.

use std::time::{Duration, Instant};

use egui::{Align2, Area, Button, Id, Label, Margin, Order, Pos2, RichText, Ui};

use super::command::Command;
use super::icons;
use super::theme::{GAP, PAD, Palette, TIGHT};
use super::widgets::{Controls, icon_button};

const SHOWN_FOR: Duration = Duration::from_secs(6);

pub struct Notice {
    text: String,
    /// An error stays until it is dismissed or something else happens.
    is_error: bool,
    offers: Vec<Command>,
    since: Instant,
    /// The clip that was just decided, whose rule can still be changed from here.
    pub clip: Option<usize>,
}

impl Notice {
    pub fn new(text: impl Into<String>, offers: Vec<Command>) -> Self {
        Self { text: text.into(), is_error: false, offers, since: Instant::now(), clip: None }
    }

    pub fn error(text: impl Into<String>) -> Self {
        Self { is_error: true, ..Self::new(text, Vec::new()) }
    }

    /// With one more sentence.
    pub fn with(self, sentence: &str) -> Self {
        Self { text: format!("{}. {sentence}", self.text), ..self }
    }

    pub fn about(self, clip: usize) -> Self {
        Self { clip: Some(clip), ..self }
    }

    /// Draws it hanging from `top`, and says whether it should stay.
    pub fn show(&mut self, ui: &Ui, top: Pos2, controls: &mut Controls) -> bool {
        let palette = Palette::of(ui);
        let area = Area::new(Id::unique(("notice", &self.text))).order(Order::Middle).fade_in(false);
        let frame = palette
            .card_frame()
            .inner_margin(Margin::symmetric(PAD as i8, TIGHT as i8))
            .shadow(ui.visuals().popup_shadow);
        let mut dismissed = false;
        let shown = area.pivot(Align2::CENTER_TOP).fixed_pos(top).default_width(640.0).show(ui.ctx(), |ui| {
            frame.show(ui, |ui| {
                ui.horizontal(|ui| {
                    if self.is_error {
                        ui.colored_label(palette.bad, icons::WARNING);
                    }
                    let text = ui.painter().layout(self.text.clone(), super::theme::BODY, palette.text, 520.0);
                    ui.add(Label::new(text));
                    ui.spacing_mut().item_spacing.x = 0.0;
                    ui.spacing_mut().button_padding.x = GAP;
                    for offer in &self.offers {
                        let text = RichText::new(offer.name(controls.profile)).color(palette.accent);
                        controls.add(ui, Button::new(text).frame_when_inactive(false), offer.clone());
                    }
                    dismissed = self.is_error
                        && ui
                            .add(icon_button(icons::CLOSE))
                            .accessible_name("Dismiss")
                            .on_hover_text("Dismiss")
                            .clicked();
                });
            });
        });
        if self.is_error || shown.response.contains_pointer() {
            self.since = Instant::now();
        } else {
            ui.ctx().request_repaint_after(SHOWN_FOR.saturating_sub(self.since.elapsed()));
        }
        !dismissed && self.since.elapsed() < SHOWN_FOR
    }
}

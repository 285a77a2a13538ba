//! The first start's tour of the demo match. Each step asks for one key, and is over when that is pressed.

use egui::{Align, Button, Id, LayerId, Layout, Order, Panel, Rect, RichText, Stroke, StrokeKind, Ui, vec2};

use super::command::{Choice, Command, Tab, Touring};
use super::dialogs::Sheet;
use super::pick::Purpose;
use super::theme::{self, GAP, PAD, Palette, RADIUS, TIGHT};
use super::widgets::Controls;

/// A part of the window that a step points at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Landmark {
    Card,
    Rally,
    Answers,
    Saved,
    Score,
}

struct Step {
    title: &'static str,
    /// Each `{}` stands for the key of the next of `keys`.
    text: &'static str,
    keys: &'static [Command],
    landmark: Option<Landmark>,
    is_done_by: fn(&Command) -> bool,
}

const ACCEPT: Command = Command::Decide(Choice::Accept);

const STEPS: [Step; 6] = [
    Step {
        title: "One label in ten in this simulated match is wrong",
        text: "The likeliest come first. Watch the clip, read why it is suspected, and press {} to accept the suggestion.",
        keys: &[ACCEPT],
        landmark: Some(Landmark::Card),
        is_done_by: is_answer,
    },
    Step {
        title: "That is saved, and the next suspect is playing",
        text: "There is no Save button, and the dataset's own files never change. Press {} to take the answer back.",
        keys: &[Command::Undo],
        landmark: Some(Landmark::Saved),
        is_done_by: |command| *command == Command::Undo,
    },
    Step {
        title: "A label names the team's play, not the main player's pose",
        text: "An overhand first touch looks like a set, but is a pass, so the touches around a clip matter. Press {} to see the rules.",
        keys: &[Command::Show(Sheet::Rules)],
        landmark: Some(Landmark::Rally),
        is_done_by: |command| *command == Command::Show(Sheet::Rules),
    },
    Step {
        title: "The last word is yours",
        text: "Press a label's number to give it, {} if the label is right as it is, or {} if you are unsure. Answer this clip so.",
        keys: &[Command::Decide(Choice::Confirm), Command::Decide(Choice::Unsure)],
        landmark: Some(Landmark::Answers),
        is_done_by: is_answer,
    },
    Step {
        title: "Each fix moves a model's score",
        text: "A fix to a test clip rescores it at once, and one to a training clip retrains it in seconds. Press {} for one more.",
        keys: &[ACCEPT],
        landmark: Some(Landmark::Score),
        is_done_by: is_answer,
    },
    Step {
        title: "That is the whole loop",
        text: "{} exports the labels, {} opens your own dataset, {} has the models, and {} lists every key.",
        keys: &[
            Command::Pick(Purpose::ExportCsv),
            Command::Pick(Purpose::OpenDataset),
            Command::ShowTab(Tab::Models),
            Command::Show(Sheet::Keys),
        ],
        landmark: None,
        is_done_by: |command| is_answer(command) || matches!(command, Command::Pick(_) | Command::ShowTab(_)),
    },
];

fn is_answer(command: &Command) -> bool {
    matches!(command, Command::Decide(_))
}

/// At one of its steps.
#[derive(Clone, Copy, Default)]
pub struct Tour(usize);

impl Tour {
    /// Where it is once a command has been carried out; none if it is over.
    pub fn after(self, command: &Command) -> Option<Self> {
        let is_done = *command == Command::Tour(Touring::Next) || (STEPS[self.0].is_done_by)(command);
        Some(Self(self.0 + usize::from(is_done)))
            .filter(|next| next.0 < STEPS.len() && *command != Command::Tour(Touring::End))
    }

    /// A strip above the tab, so that it hides nothing.
    pub fn show(self, ui: &mut Ui, controls: &mut Controls) {
        let (Step { title, text, keys, .. }, palette) = (&STEPS[self.0], Palette::of(ui));
        let text =
            keys.iter().fold(text.to_string(), |text, key| text.replacen("{}", &controls.key_or_name(ui, key), 1));
        let frame = palette.bar_frame().fill(palette.selected).inner_margin(vec2(PAD, GAP));
        Panel::top("tour").frame(frame).exact_size(54.0).show(ui, |ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let is_last = self.0 + 1 == STEPS.len();
                controls.add(
                    ui,
                    Button::new(if is_last { "Done" } else { "End the tour" }),
                    Command::Tour(Touring::End),
                );
                if !is_last {
                    controls.add(ui, Button::new("Next"), Command::Tour(Touring::Next));
                }
                ui.weak(format!("{} of {}", self.0 + 1, STEPS.len()));
                ui.with_layout(Layout::top_down(Align::Min), |ui| {
                    ui.spacing_mut().item_spacing.y = TIGHT / 2.0;
                    ui.label(RichText::new(*title).font(theme::strong()));
                    ui.add(egui::Label::new(text).truncate());
                });
            });
        });
    }

    /// Rings the step's landmark. Call it after the tab is drawn.
    pub fn point(self, ui: &Ui, landmarks: &[(Landmark, Rect)]) {
        let painter = ui.ctx().layer_painter(LayerId::new(Order::Middle, Id::unique("tour")));
        for (_, rect) in landmarks.iter().filter(|(landmark, _)| Some(*landmark) == STEPS[self.0].landmark) {
            let ring = rect.expand(TIGHT).intersect(ui.ctx().content_rect().shrink(3.0));
            painter.rect_stroke(ring, RADIUS + 2, Stroke::new(2.0, Palette::of(ui).accent), StrokeKind::Outside);
        }
    }
}

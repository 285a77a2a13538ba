//! The queue's suggestion for the clip on screen: what, how likely, by which rule, and why.

use egui::{Align, Align2, Label, Layout, RichText, ScrollArea, Sense, Sides, Stroke, StrokeKind, Ui, UiBuilder, vec2};

use crate::app::command::{Choice, Command};
use crate::app::theme::{self, GAP, Palette, RADIUS, ROW, TIGHT};
use crate::app::tour::Landmark;
use crate::app::widgets::{Controls, caption, chance, chip, key_cap, paint_line, primary};
use crate::relabel::Status;
use crate::suspect::Suggestion;
use crate::workspace::Workspace;

/// At least. It follows only the window, so that the answers beneath stay under the pointer from clip to clip.
const HEIGHT: f32 = 164.0;
const MARGIN: f32 = 10.0;

pub fn show(ui: &mut Ui, clip: usize, workspace: &Workspace, controls: &mut Controls) {
    let Some(queue) = workspace.queue() else { return };
    let (palette, state, suggestion) = (Palette::of(ui), &workspace.labels()[clip], workspace.suggestion(clip));
    let (rect, _) = ui.allocate_exact_size(
        vec2(ui.available_width(), (ui.available_height() / 3.7).clamp(HEIGHT, 1.3 * HEIGHT).round()),
        Sense::hover(),
    );
    let outline = match &suggestion {
        _ if state.status == Status::Disputed => palette.bad,
        Some(suggestion) if suggestion.confidence >= 0.5 => palette.accent,
        _ => palette.line,
    };
    ui.painter().rect(rect, RADIUS, palette.backdrop, Stroke::new(1.0, outline), StrokeKind::Inside);
    controls.landmarks.push((Landmark::Card, rect));
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(rect.shrink(MARGIN)).id_salt("card"));
    ui.spacing_mut().item_spacing.y = TIGHT;
    if let Some(suggestion) = &suggestion {
        return suggest(ui, suggestion, controls);
    }
    let (title, detail) = match state.status {
        Status::Disputed => return super::dispute::show(ui, &workspace.positions(clip), controls),
        _ if workspace.is_browsing() => {
            (format!("As in version {}", workspace.browsed()), "The queue is about the current labels.".into())
        }
        Status::Confirmed | Status::Relabeled | Status::Excluded => (
            format!("Decided by {}", state.annotator()),
            "The queue takes a person's word, and has re-ranked the clips around this one.".into(),
        ),
        _ if workspace.is_blind() => ("Is the label right?".into(), "Blind mode hides the suggestion.".into()),
        _ => (
            "The label fits the evidence".into(),
            format!("The chance that it is wrong is {}.", chance(queue.suspects()[clip].score)),
        ),
    };
    ui.add_space(ui.available_height() / 2.0 - ROW);
    ui.vertical_centered(|ui| {
        ui.add(Label::new(RichText::new(title).font(theme::strong())).truncate());
        caption(ui, detail);
    });
}

/// One line, for a view that has no room for the card.
pub fn show_in_brief(ui: &mut Ui, clip: usize, workspace: &Workspace, controls: &Controls) {
    let text = workspace.suggestion(clip).map_or("The queue has no suggestion for this clip.".into(), |suggestion| {
        format!(
            "{} accepts the queue's {}, {}.",
            controls.key_or_name(ui, &Command::Decide(Choice::Accept)),
            workspace.profile().class(suggestion.label).name,
            chance(suggestion.confidence)
        )
    });
    ui.label(RichText::new(text).small());
}

fn suggest(ui: &mut Ui, Suggestion { label, score, confidence, rule, reasons }: &Suggestion, controls: &mut Controls) {
    let (palette, profile) = (Palette::of(ui), controls.profile);
    let class = profile.class(*label);
    let title = RichText::new(format!("{} {}", if *confidence >= 0.5 { "Probably" } else { "Perhaps" }, class.name))
        .font(theme::strong());
    Sides::new().height(20.0).shrink_left().truncate().show(
        ui,
        |ui| ui.label(title),
        |ui| {
            let colour = if *confidence >= 0.5 { palette.accent } else { palette.weak };
            chip(ui, &chance(*confidence), colour).on_hover_text(format!(
                "The probability that this is right. That the present label is wrong: {}.",
                chance(*score)
            ));
        },
    );

    let room = ui.available_height() - ROW - TIGHT;
    ScrollArea::vertical().id_salt(reasons).auto_shrink(false).min_scrolled_height(room).max_height(room).show(
        ui,
        |ui| {
            ui.spacing_mut().item_spacing.y = TIGHT / 2.0;
            if let [first, rest @ ..] = &reasons[..] {
                ui.label(first);
                caption(ui, rest.join(" "));
            }
        },
    );

    ui.allocate_ui_with_layout(vec2(ui.available_width(), ROW), Layout::left_to_right(Align::Center), |ui| {
        let (command, name) = (Command::Decide(Choice::Accept), Command::Decide(Choice::Accept).name(profile));
        let button = if *confidence >= 0.5 { primary(ui, "Accept") } else { egui::Button::new("Accept") };
        let key = controls.key_text(ui, &command);
        controls.add(ui, button, command).accessible_name(name);
        ui.add_space(-GAP / 4.0);
        if controls.allows(&Command::Decide(Choice::Accept)) {
            key_cap(ui, &key);
        }
        if let Some(rule) = rule.map(|rule| profile.rule(rule)) {
            let (rest, response) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
            paint_line(ui, rest, Align2::RIGHT_CENTER, &format!("Rule: {}", rule.name), theme::SMALL, palette.weak);
            response.on_hover_text(&rule.says);
        }
    });
}

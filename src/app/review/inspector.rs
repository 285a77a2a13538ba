//! The decision panel: what holds for the clip, the answers to choose from, its note and history.

use egui::{
    Button, Key, KeyboardShortcut, Margin, Modifiers, Rect, Response, RichText, ScrollArea, Sides, TextEdit, Ui, vec2,
};

use super::{card, note_id};
use crate::app::command::{Choice, Command};
use crate::app::dialogs::Sheet;
use crate::app::theme::{self, GAP, Palette, ROW, TIGHT};
use crate::app::tour::Landmark;
use crate::app::widgets::{Controls, caption, chip, drop_down, section, tip};
use crate::dataset::{Label, Side};
use crate::relabel::MAX_NOTE_CHARS;
use crate::words::{capitalised, local_time};
use crate::workspace::Workspace;

const LEAST_TILE: f32 = 22.0;

pub fn show(
    ui: &mut Ui,
    clip: usize,
    draft: &mut Option<(usize, String)>,
    workspace: &Workspace,
    controls: &mut Controls,
) {
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        headline(ui, clip, workspace);
        card::show(ui, clip, workspace, controls);
        answers(ui, clip, workspace, controls);
        rule(ui, clip, workspace, controls);
        ui.add_enabled_ui(!workspace.is_browsing(), |ui| note(ui, clip, draft, workspace, controls));
        history(ui, clip, workspace);
    });
}

/// Its height never changes, so that the answers beneath stay under the pointer.
pub fn headline(ui: &mut Ui, index: usize, workspace: &Workspace) {
    let (palette, profile) = (Palette::of(ui), workspace.profile());
    let (clip, state) = (&workspace.dataset().clips()[index], &workspace.labels()[index]);
    let class = profile.class(state.label);
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let label = |ui: &mut Ui| ui.label(RichText::new(&class.name).heading().color(palette.team(class.side)));
        Sides::new()
            .shrink_left()
            .truncate()
            .show(ui, label, |ui| chip(ui, &capitalised(state.status), palette.status(state.status).1));
        let was = if state.label == clip.label {
            String::new()
        } else {
            format!(" · was {}", profile.class(clip.label).name)
        };
        let edited = if clip.amendments().is_empty() { "" } else { " · edited" };
        caption(ui, format!("{} · {}{was}{edited}", clip.id, workspace.dataset().split(index).name()));
    });
}

/// The labels as on the court, left team on the left; then the other answers.
fn answers(ui: &mut Ui, clip: usize, workspace: &Workspace, controls: &mut Controls) {
    let profile = workspace.profile();
    let run = workspace.visible_run();
    let probability = |label: Label| run.and_then(|run| Some(run.predictions.row(clip)?[label.index()]));
    let width = (ui.available_width() - TIGHT) / 2.0;
    let sides = profile.sides();
    let label_width = if sides.len() > 1 { width } else { ui.available_width() };
    // Many classes are set closer, to keep the other answers in view.
    let room = ui.available_height() - 2.0 * (ROW + TIGHT);
    let height = (room / profile.plays().len() as f32 - TIGHT).floor().clamp(LEAST_TILE, ROW + TIGHT);
    let tiles = ui.scope(|ui| {
        ui.spacing_mut().interact_size.y = LEAST_TILE;
        ui.spacing_mut().item_spacing = vec2(TIGHT, TIGHT);
        for play in profile.plays() {
            ui.horizontal(|ui| {
                for label in sides.iter().filter_map(|&side| profile.label_for(side, play)) {
                    let is_current = workspace.labels()[clip].usable_label() == Some(label);
                    let button = answer(ui, Choice::Label(label), vec2(label_width, height), is_current, controls);
                    if let Some(probability) = probability(label) {
                        probability_bar(ui, button, probability, profile.class(label).side);
                    }
                }
            });
        }
        ui.add_space(TIGHT);
        let firm: &[Choice] = if sides.len() > 1 { &[Choice::Confirm, Choice::FlipSide] } else { &[Choice::Confirm] };
        for (row, width) in [(firm, label_width), (&[Choice::Unsure, Choice::Exclude], width)] {
            ui.horizontal(|ui| {
                row.iter().for_each(|&choice| _ = answer(ui, choice, vec2(width, ROW), false, controls))
            });
        }
    });
    controls.landmarks.push((Landmark::Answers, tiles.response.rect));
    if let Some((run, (best, probability))) = run.and_then(|run| Some((run, run.says(clip, profile)?))) {
        let (model, name, percent) = (&run.info.name, &profile.class(best).name, 100.0 * probability);
        let caveat = if run.has_seen(workspace.dataset().clips()[clip].id.video) {
            ", but was trained on this video"
        } else {
            ""
        };
        caption(ui, format!("Bars: {model} says {name}, {percent:.0}%{caveat}."));
    }
}

fn answer(ui: &mut Ui, choice: Choice, size: egui::Vec2, is_current: bool, controls: &mut Controls) -> Response {
    let (palette, command) = (Palette::of(ui), Command::Decide(choice));
    let colour = match choice {
        Choice::Label(label) => palette.team(controls.profile.class(label).side),
        _ => palette.text,
    };
    controls.key_tile(ui, size, (&command.name(controls.profile), colour), is_current, command)
}

fn probability_bar(ui: &Ui, button: Response, probability: f32, side: Option<Side>) {
    let track = button.rect.shrink2(vec2(GAP - 2.0, 2.0));
    let bar = Rect::from_min_size(track.left_bottom() - vec2(0.0, 3.0), vec2(track.width() * probability, 3.0));
    if bar.width() >= 1.0 {
        ui.painter().rect_filled(bar, 1.5, Palette::of(ui).team(side));
    }
    button.on_hover_text(format!("The model gives this {:.0}%", 100.0 * probability));
}

fn rule(ui: &mut Ui, clip: usize, workspace: &Workspace, controls: &mut Controls) {
    let (palette, profile, state) = (Palette::of(ui), workspace.profile(), &workspace.labels()[clip]);
    if workspace.is_veiled(clip) {
        caption(ui, "Someone else has this clip too. Their answer stays hidden until yours is in.");
    }
    if state.outdated {
        ui.colored_label(
            palette.caution,
            "The dataset's label has changed since this clip was decided. Decide it again.",
        );
    }
    ui.add_space(TIGHT);
    let title = |ui: &mut Ui| ui.label(RichText::new("Rule").font(theme::small_strong()).weak());
    Sides::new().height(16.0).show(ui, title, |ui| {
        ui.spacing_mut().interact_size.y = 16.0;
        let link = Button::new(RichText::new("All rules").small().color(palette.accent)).frame(false);
        controls.add(ui, link, Command::Show(Sheet::Rules));
    });
    let Some(rule) = state.rule else {
        caption(
            ui,
            format!(
                "It is inferred from the change; {} picks another.",
                controls.key_or_name(ui, &Command::ChangeRule)
            ),
        );
        return;
    };
    let mut chosen = rule;
    ui.add_enabled_ui(state.has_own_rule() && !workspace.is_browsing(), |ui| {
        drop_down(
            ui,
            "Rule for this clip",
            &mut chosen,
            profile.rules().map(|rule| (rule, profile.rule(rule).name.clone())).collect(),
        )
    });
    if chosen != rule {
        controls.send(Command::SetRule(clip, chosen));
    }
    caption(ui, &profile.rule(rule).says);
}

fn note(ui: &mut Ui, clip: usize, draft: &mut Option<(usize, String)>, workspace: &Workspace, controls: &Controls) {
    section(ui, "Note");
    let mut text = draft
        .as_ref()
        .filter(|(other, _)| *other == clip)
        .map_or(&workspace.labels()[clip].note, |(_, text)| text)
        .clone();
    let field = TextEdit::multiline(&mut text)
        .id(note_id())
        .hint_text(format!("{} to write, Enter to keep", controls.key_or_name(ui, &Command::EditNote)))
        .char_limit(MAX_NOTE_CHARS);
    let field =
        field.return_key(KeyboardShortcut::new(Modifiers::SHIFT, Key::Enter)).margin(Margin::symmetric(GAP as i8, 6));
    let response = ui.add(field.desired_rows(1).desired_width(f32::INFINITY)).accessible_name("Note on this clip");
    let response = tip(response, &Command::EditNote.name(controls.profile), &controls.key_text(ui, &Command::EditNote));
    if response.changed() {
        *draft = Some((clip, text));
    }
    if response.has_focus() && ui.input(|input| input.key_pressed(Key::Enter) && !input.modifiers.shift) {
        response.surrender_focus();
    }
    if response.has_focus() && !ui.clip_rect().contains_rect(response.rect) {
        response.scroll_to_me(None);
    } else if response.lost_focus() && !ui.input(|input| input.pointer.any_down() || input.pointer.any_click()) {
        // The keyboard goes back to deciding, which needs the top of the panel.
        ui.scroll_with_delta(vec2(0.0, f32::from(u16::MAX)));
    }
}

/// The clip's decisions and edits, latest first.
pub fn history(ui: &mut Ui, clip: usize, workspace: &Workspace) {
    const SHOWN: usize = 20;
    let (id, journal, profile) = (workspace.dataset().clips()[clip].id, workspace.journal(), workspace.profile());
    let decisions = journal.visible_entries(id).into_iter();
    let decisions = decisions.map(|entry| (entry.action, entry.event.describe(profile), entry.event.note.as_str()));
    let edits = journal.edits(id).into_iter().map(|entry| (entry.action, entry.event.describe(profile), ""));
    let mut events = Vec::from_iter(decisions.chain(edits));
    if events.is_empty() {
        return;
    }
    events.sort_by_key(|(action, ..)| action.time);
    section(ui, "History");
    for (action, text, note) in events.into_iter().rev().take(SHOWN) {
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let (text, is_undone) = (RichText::new(text), journal.is_undone(action.id));
            ui.label(if is_undone { text.strikethrough().weak() } else { text });
            if !note.is_empty() && note != workspace.labels()[clip].note {
                ui.weak(format!("“{note}”"));
            }
            caption(
                ui,
                format!("{}, {}{}", action.by, local_time(action.time), if is_undone { ", undone" } else { "" }),
            );
        });
    }
}

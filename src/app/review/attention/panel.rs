//! The attention view's side panel: which runs and lens, a bar for each player, and the branches' votes.

use egui::{Align2, Grid, Rangef, Rect, RichText, Role, Sense, Stroke, Ui, WidgetInfo, pos2, vec2};

use super::{AttentionView, Pane};
use crate::app::command::{Command, Tab};
use crate::app::theme::{self, GAP, Palette, ROW, TIGHT};
use crate::app::widgets::{Controls, caption, drop_down, paint_bar, paint_line, section};
use crate::attention::{Explanation, Person};
use crate::dataset::Profile;
use crate::metrics::likeliest;
use crate::words::capitalised;
use crate::workspace::Workspace;

const LINE: f32 = 17.0;
const NAME_WIDTH: f32 = 84.0;
const VALUE_WIDTH: f32 = 36.0;
/// Of the votes.
const COLUMN: f32 = 47.0;

impl AttentionView {
    pub fn panel(&mut self, ui: &mut Ui, panes: &[Pane], workspace: &Workspace, controls: &mut Controls) {
        let Some(first) = panes.first() else {
            section(ui, "No model yet");
            ui.label(match workspace.training_job() {
                Some(_) => "One is being trained. When it is ready, this view shows whom it looks at.",
                None => "Train a model or open a run, and this view shows whom it looks at.",
            });
            controls.button(ui, Command::ShowTab(Tab::Models));
            return;
        };
        self.choices(ui, panes, workspace, controls);
        for pane in panes {
            pane.info
                .why_no_attention()
                .into_iter()
                .for_each(|why| _ = ui.colored_label(Palette::of(ui).caution, RichText::new(why).small()));
            pane.explanation.as_ref().err().into_iter().for_each(|instead| _ = caption(ui, instead));
        }
        if let Some((explanation, map)) = first.shown() {
            let is_alike = panes.iter().filter_map(Pane::shown).all(|(_, other)| other.legend() == map.legend());
            section(ui, if is_alike { map.legend() } else { "Each run's weights, as on its frame" });
            if panes.len() > 1 {
                let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), LINE - GAP), Sense::hover());
                let (left, right) = row
                    .with_min_x(row.left() + NAME_WIDTH + TIGHT)
                    .expand2(vec2(0.0, GAP))
                    .split_left_right_at_fraction(0.5);
                for (pane, place) in panes.iter().zip([left.with_max_x(left.right() - TIGHT), right]) {
                    paint_line(ui, place, Align2::LEFT_CENTER, &pane.info.name, theme::SMALL, Palette::of(ui).weak);
                }
            }
            ui.scope(|ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                explanation.people.iter().for_each(|person| self.bars(ui, person, panes, controls.profile));
            });
        }
        for (place, pane) in panes.iter().enumerate() {
            if let Some((explanation, _)) = pane.shown() {
                ui.push_id(place, |ui| votes(ui, &pane.info.name, explanation, controls.profile));
            }
        }
    }

    fn choices(&mut self, ui: &mut Ui, panes: &[Pane], workspace: &Workspace, controls: &mut Controls) {
        let runs = Vec::from_iter(workspace.runs().iter().rev().map(|open| &open.run));
        let mut lenses = Vec::from_iter(
            panes.iter().filter_map(Pane::shown).flat_map(|(explanation, _)| explanation.lenses()).chain(self.lens),
        );
        lenses.sort();
        lenses.dedup();
        let row = |ui: &mut Ui, title: &str, add: &mut dyn FnMut(&mut Ui)| {
            ui.weak(title);
            ui.allocate_ui(vec2(204.0, ROW), add);
            ui.end_row();
        };
        Grid::new("attention").min_col_width(48.0).spacing([GAP, TIGHT]).show(ui, |ui| {
            row(ui, "Run", &mut |ui| controls.choose_run(ui, workspace));
            if runs.len() > 1 {
                row(ui, "Beside", &mut |ui| {
                    self.other.take_if(|_| panes.len() < 2);
                    let others = runs[1..].iter().map(|run| (Some(run.folder.clone()), run.info.name.clone()));
                    drop_down(
                        ui,
                        "Run to compare with",
                        &mut self.other,
                        [(None, "No other run".into())].into_iter().chain(others).collect(),
                    );
                });
            }
            row(ui, "Show", &mut |ui| {
                let shown = self.lens.or(panes[0].shown().map(|(_, map)| map.lens));
                let mut chosen = shown;
                drop_down(
                    ui,
                    "What to show",
                    &mut chosen,
                    lenses.iter().map(|&lens| (Some(lens), lens.to_string())).collect(),
                );
                if chosen != shown {
                    self.lens = chosen;
                }
            });
        });
    }

    /// One player's row, with a bar for each run.
    fn bars(&mut self, ui: &mut Ui, person: &Person, panes: &[Pane], profile: &Profile) {
        let palette = Palette::of(ui);
        let (row, response) = ui.allocate_exact_size(vec2(ui.available_width(), LINE), Sense::hover());
        let (painter, colour) = (ui.painter(), palette.team(person.team));
        if self.pointed == Some(person.number) {
            painter.rect_filled(row.expand2(vec2(TIGHT, 0.0)), TIGHT, palette.hovered);
        }
        let (number, action) = (person.number + 1, profile.action_name(person.action));
        painter.text(row.left_center() + vec2(14.0, 0.0), Align2::RIGHT_CENTER, number, theme::SMALL, palette.weak);
        let font = if profile.is_idle(person.action) { theme::SMALL } else { theme::small_strong() };
        let name = row.with_min_x(row.left() + 20.0).with_max_x(row.left() + NAME_WIDTH);
        paint_line(ui, name, Align2::LEFT_CENTER, action, font, colour);

        let (width, mut values) = ((row.width() - NAME_WIDTH) / panes.len() as f32, Vec::new());
        for (place, (explanation, map)) in
            panes.iter().enumerate().filter_map(|(place, pane)| Some((place, pane.shown()?)))
        {
            let index = explanation.people.iter().position(|other| other.number == person.number);
            let Some(value) = index.and_then(|index| map.overall[index]) else { continue };
            let start = pos2(row.left() + NAME_WIDTH + place as f32 * width + TIGHT, row.center().y - 4.0);
            let track = Rect::from_min_size(start, vec2(width - VALUE_WIDTH - TIGHT, 8.0));
            let length = |value: f32| track.width() * (value / map.scale()).clamp(0.0, 1.0);
            paint_bar(ui, track, value / map.scale(), colour);
            if let Some(chance) = map.chance() {
                painter.vline(
                    track.left() + length(chance),
                    row.y_range(),
                    Stroke::new(1.0, palette.weak.gamma_multiply(0.6)),
                );
            }
            values.push(map.lens.format(value));
            let end = track.right_center() + vec2(VALUE_WIDTH, 0.0);
            painter.text(end, Align2::RIGHT_CENTER, map.lens.format(value), theme::SMALL, palette.text);
        }
        response.widget_info(|| {
            WidgetInfo::labeled(Role::Label, true, format!("Player {number}, {action}: {}", values.join(" and ")))
        });
        self.point_at(response.hovered().then_some(person.number));
    }
}

/// A row for each label: each branch's vote, the fusion weight, and the model's probability.
fn votes(ui: &mut Ui, run: &str, Explanation { votes, probabilities, .. }: &Explanation, profile: &Profile) {
    let (palette, best) = (Palette::of(ui), likeliest(probabilities));
    let percents = |values: &[f32]| Vec::from_iter(values.iter().map(|value| format!("{:.0}%", 100.0 * value)));
    let mut columns = Vec::new();
    for vote in votes {
        let title = capitalised(vote.branch).replace("Coordinates", "Coords");
        columns.push((title, percents(&vote.probabilities), Some(likeliest(&vote.probabilities))));
        let weights = vote.fusion.iter().map(|weights| {
            weights
                .iter()
                .map(|weight| format!("{:.2}", (weight * 100.0).round() / 100.0 + 0.0).replace('-', "−"))
                .collect()
        });
        columns.extend(weights.map(|weights| ("Fusion".into(), weights, None)));
    }
    columns.push((
        (if votes.is_empty() { "Probability" } else { "Model" }).into(),
        percents(probabilities),
        Some(best),
    ));

    let says = profile.labels().nth(best).map_or("", |label| &profile.class(label).name);
    section(ui, &format!("{run} says {says}, {:.0}%", 100.0 * probabilities[best]));
    let (table, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), LINE * (1 + probabilities.len()) as f32), Sense::hover());
    let (painter, middle) = (ui.painter(), |line: usize| table.top() + LINE * (line as f32 + 0.5));
    let names = table.left()..=table.right() - COLUMN * columns.len() as f32 + GAP;
    for label in profile.labels() {
        let (class, font) =
            (profile.class(label), if label.index() == best { theme::small_strong() } else { theme::SMALL });
        let room = Rect::from_x_y_ranges(names.clone(), Rangef::point(middle(1 + label.index())));
        paint_line(ui, room, Align2::LEFT_CENTER, &class.name, font, palette.team(class.side));
    }
    for (from_right, (title, cells, top)) in columns.iter().rev().enumerate() {
        let right = table.right() - COLUMN * from_right as f32;
        painter.text(pos2(right, middle(0)), Align2::RIGHT_CENTER, title, theme::SMALL, palette.weak);
        for (label, cell) in cells.iter().enumerate() {
            let (font, colour) =
                if *top == Some(label) { (theme::small_strong(), palette.text) } else { (theme::SMALL, palette.weak) };
            painter.text(pos2(right, middle(1 + label)), Align2::RIGHT_CENTER, cell, font, colour);
        }
    }
    if !votes.is_empty() {
        response.on_hover_text(
            "The model adds the coordinate branch's logits, times the fusion weights, to the visual branch's. \
             Each vote is what that branch's part would give alone.",
        );
    }
}

//! How a dataset's clips are spread over classes, actions and splits.

use egui::{Align2, Color32, Rect, Role, Sense, Ui, WidgetInfo, vec2};
use strum::VariantArray;

use crate::app::command::Command;
use crate::app::theme::{self, GAP, Palette, TIGHT, WIDE};
use crate::app::widgets::{Controls, caption, card, paint_bar, paint_line, widest};
use crate::dataset::{Dataset, Split};
use crate::relabel::Labels;
use crate::report::Audit;
use crate::words::{capitalised, count, number};

const NAME_WIDTH: f32 = 110.0;
/// Longer names may take all but this of the bars' room.
const SHORTEST_TRACK: f32 = 40.0;
const COUNT_WIDTH: f32 = 96.0;

pub fn show(ui: &mut Ui, dataset: &Dataset, labels: &Labels) {
    let (palette, profile) = (Palette::of(ui), dataset.profile());
    let clips =
        Vec::from_iter(labels.usable().into_iter().enumerate().filter_map(|(clip, label)| Some((clip, label?))));
    let (videos, excluded) = (count(dataset.videos().count(), "video"), labels.len() - clips.len());
    let excluded = if excluded > 0 { format!(", without the {} excluded", number(excluded)) } else { String::new() };
    caption(ui, format!("{} in {videos}{excluded}", count(clips.len(), "clip")));
    let by_class = |split: Option<Split>| {
        let within =
            Vec::from_iter(clips.iter().filter(|(clip, _)| split.is_none_or(|split| split == dataset.split(*clip))));
        let bar = |label| {
            (
                profile.class(label).name.clone(),
                within.iter().filter(|(_, other)| *other == label).count(),
                palette.team(profile.class(label).side),
            )
        };
        Vec::from_iter(profile.labels().map(bar))
    };
    let mut actions = Vec::from_iter(profile.actions().iter().map(|action| (capitalised(action), 0, palette.accent)));
    clips
        .iter()
        .flat_map(|&(clip, _)| dataset.clips()[clip].players.iter())
        .for_each(|player| actions[player.action.index()].1 += 1);
    let splits = Split::VARIANTS
        .iter()
        .map(|&split| (split, by_class(Some(split))))
        .filter(|(_, bars)| bars.iter().any(|bar| bar.1 > 0));
    let splits = Vec::from_iter(splits);
    let sizes = splits
        .iter()
        .map(|(split, bars)| (split.name().into(), bars.iter().map(|bar| bar.1).sum(), palette.accent))
        .collect();

    let wholes = [
        ("Clips by class".to_owned(), by_class(None)),
        ("Players by action".into(), actions),
        ("Clips by split".into(), sizes),
    ];
    let charts = Vec::from_iter(
        wholes.into_iter().chain(splits.into_iter().map(|(split, bars)| (format!("{} by class", split.name()), bars))),
    );
    for row in charts.chunks(3) {
        let lines = row.iter().map(|(_, bars)| bars.len()).max().unwrap_or(0);
        ui.columns(3, |columns| {
            columns.iter_mut().zip(row).for_each(|(ui, (title, bars))| card(ui, title, "", |ui| chart(ui, bars, lines)))
        });
    }
}

/// The latest audit's estimate, and the way to one.
pub fn audit(ui: &mut Ui, audit: Option<&Audit>, controls: &mut Controls) {
    card(ui, "Wrong labels left", "From clips drawn at random and checked blind", |ui| {
        ui.horizontal_wrapped(|ui| {
            controls.button(ui, Command::Audit(false));
            ui.label(audit.map_or("No audit has been made yet".into(), |audit| audit.describe().join(". ")) + ".");
        });
    });
}

/// As tall as `lines` bars.
fn chart(ui: &mut Ui, bars: &[(String, usize, Color32)], lines: usize) {
    let (palette, counts) = (Palette::of(ui), bars.iter().map(|bar| bar.1));
    let (most, total) = (counts.clone().fold(1, usize::max) as f32, counts.sum::<usize>().max(1) as f32);
    let names = widest(ui, bars.iter().map(|bar| &*bar.0), theme::BODY) + GAP;
    let name_width = names.min(ui.available_width() - COUNT_WIDTH - SHORTEST_TRACK).max(NAME_WIDTH);
    ui.spacing_mut().item_spacing.y = 0.0;
    for (name, count, colour) in bars {
        let (row, response) = ui.allocate_exact_size(vec2(ui.available_width(), WIDE), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Label, true, format!("{name}: {}", number(*count))));
        let track =
            Rect::from_x_y_ranges(row.left() + name_width..=row.right() - COUNT_WIDTH, row.y_range().shrink(GAP));
        paint_bar(ui, track, *count as f32 / most, *colour);
        paint_line(ui, row.with_max_x(track.left() - TIGHT), Align2::LEFT_CENTER, name, theme::BODY, palette.text);
        ui.painter().text(
            row.right_center() - vec2(40.0, 0.0),
            Align2::RIGHT_CENTER,
            number(*count),
            theme::BODY,
            palette.text,
        );
        ui.painter().text(
            row.right_center(),
            Align2::RIGHT_CENTER,
            format!("{:.0}%", 100.0 * *count as f32 / total),
            theme::SMALL,
            palette.weak,
        );
    }
    ui.add_space(WIDE * (lines - bars.len()) as f32);
}

//! The relabeling rules, each with a picture.

use egui::{Align2, Color32, ColorImage, Rect, Role, ScrollArea, Sense, TextureHandle, Ui, WidgetInfo, pos2, vec2};

use super::{Sheet, Stays, footer};
use crate::app::command::Command;
use crate::app::keymap::digit;
use crate::app::theme::{self, GAP, PAD, Palette, TIGHT};
use crate::app::widgets::{Controls, paint_key_cap, paint_line, tile, tip};
use crate::dataset::{Profile, Rule};
use crate::look::pictures;
use crate::svg::rasterised;
use crate::workspace::Workspace;

const PICTURE: egui::Vec2 = vec2(192.0, 96.0);

pub struct Rules {
    /// With a clip, choosing a rule gives it to that clip.
    clip: Option<usize>,
    /// By rule, once they have been drawn for this screen.
    pictures: Option<Vec<Option<TextureHandle>>>,
}

impl Rules {
    pub fn new(clip: Option<usize>) -> Self {
        Self { clip, pictures: None }
    }

    pub fn show(&mut self, ui: &mut Ui, workspace: Option<&Workspace>, controls: &mut Controls) -> Stays {
        let (profile, subject) = (controls.profile, self.clip.zip(workspace));
        match subject {
            Some((clip, workspace)) => ui.heading(format!("The rule for {}", workspace.dataset().clips()[clip].id)),
            None => ui.heading(Sheet::Rules.title()),
        };
        let about = if profile.team_size.is_some() {
            "A label names the team's play, not the main player's pose. "
        } else {
            ""
        };
        ui.weak(format!("{about}Each change carries one of these rules."));

        let pictures =
            self.pictures.get_or_insert_with(|| profile.rules().map(|rule| picture(ui, rule, profile)).collect());
        let (mut chosen, size) = (None, vec2((ui.available_width() - GAP) / 2.0, PICTURE.y + 2.0 * TIGHT));
        let mut cell = |ui: &mut Ui, rule: Rule| {
            let (info, key) = (profile.rule(rule), digit(rule.index()).filter(|_| subject.is_some()));
            let rect = if let Some((clip, workspace)) = subject {
                let holds = workspace.labels()[clip].rule == Some(rule);
                let cell = tile(ui, size, &info.name, holds, Palette::of(ui).raised);
                if cell.clicked() || key.is_some_and(|key| ui.input(|input| input.key_pressed(key))) {
                    chosen = Some(Command::SetRule(clip, rule));
                }
                tip(cell, "Give the clip this rule", key.map_or("", |key| key.name())).rect
            } else {
                let (rect, cell) = ui.allocate_exact_size(size, Sense::hover());
                cell.widget_info(|| WidgetInfo::labeled(Role::Label, true, format!("{}: {}", info.name, info.says)));
                ui.painter().rect_filled(rect, theme::RADIUS, Palette::of(ui).raised);
                rect
            };
            paint(ui, rect, [&info.name, &info.says], pictures[rule.index()].as_ref());
            key.map(|key| paint_key_cap(ui, rect.right_top() + vec2(-GAP, GAP), Align2::RIGHT_TOP, key.name()));
        };
        let rules = Vec::from_iter(profile.rules());
        let height = (size.y + GAP) * rules.len().div_ceil(2).min(4) as f32 - GAP;
        ScrollArea::vertical().min_scrolled_height(height).max_height(height).show(ui, |ui| {
            rules.chunks(2).for_each(|pair| _ = ui.horizontal(|ui| pair.iter().for_each(|&rule| cell(ui, rule))));
        });
        let stays = footer(ui, "Close", |_| {}) && chosen.is_none();
        controls.commands.extend(chosen);
        stays
    }
}

fn picture(ui: &Ui, rule: Rule, profile: &Profile) -> Option<TextureHandle> {
    let pixels = rasterised(pictures::of_rule(rule, profile)?, PICTURE.x * ui.pixels_per_point()).ok()?;
    let image = ColorImage::from_rgba_unmultiplied([pixels.width() as usize, pixels.height() as usize], &pixels);
    Some(ui.ctx().load_texture("rule", image, Default::default()))
}

fn paint(ui: &Ui, cell: Rect, [name, says]: [&str; 2], picture: Option<&TextureHandle>) {
    let (palette, painter, mut words) = (Palette::of(ui), ui.painter_at(cell), cell.shrink2(vec2(PAD, GAP + 2.0)));
    if let Some(picture) = picture {
        let place = Rect::from_min_size(cell.min + vec2(TIGHT, TIGHT), PICTURE);
        painter.image(picture.id(), place, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
        words.min.x = place.right() + PAD;
    }
    let name = paint_line(
        ui,
        words.with_max_x(words.right() - 2.0 * PAD),
        Align2::LEFT_TOP,
        name,
        theme::strong(),
        palette.text,
    );
    let says = painter.layout(says.into(), theme::BODY, palette.weak, words.width());
    painter.galley(name.left_bottom() + vec2(0.0, TIGHT), says, palette.weak);
}

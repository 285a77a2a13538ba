//! The suspects as thumbnails, to select many and fix them at once.

use std::num::NonZeroUsize;

use egui::emath::RectTransform;
use egui::{
    Align, Align2, Button, Color32, Layout, Panel, Pos2, Rect, RichText, ScrollArea, Stroke, StrokeKind, TextureHandle,
    Ui, pos2, vec2,
};
use lru::LruCache;

use super::Loader;
use super::selection::{Group, Selection, THRESHOLDS};
use super::viewer::texture_of;
use crate::app::command::{Command, Move, Watch};
use crate::app::icons;
use crate::app::theme::{self, DARK, GAP, PAD, Palette, RADIUS, ROW, TIGHT};
use crate::app::widgets::{Controls, chance, drop_down, empty_state, paint_line, primary, tile, tip};
use crate::dataset::{Clip, Media};
use crate::look::overlay::Overlay;
use crate::words::count;
use crate::workspace::{Want, Workspace};

const MIN_TILE_WIDTH: f32 = 220.0;
/// Of a thumbnail. The players stand in a wide band, and the rest of the frame says little.
const ASPECT: f32 = 2.1;
const TEXTURES_KEPT: NonZeroUsize = NonZeroUsize::new(96).unwrap();

pub struct Grid {
    pub selection: Selection,
    /// As last drawn.
    pub columns: usize,
    /// The cursor has moved, and the grid should scroll to it.
    pub needs_scroll: bool,
    textures: LruCache<usize, TextureHandle>,
}

impl Default for Grid {
    fn default() -> Self {
        Self { selection: Selection::default(), columns: 1, needs_scroll: true, textures: LruCache::new(TEXTURES_KEPT) }
    }
}

impl Grid {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cursor: usize,
        loader: &Loader,
        workspace: &Workspace,
        controls: &mut Controls,
    ) {
        Panel::bottom("bulk fix")
            .frame(Palette::of(ui).panel_frame())
            .resizable(false)
            .show(ui, |ui| self.toolbar(ui, controls));
        if self.selection.groups().is_empty() {
            return empty_state(
                ui,
                "No suspects here",
                "None of the listed clips is that likely to be wrong. Lower the threshold below, or clear the filters.",
                |_| {},
            );
        }
        let mut wanted = Vec::new();
        ScrollArea::vertical().auto_shrink(false).content_margin(PAD).show(ui, |ui| {
            self.columns = ((ui.available_width() + GAP) / (MIN_TILE_WIDTH + GAP)).max(1.0) as usize;
            let width = ((ui.available_width() + GAP) / self.columns as f32 - GAP).floor();
            for group in 0..self.selection.groups().len() {
                self.heading(ui, group, controls);
                for row in self.selection.groups()[group].clips.clone().chunks(self.columns) {
                    let size = vec2(width, (width / ASPECT).round() + ROW);
                    let place = Rect::from_min_size(ui.cursor().min, size);
                    if row.contains(&cursor) && std::mem::take(&mut self.needs_scroll) {
                        ui.scroll_to_rect(place.expand2(vec2(0.0, ROW + PAD + GAP)), None);
                    }
                    if !ui.is_rect_visible(place.expand(size.y)) {
                        ui.advance_cursor_after_rect(place);
                        continue;
                    }
                    wanted.extend(row.iter().flat_map(|&clip| [Want::Media(clip), Want::Thumbnail(clip)]));
                    ui.scope_builder(
                        egui::UiBuilder::new().id_salt(row).layout(Layout::left_to_right(Align::Min)),
                        |ui| {
                            row.iter()
                                .for_each(|&clip| self.cell(ui, (clip, cursor), size, loader, workspace, controls));
                        },
                    );
                }
            }
        });
        loader.want(wanted);
    }

    fn toolbar(&mut self, ui: &mut Ui, controls: &mut Controls) {
        let (selection, profile) = (&mut self.selection, controls.profile);
        ui.horizontal(|ui| {
            let shows_suspects = selection.lookalikes().is_none();
            if shows_suspects {
                let thresholds = THRESHOLDS.map(|least| (least, format!("From {}", chance(least))));
                ui.allocate_ui(vec2(104.0, ROW), |ui| {
                    drop_down(ui, "Least probability", &mut selection.threshold, thresholds.into())
                });
            } else {
                controls.add(ui, Button::new("Close"), Command::CloseGrid);
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let selected = selection.count();
                let text = if selected == 0 { "Fix…".into() } else { format!("Fix {}…", count(selected, "clip")) };
                controls.add(ui, primary(ui, &text), Command::PreviewFix);
                let rules = profile.rules().map(|rule| (Some(rule), format!("Apply: {}", profile.rule(rule).name)));
                let rules = [(None, "As suggested".into())].into_iter().chain(rules).collect();
                if shows_suspects {
                    ui.allocate_ui_with_layout(vec2(180.0, ROW), Layout::left_to_right(Align::Center), |ui| {
                        drop_down(ui, "Rule to apply", &mut selection.rule, rules)
                    });
                }
                if selected == 0 {
                    let [one, all] = [Command::Watch(Watch::PlayOrPause), Command::SelectGroup]
                        .map(|command| controls.key_or_name(ui, &command));
                    ui.add(
                        egui::Label::new(
                            RichText::new(format!("Click or {one} selects; {all}, a whole group")).small().weak(),
                        )
                        .truncate(),
                    );
                }
            });
        });
    }

    fn heading(&mut self, ui: &mut Ui, group: usize, controls: &Controls) {
        let Group { fix, rule, clips } = &self.selection.groups()[group];
        let (first, all_selected) = (clips[0], clips.iter().all(|&clip| self.selection.has(clip)));
        let rule = rule.map(|rule| controls.profile.rule(rule));
        let toggled = ui.horizontal(|ui| {
            ui.label(RichText::new(fix).font(theme::strong()));
            if self.selection.is_model(first) {
                let can_carry = self.selection.clips().any(|clip| self.selection.can_select(clip));
                ui.weak(if can_carry {
                    "Select the clips that should get the same answer."
                } else {
                    "Decide this clip, and its answer can be carried to the others."
                });
                return false;
            }
            let about = ui.weak(format!(
                "{}{}",
                rule.map(|rule| format!("{} · ", rule.name)).unwrap_or_default(),
                count(clips.len(), "clip")
            ));
            rule.into_iter().for_each(|rule| _ = about.clone().on_hover_text(&rule.says));
            let button =
                Button::new(if all_selected { "Select none" } else { "Select all" }).frame_when_inactive(false);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let button = ui.add_visible(self.selection.can_select(first), button);
                tip(button, &Command::SelectGroup.name(controls.profile), &controls.key_text(ui, &Command::SelectGroup))
                    .clicked()
            })
            .inner
        });
        if toggled.inner {
            self.selection.toggle_group_of(first);
        }
    }

    fn cell(
        &mut self,
        ui: &mut Ui,
        (index, cursor): (usize, usize),
        size: egui::Vec2,
        loader: &Loader,
        workspace: &Workspace,
        controls: &mut Controls,
    ) {
        let (palette, clip, is_selected) =
            (Palette::of(ui), &workspace.dataset().clips()[index], self.selection.has(index));
        let response = tile(ui, size, &format!("Suspect {}", clip.id), is_selected, palette.panel);
        let (picture, foot) = response.rect.split_top_bottom_at_y(response.rect.bottom() - ROW);
        let picture = picture.shrink(TIGHT / 2.0);
        ui.painter().rect_filled(picture, TIGHT, DARK.raised);
        if let Some(media) = loader.amended_media(index, clip) {
            self.thumbnail(ui, picture, (index, clip, &media), loader, controls);
        }

        let (foot, painter) = (foot.shrink2(vec2(GAP, 0.0)), ui.painter());
        let class = controls.profile.class(workspace.labels()[index].label);
        let id = painter.text(foot.left_center(), Align2::LEFT_CENTER, clip.id.to_string(), theme::SMALL, palette.weak);
        let figure = match self.selection.lookalikes() {
            Some(lookalikes) => lookalikes
                .nearest
                .iter()
                .find(|(other, _)| *other == index)
                .map(|(_, similarity)| format!("{similarity:.2}")),
            None => workspace.queue().map(|queue| chance(queue.suspects()[index].confidence)),
        };
        let figure = painter.text(
            foot.right_center(),
            Align2::RIGHT_CENTER,
            figure.unwrap_or_default(),
            theme::small_strong(),
            palette.text,
        );
        let between = foot.with_min_x(id.right() + GAP).with_max_x(figure.left() - GAP);
        paint_line(ui, between, Align2::LEFT_CENTER, &class.name, theme::SMALL, palette.team(class.side));
        let badge = picture.left_top() + vec2(PAD + TIGHT, PAD + TIGHT);
        if self.selection.can_select(index) {
            painter.circle(
                badge,
                9.0,
                if is_selected { DARK.accent } else { Color32::from_black_alpha(120) },
                Stroke::new(1.0, DARK.text),
            );
        }
        if is_selected {
            painter.text(badge, Align2::CENTER_CENTER, icons::CHECK, theme::BODY, DARK.on_accent);
        }
        if index == cursor {
            painter.rect_stroke(response.rect, RADIUS, Stroke::new(2.0, palette.accent), StrokeKind::Outside);
        }

        if response.clicked() {
            if ui.input(|input| input.modifiers.shift) {
                self.selection.select_between(cursor, index)
            } else {
                self.selection.toggle(index)
            }
            controls.send(Command::Go(Move::Clip(index)));
        }
        if response.double_clicked() {
            controls.send(Command::ToggleGrid);
        }
    }

    fn thumbnail(
        &mut self,
        ui: &Ui,
        picture: Rect,
        (index, clip, media): (usize, &Clip, &Media),
        loader: &Loader,
        controls: &Controls,
    ) {
        let screen_from_image = RectTransform::from_to(around_players(clip, media), picture);
        let painter = ui.painter_at(picture);
        if !self.textures.contains(&index)
            && let Some(Ok(image)) = loader.thumbnail(index)
        {
            self.textures.put(index, texture_of(ui.ctx(), image));
        }
        let texture = self.textures.get(&index);
        if let Some(texture) = texture {
            let frame =
                screen_from_image.transform_rect(Rect::from_min_size(Pos2::ZERO, vec2(media.size.x, media.size.y)));
            painter.image(texture.id(), frame, Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)), Color32::WHITE);
        }
        let overlay = Overlay { painter, screen_from_image, on_footage: texture.is_some() };
        let mut sightings = media.sightings(clip, 0);
        // At this size, boxes on everyone would hide the picture.
        sightings.retain(|seen| texture.is_none() || !controls.profile.is_idle(seen.action));
        overlay.boxes(&sightings, controls.profile);
        overlay.ball(&media.ball, 0);
    }
}

/// The part of a frame, of the thumbnails' shape, that holds the players and the air above them.
fn around_players(clip: &Clip, media: &Media) -> Rect {
    let corner = |pixel: glam::Vec2| pos2(pixel.x, pixel.y);
    let frame = Rect::from_min_max(Pos2::ZERO, corner(media.size));
    let players =
        clip.players.iter().map(|player| Rect::from_min_max(corner(player.bounds.min), corner(player.bounds.max())));
    let players = players.reduce(Rect::union).unwrap_or(frame);
    let width = (1.08 * players.width()).max(1.4 * ASPECT * players.height()).clamp(frame.width() / 2.0, frame.width());
    let size = vec2(width, width / ASPECT);
    let wanted = pos2(players.center().x - size.x / 2.0, players.bottom() - 0.94 * size.y);
    Rect::from_min_size(wanted.min(frame.max - size).max(Pos2::ZERO), size)
}

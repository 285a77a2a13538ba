//! Editing with the pointer, on the frame.

use egui::{Color32, CursorIcon, PointerButton, Pos2, Rect, Response, Stroke, StrokeKind, Ui, pos2, vec2};
use glam::{BVec2, Vec2};

use super::{Editor, Subject};
use crate::app::command::Tool;
use crate::app::theme::DARK;
use crate::dataset::{Amendments, BoundingBox, PlayerId};
use crate::look::overlay::Overlay;
use crate::relabel::Amendment;

/// How near to an edge the pointer grabs it, in points.
const REACH: f32 = 6.0;

/// What a drag is moving.
#[derive(Clone, Debug)]
pub enum Grip {
    /// A box as it was, and which of its edges move: the left and top, and the right and bottom.
    Edges(PlayerId, BoundingBox, [BVec2; 2]),
    /// The corner of a box that is being drawn.
    NewBox(PlayerId),
    Ball,
}

impl Grip {
    fn cursor(&self) -> CursorIcon {
        let Self::Edges(_, _, [min, max]) = self else { return CursorIcon::Crosshair };
        match (min.x || max.x, min.y || max.y) {
            _ if min.all() && max.all() => CursorIcon::Move,
            (true, false) => CursorIcon::ResizeHorizontal,
            (false, true) => CursorIcon::ResizeVertical,
            _ if min.x == min.y => CursorIcon::ResizeNwSe,
            _ => CursorIcon::ResizeNeSw,
        }
    }

    /// What a drag between two pixels comes to.
    fn dragged(&self, from: Vec2, to: Vec2, subject: Subject) -> Amendments {
        let between = |a: Vec2, b: Vec2| BoundingBox::from_corners(a.min(b), a.max(b));
        match self {
            Self::Ball => [subject.ball_at(to)].into(),
            Self::NewBox(id) => subject.new_player(id, between(from, to)),
            Self::Edges(id, bounds, [min, max]) if min.all() && max.all() => {
                let moved = BoundingBox { min: bounds.min + to - from, ..*bounds };
                [subject.boxed(id, moved.shifted_into(subject.media.size))].into()
            }
            Self::Edges(id, bounds, [min, max]) => {
                let moved = |corner: Vec2, moves: BVec2| corner + Vec2::select(moves, (to - from).round(), Vec2::ZERO);
                [subject.boxed(id, between(moved(bounds.min, *min), moved(bounds.max(), *max)))].into()
            }
        }
    }
}

impl Editor {
    /// Whether clicks and drags are its own, and so must not move the view.
    pub fn takes_pointer(&self, ui: &Ui) -> bool {
        let is_primary = ui.input(|input| input.pointer.primary_down() || input.pointer.primary_released());
        is_primary && (self.grip.is_some() || self.tool != Tool::Select)
    }

    /// Follows the pointer and marks the selected player. It gives what is to be recorded.
    pub fn canvas(&mut self, ui: &Ui, response: &Response, overlay: &Overlay, subject: Subject) -> Vec<Amendment> {
        let pixel = |point: Pos2| Vec2::from(<[f32; 2]>::from(overlay.screen_from_image.inverse() * point));
        let (origin, pointer) = (ui.input(|input| input.pointer.press_origin()), response.interact_pointer_pos());
        if response.drag_started_by(PointerButton::Primary) {
            self.grip = origin.and_then(|origin| self.grip_at(origin, overlay, subject));
        }
        if let Some(((grip, from), to)) = self.grip.clone().zip(origin).zip(pointer) {
            self.draft = Some((subject.index, grip.dragged(pixel(from), pixel(to), subject)));
            self.hold(&grip, subject);
            ui.ctx().request_repaint();
        }
        if let Some(point) = pointer.filter(|_| response.clicked()) {
            self.click(point, pixel(point), overlay, subject);
        }
        let hovered = response.hover_pos().and_then(|point| self.grip_at(point, overlay, subject));
        self.grip.as_ref().or(hovered.as_ref()).into_iter().for_each(|grip| ui.ctx().set_cursor_icon(grip.cursor()));
        self.paint(overlay, subject);
        if response.drag_stopped() || response.clicked() { self.finish() } else { Vec::new() }
    }

    /// Selects what is gripped, and stops the clip where it can be edited.
    fn hold(&mut self, grip: &Grip, subject: Subject) {
        match grip {
            Grip::Edges(id, ..) | Grip::NewBox(id) => _ = self.select(id.clone()),
            Grip::Ball => self.wanted_frame = Some(subject.offset),
        }
    }

    fn click(&mut self, point: Pos2, pixel: Vec2, overlay: &Overlay, subject: Subject) {
        let Some(grip) = self.grip_at(point, overlay, subject) else {
            let seen = subject.media.sightings(subject.clip, subject.offset);
            let pointed = seen.iter().find(|seen| overlay.locate(seen).0.contains(point));
            self.selected = pointed.and_then(|seen| subject.clip.player_ids().get(seen.number).cloned());
            self.wanted_frame = self.selected.as_ref().map(|_| 0);
            return;
        };
        let draft = match &grip {
            Grip::Ball => Some([subject.ball_at(pixel)].into()),
            Grip::NewBox(id) => Some(subject.new_player(id, subject.usual_box(pixel))),
            Grip::Edges(..) => None,
        };
        self.draft = draft.map(|draft| (subject.index, draft));
        self.hold(&grip, subject);
    }

    /// An edge of the selected box, else the inside of that box, else that of the smallest one there.
    fn grip_at(&self, point: Pos2, overlay: &Overlay, Subject { clip, offset, .. }: Subject) -> Option<Grip> {
        match self.tool {
            _ if !overlay.screen_from_image.to().expand(REACH).contains(point) => return None,
            Tool::Ball => return Some(Grip::Ball),
            _ if offset != 0 => return None,
            Tool::Add => return Some(Grip::NewBox(PlayerId::random())),
            Tool::Select => {}
        }
        if let Some((id, player)) = self.player(clip) {
            let rect = overlay.rect(player.bounds);
            let reach = (rect.size() / 3.0).min(egui::Vec2::splat(REACH));
            let min = BVec2::new(point.x < rect.left() + reach.x, point.y < rect.top() + reach.y);
            let max = BVec2::new(point.x > rect.right() - reach.x, point.y > rect.bottom() - reach.y);
            if rect.expand(REACH).contains(point) && (min | max).any() {
                return Some(Grip::Edges(id, player.bounds, [min, max]));
            }
        }
        let boxes = clip.player_ids().into_iter().zip(clip.players.iter().map(|player| player.bounds));
        let (id, bounds) = (boxes.filter(|(_, bounds)| overlay.rect(*bounds).contains(point)))
            .min_by_key(|(id, bounds)| (Some(id) != self.selected.as_ref(), bounds.size.element_product() as u32))?;
        Some(Grip::Edges(id, bounds, [BVec2::TRUE; 2]))
    }

    fn paint(&self, overlay: &Overlay, Subject { clip, offset, .. }: Subject) {
        let Some((_, player)) = self.player(clip).filter(|_| offset == 0) else { return };
        let (rect, painter) = (overlay.rect(player.bounds), &overlay.painter);
        painter.rect(rect, 0.0, Color32::from_white_alpha(24), Stroke::new(1.5, Color32::WHITE), StrokeKind::Outside);
        for x in [rect.left(), rect.center().x, rect.right()] {
            for y in [rect.top(), rect.center().y, rect.bottom()].into_iter().filter(|&y| pos2(x, y) != rect.center()) {
                let handle = Rect::from_center_size(pos2(x, y), vec2(REACH, REACH));
                painter.rect(handle, 1.0, Color32::WHITE, Stroke::new(1.0, DARK.backdrop), StrokeKind::Outside);
            }
        }
    }
}

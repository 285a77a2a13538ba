//! Boxes and the ball's trail, drawn over the frame. Places go through the frame's own transform,
//! so they stay on their pixels; line widths and text do not, so they stay readable.

use std::sync::Arc;

use egui::emath::RectTransform;
use egui::{Align2, Color32, Galley, Painter, Pos2, Rect, Stroke, StrokeKind, pos2, vec2};

use super::theme::{self, DARK};
use crate::dataset::{BallPath, BoundingBox, Profile, Side, Sighting};
use crate::suspect::Touch;

const BALL_COLOUR: Color32 = Color32::from_rgb(0xFF, 0xFF, 0xFF);
/// A dark edge keeps a light line visible on a light floor.
const EDGE: Color32 = Color32::from_black_alpha(110);
/// A box fades out over this many frames once it is no longer known, as it would drift off its player.
const FADE_FRAMES: f32 = 5.0;

pub struct Overlay {
    pub painter: Painter,
    pub screen_from_image: RectTransform,
    /// False on a plain background, where the boxes are all that there is to see.
    pub on_footage: bool,
}

impl Overlay {
    fn place(&self, pixel: glam::Vec2) -> Pos2 {
        self.screen_from_image * pos2(pixel.x, pixel.y)
    }

    /// A box on screen.
    pub fn rect(&self, bounds: BoundingBox) -> Rect {
        Rect::from_min_max(self.place(bounds.min), self.place(bounds.max()))
    }

    /// A player's box on screen, and a painter that is as faint as the box is old.
    pub fn locate(&self, sighting: &Sighting) -> (Rect, Painter) {
        let mut painter = self.painter.clone();
        let fresh = 1.0 - sighting.age as f32 / FADE_FRAMES;
        painter.set_opacity(fresh.max(if self.on_footage { 0.0 } else { 0.5 }));
        (self.rect(sighting.bounds), painter)
    }

    /// The boxes, with the action of whoever is busy or under the pointer.
    pub fn players(
        &self,
        sightings: &[Sighting],
        touches: &[Touch],
        offset: i32,
        pointer: Option<Pos2>,
        profile: &Profile,
    ) {
        self.boxes(sightings, profile);
        self.touchers(sightings, touches, offset);
        self.captions(sightings, pointer, profile);
    }

    /// The ball's trail, with its touches.
    pub fn flight(&self, path: &BallPath, touches: &[Touch], offset: i32) {
        self.ball(path, offset);
        self.touches(touches, offset);
    }

    pub fn boxes(&self, sightings: &[Sighting], profile: &Profile) {
        for sighting in sightings {
            let (rect, painter) = self.locate(sighting);
            let (colour, is_idle) = (DARK.team(sighting.side), profile.is_idle(sighting.action));
            let width = if is_idle { 1.4 } else { 2.2 };
            if self.on_footage {
                painter.rect_stroke(rect, 2.0, Stroke::new(width + 0.75, EDGE), StrokeKind::Outside);
            } else {
                painter.rect_filled(rect, 2.0, colour.gamma_multiply(if is_idle { 0.08 } else { 0.2 }));
            }
            painter.rect_stroke(rect, 2.0, Stroke::new(width, colour), StrokeKind::Outside);
        }
    }

    /// Lights up a player's box for the few frames around their touch.
    fn touchers(&self, sightings: &[Sighting], touches: &[Touch], offset: i32) {
        for touch in touches.iter().filter(|touch| touch.offset.abs_diff(offset) <= 3) {
            let (rect, painter) = self.locate(&sightings[touch.player]);
            painter.rect_stroke(rect, 2.0, Stroke::new(2.2, BALL_COLOUR), StrokeKind::Outside);
        }
    }

    /// Numbers the touches in order, each in its player's team's colour. Those to come are faint.
    fn touches(&self, touches: &[Touch], offset: i32) {
        for (number, touch) in (1..).zip(touches) {
            let mut painter = self.painter.clone();
            painter.set_opacity(if touch.offset <= offset { 1.0 } else { 0.6 });
            // Behind the player, where neither the ball nor its trail is likely to be.
            let aside = vec2(if touch.side == Side::Left { -1.0 } else { 1.0 }, -0.6) * (self.ball_radius() + 11.0);
            paint_touch(&painter, self.place(touch.position) + aside, number, DARK.team(touch.side), DARK.backdrop);
        }
    }

    fn ball_radius(&self) -> f32 {
        (0.011 * self.screen_from_image.to().width()).max(4.0)
    }

    /// Captions go beneath the feet, which leaves the hands and the ball in view.
    fn captions(&self, sightings: &[Sighting], pointer: Option<Pos2>, profile: &Profile) {
        let mut taken: Vec<Rect> = Vec::new();
        for sighting in sightings {
            let (rect, painter) = self.locate(sighting);
            if profile.is_idle(sighting.action) && !pointer.is_some_and(|pointer| rect.contains(pointer)) {
                continue;
            }
            let (colour, action) = (DARK.team(sighting.side), profile.action_name(sighting.action));
            let text = painter.layout_no_wrap(action.into(), theme::SMALL, DARK.backdrop);
            let mut tag =
                Align2::CENTER_TOP.anchor_size(rect.center_bottom() + vec2(0.0, 2.0), text.size() + vec2(8.0, 1.0));
            while let Some(other) = taken.iter().find(|other| other.intersects(tag)) {
                tag = tag.translate(vec2(0.0, other.bottom() + 1.0 - tag.top()));
            }
            taken.push(tag);
            painter.rect_filled(tag, 3.0, colour);
            painter.galley(tag.center() - text.size() / 2.0, text, DARK.backdrop);
        }
    }

    /// A line up to this frame, and dots for where the ball goes next.
    pub fn ball(&self, path: &BallPath, offset: i32) {
        for stretch in path.stretches() {
            let (past, future) = stretch.split_at(stretch.partition_point(|&(at, _)| at <= offset));
            for &(_, pixel) in future {
                self.painter.circle(self.place(pixel), 1.6, BALL_COLOUR.gamma_multiply(0.75), Stroke::new(0.75, EDGE));
            }
            // Segment by segment: a mitred join would throw a spike where the ball turns back.
            for stroke in [Stroke::new(3.75, EDGE), Stroke::new(1.75, BALL_COLOUR)] {
                for pair in past.windows(2) {
                    self.painter.line_segment([self.place(pair[0].1), self.place(pair[1].1)], stroke);
                }
            }
        }
        if let Some(pixel) = path.at(offset) {
            let radius = self.ball_radius();
            for stroke in [Stroke::new(3.5, EDGE), Stroke::new(1.75, BALL_COLOUR)] {
                self.painter.circle_stroke(self.place(pixel), radius - stroke.width / 2.0 + 1.0, stroke);
            }
        }
    }
}

/// What text over footage stands on.
pub const PLATE: Color32 = Color32::from_black_alpha(200);

/// Text on a plate with this top left corner. It gives the plate's place.
pub fn paint_plate(painter: &Painter, corner: Pos2, text: Arc<Galley>) -> Rect {
    let plate = Rect::from_min_size(corner, text.size() + vec2(12.0, 6.0));
    painter.rect_filled(plate, theme::TIGHT, PLATE);
    painter.galley(plate.center() - text.size() / 2.0, text, DARK.text);
    plate
}

/// A touch's number on a disc, as the viewer and the timeline both show it.
pub fn paint_touch(painter: &Painter, centre: Pos2, number: usize, fill: Color32, ink: Color32) {
    painter.circle(centre, 8.0, fill, Stroke::new(1.0, ink));
    painter.text(centre, Align2::CENTER_CENTER, number.to_string(), theme::small_strong(), ink);
}

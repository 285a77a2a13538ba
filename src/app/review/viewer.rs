//! The frame, with zoom and pan.

use std::sync::Arc;

use egui::emath::RectTransform;
use egui::{
    Align2, Color32, ColorImage, CursorIcon, Pos2, Rect, Response, Role, Sense, TextureHandle, TextureOptions, Ui,
    Vec2, WidgetInfo, pos2, vec2,
};

use super::Frame;
use super::attention::Pane;
use crate::app::command::Watch;
use crate::app::theme::{self, DARK, PAD};
use crate::dataset::{Clip, Media, Profile};
use crate::look::overlay::Overlay;
use crate::suspect::Touch;

const MAX_ZOOM: f32 = 16.0;
const ZOOM_STEP: f32 = 1.5;
const WHOLE: Rect = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));

/// One moment of a clip.
pub struct Sight<'a> {
    pub media: &'a Media,
    pub touches: &'a [Touch],
    pub offset: i32,
    pub frame: Option<Frame>,
}

/// Which part of a frame is in view. It holds for a frame and a window of any size.
#[derive(Clone, Copy, Debug)]
struct View {
    /// 1 fits the whole frame.
    zoom: f32,
    /// The point in the middle of the view, as fractions of the frame.
    centre: Pos2,
}

impl View {
    const FIT: Self = Self { zoom: 1.0, centre: pos2(0.5, 0.5) };

    fn size_on_screen(self, image: Vec2, stage: Rect) -> Vec2 {
        image * (stage.size() / image).min_elem() * self.zoom
    }

    fn screen_from_image(self, image: Vec2, stage: Rect) -> RectTransform {
        let size = self.size_on_screen(image, stage);
        let on_screen = Rect::from_min_size(stage.center() - self.centre.to_vec2() * size, size);
        RectTransform::from_to(Rect::from_min_size(Pos2::ZERO, image), on_screen)
    }

    /// Zooms by `factor` about a point on screen, moves by `drag`, and keeps the frame on the stage.
    fn moved(self, factor: f32, about: Pos2, drag: Vec2, image: Vec2, stage: Rect) -> Self {
        let zoomed = Self { zoom: (self.zoom * factor).clamp(1.0, MAX_ZOOM), ..self };
        let (old, new) = (self.size_on_screen(image, stage), zoomed.size_on_screen(image, stage));
        let reach = about - stage.center();
        let centre = self.centre + reach / old - (reach + drag) / new;
        let margin = (stage.size() / new / 2.0).min(Vec2::splat(0.5));
        Self { centre: centre.clamp(WHOLE.min + margin, WHOLE.max - margin), ..zoomed }
    }
}

pub struct Viewer {
    view: View,
    shows_boxes: bool,
    shows_ball: bool,
    /// The picture on the GPU, and the one that it was made from.
    texture: Option<(TextureHandle, Arc<ColorImage>)>,
}

impl Default for Viewer {
    fn default() -> Self {
        Self { view: View::FIT, shows_boxes: true, shows_ball: true, texture: None }
    }
}

impl Viewer {
    pub fn fit(&mut self) {
        self.view = View::FIT;
    }

    pub fn control(&mut self, control: Watch) {
        match control {
            Watch::ZoomIn => self.view.zoom *= ZOOM_STEP,
            Watch::ZoomOut => self.view.zoom /= ZOOM_STEP,
            Watch::Fit => self.fit(),
            Watch::Boxes => self.shows_boxes = !self.shows_boxes,
            Watch::Ball => self.shows_ball = !self.shows_ball,
            _ => {}
        }
    }

    /// Draws the picture, and gives what is needed to draw on it. `sight` is absent for the moment that a clip
    /// takes to load. A drag pans it, unless that `is_taken`.
    pub fn picture(
        &mut self,
        ui: &mut Ui,
        clip: &Clip,
        sight: Option<&Sight>,
        is_taken: bool,
    ) -> Option<(Overlay, Response)> {
        let (stage, response) = ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, format!("Clip {}", clip.id)));
        let Sight { media, frame, .. } = sight.filter(|_| stage.is_positive())?;
        let image_size = vec2(media.size.x, media.size.y);
        self.steer(ui, &response, image_size, is_taken);
        let screen_from_image = self.view.screen_from_image(image_size, stage);
        let (painter, picture) = (ui.painter_at(stage), *screen_from_image.to());

        match frame {
            Some(Ok(image)) => _ = painter.image(self.upload(ui, image.clone()), picture, WHOLE, Color32::WHITE),
            _ => _ = painter.rect_filled(picture, 0.0, DARK.raised),
        }
        let on_footage = matches!(frame, Some(Ok(_)));
        Some((Overlay { painter: painter.with_clip_rect(picture), screen_from_image, on_footage }, response))
    }

    /// Draws the players and the ball on it. With a `pane`, its weights are drawn, and the number of the player under the pointer is given.
    pub fn annotate(
        &self,
        (overlay, response): &(Overlay, Response),
        clip: &Clip,
        sight: &Sight,
        pane: Option<&Pane>,
        profile: &Profile,
    ) -> Option<usize> {
        let &Sight { media, touches, offset, ref frame } = sight;
        let (sightings, is_weighed) = (media.sightings(clip, offset), pane.is_some_and(|pane| pane.shown().is_some()));
        if self.shows_boxes && !is_weighed {
            overlay.players(&sightings, touches, offset, response.hover_pos(), profile);
        }
        if self.shows_ball {
            overlay.flight(&media.ball, touches, offset);
        }
        let absence = match frame {
            Some(Ok(_)) => None,
            Some(Err(_)) => Some("This frame could not be read. Help, Problems says why."),
            None if media.frames.is_empty() => {
                Some("This clip has no frames. Go, Clips with frames lists any that have.")
            }
            None => Some("This frame is missing"),
        };
        if let Some(text) = absence.filter(|_| !is_weighed) {
            let place = overlay.painter.clip_rect().center_bottom() - vec2(0.0, PAD);
            overlay.painter.text(place, Align2::CENTER_BOTTOM, text, theme::SMALL, DARK.weak);
        }
        pane?.paint(overlay, clip, offset, response.hover_pos(), profile)
    }

    /// Nobody can edit what is not drawn.
    pub fn show_all(&mut self) {
        (self.shows_boxes, self.shows_ball) = (true, true);
    }

    fn steer(&mut self, ui: &Ui, response: &Response, image: Vec2, is_taken: bool) {
        let pointer = response.hover_pos();
        let factor = pointer
            .map_or(1.0, |_| ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta().y / 200.0).exp()));
        self.view.zoom = self.view.zoom.clamp(1.0, MAX_ZOOM);
        self.view = self.view.moved(
            factor,
            pointer.unwrap_or(response.rect.center()),
            if is_taken || response.drag_started() { Vec2::ZERO } else { response.drag_delta() },
            image,
            response.rect,
        );
        if response.double_clicked() && !is_taken {
            self.fit();
        }
        if pointer.is_some() && self.view.zoom > 1.0 {
            ui.ctx().set_cursor_icon(if response.dragged() { CursorIcon::Grabbing } else { CursorIcon::Grab });
        }
    }

    fn upload(&mut self, ui: &Ui, image: Arc<ColorImage>) -> egui::TextureId {
        let (texture, source) =
            self.texture.get_or_insert_with(|| (texture_of(ui.ctx(), image.clone()), image.clone()));
        if !Arc::ptr_eq(source, &image) {
            texture.set(image.clone(), TextureOptions::LINEAR);
            *source = image;
        }
        texture.id()
    }
}

pub fn texture_of(ctx: &egui::Context, image: Arc<ColorImage>) -> TextureHandle {
    ctx.load_texture("frame", image, TextureOptions::LINEAR)
}

#[cfg(test)]
mod tests {
    use super::*;

    const STAGE: Rect = Rect::from_min_max(pos2(240.0, 40.0), pos2(980.0, 500.0));

    #[test]
    fn zooming_keeps_the_pixel_under_the_pointer() {
        for image in [vec2(1280.0, 720.0), vec2(1920.0, 1080.0)] {
            let (pointer, view) = (pos2(500.0, 300.0), View { zoom: 2.0, ..View::FIT });
            let pixel = view.screen_from_image(image, STAGE).inverse() * pointer;
            let zoomed = view.moved(2.5, pointer, Vec2::ZERO, image, STAGE);
            assert_eq!(zoomed.zoom, 5.0);
            assert!((zoomed.screen_from_image(image, STAGE) * pixel).distance(pointer) < 0.01);
        }
    }

    #[test]
    fn the_frame_cannot_be_dragged_off_the_stage() {
        let image = vec2(1280.0, 720.0);
        let dragged = View::FIT.moved(3.0, STAGE.center(), vec2(9000.0, -9000.0), image, STAGE);
        assert!(dragged.screen_from_image(image, STAGE).to().expand(0.01).contains_rect(STAGE));
    }
}

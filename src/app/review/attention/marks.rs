//! What the attention view draws on the frame: heat, a weight on each box, a title and a legend.

use egui::{Align2, Color32, Mesh, Painter, Pos2, Rect, Stroke, StrokeKind, pos2, vec2};

use super::{Pane, heat};
use crate::app::theme::{self, DARK, GAP, TIGHT};
use crate::attention::{HEAT, Map, place_tags};
use crate::dataset::{Clip, Profile};
use crate::look::overlay::{Overlay, PLATE, paint_plate};
use crate::metrics::likeliest;

fn heat_colour(step: usize) -> Color32 {
    let [red, green, blue, _] = HEAT[step];
    Color32::from_rgb(red, green, blue)
}

impl Pane {
    /// Draws on the frame at `offset`, and gives the number of the player under the pointer.
    pub fn paint(
        &self,
        overlay: &Overlay,
        clip: &Clip,
        offset: i32,
        pointer: Option<Pos2>,
        profile: &Profile,
    ) -> Option<usize> {
        let (painter, name) = (&overlay.painter, &self.info.name);
        let Some((explanation, map)) = self.shown() else {
            title(painter, name.clone());
            return None;
        };
        let (frame, scale) = (explanation.nearest_frame(offset), map.scale());
        let sightings = explanation.media.sightings(clip, offset);
        let mut marked =
            Vec::from_iter(explanation.people.iter().zip(&map.marks[frame]).filter_map(|(person, mark)| {
                let seen = sightings.iter().find(|seen| seen.number == person.number)?;
                Some((mark.as_ref()?.value, seen, overlay.locate(seen)))
            }));
        // The heaviest on top.
        marked.sort_by(|a, b| a.0.total_cmp(&b.0));
        heat::paint(
            painter,
            marked.iter().map(|(value, _, (rect, faded))| (*rect, faded.opacity() * value / scale)).collect(),
        );
        for (_, seen, (rect, faded)) in &marked {
            let is_pointed = Some(seen.number) == self.pointed;
            let outline =
                if is_pointed { Stroke::new(2.5, Color32::WHITE) } else { Stroke::new(1.2, DARK.team(seen.side)) };
            faded.rect_stroke(*rect, 2.0, outline, StrokeKind::Outside);
        }
        let tags = place_tags(
            marked
                .iter()
                .map(|(_, _, (rect, _))| (glam::vec2(rect.center().x, rect.top() - 3.0), glam::vec2(31.0, 15.0))),
        );
        for ((value, seen, (rect, faded)), tag) in marked.iter().zip(tags) {
            let is_pointed = Some(seen.number) == self.pointed;
            let (fill, ink) =
                if is_pointed || value / scale >= 0.5 { (heat_colour(4), DARK.backdrop) } else { (PLATE, DARK.text) };
            let text = faded.layout_no_wrap(map.lens.format(*value), theme::small_strong(), ink);
            let tag = Rect::from_min_size(pos2(tag.min.x, tag.min.y), vec2(tag.size.x, tag.size.y));
            faded.vline(tag.center().x, tag.bottom()..=rect.top(), Stroke::new(1.0, DARK.team(seen.side)));
            faded.rect_filled(tag, 3.0, fill);
            faded.galley(tag.center() - text.size() / 2.0, text, ink);
        }

        let held = match explanation.frames[frame] {
            own if own == offset => String::new(),
            0 => ", held from the key frame".into(),
            own => format!(", held from frame {own:+}").replace('-', "−"),
        };
        let says = profile.answer_name(profile.labels().nth(likeliest(&explanation.probabilities)));
        title(painter, format!("{name}: {says} · {}{held}", map.lens.to_string().to_lowercase()));
        legend(painter, map);
        let under = marked.iter().filter(|(_, _, (rect, _))| pointer.is_some_and(|pointer| rect.contains(pointer)));
        under.min_by(|a, b| a.2.0.area().total_cmp(&b.2.0.area())).map(|(_, seen, _)| seen.number)
    }
}

fn title(painter: &Painter, text: String) {
    paint_plate(
        painter,
        painter.clip_rect().min + vec2(GAP, GAP),
        painter.layout(text, theme::SMALL, DARK.text, painter.clip_rect().width() - 4.0 * GAP),
    );
}

fn legend(painter: &Painter, map: &Map) {
    let ramp = Align2::RIGHT_BOTTOM.anchor_size(painter.clip_rect().max - vec2(52.0, GAP + 7.0), vec2(110.0, 6.0));
    let chance =
        map.chance().map(|chance| ramp.left() + ramp.width() * chance / map.scale()).zip(map.describe_chance());
    let start = chance.as_ref().map_or("0".into(), |(_, chance)| format!("Chance {chance}   0"));
    let start = painter.layout_no_wrap(start, theme::SMALL, DARK.text);
    let left = ramp.left() - TIGHT - start.size().x;
    painter.rect_filled(
        Rect::from_min_max(pos2(left - 6.0, ramp.top() - 7.0), ramp.max + vec2(52.0 - GAP, 7.0)),
        TIGHT,
        PLATE,
    );
    painter.galley(pos2(left, ramp.center().y - start.size().y / 2.0), start, DARK.text);
    painter.text(
        ramp.right_center() + vec2(TIGHT, 0.0),
        Align2::LEFT_CENTER,
        map.lens.format(map.scale()),
        theme::SMALL,
        DARK.text,
    );

    let mut mesh = Mesh::default();
    for step in 0..HEAT.len() {
        let (x, corner) = (ramp.left() + ramp.width() * step as f32 / (HEAT.len() - 1) as f32, 2 * step as u32);
        [ramp.top(), ramp.bottom()].into_iter().for_each(|y| mesh.colored_vertex(pos2(x, y), heat_colour(step)));
        if step > 0 {
            mesh.add_triangle(corner - 2, corner - 1, corner);
            mesh.add_triangle(corner - 1, corner, corner + 1);
        }
    }
    painter.add(mesh);
    if let Some((x, _)) = chance {
        painter.vline(x, ramp.y_range().expand(2.0), Stroke::new(1.5, Color32::WHITE));
    }
}

//! Which side each player is on. The annotations do not say.

use super::{BoundingBox, Clip, Dataset, Profile, Side};

impl Dataset {
    /// The team of each of a clip's players; none in a dataset without sides.
    pub fn teams(&self, clip: &Clip) -> Vec<Option<Side>> {
        let line = line_in(&clip.stored(), &self.profile, self.frame_size(clip.id.video).x as f32);
        clip.players.iter().map(|player| player.team.or(side_of(player.bounds, line))).collect()
    }
}

pub(super) fn line_in(clip: &Clip, profile: &Profile, width: f32) -> Option<f32> {
    Some(dividing_line(clip.players.iter().map(|player| player.bounds), profile.team_size?, width))
}

pub(super) fn side_of(bounds: BoundingBox, line: Option<f32>) -> Option<Side> {
    line.map(|line| if bounds.centre().x < line { Side::Left } else { Side::Right })
}

/// The x coordinate that best separates the teams' box centres.
///
/// With everyone in view, that is between the sixth and seventh player. With players missing,
/// several cuts are possible: prefer a wide gap, and prefer that the missing players belong to
/// the team that stands against the frame's edge.
fn dividing_line(boxes: impl Iterator<Item = BoundingBox>, team_size: usize, width: f32) -> f32 {
    let mut xs: Vec<f32> = boxes.map(|bounds| bounds.centre().x).collect();
    xs.sort_by(f32::total_cmp);
    let count = xs.len();
    if count < 2 {
        return width / 2.0;
    }
    let team_size = team_size.max(count.div_ceil(2));
    let (left_margin, right_margin) = (xs[0], width - xs[count - 1]);
    let merit = |left: usize| {
        let (missing_left, missing_right) = (team_size - left, team_size - (count - left));
        xs[left] - xs[left - 1] - 0.5 * (missing_left as f32 * left_margin + missing_right as f32 * right_margin)
    };
    let cuts = count.saturating_sub(team_size).max(1)..=team_size.min(count - 1);
    let left = cuts.max_by(|&a, &b| merit(a).total_cmp(&merit(b))).unwrap_or(count / 2);
    xs[left - 1].midpoint(xs[left])
}

#[cfg(test)]
mod tests {
    use glam::vec2;

    use super::*;

    fn left_team_size(xs: &[f32]) -> usize {
        let boxes = xs.iter().map(|&x| BoundingBox { min: vec2(x, 300.0), size: vec2(0.0, 120.0) });
        let line = dividing_line(boxes, 6, 1280.0);
        xs.iter().filter(|&&x| x < line).count()
    }

    #[test]
    fn missing_players_belong_to_the_team_at_the_edge() {
        let left_cut_off = [30.0, 150.0, 260.0, 280.0, 340.0, 360.0, 400.0, 640.0, 700.0, 780.0];
        assert_eq!(left_team_size(&left_cut_off), 4);
        assert_eq!(left_team_size(&left_cut_off.map(|x| 1280.0 - x)), 6);
    }

    #[test]
    fn any_number_of_players_can_be_divided() {
        for count in 2..40_usize {
            let xs: Vec<f32> = (0..count).map(|index| 20.0 * index as f32).collect();
            let left = left_team_size(&xs);
            assert!(left.max(count - left) <= count.div_ceil(2).max(6), "{left} of {count}");
        }
    }
}

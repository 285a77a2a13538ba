//! The ball's position in each frame of a clip.

use std::collections::BTreeMap;
use std::path::Path;

use glam::Vec2;

use super::geometry::parse_point;
use crate::files::{Problem, parse_lines};
use crate::words::count;

/// Where the ball is, by offset from the key frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BallPath {
    positions: BTreeMap<i32, Vec2>,
}

impl FromIterator<(i32, Vec2)> for BallPath {
    fn from_iter<I: IntoIterator<Item = (i32, Vec2)>>(positions: I) -> Self {
        Self { positions: positions.into_iter().collect() }
    }
}

impl BallPath {
    /// The file has one line per frame, from `-reach`; `0 0` means out of sight.
    pub(super) fn read(path: &Path, reach: i32, problems: &mut Vec<Problem>) -> Self {
        let (mut next_offset, known) = (-reach, problems.len());
        let rows = parse_lines(path, problems, |words| {
            // A bad line still stands for a frame, or every later position would be early.
            let offset = next_offset;
            next_offset += 1;
            match words {
                _ if offset > reach => Err(format!("more positions than the clip's {} frames", 2 * reach + 1)),
                [x, y] => Ok((offset, parse_point(x, y)?)),
                _ => Err(format!("expected x and y, but found {} values", words.len())),
            }
        });
        if next_offset <= reach && problems.len() == known {
            let message = format!(
                "this has {} for {} frames, so they are taken for the first; give every frame a line, with 0 0 where the ball is out of sight",
                count((next_offset + reach) as usize, "position"),
                2 * reach + 1
            );
            problems.push(Problem::new(path, message));
        }
        rows.into_iter().map(|(_, row)| row).filter(|&(_, position)| position != Vec2::ZERO).collect()
    }

    /// The contents of a file as the dataset has it.
    pub fn to_text(&self, reach: i32) -> String {
        (-reach..=reach)
            .map(|offset| self.at(offset).unwrap_or_default())
            .map(|point| format!("{} {}\n", point.x, point.y))
            .collect()
    }

    pub(super) fn place(&mut self, offset: i32, position: Option<Vec2>) {
        self.positions.remove(&offset);
        self.positions.extend(position.map(|position| (offset, position)));
    }

    /// Whether the ball is never seen.
    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    /// The position in one frame, unless the ball is out of sight.
    pub fn at(&self, offset: i32) -> Option<Vec2> {
        self.positions.get(&offset).copied()
    }

    /// The path, in stretches of consecutive frames: it is broken where the ball is out of sight.
    pub fn stretches(&self) -> Vec<Vec<(i32, Vec2)>> {
        let seen: Vec<_> = self.positions.iter().map(|(&offset, &position)| (offset, position)).collect();
        seen.chunk_by(|a, b| a.0 + 1 == b.0).map(<[_]>::to_vec).collect()
    }
}

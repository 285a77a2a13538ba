//! A video's annotation file: one line per clip, with its label and key-frame boxes.

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use super::amend::Amended;
use super::geometry::parse_box;
use super::ids::parse_number;
use super::{BoundingBox, ClipId, Label, PlayerAction, Profile, Side};
use crate::files::{Problem, first_of_each, parse_lines};

/// The most players that a clip may have.
pub const MAX_PLAYERS: usize = 100;

/// One player in a clip's key frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Player {
    /// Where the player is.
    pub bounds: BoundingBox,
    /// What the player is doing.
    pub action: PlayerAction,
    /// The player's team, if someone has said. Datasets do not, so it is otherwise told from where they stand.
    pub team: Option<Side>,
}

/// One annotated clip.
#[derive(Clone, Debug, PartialEq)]
pub struct Clip {
    /// Its video and key frame.
    pub id: ClipId,
    /// The label that the dataset gives it.
    pub label: Label,
    /// In the labeller's order, which means nothing.
    pub players: Arc<[Player]>,
    /// Its line in the annotation file.
    pub line: usize,
    pub(super) amended: Option<Arc<Amended>>,
}

impl Clip {
    /// Its line of an annotation file, with the given label.
    ///
    /// DECOMPL's loader drops each line's last character and splits on single spaces,
    /// so the line always ends in a newline, and never in a space.
    pub fn annotation_line(&self, label: Label, profile: &Profile) -> String {
        let mut line = format!("{}.jpg {}", self.id.frame, profile.class(label).id);
        for Player { bounds: BoundingBox { min, size }, action, .. } in self.players.iter() {
            let _ = write!(line, " {} {} {} {} {}", min.x, min.y, size.x, size.y, profile.action_name(*action));
        }
        line + "\n"
    }
}

/// Reads a video's clips, in order of their key frames.
pub fn read_annotations(path: &Path, video: u32, profile: &Profile, problems: &mut Vec<Problem>) -> Vec<Clip> {
    let rows = parse_lines(path, problems, |words| parse_line(words, profile));
    let clips = first_of_each(path, rows, |&(frame, ..)| frame, |(frame, ..)| format!("clip {frame}"), problems);
    let clip =
        |(line, (frame, label, players))| Clip { id: ClipId { video, frame }, label, players, line, amended: None };
    clips.into_iter().map(clip).collect()
}

fn parse_line(words: &[&str], profile: &Profile) -> Result<(u32, Label, Arc<[Player]>), String> {
    const MAX_LABEL_WORDS: usize = 4;
    let [clip, rest @ ..] = words else { return Err("expected a clip".into()) };
    let frame = parse_number(clip, "clip")?;
    let first_word = rest.first().ok_or("expected a label after the clip")?;
    // A label may be written as people read it, in several words.
    let (label, rest) = match profile.parse_label(first_word) {
        Ok(label) => (label, &rest[1..]),
        Err(unknown) => (2..=MAX_LABEL_WORDS.min(rest.len()))
            .find_map(|count| Some((profile.parse_label(&rest[..count].concat()).ok()?, &rest[count..])))
            .ok_or(unknown)?,
    };
    let (players, left_over) = rest.as_chunks::<5>();
    if players.len() > MAX_PLAYERS {
        return Err(format!("{} players are more than the limit of {MAX_PLAYERS}", players.len()));
    }
    let players = (1..)
        .zip(players)
        .map(|(number, words)| parse_player(words, profile).map_err(|message| format!("player {number}: {message}")));
    let players: Vec<_> = players.collect::<Result<_, _>>()?;
    if !left_over.is_empty() {
        return Err(format!("player {} is cut short; each needs x, y, width, height and an action", players.len() + 1));
    }
    Ok((frame, label, players.into()))
}

fn parse_player([x, y, width, height, action]: &[&str; 5], profile: &Profile) -> Result<Player, String> {
    Ok(Player { bounds: parse_box([x, y, width, height])?, action: profile.parse_action(action)?, team: None })
}

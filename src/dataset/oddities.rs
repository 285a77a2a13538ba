//! What is unusual in a dataset without being unreadable, and what to do about it.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Clip, ClipId, Dataset, Media};
use crate::files::{Problem, entries};
use crate::words::count;

/// The most players that every model reads.
const MODELLED: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Oddity {
    BoxesOutside,
    BoxesTiny,
    BallOutside,
    OtherSize,
    NoKeyFrame,
    UnreadFolder,
    UnreadText,
    NestedFolder,
    Unannotated,
    UnreadPicture,
    NoPlayers,
    Crowded,
    NoBall,
}

impl Oddity {
    pub fn of_clip(dataset: &Dataset, clip: &Clip, media: &Media) -> Vec<(Self, Problem)> {
        let (id, layout, players) = (clip.id, &dataset.layout, clip.players.len());
        let (folder, expected) = (layout.frames_folder(id), dataset.profile.frame_size(id.video).as_vec2());
        let on_line = |message: String| Problem::at(&layout.annotations_file(id.video), clip.line, message);
        let outside = clip.players.iter().filter(|player| player.bounds.min.cmpge(media.size).any()).count();
        let [width, height] = media.size.to_array();
        let mut found = Vec::new();
        if outside > 0 {
            let message = format!(
                "{id} has {} wholly outside its {width}x{height} frame; if the frames were resized, scale the boxes too",
                count(outside, "box")
            );
            found.push((Self::BoxesOutside, on_line(message)));
        }
        if media.size != expected && !media.frames.is_empty() {
            let message = format!(
                "these frames are {width}x{height}, where {}x{} was expected; boxes are taken to be in the frames' own pixels",
                expected.x, expected.y
            );
            found.push((Self::OtherSize, Problem::new(&folder, message)));
        }
        if players > 0 && clip.players.iter().all(|player| player.bounds.max().max_element() <= 2.0) {
            let message = format!("the boxes of {id} look like fractions of the frame; give them in pixels");
            found.push((Self::BoxesTiny, on_line(message)));
        }
        let seen = media.ball.stretches().concat();
        if 2 * seen.iter().filter(|(_, point)| point.cmpgt(media.size).any()).count() > seen.len() {
            let message =
                format!("the ball is mostly outside the {width}x{height} frame; give it in the frame's pixels");
            found.push((Self::BallOutside, Problem::new(&layout.ball_file(id), message)));
        }
        if !media.frames.is_empty() && !media.frames.contains(&0) {
            let message = "the clip has other frames, and not this, its key frame; download it again";
            found.push((Self::NoKeyFrame, Problem::new(&layout.frame_file(id, 0), message)));
        }
        let shouted = [layout.tracks_file(id), layout.ball_file(id)].into_iter().filter(|file| !file.exists());
        let shouted = shouted.map(|file| file.with_extension("TXT")).filter(|file| file.exists());
        found.extend(
            shouted.map(|file| (Self::UnreadText, Problem::new(&file, "this is not read; rename it to end in .txt"))),
        );
        if players == 0 {
            let message =
                format!("{id} has no players, so models can only guess at it; add them in the editor, or exclude it");
            found.push((Self::NoPlayers, on_line(message)));
        }
        if players > MODELLED + 1 {
            let message = format!(
                "{id} has {players} players, and models read only the {MODELLED} or 13 tallest; remove any bystanders in the editor"
            );
            found.push((Self::Crowded, on_line(message)));
        }
        if media.ball.is_empty() && dataset.profile.is_touch(clip.label) && dataset.has_ball_file(id) {
            let message = "the ball is never in sight here, so the clip has no trail; it can be placed in the editor";
            found.push((Self::NoBall, Problem::new(&layout.ball_file(id), message)));
        }
        if dataset.profile.files.folder_per_clip {
            found.extend(entries(&folder).filter_map(|entry| Self::in_clip_folder(&entry)));
        }
        found
    }

    fn in_clip_folder(entry: &Path) -> Option<(Self, Problem)> {
        entry.file_stem()?.to_str()?.parse::<u32>().ok()?;
        let (oddity, message) = match entry.extension() {
            None if entry.is_dir() => (
                Self::NestedFolder,
                "this clip's folder lies inside another's, where it is not read; move it up one level",
            ),
            Some(ending) if ending != "jpg" && !entry.with_extension("jpg").exists() => (
                Self::UnreadPicture,
                "this is not read, as a frame is a JPEG whose name ends in .jpg; rename or convert it",
            ),
            _ => return None,
        };
        Some((oddity, Problem::new(entry, message)))
    }

    /// `used` says whether any clip has tracks, and any a ball.
    pub fn of_side_folders(dataset: &Dataset, used: [bool; 2]) -> impl Iterator<Item = (Self, Problem)> {
        let folders = dataset.clips.first().map(|clip| dataset.layout.side_folders(clip.id)).unwrap_or_default();
        folders.into_iter().zip(used).filter_map(|(found, is_used)| {
            let (folder, file) = found.filter(|_| !is_used)?;
            let message = format!("no clip has its file here; the first clip's would be {}", file.display());
            Some((Self::UnreadFolder, Problem::new(&folder, message)))
        })
    }

    pub fn of_folders(dataset: &Dataset) -> impl Iterator<Item = (Self, Problem)> {
        let folders =
            dataset.layout.videos().flat_map(|(video, folder)| entries(folder).map(move |entry| (video, entry)));
        folders.filter_map(|(video, folder)| {
            let frame = folder.file_name()?.to_str()?.parse().ok()?;
            let message = "no line of the annotations gives this clip, so it is left out; add one to review it";
            (dataset.index_of(ClipId { video, frame }).is_none() && folder.is_dir())
                .then(|| (Self::Unannotated, Problem::new(&folder, message)))
        })
    }
}

/// The first of each kind, with a count of the others.
pub fn summarise(found: impl Iterator<Item = (Oddity, Problem)>) -> Vec<Problem> {
    let mut kinds = BTreeMap::new();
    for (oddity, note) in found {
        kinds.entry(oddity).and_modify(|(_, others)| *others += 1).or_insert((note, 0));
    }
    let counted = |(note, others): (Problem, usize)| match others {
        0 => note,
        _ => Problem { message: format!("{} (and {} like it)", note.message, count(others, "other")), ..note },
    };
    kinds.into_values().map(counted).collect()
}

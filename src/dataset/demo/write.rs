//! Writing a match to disk as the real dataset is laid out.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::Vec2;
use jpeg_encoder::{ColorType, Encoder};
use rayon::prelude::*;

use super::paint::Painter;
use super::script::{Beat, Match, PLAYERS, side_of};
use super::{DemoFrames, RECIPE_FILE, Recipe};
use crate::dataset::{ANNOTATIONS, BallPath, CORRECTED_ANNOTATIONS, Clip, ClipId, Layout, Player, Profile};
use crate::files::{is_absent_or_empty, write_folder};
use crate::progress::Progress;

/// Real tracks cover only the middle of a clip.
const TRACKED: std::ops::Range<i32> = -10..10;
const JPEG_QUALITY: u8 = 80;

/// Writes a demo match into `folder`, which must be absent or empty.
///
/// Each video gets its flawed labels in `annotations.txt`, and the right ones beside them
/// in `annotations_corrected.txt`.
pub fn write_demo(folder: &Path, recipe: &Recipe, progress: &Progress) -> Result<()> {
    ensure!(is_absent_or_empty(folder), "{} is not an empty folder; name a new one for the demo", folder.display());
    let profile = Profile::volleyball();
    progress.begin("Writing the demo match", recipe.videos as usize * recipe.clips as usize);
    write_folder(folder, |root| {
        let videos =
            recipe.video_numbers(&profile).into_iter().map(|video| (video, root.join(format!("videos/{video}"))));
        let layout =
            Layout { profile: profile.clone(), root: root.to_owned(), videos: videos.collect(), left_out: Vec::new() };
        layout.videos.par_iter().try_for_each(|(&video, _)| write_video(&layout, video, recipe, &profile, progress))?;
        write(&root.join(RECIPE_FILE), serde_json::to_string_pretty(recipe)? + "\n")
    })
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let written = fs::create_dir_all(crate::files::folder_of(path)).and_then(|()| fs::write(path, contents));
    written.with_context(|| format!("could not write {}", path.display()))
}

fn write_video(layout: &Layout, number: u32, recipe: &Recipe, profile: &Profile, progress: &Progress) -> Result<()> {
    let video = Match::new(recipe, number, profile);
    let painter = (recipe.frames == DemoFrames::Files).then(|| Painter::new(Match::new(recipe, number, profile)));
    let reach = profile.frames.reach;
    let clips = video.beats.par_iter().filter_map(|beat| Some((beat, beat.clip?))).map(|(beat, labels)| {
        let id = ClipId { video: number, frame: beat.frame as u32 };
        let [right, given] =
            labels.map(|(side, play)| profile.label_for(Some(side), play).context("the profile lacks a play"));
        let players = key_frame_players(&video, beat, profile)?.into();
        let clip = Clip { id, label: given?, players, line: 0, amended: None };
        write(&layout.tracks_file(id), tracks(&video, beat)?)?;
        write(&layout.ball_file(id), ball(&video, beat, reach).to_text(reach))?;
        if let Some(painter) = &painter {
            (-reach..=reach)
                .try_for_each(|offset| write(&layout.frame_file(id, offset), jpeg(painter, beat.frame + offset)?))?;
        }
        progress.advance()?;
        Ok((clip.annotation_line(clip.label, profile), clip.annotation_line(right?, profile)))
    });
    let (given, right): (String, String) = clips.collect::<Result<Vec<_>>>()?.into_iter().unzip();
    write(&layout.videos[&number].join(ANNOTATIONS), given)?;
    write(&layout.videos[&number].join(CORRECTED_ANNOTATIONS), right)
}

fn actions(video: &Match, beat: &Beat) -> [&'static str; PLAYERS] {
    let bodies = video.at(beat.frame).bodies;
    std::array::from_fn(|player| {
        beat.stances[player].action().unwrap_or(if bodies[player].is_running { "moving" } else { "standing" })
    })
}

fn key_frame_players(video: &Match, beat: &Beat, profile: &Profile) -> Result<Vec<Player>> {
    let (moment, actions) = (video.at(beat.frame), actions(video, beat));
    // As in the real files, the order of the boxes says nothing, and is not that of the tracks.
    let order = (0..PLAYERS).map(|place| (5 * place + beat.frame as usize / 5) % PLAYERS);
    let in_view = order.filter_map(|player| Some((moment.bodies[player].bounds(&moment.camera)?, actions[player])));
    in_view
        .map(|(bounds, action)| {
            Ok(Player { bounds, team: None, action: profile.parse_action(action).map_err(anyhow::Error::msg)? })
        })
        .collect()
}

fn tracks(video: &Match, beat: &Beat) -> Result<String> {
    let moments: Vec<_> = TRACKED.map(|offset| (beat.frame + offset, video.at(beat.frame + offset))).collect();
    let mut text = String::new();
    for (player, action) in actions(video, beat).into_iter().enumerate() {
        let takes_part = u8::from(beat.toucher.map_or(side_of(player) == beat.side, |toucher| toucher == player));
        for (frame, moment) in &moments {
            let bounds = moment.bodies[player].bounds(&moment.camera);
            let [min, max] =
                bounds.map_or([Vec2::ZERO; 2], |bounds| [bounds.min, bounds.max()]).map(|corner| corner.as_ivec2());
            let lost = u8::from(bounds.is_none());
            writeln!(text, "{player} {} {} {} {} {frame} {lost} {takes_part} 0 {action}", min.x, min.y, max.x, max.y)?;
        }
    }
    Ok(text)
}

fn ball(video: &Match, beat: &Beat, reach: i32) -> BallPath {
    let seen = |offset: i32| {
        let moment = video.at(beat.frame + offset);
        let pixel = moment.camera.project(moment.ball?);
        moment.camera.sees(pixel).then_some((offset, pixel.round()))
    };
    (-reach..=reach).filter_map(seen).collect()
}

fn jpeg(painter: &Painter, frame: i32) -> Result<Vec<u8>> {
    let image = painter.paint(frame);
    let mut bytes = Vec::new();
    let (width, height) = (image.width().try_into()?, image.height().try_into()?);
    Encoder::new(&mut bytes, JPEG_QUALITY).encode(&image, width, height, ColorType::Rgba)?;
    Ok(bytes)
}

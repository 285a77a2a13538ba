//! Writing labels out: a CSV, or annotation files in DECOMPL's layout.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::Version;
use super::output::{STAMP, check_destination, write_output};
use crate::dataset::{CORRECTED_ANNOTATIONS, Clip, ClipId, Layout, PROFILE};
use crate::files::{MAX_YAML_BYTES, check_whole, read_bytes, read_json, rewrite_folder, write_whole};
use crate::sheet::{as_text_cell, csv_with};
use crate::words;

/// What an export says about itself, in a file beside it.
#[derive(Serialize, Deserialize)]
struct Stamp {
    version: String,
    fingerprint: String,
    /// The clips whose ball files were written.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    ball_files: Vec<ClipId>,
}

impl Stamp {
    fn write(version: &Version, ball_files: Vec<ClipId>, path: &Path) -> Result<()> {
        let stamp = Self { version: version.name.clone(), fingerprint: version.fingerprint.clone(), ball_files };
        Ok(write_whole(path, (serde_json::to_string_pretty(&stamp)? + "\n").as_bytes())?)
    }
}

/// One row for every clip, by video and then clip.
pub fn to_csv(Version { dataset, labels, .. }: &Version) -> Result<Vec<u8>> {
    let profile = dataset.profile();
    let mut csv = csv_with("video,clip,split,original_label,label,status,rule,annotator,time,note")?;
    for (clip, state) in dataset.clips().iter().zip(labels.iter()) {
        csv.serialize((
            (clip.id.video, clip.id.frame, profile.split(clip.id.video)),
            (&profile.class(clip.label).id, &profile.class(state.label).id, state.answer_status.to_string()),
            state.rule.map(|rule| &profile.rule(rule).id),
            (as_text_cell(&state.annotator()), state.time, as_text_cell(&state.note)),
        ))?;
    }
    Ok(csv.into_inner()?)
}

/// One row for every player, in the order of their clip's line. Excluded clips have the label `excluded`.
pub fn players_csv(Version { dataset, labels, .. }: &Version) -> Result<Vec<u8>> {
    let profile = dataset.profile();
    let mut csv = csv_with("video,clip,label,player,x,y,width,height,action,team,edited")?;
    for (clip, state) in dataset.clips().iter().zip(labels.iter()) {
        let label = profile.answer_id(state.usable_label());
        let players = clip.players.iter().zip(clip.player_ids()).zip(dataset.teams(clip));
        for (number, ((player, id), team)) in (1..).zip(players) {
            let parts = ["box", "action", "team"].into_iter().zip(id.parts());
            let edited = parts.filter(|(_, part)| clip.amendments().contains_key(part)).map(|(name, _)| name);
            let edited = if id.is_added() { "added".into() } else { Vec::from_iter(edited).join(" ") };
            let (min, size) = (player.bounds.min, player.bounds.size);
            let bounds = [min.x, min.y, size.x, size.y].map(|value| value.to_string());
            let (action, team) = (profile.action_name(player.action), team.map(|side| side.to_string()));
            csv.serialize((clip.id.video, clip.id.frame, label, number, bounds, action, team, edited))?;
        }
    }
    Ok(csv.into_inner()?)
}

/// Writes [`to_csv`] to a file, and says how many clips it has.
pub fn write_csv(version: &Version, path: &Path) -> Result<usize> {
    write_stamped(version, &to_csv(version)?, path)
}

/// The same for [`players_csv`].
pub fn write_players(version: &Version, path: &Path) -> Result<usize> {
    write_stamped(version, &players_csv(version)?, path)
}

/// The fingerprint goes beside a CSV, as in it every row would change with any one label.
fn write_stamped(version: &Version, csv: &[u8], path: &Path) -> Result<usize> {
    write_output(&version.dataset, path, csv)?;
    Stamp::write(version, Vec::new(), &path.with_added_extension(STAMP))?;
    Ok(version.labels.len())
}

/// Writes `<video>/annotations_corrected.txt` under `folder`, without the excluded clips and with the lines in the
/// dataset's own order; and the ball files that have been edited. Says how many clips it wrote.
pub fn write_annotations(version @ Version { dataset, labels, .. }: &Version, folder: &Path) -> Result<usize> {
    let file_of = |video: u32| Path::new(&dataset.layout().video_name(video)).join(CORRECTED_ANNOTATIONS);
    let videos: Vec<_> = dataset.videos().map(|clips| clips[0].id.video).collect();
    videos.iter().try_for_each(|&video| check_destination(dataset, &folder.join(file_of(video))))?;
    // A clip that is missing from these files reads as excluded.
    let bad_lines = Vec::from_iter(dataset.problems().iter().filter(|problem| problem.line.is_some()));
    ensure!(
        bad_lines.is_empty(),
        "these lines' clips would be left out; mend them first:\n{}",
        words::list(&bad_lines)
    );
    let (stamp, ball_file) = (folder.join(STAMP), |clip: ClipId| folder.join(Layout::ball_path(clip)));
    let earlier = stamp.exists().then(|| read_json::<Stamp>(&stamp)).transpose()?.map(|stamp| stamp.ball_files);
    let was_stopped = check_whole(folder).is_err();
    ensure!(
        earlier.is_some() || was_stopped || !videos.iter().any(|&video| folder.join(file_of(video)).exists()),
        "{} holds corrected annotations that Sideout did not export; choose another folder",
        folder.display()
    );
    let has_new_ball = |clip: &&Clip| clip.amendments().keys().any(|part| part.player().is_none());
    let (earlier, mut balls) = (earlier.unwrap_or_default(), Vec::new());
    for clip in dataset.clips().iter().filter(has_new_ball) {
        let (file, media) = (ball_file(clip.id), dataset.media(clip));
        check_destination(dataset, &file)?;
        ensure!(
            !file.exists() || was_stopped || earlier.contains(&clip.id),
            "Sideout did not export {}; choose another folder",
            file.display()
        );
        let unread =
            Vec::from_iter(media.problems.iter().filter(|problem| problem.file.ends_with(Layout::ball_path(clip.id))));
        ensure!(unread.is_empty(), "these ball positions would be lost; mend them first:\n{}", words::list(&unread));
        balls.push((clip.id, media.ball.to_text(dataset.profile().frames.reach)));
    }
    let stale = Vec::from_iter(earlier.into_iter().map(ball_file).filter(|file| file.exists()));
    stale.iter().try_for_each(|file| check_destination(dataset, file))?;
    let own_profile = Some(dataset.root().join(PROFILE)).filter(|file| file.exists());
    let own_profile = own_profile.map(|file| read_bytes(&file, MAX_YAML_BYTES)).transpose()?;
    if own_profile.is_some() {
        check_destination(dataset, &folder.join(PROFILE))?;
        ensure!(
            stamp.exists() || was_stopped || !folder.join(PROFILE).exists(),
            "{} has a {PROFILE} of its own; choose another folder",
            folder.display()
        );
    }
    rewrite_folder(folder, &stale, |staging| {
        own_profile.iter().try_for_each(|bytes| write_whole(&staging.join(PROFILE), bytes))?;
        Stamp::write(version, balls.iter().map(|&(clip, _)| clip).collect(), &staging.join(STAMP))?;
        balls
            .iter()
            .try_for_each(|(clip, text)| write_whole(&staging.join(Layout::ball_path(*clip)), text.as_bytes()))?;
        for video in videos {
            let range = dataset.video_range(video);
            let mut clips: Vec<_> = dataset.clips()[range.clone()].iter().zip(&labels[range]).collect();
            clips.sort_by_key(|(clip, _)| clip.line);
            let lines = clips
                .iter()
                .filter_map(|(clip, state)| Some(clip.annotation_line(state.usable_label()?, dataset.profile())));
            write_whole(&staging.join(file_of(video)), String::from_iter(lines).as_bytes())?;
        }
        Ok(())
    })?;
    Ok(labels.usable().iter().flatten().count())
}

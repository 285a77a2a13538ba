//! `demo` and `check`.

use std::io::Write;

use anyhow::{Result, ensure};
use serde_json::json;
use strum::VariantArray;

use super::args;
use super::terminal::with_progress;
use crate::dataset::Split;
use crate::dataset::demo::{DemoFrames, Recipe, write_demo};
use crate::relabel::Status;
use crate::words::{count, number};
use crate::workspace::Workspace;

pub fn demo(args: &args::Demo, out: &mut impl Write) -> Result<()> {
    let frames = if args.no_frames { DemoFrames::None } else { DemoFrames::Files };
    let recipe = Recipe { seed: args.seed, videos: args.videos, clips: args.clips, frames };
    with_progress(|progress| write_demo(&args.dir, &recipe, progress))?;
    let (videos, clips) = (args.videos as usize, args.videos as usize * args.clips as usize);
    Ok(writeln!(out, "Wrote {} of {} to {}", count(clips, "clip"), count(videos, "video"), args.dir.display())?)
}

pub fn check(workspace: &Workspace, as_json: bool, out: &mut impl Write) -> Result<()> {
    let (dataset, profile) = (workspace.dataset(), workspace.profile());
    let survey = with_progress(|progress| dataset.survey(progress))?;
    let problems = [workspace.problems(), survey.problems].concat();
    let notes = [workspace.notes(), survey.notes].concat();
    let (videos, clips) = (dataset.layout().videos().count(), dataset.clips());
    let labels =
        profile.labels().map(|label| (profile.class(label), clips.iter().filter(|clip| clip.label == label).count()));
    let splits = Split::VARIANTS.iter().map(|&split| (split, dataset.clips_in(split).count()));
    let statuses = Status::VARIANTS.iter().map(|&status| (status, workspace.labels().count(status)));

    if as_json {
        let report = json!({
            "videos": videos,
            "clips": clips.len(),
            "clips_with_frames": survey.clips_with_frames,
            "clips_with_tracks": survey.clips_with_tracks,
            "clips_with_ball": survey.clips_with_ball,
            "labels": serde_json::Value::from_iter(labels.map(|(class, clips)| (class.id.clone(), clips))),
            "splits": serde_json::Value::from_iter(splits.map(|(split, clips)| (split.to_string(), clips))),
            "statuses": serde_json::Value::from_iter(statuses.map(|(status, clips)| (status.to_string(), clips))),
            "problems": problems,
            "notes": notes,
        });
        writeln!(out, "{report:#}")?;
    } else {
        writeln!(out, "{}: {} in {}", dataset.name(), count(clips.len(), "clip"), count(videos, "video"))?;
        let with = [
            ("frames", survey.clips_with_frames),
            ("tracks", survey.clips_with_tracks),
            ("the ball", survey.clips_with_ball),
        ];
        writeln!(out, "Have:    {}", counts(with.into_iter()))?;
        writeln!(out, "Splits:  {}", counts(splits.filter(|&(split, clips)| split != Split::None || clips > 0)))?;
        writeln!(out, "Labels:  {}", counts(labels.map(|(class, clips)| (&class.name, clips))))?;
        writeln!(out, "Review:  {}", counts(statuses.filter(|&(_, clips)| clips > 0)))?;
        if dataset.has_corrections() {
            writeln!(
                out,
                "Corrected labels lie beside the annotations; to take them, import the dataset's own folder."
            )?;
        }
        notes.iter().try_for_each(|note| writeln!(out, "Note: {note}"))?;
        problems.iter().try_for_each(|problem| writeln!(out, "{problem}"))?;
        if problems.is_empty() {
            writeln!(out, "No problems.")?;
        }
    }
    out.flush()?;
    ensure!(problems.is_empty(), "found {}", count(problems.len(), "problem"));
    Ok(())
}

fn counts(counts: impl Iterator<Item = (impl std::fmt::Display, usize)>) -> String {
    Vec::from_iter(counts.map(|(what, clips)| format!("{what} {}", number(clips)))).join(", ")
}

//! `attention`.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::args;
use super::common::{deliver, find_clip};
use super::terminal::{warn, with_progress};
use crate::attention::{Explainer, Explanation, Lens, Panel, Share, Summary, write_figure};
use crate::dataset::{Profile, Split};
use crate::files::has_extension;
use crate::model::Branch;
use crate::report::Table;
use crate::train::Compute;
use crate::words::{count, percent};
use crate::workspace::Workspace;

pub fn attention(workspace: &Workspace, args: &args::Attention, out: &mut impl Write) -> Result<()> {
    let dataset = workspace.dataset();
    let picture = args.output.as_deref().filter(|path| has_extension(path, &["png", "svg"]));
    ensure!(picture.is_none() || args.clip.is_some(), "a picture is of one clip; name it, such as 10/20525");
    let text = if args.summary {
        summary(workspace, args)?
    } else {
        let clips = match args.clip {
            Some(id) => vec![find_clip(dataset, id)?],
            None => Vec::from_iter(
                (0..dataset.clips().len()).filter(|&clip| args.split.is_none_or(|split| dataset.split(clip) == split)),
            ),
        };
        let explainer = Explainer::open(&args.run, dataset, workspace.options().home.cache())?;
        warn(explainer.info.why_no_attention().map(|why| format!("{why} Each player is left out in turn instead.")));
        let config = &explainer.info.request()?.config;
        let compute = with_progress(|progress| workspace.options().compute_for(config, progress))?;
        warn(compute.warning.as_ref());
        match picture {
            Some(path) => {
                figure(workspace, args, &explainer, (clips[0], path), &compute)?;
                return Ok(writeln!(out, "Wrote {}", path.display())?);
            }
            None => rows(&explainer, &clips, args, &compute)?,
        }
    };
    deliver(workspace, text.as_bytes(), args.output.as_deref(), out)
}

const NO_FRAMES: &str = "the run reads pixels, and there are no frames for it here";

/// The lens that the options ask for, if they do.
fn lens(args: &args::Attention, explanation: &Explanation) -> Result<Option<Lens>> {
    if args.left_out {
        return Ok(Some(Lens::LeftOut));
    }
    let has = |lens| explanation.maps.iter().any(|map| map.lens == lens);
    let first = if has(Lens::Attention(Branch::Visual, None)) { Branch::Visual } else { Branch::Coordinates };
    let lens = Lens::Attention(args.branch.unwrap_or(first), args.head.map(|head| head as usize - 1));
    let asked = (args.branch.is_some() || args.head.is_some()).then_some(lens);
    ensure!(asked.is_none_or(has), "this run has no such branch or head");
    Ok(asked)
}

fn figure(
    workspace: &Workspace,
    args: &args::Attention,
    explainer: &Explainer,
    (clip, path): (usize, &Path),
    compute: &Compute,
) -> Result<()> {
    let explanation = with_progress(|progress| explainer.explain_one(clip, compute, progress))?.context(NO_FRAMES)?;
    let map = explanation.map(lens(args, &explanation)?).context("nobody is in this clip")?.clone();
    let panel = Panel { run: explainer.info.name.clone(), explanation: explanation.into(), map };
    write_figure(workspace.dataset(), &[panel], 0, path)
}

fn rows(explainer: &Explainer, clips: &[usize], args: &args::Attention, compute: &Compute) -> Result<String> {
    let (mut csv, mut explained) = (csv::Writer::from_writer(Vec::new()), 0);
    csv.write_record(Explanation::COLUMNS)?;
    let leave_out = args.left_out || explainer.info.why_no_attention().is_some();
    let write = |_, mut explanation: Explanation| {
        explained += 1;
        explanation.maps.retain(|map| match map.lens {
            Lens::Attention(branch, head) => {
                !args.left_out
                    && args.branch.is_none_or(|wanted| wanted == branch)
                    && args.head.is_none_or(|wanted| Some(wanted as usize - 1) == head)
            }
            Lens::LeftOut => true,
        });
        ensure!(!explanation.maps.is_empty() || explanation.people.is_empty(), "this run has no such branch or head");
        Ok(explanation.write_rows(&mut csv)?)
    };
    with_progress(|progress| explainer.explain(clips, leave_out, compute, progress, write))?;
    ensure!(explained > 0 || clips.is_empty(), NO_FRAMES);
    warn(
        (explained < clips.len())
            .then(|| format!("left out for want of frames: {}", count(clips.len() - explained, "clip"))),
    );
    Ok(String::from_utf8(csv.into_inner()?)?)
}

fn summary(workspace: &Workspace, args: &args::Attention) -> Result<String> {
    let split = args.split.unwrap_or(Split::Test);
    let (summary, warning) = with_progress(workspace.summarising(&args.run, split))?;
    warn(warning);
    ensure!(summary.clips > 0, "the {split} split has no clip that this run can read; --split names another");
    Ok(match args.json {
        true => format!("{:#}\n", summary.to_json(workspace.profile())),
        false => tables(&summary, split, workspace.profile()).join("\n") + "\n",
    })
}

fn tables(summary: &Summary, split: Split, profile: &Profile) -> Vec<String> {
    let mut lines = vec![format!("Attention on {}", count(summary.clips, &format!("{split} clip")))];
    let actions = Vec::from_iter(profile.actions().iter().map(String::as_str));
    let times = |share: Share| share.times_chance().map_or("-".into(), |times| format!("{times:.2}"));
    for (lens, focus) in &summary.lenses {
        lines.extend([String::new(), lens.to_string()]);
        for (whom, share) in
            [("those who take part", focus.taking_part), ("the player who touches the ball", focus.touching_ball)]
        {
            lines.extend(share.means().map(|[attention, chance]| {
                format!("  On {whom}: {}, against {} by chance", percent(attention), percent(chance))
            }));
        }
        let rows = [None].into_iter().chain(profile.labels().map(Some)).map(|label| {
            let name = label.map_or("All clips", |label| &profile.class(label).name).to_owned();
            [name].into_iter().chain(profile.player_actions().map(|action| times(focus.on(action, label)))).collect()
        });
        lines.extend(Table::new("", &["Times chance"], &actions, rows).plain().lines().map(|row| format!("  {row}")));
    }
    lines
}

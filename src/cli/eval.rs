//! `eval`, `render` and `similar`.

use std::io::Write;

use anyhow::{Context, Result};

use super::args;
use super::common::{find_clip, open_run, report_on};
use super::terminal::with_progress;
use crate::metrics::Scores;
use crate::relabel::CURRENT;
use crate::report::{Report, Table};
use crate::sheet::csv_with;
use crate::suspect::along_the_rally;
use crate::words::{number, percent};
use crate::workspace::Workspace;

pub fn eval(workspace: &Workspace, args: &args::Eval, out: &mut impl Write) -> Result<()> {
    let version = workspace.version(&args.at.version)?;
    let (dataset, split) = (&version.dataset, args.split);
    let run = open_run(
        workspace,
        &args.run,
        dataset,
        (0..dataset.clips().len()).filter(|&clip| args.output.is_some() || dataset.split(clip) == split),
    )?;
    let decoded = args.rally.then(|| along_the_rally(dataset, &run.predictions));
    let report = report_on(&run, decoded, split, &version)?;
    if let Some(folder) = &args.output {
        report.write(dataset, folder)?;
    }
    if args.json { Ok(write!(out, "{}", report.to_json()?)?) } else { print(&report, out) }
}

fn print(report: &Report, out: &mut impl Write) -> Result<()> {
    let columns = Vec::from_iter(report.without_rally.into_iter().chain([report.scores]).map(Scores::headlines));
    let row = |name: &str, cells: Vec<String>| [vec![name.to_owned()], cells].concat();
    let titles = report.rally.then(|| row("", vec!["Plain".into(), "Decoded".into()]));
    let headlines = columns[0].iter().enumerate();
    let headlines =
        headlines.map(|(line, (name, _))| row(name, columns.iter().map(|column| column[line].1.clone()).collect()));
    let parts = report.part_accuracies().map(|(name, accuracy)| {
        let cells = [vec![String::new(); columns.len() - 1], vec![percent(accuracy)]].concat();
        row(&format!("Accuracy on {}", name.to_lowercase()), cells)
    });
    let scores = Table { title: "", lines: titles.into_iter().chain(headlines).chain(parts).collect(), words: 1 };
    let classes = report.classes.iter().map(|class| {
        let figures = class.scores.figures().map(|figure| figure.map_or("-".into(), percent));
        row(&class.name, [&figures[..], &[number(class.scores.clips)]].concat())
    });
    let classes = Table::new("", &[""], &["Precision", "Recall", "F1", "AP", "Clips"], classes);
    Ok(write!(out, "{}\n{}\n{}", report.scope(), scores.plain(), classes.plain())?)
}

pub fn render(workspace: &Workspace, args: &args::Render, out: &mut impl Write) -> Result<()> {
    let (dataset, profile) = (workspace.dataset(), workspace.profile());
    let clip = find_clip(dataset, args.clip)?;
    let label = workspace.visible_version(CURRENT)?.labels[clip]
        .usable_label()
        .map_or("excluded", |label| &profile.class(label).name);
    let mut captions = vec![format!("{}: {label}", args.clip)];
    if let Some(run) = &args.run {
        let run = open_run(workspace, run, dataset, [clip])?;
        let (label, probability) = run.says(clip, profile).context("the run has no prediction for this clip")?;
        captions.push(format!("{} predicts {}, {:.0}%", run.info.name, profile.class(label).name, 100.0 * probability));
    }
    with_progress(|progress| crate::look::render(dataset, &dataset.clips()[clip], &captions, &args.output, progress))?;
    Ok(writeln!(out, "Wrote {}", args.output.display())?)
}

pub fn similar(workspace: &Workspace, args: &args::Similar, out: &mut impl Write) -> Result<()> {
    let (dataset, mut csv) = (workspace.dataset(), csv_with("video,clip,label,status,similarity")?);
    let clip = find_clip(dataset, args.clip)?;
    let work = workspace.embedding(&open_run(workspace, &args.run, dataset, [clip])?);
    for (other, similarity) in with_progress(work)?.nearest(clip)?.into_iter().take(args.count) {
        let (id, state) = (dataset.clips()[other].id, &workspace.labels()[other]);
        csv.serialize((
            id.video,
            id.frame,
            &dataset.profile().class(state.label).id,
            state.status.to_string(),
            similarity,
        ))?;
    }
    Ok(out.write_all(&csv.into_inner()?)?)
}

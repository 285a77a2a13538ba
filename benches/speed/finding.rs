//! Opening a dataset and ranking its suspects, beside FiftyOne and cleanlab.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use sideout::dataset::Dataset;
use sideout::metrics::average_precision;
use sideout::suspect::{Evidence, Queue};
use sideout::workspace::{Workspace, fold_opinion};

use crate::ground::{Ground, Size};
use crate::window::Window;
use crate::{compare, peer, quantile, timed};

pub fn opening(ground: &Ground) -> Result<()> {
    let folder = ground.dataset(Size::Whole)?;
    let times = (0..5).map(|_| Ok(timed(|| Window::open(ground, &folder, None))?.0)).collect::<Result<Vec<_>>>()?;
    let dataset = Dataset::open(&folder)?;
    let sizes =
        BTreeMap::from_iter(dataset.layout().videos().map(|(video, _)| (video, dataset.frame_size(video).to_array())));
    let answer = peer::ask(ground, "opening.py", &json!({ "dataset": folder, "sizes": sizes }))?;

    let (mut labels, boxes) =
        (BTreeMap::<_, usize>::new(), dataset.clips().iter().map(|clip| clip.players.len()).sum::<usize>());
    dataset.clips().iter().for_each(|clip| *labels.entry(&dataset.profile().class(clip.label).id).or_default() += 1);
    ensure!(
        answer["labels"] == json!(labels) && answer["boxes"] == boxes,
        "FiftyOne has other labels or boxes: {answer}"
    );
    let check = format!("both have {boxes} boxes, and as many clips with each label");
    let work = "Opening, until the first suspect's frame is drawn";
    compare(work, quantile(&times, 0.5), "FiftyOne's import", peer::seconds(&answer["seconds"])?, &check);
    Ok(())
}

/// Only the smaller dataset has labels that are known to be wrong.
pub fn ranking(ground: &Ground) -> Result<()> {
    [ground.data.join("original"), ground.dataset(Size::Whole)?].iter().try_for_each(|folder| rank(ground, folder))
}

fn rank(ground: &Ground, folder: &Path) -> Result<()> {
    let (first, workspace) = timed(|| {
        let mut workspace = Workspace::open(folder, &ground.options())?;
        workspace.start_queue();
        Ok(workspace)
    })?;
    let (dataset, cache) = (workspace.dataset(), ground.cleared("folds"));
    let (more, sharpened) = timed(|| {
        let models = Vec::from_iter(fold_opinion(dataset, Evidence::default(), 0, &cache, &Arc::default())?);
        Ok(Queue::new(dataset, workspace.labels(), Evidence { models, ..Evidence::default() }))
    })?;
    let answer = peer::ask(ground, "ranking.py", &json!({ "dataset": folder }))?;

    ensure!(
        answer["doubts"].as_object().map(|doubts| doubts.len()) == Some(dataset.clips().len()),
        "cleanlab ranked other clips"
    );
    let corrected = Dataset::open(&ground.data.join("corrected"))?;
    let precision = |doubt: &dyn Fn(usize) -> f64| {
        let marked = dataset.clips().iter().enumerate().filter_map(|(index, clip)| {
            Some((doubt(index) as f32, corrected.clips()[corrected.index_of(clip.id)?].label != clip.label))
        });
        average_precision(marked.collect()).map_or("unknown".into(), |precision| format!("{precision:.2}"))
    };
    let theirs = precision(&|clip| answer["doubts"][dataset.clips()[clip].id.to_string()].as_f64().unwrap_or(f64::NAN));
    let queues = [
        ("The first queue", first, workspace.queue().context("no queue")?),
        ("With its model", first + more, &sharpened),
    ];
    for (work, time, queue) in queues {
        let check = format!("average precision {} and {theirs}", precision(&|clip| queue.suspects()[clip].score));
        compare(
            &format!("{work}, {} clips", dataset.clips().len()),
            time,
            "cleanlab",
            peer::seconds(&answer["seconds"])?,
            &check,
        );
    }
    Ok(())
}

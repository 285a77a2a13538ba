//! `suspects`.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::args;
use super::terminal::{warn, with_progress};
use crate::progress::Progress;
use crate::relabel::{CURRENT, write_output};
use crate::suspect::{Evidence, Queue, read_ball};
use crate::words::count;
use crate::workspace::{Workspace, fold_opinion, run_opinion};

/// All that needs no model.
pub fn quick_evidence(workspace: &Workspace) -> Result<Evidence> {
    Ok(Evidence { ball: read_ball(workspace.dataset(), &Progress::default())?, models: Vec::new() })
}

pub fn suspects(workspace: &Workspace, args: &args::Suspects, out: &mut impl Write) -> Result<()> {
    let (dataset, labels) = (workspace.dataset(), workspace.visible_version(CURRENT)?.labels);
    let mut warnings = Vec::new();
    let gather = |progress: &Arc<Progress>| -> Result<Evidence> {
        let mut models = Vec::new();
        for folder in &args.run {
            let (run, warning) = workspace.opening(folder)(progress)?;
            let seen = dataset.clips().iter().filter(|clip| run.has_seen(clip.id.video)).count();
            let abstains = || {
                format!(
                    "{} has seen the labels of {}, so it does not judge those",
                    folder.display(),
                    count(seen, "clip")
                )
            };
            warnings.extend(warning.into_iter().chain(run.caveats()).chain((seen > 0).then(abstains)));
            models.push(run_opinion(&run, dataset));
        }
        let evidence = quick_evidence(workspace)?;
        if !args.quick {
            match fold_opinion(dataset, evidence.clone(), args.seed, workspace.options().home.cache(), progress)? {
                Some(opinion) => models.insert(0, opinion),
                None => warnings.push("no model was trained, as that takes two videos or more".into()),
            }
        }
        Ok(Evidence { models, ..evidence })
    };
    let queue = Queue::new(dataset, &labels, with_progress(gather)?);
    warn(warnings);

    ensure!(
        !args.mine || (0..labels.len()).any(|clip| workspace.is_mine(clip)),
        "{} has no share of the queue",
        workspace.annotator()
    );
    let csv = queue.to_csv(&labels, |clip| !args.mine || workspace.is_mine(clip))?;
    let Some(path) = &args.output else { return Ok(out.write_all(&csv)?) };
    write_output(dataset, path, &csv)?;
    let wrong = count(queue.expected_wrong().round() as usize, "wrong label");
    Ok(writeln!(out, "Ranked {} in {}; they probably have about {wrong}", count(labels.len(), "clip"), path.display())?)
}

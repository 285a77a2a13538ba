//! What several commands do alike: finding a clip, opening a run, and handing over a result.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::terminal::{warn, with_progress};
use crate::dataset::{ClipId, Dataset, Split};
use crate::metrics::Predictions;
use crate::relabel::{Version, write_output};
use crate::report::Report;
use crate::train::Run;
use crate::workspace::Workspace;

pub fn find_clip(dataset: &Dataset, clip: ClipId) -> Result<usize> {
    dataset.index_of(clip).with_context(|| format!("this dataset has no clip {clip}"))
}

/// With predictions for at least these clips.
pub fn open_run(
    workspace: &Workspace,
    run: &Path,
    dataset: &Arc<Dataset>,
    clips: impl IntoIterator<Item = usize>,
) -> Result<Run> {
    let work = workspace.opening_for(run, dataset.clone(), clips.into_iter().collect());
    let (run, warning) = with_progress(|progress| work(progress))?;
    warn(warning);
    Ok(run)
}

/// A run's report, whose caveats are given as warnings.
pub fn report_on(run: &Run, decoded: Option<Predictions>, split: Split, version: &Version) -> Result<Report> {
    let report = Report::new(&version.dataset, run, decoded, split, version)
        .with_context(|| format!("this dataset has no clips in the {split} split that the run can read"))?;
    warn(&report.caveats);
    Ok(report)
}

/// Writes to a file, or with none to standard output.
pub fn deliver(workspace: &Workspace, bytes: &[u8], file: Option<&Path>, out: &mut impl Write) -> Result<()> {
    let Some(file) = file else { return Ok(out.write_all(bytes)?) };
    write_output(workspace.dataset(), file, bytes)?;
    Ok(writeln!(out, "Wrote {}", file.display())?)
}

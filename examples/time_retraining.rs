//! Times a retraining as the window does it, from the last key to the new score.
//!
//!     cargo run --release --example time_retraining -- DATASET RUN CORRECTED [BURSTS]
//!
//! RUN was trained on the original labels. CORRECTED's fixes are made one key at a time, in BURSTS
//! bursts, with a retraining after each. They are kept in a temporary folder.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use sideout::progress::Progress;
use sideout::relabel::{ImportPlan, Origin, Source};
use sideout::words::percent;
use sideout::workspace::{Freshness, Home, Options, Workspace};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [dataset, run, corrected, rest @ ..] = &arguments[..] else { bail!("give DATASET RUN CORRECTED [BURSTS]") };
    let (bursts, relabels) = (rest.first().map_or(Ok(1), |bursts| bursts.parse())?, tempfile::tempdir()?);
    let options = Options { relabels: Some(relabels.path().into()), ..Options::new(Home::of_user()?) };
    let mut workspace = Workspace::open(Path::new(dataset), &options)?;
    let (run, _) = workspace.opening(Path::new(run))(&Progress::default())?;
    workspace.add_run(run);
    workspace.keep_up_to_date(true);
    println!("Ready after {:.2?}", wait(&mut workspace)?);

    let source = Source::read(Path::new(corrected), workspace.dataset())?;
    let fixes = ImportPlan::new(&source, workspace.dataset(), workspace.labels(), false).changes;
    let mut slowest = Duration::ZERO;
    for burst in fixes.chunks(fixes.len().div_ceil(bursts).max(1)) {
        for fix in burst {
            workspace.record(workspace.decide(vec![fix.clone()], Origin::Review)?);
        }
        slowest = slowest.max(wait(&mut workspace)?);
    }
    let Freshness::Current { score, fixes, .. } = workspace.freshness() else { bail!("no training clip was fixed") };
    let (rescored, retrained) =
        workspace.runs()[0].score.current.zip(score.current).context("there is no test clip")?;
    println!("{fixes} training fixes: {} rescored, {} retrained", percent(rescored), percent(retrained));
    println!("From the last key to the new score: at most {slowest:.2?}");
    Ok(())
}

fn wait(workspace: &mut Workspace) -> Result<Duration> {
    let started = Instant::now();
    loop {
        while workspace.poll().is_some() {}
        match workspace.freshness() {
            Freshness::Behind(_) => std::thread::sleep(Duration::from_millis(5)),
            Freshness::Unable(why) => bail!("{why}"),
            _ => return Ok(started.elapsed()),
        }
    }
}

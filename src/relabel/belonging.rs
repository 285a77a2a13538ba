//! Telling another dataset's relabel file from one of this dataset's.
//!
//! Nothing in a file names its dataset, so that one can be moved or partly downloaded. But each
//! decision says which label the dataset gave its clip, and another dataset's mostly say otherwise.

use std::collections::BTreeMap;
use std::path::Path;

use super::{News, Verdict};
use crate::dataset::Dataset;
use crate::files::Problem;
use crate::words::{count, number};

/// Fewer misfits than this may be labels that the dataset's makers have changed.
const TELLING: usize = 10;

/// How well each file's decisions fit a dataset.
#[derive(Debug, Default)]
pub struct Belonging(BTreeMap<String, Tally>);

#[derive(Debug, Default)]
struct Tally {
    fits: usize,
    misfits: usize,
    /// On clips that the dataset lacks, though it has their videos.
    strays: usize,
}

impl Belonging {
    /// Counts what has been read from a file.
    pub fn follow(&mut self, news: &News, dataset: &Dataset) {
        let tally = self.0.entry(news.file.clone()).or_default();
        if news.restarted {
            *tally = Tally::default();
        }
        // Doubts and exclusions gather on the very labels that a dataset's makers may correct.
        let decisions = news.actions.iter().flat_map(|action| action.decisions());
        for decision in decisions.filter(|decision| decision.verdict == Verdict::Label) {
            match dataset.index_of(decision.clip).map(|clip| dataset.clips()[clip].label) {
                Some(label) if decision.fits(label) => tally.fits += 1,
                Some(_) => tally.misfits += 1,
                None => tally.strays += usize::from(!dataset.video_range(decision.clip.video).is_empty()),
            }
        }
    }

    /// The files in `folder` that are surely another dataset's. Those of their decisions that do fit, fit by chance.
    pub fn strangers(&self, folder: &Path) -> impl Iterator<Item = Problem> {
        let strangers = self.0.iter().filter(|(_, tally)| tally.misfits >= TELLING && tally.misfits > tally.fits);
        strangers.map(|(file, &Tally { fits, misfits, .. })| {
            let message = format!(
                "this is another dataset's: {} of its {} here were made on other labels than this one has; move it out of this folder",
                number(misfits),
                count(fits + misfits, "decision")
            );
            Problem::new(&folder.join(file), message)
        })
    }

    /// Those that may be, and change no label either way.
    pub fn suspects(&self, folder: &Path) -> impl Iterator<Item = Problem> {
        let suspects = self.0.iter().filter(|(_, tally)| tally.strays >= TELLING && tally.fits == 0);
        let message = "none of its decisions fits a clip of this dataset, so it may be another's; it is kept as it is";
        suspects.map(move |(file, _)| Problem::new(&folder.join(file), message))
    }
}

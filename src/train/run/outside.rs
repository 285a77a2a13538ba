//! A model from elsewhere, known only by a CSV of its probabilities for each clip.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use super::Run;
use super::info::RunInfo;
use crate::dataset::{Dataset, Split};
use crate::files::{MAX_TEXT_BYTES, Problem, has_extension, read_bytes};
use crate::metrics::{Predicted, Predictions, SEEN};
use crate::words::count;

impl Run {
    /// Whether a path is that of an outside model's predictions, by its name.
    pub(super) fn is_outside(path: &Path) -> bool {
        !path.is_dir() && has_extension(path, &["csv", "tsv", "txt"])
    }

    pub(super) fn open_outside(file: &Path, dataset: &Dataset) -> Result<Self> {
        let (profile, mut rows) = (dataset.profile(), Predicted::read(file, dataset.profile())?);
        let is_told = rows.values().any(|row| row.is_seen.is_some());
        let seen = rows.iter().filter(|(_, row)| row.is_seen == Some(true));
        let usual = [Split::Train, Split::Val].map(|split| profile.videos_in(split)).concat();
        let trained_videos =
            if is_told { seen.map(|(clip, _)| clip.video).collect() } else { BTreeSet::from_iter(usual) };

        let predictions = dataset.clips().iter().map(|clip| rows.remove(&clip.id)?.probabilities);
        let predictions = Predictions::of_rows(profile.labels().len(), predictions);
        ensure!(
            predictions.rows().flatten().next().is_some(),
            Problem::new(file, "no row is about a clip of this dataset")
        );
        let caveats = [
            (!is_told).then(|| {
                format!("with no column {SEEN}, the model is taken to have seen the training and validation videos")
            }),
            (!rows.is_empty()).then(|| format!("skipped as not in this dataset: {}", count(rows.len(), "row"))),
        ];
        let info = RunInfo {
            id: hex::encode(&Sha256::digest(read_bytes(file, MAX_TEXT_BYTES)?)[..4]),
            trained_videos,
            ..RunInfo::imported(file, profile)?
        };
        Self::of_predictions(file, info, predictions, caveats.into_iter().flatten().collect())
    }
}

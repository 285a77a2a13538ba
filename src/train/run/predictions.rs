//! Predictions as the CSV that runs, reports and the queue's cache keep.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::info::class_ids;
use crate::dataset::{ClipId, Dataset};
use crate::metrics::Predictions;

/// Each clip's probabilities: `video`, `clip`, and a column per label, which is empty where there are none.
pub fn predictions_csv(predictions: &Predictions, dataset: &Dataset) -> Result<Vec<u8>> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.serialize(("video", "clip", class_ids(dataset.profile())))?;
    for (clip, row) in dataset.clips().iter().zip(predictions.rows()) {
        let cells = Vec::from_iter((0..predictions.classes()).map(|class| Some(row?[class])));
        csv.serialize((clip.id.video, clip.id.frame, cells))?;
    }
    Ok(csv.into_inner()?)
}

/// The whole rows of what [`predictions_csv`] wrote. The rest can be made again, so they are no error.
pub(super) fn read_rows(file: &Path, classes: usize) -> BTreeMap<ClipId, Vec<f32>> {
    let records = csv::Reader::from_path(file)
        .into_iter()
        .flat_map(|reader| reader.into_deserialize::<(u32, u32, Vec<f32>)>())
        .flatten();
    let whole = records.filter(|(.., row)| row.len() == classes && (row.iter().sum::<f32>() - 1.0).abs() < 1e-3);
    whole.map(|(video, frame, row)| (ClipId { video, frame }, row)).collect()
}

/// Reads what [`predictions_csv`] wrote; none unless it has every clip of this dataset.
pub fn read_predictions(file: &Path, dataset: &Dataset) -> Option<Predictions> {
    let classes = dataset.profile().labels().len();
    let mut stored = read_rows(file, classes);
    let rows: Option<Vec<_>> = dataset.clips().iter().map(|clip| stored.remove(&clip.id).map(Some)).collect();
    Some(Predictions::of_rows(classes, rows?))
}

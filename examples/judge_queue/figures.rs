//! How good a queue of suspects is, given the right labels.

use std::path::Path;

use anyhow::{Context, Result};
use sideout::dataset::{CORRECTED_ANNOTATIONS, ClipId, Layout, read_annotations};
use sideout::metrics::average_precision;

/// A row of the queue, marked.
pub struct Marked {
    pub score: f32,
    pub is_wrong: bool,
    is_suggested: bool,
}

/// The rows of what `sideout suspects` wrote, without the clips that `corrected` leaves out.
pub fn mark(queue: &str, corrected: &Path) -> Result<Vec<Marked>> {
    let layout = Layout::find(corrected)?;
    let read = |(video, folder): (u32, &Path)| {
        read_annotations(&folder.join(CORRECTED_ANNOTATIONS), video, layout.profile(), &mut Vec::new())
    };
    let right = Vec::from_iter(layout.videos().flat_map(read));
    let mut rows = Vec::new();
    for row in csv::Reader::from_reader(queue.as_bytes()).deserialize() {
        let (video, frame, label, suggested, score): (_, _, String, String, _) = row?;
        if let Ok(clip) = right.binary_search_by_key(&ClipId { video, frame }, |clip| clip.id) {
            let truth = &layout.profile().class(right[clip].label).id;
            rows.push(Marked { score, is_wrong: label != *truth, is_suggested: suggested == *truth });
        }
    }
    Ok(rows)
}

/// Average precision; the share of wrong labels in the first fifth; the share of them whose
/// suggestion is right; and how many are expected for each that there is.
pub fn figures(rows: &[Marked]) -> Result<[f64; 4]> {
    let count = |rows: &[Marked], holds: fn(&Marked) -> bool| rows.iter().filter(|row| holds(row)).count() as f64;
    let wrong = count(rows, |row| row.is_wrong);
    Ok([
        average_precision(rows.iter().map(|row| (row.score, row.is_wrong)).collect()).context("no label is wrong")?,
        count(&rows[..rows.len() / 5], |row| row.is_wrong) / wrong,
        count(rows, |row| row.is_suggested) / wrong,
        f64::from(rows.iter().map(|row| row.score).sum::<f32>()) / wrong,
    ])
}

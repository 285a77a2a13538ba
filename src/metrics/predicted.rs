//! Reading a CSV of some model's probabilities for each clip.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::dataset::{ClipId, Profile};
use crate::files::{Problem, quoted};
use crate::sheet::Sheet;
use crate::words;

/// The column that says whether the model was trained or chosen on a clip.
pub const SEEN: &str = "seen";
/// How far from its whole a row's sum may be, for having been rounded.
const SLACK: f32 = 0.05;

/// What such a file says about one clip.
#[derive(Debug, PartialEq)]
pub struct Predicted {
    /// By label; none if its cells are empty.
    pub probabilities: Option<Vec<f32>>,
    /// None if the file has no column [`SEEN`].
    pub is_seen: Option<bool>,
}

impl Predicted {
    /// Fails unless every row can be read.
    pub fn read(file: &Path, profile: &Profile) -> Result<BTreeMap<ClipId, Self>> {
        let (sheet, mut problems) = (Sheet::read(file, &["video", "clip"], &[SEEN])?, Vec::new());
        let columns = label_columns(&sheet, profile).map_err(|message| Problem::new(file, message))?;
        let rows = sheet.by_key(&mut problems, |record| {
            let cell = |column: &str| sheet.cell(record, column).map(str::trim);
            let clip = ClipId::from_parts(cell("video").unwrap_or_default(), cell("clip").unwrap_or_default())?;
            let cells = Vec::from_iter(columns.iter().map(|column| cell(column).unwrap_or_default()));
            Ok((clip, Self { probabilities: probabilities(&cells)?, is_seen: cell(SEEN).map(yes_or_no).transpose()? }))
        });
        ensure!(problems.is_empty(), "the predictions cannot be read:\n{}", words::list(&problems));
        Ok(rows)
    }
}

/// The name of each label's column.
fn label_columns<'a>(sheet: &'a Sheet, profile: &Profile) -> Result<Vec<&'a str>, String> {
    let label_of = |name: &str| {
        let bare = ["probability", "prob", "p", "score"].iter().filter_map(|prefix| name.strip_prefix(prefix));
        [name].into_iter().chain(bare).find_map(|name| profile.parse_label(name).ok())
    };
    let column = |label| {
        let id = &profile.class(label).id;
        match Vec::from_iter(sheet.columns().iter().filter(|name| label_of(name) == Some(label)))[..] {
            [only] => Ok(only.as_str()),
            [] => {
                let ids = Vec::from_iter(profile.labels().map(|label| profile.class(label).id.as_str())).join(", ");
                Err(format!(
                    "no column is called {id}; name one after each of {ids}. Class numbers will not do, as several orders are in use"
                ))
            }
            _ => Err(format!("two columns are about {id}; remove one")),
        }
    };
    profile.labels().map(column).collect()
}

/// A row's cells, as fractions or as percentages. An empty row is no prediction.
fn probabilities(cells: &[&str]) -> Result<Option<Vec<f32>>, String> {
    if cells.iter().all(|cell| cell.is_empty()) {
        return Ok(None);
    }
    let number = |cell: &&str| {
        let value = cell.trim_end_matches('%').trim_end().replace(',', ".").parse::<f32>();
        value.ok().filter(|value| value.is_finite()).ok_or_else(|| format!("{} is not a probability", quoted(cell)))
    };
    let row = cells.iter().map(number).collect::<Result<Vec<_>, _>>()?;
    let sum: f32 = row.iter().sum();
    if row.iter().any(|&value| value < 0.0) || [1.0, 100.0].iter().all(|whole| (sum / whole - 1.0).abs() > SLACK) {
        return Err(format!(
            "these are not probabilities, which are 0 or more and add up to 1 (these to {sum:.2}); if they are logits, save their softmax"
        ));
    }
    Ok(Some(row.iter().map(|value| value / sum).collect()))
}

fn yes_or_no(cell: &str) -> Result<bool, String> {
    match cell.to_lowercase().as_str() {
        "yes" | "true" | "1" | "1.0" => Ok(true),
        "no" | "false" | "0" | "0.0" => Ok(false),
        _ => Err(format!("{} is neither yes nor no, in the column {SEEN}", quoted(cell))),
    }
}

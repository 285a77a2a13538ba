//! A comparison as text: for the window, for a page, for a paper and for a spreadsheet.

use std::path::Path;

use anyhow::Result;

use super::{Cell, Change, Comparison, Difference, Estimate, Row, Score};
use crate::report::table::{Table, markdown};
use crate::sheet::{as_text_cell, csv_with};

/// What a comparison can be written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum TableFormat {
    /// Two tables and their notes, lined up so that they also read well as they are.
    Markdown,
    /// One row for each figure, as fractions.
    Csv,
    /// Two tables in the style of the booktabs package.
    Latex,
}

impl TableFormat {
    /// The one that a file's name asks for, if it asks for one.
    pub fn of_file(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "md" => Some(Self::Markdown),
            "csv" => Some(Self::Csv),
            "tex" => Some(Self::Latex),
            _ => None,
        }
    }
}

impl Estimate {
    /// In points, with its interval.
    fn text(self, is_signed: bool) -> String {
        let points = |fraction: f64| match (1000.0 * fraction).round() / 10.0 {
            0.0 => "0.0".into(),
            points if is_signed => format!("{points:+.1}").replace('-', "−"),
            points => format!("{points:.1}"),
        };
        let interval = self.interval.map(|[low, high]| format!(" [{}, {}]", points(low), points(high)));
        points(self.value) + &interval.unwrap_or_default()
    }
}

impl Row {
    fn name(&self) -> String {
        format!("{}{}", self.model, if self.has_seen { "*" } else { "" })
    }

    fn labels(&self) -> String {
        if self.trained_on.is_empty() { "unknown".into() } else { self.trained_on.clone() }
    }
}

impl Comparison {
    /// The scores and, if there are any, their differences.
    pub fn tables(&self) -> Vec<Table> {
        let has_seeds = self.rows.iter().any(|row| row.seeds > 1);
        let mut titles = Vec::from_iter(has_seeds.then(|| "Seeds".to_owned()));
        for name in &self.versions {
            titles.push(format!("Tested on {name}"));
            titles.extend(has_seeds.then(|| "Seeds' range".into()));
        }
        let scores = self.rows.iter().map(|row| {
            let figures = row.scores.iter().flat_map(|&Score { estimate, spread: [least, most], .. }| {
                let spread =
                    if row.seeds > 1 { format!("{:.1} to {:.1}", 100.0 * least, 100.0 * most) } else { String::new() };
                [estimate.text(false)].into_iter().chain(has_seeds.then_some(spread))
            });
            let seeds = has_seeds.then(|| row.seeds.to_string());
            [row.name(), row.labels()].into_iter().chain(seeds).chain(figures).collect()
        });
        let titles = Vec::from_iter(titles.iter().map(String::as_str));
        let scores = Table::new("Accuracy", &["Model", "Trained on"], &titles, scores);

        let differences = self.differences.iter().map(|Difference { change, from, to, estimate, p_value }| {
            let [before, after] = [from, to].map(|&(row, version)| {
                [self.rows[row].name(), self.rows[row].labels(), self.versions[version].clone()]
            });
            let parts = before
                .into_iter()
                .zip(after)
                .map(|(before, after)| if before == after { after } else { format!("{before} → {after}") });
            let p_value = if *p_value < 0.001 { "<0.001".into() } else { format!("{p_value:.3}") };
            [change.to_string()].into_iter().chain(parts).chain([estimate.text(true), p_value]).collect()
        });
        let differences =
            Table::new("Differences", &["Change", "Model", "Trained on", "Tested on"], &["Points", "p"], differences);
        [scores].into_iter().chain((!self.differences.is_empty()).then_some(differences)).collect()
    }

    /// The contents of a file.
    pub fn to_text(&self, format: TableFormat) -> Result<String> {
        let notes = self.notes.iter().chain(&self.caveats);
        let parts = match format {
            TableFormat::Csv => return self.to_csv(),
            TableFormat::Markdown => {
                Vec::from_iter(self.tables().iter().map(Table::markdown).chain(notes.map(|note| markdown(note) + "\n")))
            }
            TableFormat::Latex => {
                let captions = [
                    Vec::from_iter(notes.map(String::as_str)).join(" "),
                    "Differences between those accuracies, in points.".into(),
                ];
                self.tables().iter().zip(captions).map(|(table, caption)| table.latex(&caption)).collect()
            }
        };
        Ok(parts.join("\n"))
    }

    fn to_csv(&self) -> Result<String> {
        let mut csv = csv_with(
            "kind,model,trained_on,tested_on,against_model,against_trained_on,against_tested_on,value,low,high,p_value,\
             seeds,seed_min,seed_max,trained_on_these,clips,excluded,unpredicted",
        )?;
        let scores = (0..self.rows.len()).flat_map(|row| (0..self.versions.len()).map(move |version| (row, version)));
        let scores = scores.map(|cell| (cell, self.rows[cell.0].scores[cell.1].estimate, None::<(Change, Cell, f64)>));
        let differences = self.differences.iter().map(|difference| {
            (difference.to, difference.estimate, Some((difference.change, difference.from, difference.p_value)))
        });
        for (cell, Estimate { value, interval }, against) in scores.chain(differences) {
            let names = |(row, version): Cell| {
                [&self.rows[row].model, &self.rows[row].trained_on, &self.versions[version]]
                    .map(|name| as_text_cell(name))
            };
            let (row, ends) = (&self.rows[cell.0], |ends: Option<[f64; 2]>| [0, 1].map(|end| Some(ends?[end])));
            csv.serialize((
                against.map_or("score".into(), |(change, ..)| change.to_string().to_lowercase()),
                (names(cell), against.map(|(_, from, _)| names(from)).unwrap_or_default()),
                (value, ends(interval), against.map(|(.., p_value)| p_value)),
                (row.seeds, ends(against.is_none().then_some(row.scores[cell.1].spread))),
                row.has_seen || against.is_some_and(|(_, (other, _), _)| self.rows[other].has_seen),
                (self.clips, self.excluded, self.unpredicted),
            ))?;
        }
        Ok(String::from_utf8(csv.into_inner()?)?)
    }
}

//! CSV files as spreadsheets save and open them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::files::{Problem, first_of_each, read_each, read_text};

/// How far down a file its header may be, below titles and empty rows.
const MAX_HEADER_ROW: usize = 50;

/// Whether a spreadsheet would run it, or take it for a number or a date and save it otherwise.
fn would_change(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    let is_numeric = text.starts_with(|first: char| first.is_ascii_digit() || first == '.')
        && text.chars().all(|letter| letter.is_ascii_digit() || ".,:/%-+eET ".contains(letter));
    text.starts_with(['=', '+', '-', '@', '#', '\t', '\r'])
        || (is_numeric && text.parse::<u32>().ok().is_none_or(|number| number.to_string() != text))
        || ["true", "false"].iter().any(|truth| text.eq_ignore_ascii_case(truth))
}

/// Someone's text as a cell that no spreadsheet will run or rewrite.
pub fn as_text_cell(text: &str) -> Cow<'_, str> {
    if would_change(text) { format!("'{text}").into() } else { text.into() }
}

/// The inverse of [`as_text_cell`].
pub fn from_text_cell(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| would_change(text)).unwrap_or(cell)
}

/// A CSV in memory, whose first row is the comma-separated `header`.
pub fn csv_with(header: &str) -> csv::Result<csv::Writer<Vec<u8>>> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(header.split(',')).map(|()| csv)
}

/// The rows below a CSV's header.
pub struct Sheet {
    path: PathBuf,
    text: String,
    separator: u8,
    header: Vec<String>,
    /// How many rows there are down to the header, itself included.
    skipped: usize,
}

fn column_names(row: &csv::StringRecord) -> impl Iterator<Item = String> {
    row.iter().map(|cell| cell.trim().to_lowercase())
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::StringRecord> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    reader.into_records().map_while(Result::ok)
}

impl Sheet {
    /// The header is the first row that has all the `required` columns, under whichever
    /// separator makes it so. Neither they nor the `optional` ones may be there twice.
    pub fn read(path: &Path, required: &[&str], optional: &[&str]) -> Result<Self, Problem> {
        let text = read_text(path)?;
        let header = |separator| {
            let has_all =
                |(_, names): &(usize, Vec<String>)| required.iter().all(|name| names.iter().any(|other| other == name));
            let rows = records(&text, separator).take(MAX_HEADER_ROW).map(|row| column_names(&row).collect::<Vec<_>>());
            (1..).zip(rows).find(has_all).map(|(skipped, header)| (separator, skipped, header))
        };
        let missing = || Problem::new(path, format!("found no header row with the columns {}", required.join(", ")));
        let (separator, skipped, header) = b",;\t|".iter().copied().find_map(header).ok_or_else(missing)?;
        match required.iter().chain(optional).find(|name| header.iter().filter(|other| other == name).count() > 1) {
            Some(twice) => Err(Problem::new(path, format!("two columns are called {twice}; rename one"))),
            None => Ok(Self { path: path.into(), text, separator, header, skipped }),
        }
    }

    /// Parses each row into a key and what is said about it. Empty rows and repeats of the header are left out.
    /// Rows that fail, or contradict an earlier one, go to `problems`.
    pub fn by_key<K: Copy + Ord + Display, V: PartialEq>(
        &self,
        problems: &mut Vec<Problem>,
        parse: impl Fn(&csv::StringRecord) -> Result<(K, V), String>,
    ) -> BTreeMap<K, V> {
        let is_header = |row: &csv::StringRecord| column_names(row).eq(self.header.iter().cloned());
        let has_data = |row: &csv::StringRecord| row.iter().any(|cell| !cell.trim().is_empty()) && !is_header(row);
        let rows = records(&self.text, self.separator).skip(self.skipped).filter(has_data);
        let mut parsed = Vec::new();
        read_each(&self.path, rows.map(|row| (first_line(&self.text, &row), row)), problems, |line, row| {
            if self.is_left_open(&row) {
                return Err("a quotation mark opens here and is never closed".into());
            }
            if row.iter().skip(self.header.len()).any(|cell| !cell.trim().is_empty()) {
                return Err(format!(
                    "this row has more cells than the header; put quotes around text that has a {:?}",
                    char::from(self.separator)
                ));
            }
            parse(&row).map(|row| parsed.push((line, row)))
        });
        let firsts = first_of_each(&self.path, parsed, |&(key, _)| key, |(key, _)| key.to_string(), problems);
        firsts.into_iter().map(|(_, row)| row).collect()
    }

    /// The csv crate ends an open quotation at the end of the file, and so hides every row after it.
    fn is_left_open(&self, row: &csv::StringRecord) -> bool {
        let rest = || &self.text[row.position().map_or(0, |position| position.byte() as usize)..];
        row.iter().next_back().is_some_and(|last| last.ends_with('\n'))
            && records(rest(), self.separator).nth(1).is_none()
            && rest().matches('"').count() % 2 == 1
    }

    /// The columns' names, in lower case.
    pub fn columns(&self) -> &[String] {
        &self.header
    }

    /// A row's cell in the named column; none if the sheet has no such column.
    pub fn cell<'a>(&self, row: &'a csv::StringRecord, column: &str) -> Option<&'a str> {
        self.header.iter().position(|name| name == column).map(|index| row.get(index).unwrap_or_default())
    }
}

/// The csv crate gives the position before any empty lines that it skipped to reach a record.
fn first_line(text: &str, row: &csv::StringRecord) -> usize {
    let Some(position) = row.position() else { return 1 };
    let skipped = text.as_bytes().iter().skip(position.byte() as usize).take_while(|&&byte| byte == b'\n');
    position.line() as usize + skipped.count()
}

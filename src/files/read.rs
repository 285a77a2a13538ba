//! Reading text as people save it, within limits that no real file comes near.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::Problem;
use crate::words::number;

/// The largest text file. All the real benchmark's annotations together are 2 MiB.
pub const MAX_TEXT_BYTES: u64 = 64 << 20;
/// The most lines in one.
const MAX_LINES: usize = 1_000_000;
/// The longest of them.
const MAX_LINE_BYTES: usize = 1 << 20;
/// A file with this many bad lines is of some other kind, and is not read any further.
pub const MAX_BAD_LINES: usize = 1000;

/// Fails if a file has more than `most` bytes, which is a whole number of MiB.
pub fn check_size(path: &Path, most: u64) -> Result<(), Problem> {
    path.metadata().and_then(|metadata| within_size(metadata.len(), most)).map_err(|error| Problem::new(path, error))
}

/// The same for a size that is known.
pub fn within_size(bytes: u64, most: u64) -> io::Result<()> {
    let too_large = || io::Error::other(format!("larger than the limit of {} MiB", number((most >> 20) as usize)));
    if bytes > most { Err(too_large()) } else { Ok(()) }
}

/// Reads a file of at most so many bytes.
pub fn read_bytes(path: &Path, most: u64) -> Result<Vec<u8>, Problem> {
    let read = || {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        within_size(length, most)?;
        let mut bytes = Vec::with_capacity(length as usize);
        // A pipe or a device has no length.
        file.take(most + 1).read_to_end(&mut bytes)?;
        within_size(bytes.len() as u64, most).map(|()| bytes)
    };
    read().map_err(|error| Problem::new(path, error))
}

/// UTF-8, or whatever a byte order mark announces.
pub(super) fn decode(path: &Path, most: u64) -> Result<String, Problem> {
    let bytes = read_bytes(path, most)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let flaw = if is_malformed { text.find(char::REPLACEMENT_CHARACTER) } else { text.find('\0') };
    match flaw.map(|at| text[..at].matches('\n').count() + 1) {
        Some(line) => Err(Problem::at(path, line, "this is not UTF-8 text; save the file as UTF-8")),
        None => Ok(text.into_owned()),
    }
}

/// Reads lines of text, each of which then ends in `\n`.
pub fn read_text(path: &Path) -> Result<String, Problem> {
    let text = decode(path, MAX_TEXT_BYTES)?;
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let mut plain = String::with_capacity(text.len() + 1);
    for (line, content) in (1..).zip(lines) {
        if line > MAX_LINES {
            return Err(Problem::new(path, format!("longer than the limit of {} lines", number(MAX_LINES))));
        }
        if content.len() > MAX_LINE_BYTES {
            let message = format!("this line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20);
            return Err(Problem::at(path, line, message));
        }
        plain.extend([content, "\n"]);
    }
    Ok(plain)
}

/// Reads a JSON file. serde_json refuses what is nested more than 128 deep.
pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, Problem> {
    serde_json::from_str(&decode(path, MAX_TEXT_BYTES)?).map_err(|error| Problem::at(path, error.line(), error))
}

/// Does `read` on each numbered row. Those that fail go to `problems`, and do not stop the rest.
pub fn read_each<R>(
    path: &Path,
    rows: impl Iterator<Item = (usize, R)>,
    problems: &mut Vec<Problem>,
    mut read: impl FnMut(usize, R) -> Result<(), String>,
) {
    let mut failures = rows.filter_map(|(line, row)| Some((line, read(line, row).err()?)));
    problems.extend(failures.by_ref().take(MAX_BAD_LINES).map(|(line, message)| Problem::at(path, line, message)));
    let enough = || format!("after {} bad lines, the rest is not read; is this the right file?", number(MAX_BAD_LINES));
    problems.extend(failures.next().map(|(line, _)| Problem::at(path, line, enough())));
}

/// Parses the words of each line that is not blank, as [`read_each`] does, and gives the results with their lines' numbers.
pub fn parse_lines<T>(
    path: &Path,
    problems: &mut Vec<Problem>,
    mut parse: impl FnMut(&[&str]) -> Result<T, String>,
) -> Vec<(usize, T)> {
    let text = read_text(path).unwrap_or_else(|problem| {
        problems.push(problem);
        String::new()
    });
    let (mut parsed, mut words) = (Vec::new(), Vec::new());
    read_each(path, (1..).zip(text.lines()), problems, |line, content| {
        words.clear();
        words.extend(content.split_whitespace());
        // As a spreadsheet saves such a file.
        if let [row] = words[..] {
            words = row.split(if row.contains(';') { ';' } else { ',' }).filter(|cell| !cell.is_empty()).collect();
        }
        words.iter_mut().for_each(|word| *word = word.trim_matches('"'));
        if !words.is_empty() {
            parsed.push((line, parse(&words)?));
        }
        Ok(())
    });
    parsed
}

/// Of numbered rows that have the same key, keeps the first, in the order of the keys. A later one that
/// differs from it goes to `problems`, with the `subject` that they disagree about.
pub fn first_of_each<T: PartialEq, K: Ord>(
    path: &Path,
    rows: Vec<(usize, T)>,
    key: impl Fn(&T) -> K,
    subject: impl Fn(&T) -> String,
    problems: &mut Vec<Problem>,
) -> Vec<(usize, T)> {
    let mut firsts = BTreeMap::new();
    read_each(path, rows.into_iter(), problems, |line, row| match firsts.entry(key(&row)) {
        Entry::Vacant(entry) => Ok(_ = entry.insert((line, row))),
        Entry::Occupied(first) if first.get().1 == row => Ok(()),
        Entry::Occupied(first) => Err(format!("line {} says something else about {}", first.get().0, subject(&row))),
    });
    firsts.into_values().collect()
}

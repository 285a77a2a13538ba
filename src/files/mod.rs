//! Reading and writing whole files, and saying where one is wrong.

mod read;
mod write;
mod yaml;

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

pub use self::read::{
    MAX_BAD_LINES, MAX_TEXT_BYTES, check_size, first_of_each, parse_lines, read_bytes, read_each, read_json, read_text,
    within_size,
};
pub use self::write::{
    check_whole, check_writable, entries, folder_of, is_absent_or_empty, rewrite_folder, sweep_staging, sync_folder,
    write_folder, write_whole, write_whole_with,
};
pub use self::yaml::{MAX_YAML_BYTES, Yaml, fold_case};

/// Whether a name ends in one of these, in any letter case.
pub fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension().is_some_and(|extension| known.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// Something wrong with a file, and its place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
pub struct Problem {
    /// The file or folder.
    #[serde(serialize_with = "serialize_path")]
    pub file: PathBuf,
    /// Counted from 1; absent when the whole file is meant.
    pub line: Option<usize>,
    /// What is wrong and, where possible, what to do.
    pub message: String,
}

impl Problem {
    /// A problem with a whole file.
    pub fn new(file: &Path, message: impl ToString) -> Self {
        Self { file: file.to_owned(), line: None, message: message.to_string() }
    }

    /// A problem with one line.
    pub fn at(file: &Path, line: usize, message: impl ToString) -> Self {
        Self { line: Some(line), ..Self::new(file, message) }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        write!(f, ": {}", self.message)
    }
}

fn serialize_path<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// Quotes a piece of someone's file in a message, cut short if it is long.
pub fn quoted(text: &str) -> String {
    const SHOWN: usize = 40;
    let shown: String = text.chars().take(SHOWN).collect();
    let cut = if shown.len() < text.len() { "…" } else { "" };
    format!("\"{}{cut}\"", shown.escape_debug())
}

/// Lets serde store these types as their `Display` writes them and their `FromStr` reads them.
macro_rules! stored_as_text {
    ($($name:ty),*) => {$(
        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(id: $name) -> Self {
                id.to_string()
            }
        }
    )*};
}
pub(crate) use stored_as_text;

//! Reading one relabel file, and then only what is appended to it.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::de::DeserializeOwned;

use super::format::{Event, Header};
use super::{Action, ActionId, Deed};
use crate::dataset::Profile;
use crate::files::{MAX_BAD_LINES, Problem, within_size};

/// The longest line of a relabel file; the largest assignment fits.
const MAX_LINE_BYTES: u64 = 8 << 20;
/// About four million events.
const MAX_BYTES: u64 = 1 << 30;

/// What has changed in one file since it was last read.
#[derive(Debug, Default)]
pub struct News {
    /// The file's name.
    pub file: String,
    /// The file was replaced or removed, so all that was read from it before is void.
    pub restarted: bool,
    /// Whole actions, in the file's order.
    pub actions: Vec<Action>,
    /// All that is now known to be wrong with the file.
    pub problems: Vec<Problem>,
}

/// A place in a file, up to which everything is either a whole action or reported damage.
/// What lies beyond is an unfinished tail.
#[derive(Clone, Debug, Default)]
pub struct Reader {
    path: PathBuf,
    /// The number of settled bytes.
    pub offset: u64,
    /// The last settled line, by which a replaced file is told from an appended one.
    last_line: Vec<u8>,
    newlines: usize,
    has_header: bool,
    /// The header, or too much damage, forbids reading or writing any more of this file.
    pub refused: bool,
    pub last_action: Option<ActionId>,
    pub problems: Vec<Problem>,
    stamp: Option<(u64, Option<SystemTime>)>,
}

/// An action whose last part has not been seen yet.
struct Unfinished {
    action: Action,
    of: usize,
    first_line: usize,
}

enum LineError {
    /// The line stops short, as when a write is cut off.
    Torn,
    Damaged(String),
}

fn stamp(metadata: &Metadata) -> Option<(u64, Option<SystemTime>)> {
    Some((metadata.len(), metadata.modified().ok()))
}

impl Reader {
    pub fn new(path: PathBuf) -> Self {
        Self { path, ..Self::default() }
    }

    pub fn is_up_to_date(&self) -> bool {
        self.path.metadata().is_ok_and(|metadata| stamp(&metadata) == self.stamp)
    }

    /// Whether a line appended at [`Reader::offset`] needs a newline before it.
    pub fn ends_mid_line(&self) -> bool {
        self.last_line.last().is_some_and(|&byte| byte != b'\n')
    }

    pub fn needs_header(&self) -> bool {
        !self.has_header
    }

    /// After a failure the reader is as it was, so the next call reports all that this one would have.
    pub fn catch_up(&mut self, mut file: &File, profile: &Profile) -> io::Result<News> {
        let metadata = file.metadata()?;
        within_size(metadata.len(), MAX_BYTES)?;
        let now = stamp(&metadata);
        let restarted = self.stamp.is_some() && now != self.stamp && !self.was_only_appended_to(file)?;
        let mut ahead = if restarted { Self::new(self.path.clone()) } else { self.clone() };
        file.seek(SeekFrom::Start(ahead.offset))?;
        let actions = ahead.read_on(BufReader::new(file), profile)?;
        *self = Self { stamp: now, ..ahead };
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(News { file: name, restarted, actions, problems: self.problems.clone() })
    }

    fn was_only_appended_to(&self, mut file: &File) -> io::Result<bool> {
        // A file with problems may have been mended anywhere.
        if !self.problems.is_empty() || file.metadata()?.len() <= self.offset {
            return Ok(false);
        }
        let mut line = vec![0; self.last_line.len()];
        file.seek(SeekFrom::Start(self.offset - line.len() as u64))?;
        file.read_exact(&mut line)?;
        Ok(line == self.last_line)
    }

    fn read_on(&mut self, mut source: impl BufRead, profile: &Profile) -> io::Result<Vec<Action>> {
        let mut actions = Vec::new();
        let mut unfinished = None;
        let (mut offset, mut newlines) = (self.offset, self.newlines);
        let mut line = Vec::new();
        while !self.refused {
            line.clear();
            if source.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? == 0 {
                break;
            }
            let number = newlines + 1;
            offset += line.len() as u64;
            newlines += usize::from(line.ends_with(b"\n"));
            match self.read_line(&line, number, &mut unfinished, profile) {
                Ok(action) => actions.extend(action),
                Err(LineError::Torn) => break,
                Err(LineError::Damaged(message)) => {
                    self.problems.push(Problem::at(&self.path, number, message));
                    self.refused = !self.has_header || line.len() as u64 == MAX_LINE_BYTES;
                    unfinished = None;
                }
            }
            if self.problems.len() >= MAX_BAD_LINES {
                let message = "there is so much damage that nothing after this line is read";
                self.problems.insert(0, Problem::at(&self.path, number, message));
                self.refused = true;
            }
            if unfinished.is_none() {
                (self.offset, self.newlines) = (offset, newlines);
                self.last_line.clone_from(&line);
            }
        }
        self.last_action = actions.last().map(|action| action.id).or(self.last_action);
        Ok(actions)
    }

    /// Gives an action if this line completes one.
    fn read_line(
        &mut self,
        line: &[u8],
        number: usize,
        unfinished: &mut Option<Unfinished>,
        profile: &Profile,
    ) -> Result<Option<Action>, LineError> {
        if line.len() as u64 == MAX_LINE_BYTES {
            return Err(LineError::Damaged(format!("this line is longer than the limit of {MAX_LINE_BYTES} bytes")));
        }
        if line.trim_ascii().is_empty() {
            return Ok(None);
        }
        if !self.has_header {
            let header: Header =
                parse(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line), "a relabel file's header")?;
            header.check(profile).map_err(LineError::Damaged)?;
            self.has_header = true;
            return Ok(None);
        }
        let event: Event = parse(line, "an event")?;
        let (part, of) = (event.id.part, event.of);
        let action = event.into_action(profile).map_err(LineError::Damaged)?;
        let joined = match (unfinished.take(), part) {
            (Some(mut so_far), _) if so_far.continues_with(&action, part, of) => {
                if let (Deed::Decide(decisions, edits), Deed::Decide(decision, edit)) =
                    (&mut so_far.action.deed, action.deed)
                {
                    decisions.extend(decision);
                    edits.extend(edit);
                }
                so_far
            }
            (abandoned, 1) if of >= 1 => {
                let message = "the action that starts here is incomplete";
                self.problems.extend(abandoned.map(|so_far| Problem::at(&self.path, so_far.first_line, message)));
                Unfinished { action, of, first_line: number }
            }
            _ => {
                let message = format!("this is part {part} of an action whose earlier parts are missing");
                return Err(LineError::Damaged(message));
            }
        };
        if part == of {
            return Ok(Some(joined.action));
        }
        *unfinished = Some(joined);
        Ok(None)
    }
}

impl Unfinished {
    fn continues_with(&self, next: &Action, part: usize, of: usize) -> bool {
        let (decisions, edits) = (self.action.decisions().len(), self.action.edits().len());
        self.action.id == next.id
            && self.of == of
            && decisions + edits + 1 == part
            && (edits == 0 || next.decisions().is_empty())
    }
}

fn parse<T: DeserializeOwned>(line: &[u8], what: &str) -> Result<T, LineError> {
    serde_json::from_slice(line).map_err(|error| {
        // After a power cut, some file systems leave zeros where the last write should be.
        if !line.ends_with(b"\n") && (error.is_eof() || line.ends_with(&[0])) {
            return LineError::Torn;
        }
        let cause = error.to_string();
        let cause = cause.split(" at line ").next().unwrap_or_default();
        LineError::Damaged(format!("this is not {what} ({cause}); mend the line, or restore the file from a copy"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_read_loses_no_news() -> anyhow::Result<()> {
        let (folder, profile) = (tempfile::tempdir()?, Profile::volleyball());
        let path = folder.path().join("ana.jsonl");
        let mut reader = Reader::new(path.clone());
        std::fs::write(&path, Header::line(&profile, "annabel")?)?;
        assert!(!reader.catch_up(&File::open(&path)?, &profile)?.restarted);

        std::fs::write(&path, Header::line(&profile, "ana")?)?;
        let unreadable = File::options().write(true).open(&path)?;
        assert!(reader.catch_up(&unreadable, &profile).is_err());
        assert!(reader.catch_up(&File::open(&path)?, &profile)?.restarted);
        Ok(())
    }
}

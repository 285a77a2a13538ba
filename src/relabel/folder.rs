//! A folder of relabel files: reading everyone's, and appending to one's own.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::format::{Header, action_lines};
use super::reader::{News, Reader};
use super::{Action, ActionId};
use crate::dataset::Profile;
use crate::files::{Problem, sync_folder, write_whole};

const EXTENSION: &str = "jsonl";

/// Who is deciding, and on which installation of Sideout. Each pair has a file of its own,
/// so that no two machines ever write the same file.
#[derive(Clone, Debug)]
pub struct Annotator {
    /// The name that others see.
    pub name: String,
    /// A random id, kept in the user's settings.
    pub installation: String,
}

impl Annotator {
    /// The name's letters, for people, and a hash that keeps any two annotators apart.
    pub fn file_name(&self) -> String {
        let letter = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
        let letters: String = self.name.chars().take(32).map(letter).collect();
        let hash = Sha256::digest(format!("{}\n{}", self.installation, self.name));
        format!("{letters}-{}.{EXTENSION}", hex::encode(&hash[..5]))
    }
}

/// When an append may go ahead.
#[derive(Clone, Copy, Debug)]
pub enum Precondition {
    /// Always.
    None,
    /// Only if this is still the last action in the annotator's file.
    Follows(Option<ActionId>),
}

/// Why an action was not saved.
#[derive(Debug, thiserror::Error)]
pub enum AppendError {
    /// Another process wrote first, so the action should be thought through again.
    #[error("another process changed the relabel file first")]
    Overtaken,
    /// The folder or the disk refused.
    #[error("could not write to {}: {cause}", folder.display())]
    Unwritable {
        /// The relabel folder.
        folder: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The annotator's own file is not one that may be added to.
    #[error(transparent)]
    Refused(Problem),
}

/// The relabel files of one dataset. It holds no lock and no open file between calls.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    /// The nearest folder on the path that has been seen to exist. If it goes, the dataset
    /// was moved or unmounted, and making it anew would strand decisions.
    foothold: PathBuf,
    profile: Arc<Profile>,
    annotator: Annotator,
    readers: BTreeMap<String, Reader>,
    unreported: Vec<News>,
}

impl Folder {
    /// The folder need not exist yet: it is made at the first append.
    pub fn new(path: &Path, profile: Arc<Profile>, annotator: Annotator) -> Self {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let foothold = path.ancestors().find(|folder| folder.exists()).unwrap_or(&path).to_owned();
        Self { path, foothold, profile, annotator, readers: BTreeMap::new(), unreported: Vec::new() }
    }

    /// Says that the folder has held decisions, so that its absence is a problem.
    pub fn expect_to_exist(&mut self) {
        self.foothold.clone_from(&self.path);
    }

    fn check_foothold(&self) -> io::Result<()> {
        if self.foothold.exists() { Ok(()) } else { Err(io::Error::other("the folder has been moved or removed")) }
    }

    /// Whether a file of this name would be taken for a relabel file.
    pub fn would_read(path: &Path) -> bool {
        // macOS leaves `._name` beside each file on shared drives.
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        !is_hidden && path.extension().is_some_and(|extension| extension == EXTENSION)
    }

    /// Reads whatever has changed since the last call, one's own appends included.
    pub fn read_news(&mut self) -> Vec<News> {
        let mut news = std::mem::take(&mut self.unreported);
        let names = match self.check_foothold().and_then(|()| file_names(&self.path)) {
            Ok(names) => names,
            Err(error) => {
                // It stands in for a file with no name, so it is reported once, and goes when the folder is back.
                if self.readers.insert(String::new(), Reader::default()).is_none() {
                    news.push(News { problems: vec![Problem::new(&self.path, error)], ..News::default() });
                }
                return news;
            }
        };
        if !names.is_empty() {
            self.expect_to_exist();
        }
        let gone = self.readers.extract_if(.., |name, _| !names.contains(name));
        news.extend(gone.map(|(file, _)| News { file, restarted: true, ..News::default() }));
        for name in names {
            self.readers.entry(name).or_insert_with_key(|name| Reader::new(self.path.join(name)));
        }
        let (folder, profile) = (&self.path, &*self.profile);
        let behind = Vec::from_iter(self.readers.iter_mut().filter(|(_, reader)| !reader.is_up_to_date()));
        news.par_extend(behind.into_par_iter().map(|(name, reader)| {
            let path = folder.join(name);
            let read = open_shared(&path).and_then(|file| reader.catch_up(&file, profile));
            read.unwrap_or_else(|error| News {
                file: name.clone(),
                problems: vec![Problem::new(&path, error)],
                ..News::default()
            })
        }));
        news
    }

    /// Brings the relabel files of one folder into another. A file that is there already is
    /// replaced only by a continuation of itself.
    pub fn copy_files(from: &Path, to: &Path) -> Result<(), Problem> {
        fs::create_dir_all(to).map_err(|error| Problem::new(to, error))?;
        for name in file_names(from).map_err(|error| Problem::new(from, error))? {
            let (source, target) = (from.join(&name), to.join(&name));
            let read = |path: &Path| {
                let mut bytes = Vec::new();
                let read = open_shared(path).and_then(|mut file| file.read_to_end(&mut bytes));
                read.map(|_| bytes).map_err(|error| Problem::new(path, error))
            };
            let (new, old) = (read(&source)?, if target.exists() { read(&target)? } else { Vec::new() });
            if old.starts_with(&new) {
                continue;
            }
            if !new.starts_with(&old) {
                return Err(Problem::new(&target, "other decisions are there under this name; choose another folder"));
            }
            write_whole(&target, &new)?;
        }
        Ok(())
    }

    /// Appends an action to the annotator's file, and syncs it to disk.
    pub fn append(&mut self, action: &Action, precondition: Precondition) -> Result<(), AppendError> {
        let folder = self.path.clone();
        let unwritable = |cause| AppendError::Unwritable { folder: folder.clone(), cause };
        let name = self.annotator.file_name();
        let path = self.path.join(&name);
        let file = self.open_locked(&path).map_err(unwritable)?;
        let reader = self.readers.entry(name).or_insert_with(|| Reader::new(path));
        self.unreported.push(reader.catch_up(&file, &self.profile).map_err(unwritable)?);
        if let Some(problem) = reader.problems.last().filter(|_| reader.refused) {
            return Err(AppendError::Refused(problem.clone()));
        }
        if matches!(precondition, Precondition::Follows(last) if last != reader.last_action) {
            return Err(AppendError::Overtaken);
        }

        let write = |mut file: &File| -> io::Result<()> {
            let mut bytes = if reader.ends_mid_line() { b"\n".to_vec() } else { Vec::new() };
            if reader.needs_header() {
                bytes.extend(Header::line(&self.profile, &self.annotator.name)?);
            }
            bytes.extend(action_lines(action, &self.profile)?);
            // Whatever lies past the last whole action was never acknowledged.
            file.set_len(reader.offset)?;
            file.seek(SeekFrom::End(0))?;
            file.write_all(&bytes)?;
            file.sync_data()
        };
        if let Err(cause) = write(&file) {
            let _ = file.set_len(reader.offset);
            return Err(unwritable(cause));
        }
        if reader.needs_header() {
            self.path.ancestors().take(2).for_each(sync_folder);
        }
        // Read back under the lock, so that this action is reported whatever becomes of the file.
        self.unreported.extend(reader.catch_up(&file, &self.profile).ok());
        self.expect_to_exist();
        Ok(())
    }

    fn open_locked(&self, path: &Path) -> io::Result<File> {
        self.check_foothold()?;
        fs::create_dir_all(&self.path)?;
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        file.lock()?;
        Ok(file)
    }
}

/// Waits for any append to end, during which Windows would refuse to read.
fn open_shared(path: &Path) -> io::Result<File> {
    let file = File::open(path)?;
    // A half-written action is never taken for a whole one, so a file system without locks is no obstacle.
    let _ = file.lock_shared();
    Ok(file)
}

fn file_names(folder: &Path) -> io::Result<Vec<String>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let names = names.collect::<io::Result<Vec<_>>>()?;
    Ok(names.into_iter().filter(|name| Folder::would_read(Path::new(name))).collect())
}

//! Writing files and folders whole, or not at all.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::Problem;

const STAGING_PREFIX: &str = ".sideout-staging-";
/// Lies in a folder for the moment in which its files are being replaced one by one. It lists the new ones.
const HALF_WRITTEN: &str = "HALF-WRITTEN.txt";
const WHY_HALF_WRITTEN: &str = "Sideout was stopped while writing this folder, so some of its files are old or missing";

/// Replaces `path` with `bytes`, whole or not at all, making its folder if need be.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<(), Problem> {
    write_whole_with(path, |file| file.write_all(bytes))
}

/// As [`write_whole`], with whatever `fill` writes.
pub fn write_whole_with(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), Problem> {
    let write = || -> io::Result<()> {
        let folder = folder_of(path);
        fs::create_dir_all(folder)?;
        // Made like any other file, so that it gets the user's usual permissions.
        let mut file =
            tempfile::Builder::new().prefix(STAGING_PREFIX).make_in(folder, |name| File::create_new(name))?;
        fill(file.as_file_mut())?;
        file.as_file().sync_all()?;
        // Unlike tempfile's `persist`, this can replace a file that someone has open on Windows.
        fs::rename(file.path(), path)?;
        file.disable_cleanup(true);
        sync_folder(folder);
        Ok(())
    };
    write().map_err(|error| unwritable(path, error))
}

/// A new file outlasts a power cut only if the folder that names it does. Not every system can sync one.
pub fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// What is in a folder; nothing, if it cannot be read.
pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_staging(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(STAGING_PREFIX))
}

/// Whether the Finder or Explorer made it, merely on showing its folder.
fn is_litter(path: &Path) -> bool {
    [".DS_Store", "desktop.ini", "Thumbs.db"].iter().any(|name| path.ends_with(name))
}

/// The files under a folder that anyone would miss, by their paths from it.
fn files_under(folder: &Path) -> BTreeSet<PathBuf> {
    let within = |entry: PathBuf| {
        let name = PathBuf::from(entry.file_name().unwrap_or_default());
        match entry.is_dir() && !entry.is_symlink() {
            true => files_under(&entry).iter().map(|path| name.join(path)).collect(),
            false => vec![name],
        }
    };
    entries(folder).filter(|entry| !is_staging(entry) && !is_litter(entry)).flat_map(within).collect()
}

/// The files that a stopped [`write_folder`] has added to a folder, and those that it has not.
fn added_and_others(folder: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let notice = fs::read_to_string(folder.join(HALF_WRITTEN)).unwrap_or_default();
    let listed = BTreeSet::from_iter(notice.lines().map(Path::new));
    files_under(folder).into_iter().filter(|file| file != HALF_WRITTEN).partition(|file| listed.contains(&**file))
}

/// Whether nothing would be lost by filling `folder`. What was half written is there to be written again.
pub fn is_absent_or_empty(folder: &Path) -> bool {
    !folder.exists()
        || (check_whole(folder).is_err() && added_and_others(folder).1.is_empty())
        || (fs::read_dir(folder).is_ok() && entries(folder).all(|entry| is_staging(&entry) || is_litter(&entry)))
}

/// Fails if [`write_folder`] was stopped in the middle of replacing this folder's files.
pub fn check_whole(folder: &Path) -> Result<(), Problem> {
    let stopped = || Problem::new(folder, format!("{WHY_HALF_WRITTEN}; write it again"));
    if folder.join(HALF_WRITTEN).exists() { Err(stopped()) } else { Ok(()) }
}

fn unwritable(path: &Path, error: io::Error) -> Problem {
    Problem::new(path, format!("could not be written: {error}"))
}

/// A temporary folder from which things can be moved to `folder`.
fn staging_for(folder: &Path) -> Result<TempDir, Problem> {
    let place = if folder.is_dir() { folder } else { folder_of(folder) };
    let staging =
        fs::create_dir_all(place).and_then(|()| tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(place));
    staging.map_err(|error| unwritable(folder, error))
}

/// Deletes the temporary folders that a killed process has left in `folder`.
pub fn sweep_staging(folder: &Path) {
    entries(folder).filter(|entry| is_staging(entry)).for_each(|entry| _ = fs::remove_dir_all(entry));
}

/// Fails now if [`write_folder`] would.
pub fn check_writable(folder: &Path) -> Result<(), Problem> {
    staging_for(folder).map(drop)
}

/// Fills a temporary folder and then moves its contents to `folder`,
/// so that work which fails or is cancelled leaves nothing there.
pub fn write_folder<T>(folder: &Path, fill: impl FnOnce(&Path) -> anyhow::Result<T>) -> anyhow::Result<T> {
    rewrite_folder(folder, &[], fill)
}

/// The same, for a folder from which some `stale` files are to go.
pub fn rewrite_folder<T>(
    folder: &Path,
    stale: &[PathBuf],
    fill: impl FnOnce(&Path) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let failed = |error| unwritable(folder, error);
    let staging = staging_for(folder)?;
    let filled = fill(staging.path())?;
    if folder.is_dir() {
        // It may hold other things, and someone's shell may be standing in it, so it cannot be replaced at one stroke.
        let notice = folder.join(HALF_WRITTEN);
        if notice.exists() {
            added_and_others(folder)
                .0
                .iter()
                .try_for_each(|file| fs::remove_file(folder.join(file)))
                .map_err(failed)?;
        }
        let added = files_under(staging.path()).into_iter().filter(|file| !folder.join(file).exists());
        let added = String::from_iter(added.map(|file| format!("{}\n", file.display())));
        write_whole(&notice, format!("{WHY_HALF_WRITTEN}. It was adding these:\n{added}").as_bytes())?;
        stale.iter().filter(|file| file.exists()).try_for_each(fs::remove_file).map_err(failed)?;
        move_contents(staging.path(), folder).and_then(|()| fs::remove_file(notice)).map_err(failed)?;
    } else {
        fs::rename(staging.path(), folder).map_err(failed)?;
        sync_folder(folder_of(folder));
    }
    Ok(filled)
}

fn move_contents(from: &Path, to: &Path) -> io::Result<()> {
    let mut entries = fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()?;
    // The files at the top say what the folders hold, which tells a later writer what to clear away.
    entries.sort_by_key(|entry| entry.path().is_dir());
    for entry in entries {
        let (source, target) = (entry.path(), to.join(entry.file_name()));
        if source.is_dir() && target.is_dir() { move_contents(&source, &target) } else { fs::rename(source, target) }?;
    }
    sync_folder(to);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_looks_empty_is_empty() -> anyhow::Result<()> {
        let folder = tempfile::tempdir()?;
        write_whole(&folder.path().join(".DS_Store"), b"")?;
        assert!(is_absent_or_empty(folder.path()));
        write_whole(&folder.path().join(".notes"), b"")?;
        assert!(!is_absent_or_empty(folder.path()));
        Ok(())
    }
}

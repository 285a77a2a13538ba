//! Where an output may go: never over a dataset, a run, a relabel file or an input.

use std::io::Write;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::Folder;
use crate::dataset::{ANNOTATIONS, Dataset};
use crate::files::{has_extension, write_whole_with};

/// The file that says which version an export has. It tells a folder that may be exported to again from someone
/// else's release.
pub const STAMP: &str = "sideout-version.json";

/// Writes an output file, unless that would harm a dataset or a relabel file.
pub fn write_output(dataset: &Dataset, path: &Path, bytes: &[u8]) -> Result<()> {
    check_destination(dataset, path)?;
    let stamp = path.with_added_extension(STAMP);
    Ok(write_whole_with(path, |file| {
        file.write_all(bytes).and_then(|()| file.sync_all())?;
        // If this was an export, its stamp is about to be wrong.
        if stamp.exists() { std::fs::remove_file(&stamp) } else { Ok(()) }
    })?)
}

/// Fails if an output, which may be a report's folder, would replace a file that a model was read from.
pub fn check_not_input<'a>(output: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let written = [output.to_owned(), output.join("probabilities.csv")].map(|path| resolved(&path));
    let input = inputs.into_iter().find(|input| input.is_file() && written.contains(&resolved(input)));
    input.map_or(Ok(()), |input| {
        bail!("that would overwrite {}, which is an input; choose another name", input.display())
    })
}

/// Fails if [`write_output`] would refuse `path`.
pub fn check_destination(dataset: &Dataset, path: &Path) -> Result<()> {
    let real = resolved(path);
    let is_annotations = real.file_name().is_some_and(|name| name.eq_ignore_ascii_case(ANNOTATIONS));
    ensure!(
        !is_annotations && !dataset.layout().holds(&real),
        "{} is among a dataset's own files, which are never written; choose another place",
        path.display()
    );
    let is_named = |name: &str| real.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name));
    let is_in_run = real.with_file_name("run.json").exists()
        && (["run.json", "history.json", "clips.json", "predictions.csv"].into_iter().any(is_named)
            || has_extension(&real, &["safetensors"]));
    ensure!(!is_in_run, "{} is part of a run; choose another name", path.display());
    ensure!(
        !has_extension(&real, &["xlsx", "xls", "ods", "parquet", "jpg", "jpeg", "pdf"]),
        "Sideout does not write that kind of file, so {} would be misnamed; a table is .csv (a comparison also .md or .tex), and a picture .png",
        path.display()
    );
    ensure!(!Folder::would_read(&real), "{} is named like a relabel file; choose another name", path.display());
    Ok(())
}

/// The path with links and `..` followed, though its end may not exist yet.
fn resolved(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for component in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        match component {
            Component::ParentDir => _ = real.pop(),
            // By itself, `C:` would be resolved to that drive's current folder.
            Component::Prefix(_) => real.push(component),
            _ => {
                real.push(component);
                real = dunce::canonicalize(&real).unwrap_or(real);
            }
        }
    }
    real
}

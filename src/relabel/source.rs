//! Reading what another file says about clips: DECOMPL's folder, or a CSV.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{MAX_NOTE_CHARS, NoteTooLong, Status};
use crate::dataset::{CORRECTED_ANNOTATIONS, ClipId, Dataset, Label, Layout, PROFILE, Profile, Rule, read_annotations};
use crate::files::{Problem, check_whole, quoted};
use crate::sheet::{Sheet, from_text_cell};

/// What a source says about one clip.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claim {
    /// Absent only for an excluded clip.
    pub label: Option<Label>,
    /// Given by Sideout's own CSV, and by a clip's absence from DECOMPL's.
    pub status: Option<Status>,
    /// Why, if the source says.
    pub rule: Option<Rule>,
    /// Empty if there is none.
    pub note: String,
}

/// A source's claims, read without fault.
#[derive(Debug)]
pub struct Source {
    /// Where they come from.
    pub path: PathBuf,
    /// One for each clip that it mentions.
    pub claims: BTreeMap<ClipId, Claim>,
}

/// A source could not be read in full. None of it is used, as a line that was
/// skipped in DECOMPL's files would pass for an exclusion.
#[derive(Debug, thiserror::Error)]
#[error("nothing was imported:\n{}", crate::words::list(.0))]
pub struct BadSource(pub Vec<Problem>);

impl From<Problem> for BadSource {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl Source {
    /// Reads a folder of `<video>/annotations_corrected.txt`, or a CSV.
    pub fn read(path: &Path, dataset: &Dataset) -> Result<Self, BadSource> {
        let mut problems = Vec::new();
        let claims = match path.is_dir() {
            true => read_folder(path, dataset, &mut problems)?,
            false => read_csv(path, dataset, &mut problems)?,
        };
        if problems.is_empty() { Ok(Self { path: path.to_owned(), claims }) } else { Err(BadSource(problems)) }
    }
}

fn read_folder(
    path: &Path,
    dataset: &Dataset,
    problems: &mut Vec<Problem>,
) -> Result<BTreeMap<ClipId, Claim>, Problem> {
    let missing = || Problem::new(path, format!("found no <video>/{CORRECTED_ANNOTATIONS} in this folder"));
    check_whole(path)?;
    let as_ours = Layout::of_profile(path, dataset.profile()).filter(|_| !path.join(PROFILE).exists());
    let layout = as_ours.or_else(|| Layout::find(path).ok());
    let layout = layout.filter(|layout| layout.has(CORRECTED_ANNOTATIONS)).ok_or_else(missing)?;
    let (theirs, ours) = (&layout.profile().name, &dataset.profile().name);
    if theirs != ours {
        return Err(Problem::new(path, format!("these are labels for {theirs}, not {ours}")));
    }
    problems.extend_from_slice(&layout.left_out);
    let mut claims = BTreeMap::new();
    for (video, folder) in layout.videos() {
        let file = folder.join(CORRECTED_ANNOTATIONS);
        if !file.exists() {
            continue;
        }
        let left_out = Claim { status: Some(Status::Excluded), ..Claim::default() };
        claims.extend(dataset.clips()[dataset.video_range(video)].iter().map(|clip| (clip.id, left_out.clone())));
        let listed = read_annotations(&file, video, dataset.profile(), problems);
        claims.extend(listed.iter().map(|clip| (clip.id, Claim { label: Some(clip.label), ..Claim::default() })));
    }
    Ok(claims)
}

fn read_csv(path: &Path, dataset: &Dataset, problems: &mut Vec<Problem>) -> Result<BTreeMap<ClipId, Claim>, Problem> {
    let profile = dataset.profile();
    let sheet = Sheet::read(path, &["video", "clip", "label"], &["status", "rule", "note"])?;
    let is_rival = |name: &&String| name.contains("label") && !["label", "original_label"].contains(&name.as_str());
    let rivals = sheet.columns().iter().filter(is_rival);
    let rows = sheet.by_key(problems, |row| {
        let cell = |column: &str| sheet.cell(row, column).unwrap_or_default();
        let label_in = |column: &str| profile.parse_label(cell(column)).ok();
        let (id, claim) = parse_row(cell, profile)?;
        match rivals.clone().find(|column| label_in(column).is_some_and(|label| Some(label) != claim.label)) {
            Some(rival) => {
                Err(format!("the column {rival} has another label; call the one to import label, and remove the other"))
            }
            None => Ok((id, (claim, sheet.cell(row, "original_label").and_then(|_| label_in("original_label"))))),
        }
    });
    let fits = Vec::from_iter(rows.iter().filter_map(|(&id, (claim, original))| {
        let given = dataset.clips()[dataset.index_of(id)?].label;
        Some((*original)? == given || claim.label == Some(given))
    }));
    if 2 * fits.iter().filter(|&&fits| fits).count() < fits.len() {
        let message = "most of its original_label are not this dataset's, so it seems to be another's; if it is not, remove that column";
        problems.push(Problem::new(path, message));
    }
    Ok(rows.into_iter().map(|(id, (claim, _))| (id, claim)).collect())
}

fn parse_row<'a>(cell: impl Fn(&str) -> &'a str, profile: &Profile) -> Result<(ClipId, Claim), String> {
    let filled = |column| Some(cell(column).trim()).filter(|text| !text.is_empty());
    let id = ClipId::from_parts(cell("video"), cell("clip"))?;
    let parse_status = |text: &str| {
        let known = <Status as strum::VariantArray>::VARIANTS.iter().map(Status::to_string);
        text.parse()
            .map_err(|_| format!("{} is not a status; use one of {}", quoted(text), Vec::from_iter(known).join(", ")))
    };
    let claim = Claim {
        label: filled("label").map(|text| profile.parse_label(text)).transpose()?,
        status: filled("status").map(parse_status).transpose()?,
        rule: filled("rule").map(|text| profile.parse_rule(text)).transpose()?,
        note: from_text_cell(cell("note")).trim().to_owned(),
    };
    if claim.label.is_none() && claim.status != Some(Status::Excluded) {
        return Err(format!("{id} has no label"));
    }
    if claim.note.chars().count() > MAX_NOTE_CHARS {
        return Err(NoteTooLong.to_string());
    }
    Ok((id, claim))
}

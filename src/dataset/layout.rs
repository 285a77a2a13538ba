//! Where a dataset's files lie.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use super::people::PersonCode;
use super::{ClipId, PROFILE, Profile};
use crate::files::{Problem, check_whole, entries};

/// The name of a video's annotation file.
pub const ANNOTATIONS: &str = "annotations.txt";
/// The name that DECOMPL's release gives it.
pub const CORRECTED_ANNOTATIONS: &str = "annotations_corrected.txt";

const RELABELS: &str = "relabels";
const TRACKS: &str = "volleyball_tracking_annotation";
const DETECTIONS: &str = "volleyball-detections";
const PICKLED_TRACKS: &str = "tracks_normalized.pkl";
const BALL: &str = "volleyball_ball_annotation";
const VIDEO_FOLDERS: [&str; 3] = ["videos", "volleyball_/videos", ""];

/// How a profile's datasets name their files.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Files {
    #[serde(default)]
    video: Numbering,
    #[serde(default)]
    frame: Numbering,
    pub folder_per_clip: bool,
    /// With any, an annotation file has a line for each person rather than for each clip.
    #[serde(default)]
    pub person_codes: Vec<PersonCode>,
}

impl Files {
    /// Whether its names stay within their folders.
    pub fn has_plain_names(&self) -> bool {
        let is_plain = |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
        [&self.video, &self.frame].iter().all(|names| names.prefix.chars().all(is_plain) && names.digits <= 12)
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Numbering {
    prefix: String,
    digits: usize,
}

impl Numbering {
    fn name(&self, number: i64) -> String {
        format!("{}{number:0digits$}", self.prefix, digits = self.digits)
    }

    fn number(&self, path: &Path) -> Option<u32> {
        path.file_name()?.to_str()?.to_lowercase().strip_prefix(&self.prefix.to_lowercase())?.parse().ok()
    }
}

/// A dataset's root and its videos' folders.
#[derive(Clone, Debug)]
pub struct Layout {
    pub(super) profile: Arc<Profile>,
    pub(super) root: PathBuf,
    pub(super) videos: BTreeMap<u32, PathBuf>,
    /// Videos' folders that have no number, or that of another, such as `07` beside `7`.
    pub left_out: Vec<Problem>,
}

impl Layout {
    /// Finds the videos in `folder`, which is a dataset's root or the videos folder inside one.
    pub fn find(folder: &Path) -> Result<Self, Problem> {
        let picked = dunce::canonicalize(folder).map_err(|error| Problem::new(folder, error))?;
        if !picked.is_dir() {
            return Err(Problem::new(folder, "this is a file; a dataset is a folder"));
        }
        check_whole(&picked)?;
        let outer = outer_root(&picked).map(Self::at).transpose()?.flatten();
        let layout = match outer.filter(|layout| layout.videos.values().all(|video| video.starts_with(&picked))) {
            None => Self::at(&picked)?,
            outer => outer,
        };
        layout.ok_or_else(|| Problem::new(folder, no_dataset_advice(&picked)))
    }

    /// Where a dataset has no profile of its own, its folders' names tell which it is.
    fn at(root: &Path) -> Result<Option<Self>, Problem> {
        let own = Some(root.join(PROFILE)).filter(|file| file.exists()).map(|file| Profile::read(&file));
        let profiles = own.transpose()?.map_or_else(|| Profile::built_in().to_vec(), |own| vec![Arc::new(own)]);
        Ok(profiles.iter().find_map(|profile| Self::of_profile(root, profile)))
    }

    /// Finds the videos under `root` that are named as this profile has it.
    pub fn of_profile(root: &Path, profile: &Arc<Profile>) -> Option<Self> {
        let names = &profile.files.video;
        let in_folder = |folder: &&str| {
            let folders = Vec::from_iter(subfolders(&root.join(folder)).map(|path| (names.number(&path), path)));
            let (mut videos, mut left_out) = (BTreeMap::new(), Vec::new());
            for (video, path) in BTreeSet::from_iter(folders.iter().filter_map(|(video, path)| Some(((*video)?, path))))
            {
                if let Some(other) = videos.insert(video, path.clone()) {
                    let message = format!("this is left out, as {} is video {video} too; rename one", path.display());
                    left_out.push(Problem::new(&other, message));
                }
            }
            let unnumbered = folders.iter().filter(|(video, path)| video.is_none() && has_annotations(path));
            let message = format!("this is left out, as a video's folder is named like {}; rename it", names.name(7));
            left_out.extend(unnumbered.map(|(_, path)| Problem::new(path, &message)));
            Self { profile: profile.clone(), root: root.into(), videos, left_out }
        };
        VIDEO_FOLDERS.iter().map(in_folder).find(|layout| layout.videos.values().any(|video| has_annotations(video)))
    }

    /// The profile that its folders' names fit.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The usual name of a video's folder.
    pub fn video_name(&self, video: u32) -> String {
        self.profile.files.video.name(video.into())
    }

    /// Each video's number and folder.
    pub fn videos(&self) -> impl Iterator<Item = (u32, &Path)> {
        self.videos.iter().map(|(&video, folder)| (video, folder.as_path()))
    }

    /// Where the relabel files go by default: `relabels/` in the root, unless they were begun
    /// when only the videos' folder was opened.
    pub fn relabels_folder(&self) -> PathBuf {
        let inner =
            VIDEO_FOLDERS.into_iter().chain(["volleyball_"]).map(|folder| self.root.join(folder).join(RELABELS));
        let usual = self.root.join(RELABELS);
        [usual.clone()].into_iter().chain(inner).find(|folder| folder.is_dir()).unwrap_or(usual)
    }

    /// Whether any video has a file of this name.
    pub fn has(&self, file_name: &str) -> bool {
        self.videos.values().any(|folder| folder.join(file_name).is_file())
    }

    /// The file that a video's clips come from.
    pub(super) fn annotations_file(&self, video: u32) -> PathBuf {
        let folder = self.videos.get(&video).unwrap_or(&self.root);
        Some(folder.join(ANNOTATIONS))
            .filter(|file| file.exists())
            .unwrap_or_else(|| folder.join(CORRECTED_ANNOTATIONS))
    }

    pub(super) fn frames_folder(&self, clip: ClipId) -> PathBuf {
        let video = self.videos.get(&clip.video).unwrap_or(&self.root);
        if self.profile.files.folder_per_clip { video.join(clip.frame.to_string()) } else { video.clone() }
    }

    /// Where a frame lies, by its offset from the key frame.
    pub fn frame_file(&self, clip: ClipId, offset: i32) -> PathBuf {
        self.frames_folder(clip).join(self.frame_name(clip, offset))
    }

    pub(super) fn frame_name(&self, clip: ClipId, offset: i32) -> String {
        self.profile.files.frame.name(i64::from(clip.frame) + i64::from(offset)) + ".jpg"
    }

    pub(super) fn pickled_tracks_file(&self) -> PathBuf {
        self.root.join(PICKLED_TRACKS)
    }

    pub(super) fn tracks_file(&self, ClipId { video, frame }: ClipId) -> PathBuf {
        self.root.join(format!("{TRACKS}/{video}/{frame}/{frame}.txt"))
    }

    /// That with actions if there is one, else that with persons.
    pub(super) fn detections_file(&self, ClipId { video, frame }: ClipId) -> Option<PathBuf> {
        let file = |kind| self.root.join(format!("{DETECTIONS}/{video}/{frame}/{kind}_detections.txt"));
        ["action", "person"].map(file).into_iter().find(|file| file.exists())
    }

    /// Where a clip's ball file lies, from a dataset's root.
    pub fn ball_path(ClipId { video, frame }: ClipId) -> PathBuf {
        format!("{BALL}/{video}/{frame}.txt").into()
    }

    pub(super) fn ball_file(&self, clip: ClipId) -> PathBuf {
        self.root.join(Self::ball_path(clip))
    }

    /// The folders of tracks and of the ball, whatever their letter case, each with where a clip's file should be.
    pub(super) fn side_folders(&self, clip: ClipId) -> [Option<(PathBuf, PathBuf)>; 2] {
        let find = |name: &str| {
            subfolders(&self.root)
                .find(|folder| folder.file_name().is_some_and(|other| other.eq_ignore_ascii_case(name)))
        };
        [(TRACKS, self.tracks_file(clip)), (BALL, self.ball_file(clip))].map(|(name, file)| Some((find(name)?, file)))
    }

    /// Whether `path`, which must be canonical, lies among the videos, tracks or ball files.
    pub fn holds(&self, path: &Path) -> bool {
        let side_folders = [
            self.root.join(TRACKS),
            self.root.join(BALL),
            self.root.join(DETECTIONS),
            self.pickled_tracks_file(),
            self.root.join(PROFILE),
            self.root.join(super::demo::RECIPE_FILE),
        ];
        let folders = self.videos.values().chain(&side_folders);
        folders.filter_map(|folder| dunce::canonicalize(folder).ok()).any(|folder| path.starts_with(folder))
    }
}

/// The root above a picked `videos` folder, if the rest of the dataset or its relabel files lie there.
fn outer_root(picked: &Path) -> Option<&Path> {
    let has_any = |folder: &Path, names: &[&str]| names.iter().any(|name| folder.join(name).exists());
    let inner = ["volleyball_/videos", "volleyball_", "videos"].into_iter().find(|inner| picked.ends_with(inner))?;
    let root = picked.ancestors().nth(Path::new(inner).components().count())?;
    (has_any(root, &[TRACKS, PICKLED_TRACKS, BALL, RELABELS, PROFILE])
        && !has_any(picked, &[TRACKS, PICKLED_TRACKS, BALL, PROFILE]))
    .then_some(root)
}

fn has_annotations(video: &Path) -> bool {
    [ANNOTATIONS, CORRECTED_ANNOTATIONS].iter().any(|name| video.join(name).is_file())
}

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder).filter(|path| path.is_dir())
}

fn no_dataset_advice(picked: &Path) -> String {
    const LOOKED_AT: usize = 200;
    let is_dataset = |folder: &Path| !matches!(Layout::at(folder), Ok(None));
    let inside = subfolders(picked).take(LOOKED_AT).filter(|folder| is_dataset(folder)).min();
    match (inside, picked.ancestors().skip(1).take(3).find(|folder| is_dataset(folder))) {
        (Some(dataset), _) => format!("no dataset here, but there is one inside it: {}", dataset.display()),
        (_, Some(dataset)) if has_annotations(picked) => {
            format!("this is one video's folder; open the folder that holds the videos: {}", dataset.display())
        }
        (_, Some(dataset)) => format!("no dataset here, but this lies within one: {}", dataset.display()),
        _ => format!("no dataset here: expected <video>/{ANNOTATIONS}, directly or in videos/ or volleyball_/videos/"),
    }
}

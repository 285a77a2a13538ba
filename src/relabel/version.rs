//! Named points in the history, and the fingerprints of their labels.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::{Action, Deed, Journal, Labels, Tag, VideoDigest};
use crate::dataset::Dataset;
use crate::files::quoted;

/// The version with no decisions.
pub const ORIGINAL: &str = "original";
/// The version with all of them.
pub const CURRENT: &str = "current";

const MAX_NAME_CHARS: usize = 100;

/// Why a version could not be found or made.
#[derive(Debug, thiserror::Error)]
pub enum VersionError {
    /// No tag has the name.
    #[error("there is no version {}; there are: {}", quoted(.0), .1.join(", "))]
    Unknown(String, Vec<String>),
    /// Several tags have the name.
    #[error("several versions are called {}; name one of: {}", quoted(.0), .1.join(", "))]
    Ambiguous(String, Vec<String>),
    /// A file that the tag counts on is missing or behind.
    #[error("version {} needs decisions that have not arrived; bring in everyone's relabel files", quoted(.0))]
    Incomplete(String),
    /// The labels are not those that were tagged.
    #[error("version {} no longer gives the labels that were tagged: the annotations of video {} or a relabel file has been edited", quoted(.0), .1)]
    Altered(String, String),
    /// The annotator has used the name, or it is built in.
    #[error("there is already a version {}, and a version never changes; choose another name", quoted(.0))]
    Taken(String),
    /// The name could not be typed back.
    #[error("a version's name is 1 to {MAX_NAME_CHARS} characters on one line, without @")]
    BadName,
}

/// The labels at one point in the history.
#[derive(Clone, Debug)]
pub struct Version {
    /// What it was asked for as.
    pub name: String,
    /// The dataset, with its players and ball as they were then.
    pub dataset: Arc<Dataset>,
    /// Every clip's state.
    pub labels: Labels,
    /// Identifies the clips, their labels and their amendments, whatever history led to them.
    pub fingerprint: String,
    /// The same for each video.
    pub videos: BTreeMap<String, VideoDigest>,
}

impl Version {
    /// With no decisions.
    pub fn original(dataset: &Arc<Dataset>) -> Self {
        Self::new(ORIGINAL, dataset, &Journal::default())
    }

    fn new(name: &str, dataset: &Arc<Dataset>, journal: &Journal) -> Self {
        Self::of(name, dataset, Labels::new(dataset, journal))
    }

    /// Labels as they are at some moment. The dataset may be that of any version.
    pub fn of(name: &str, dataset: &Arc<Dataset>, labels: Labels) -> Self {
        let digest = |text: &str| hex::encode(&Sha256::digest(text)[..8]);
        let dataset = dataset.amended(labels.iter().map(|state| &state.amendments).enumerate());
        let (mut all, mut videos) = (String::new(), BTreeMap::new());
        for clips in dataset.videos() {
            let video = clips[0].id.video;
            let (mut ids, mut lines) = (String::new(), String::new());
            for (clip, state) in clips.iter().zip(&labels[dataset.video_range(video)]) {
                let start = ids.len();
                let _ = writeln!(ids, "{}", clip.id);
                lines.extend([ids[start..].trim_end(), " ", dataset.profile().answer_id(state.usable_label())]);
                for (part, value) in clip.amendments() {
                    let _ = write!(lines, " {part}={}", value.spelling(dataset.profile()));
                }
                lines.push('\n');
            }
            videos.insert(video.to_string(), VideoDigest { clips: digest(&ids), labels: digest(&lines) });
            all += &lines;
        }
        Self { name: name.into(), dataset, labels, fingerprint: digest(&all), videos }
    }
}

impl Journal {
    /// A tag for everything that has been saved so far.
    pub fn tag(&self, name: &str, annotator: &str, dataset: &Arc<Dataset>) -> Result<Tag, VersionError> {
        let name = name.trim();
        if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) || name.contains(|c: char| c == '@' || c.is_control())
        {
            return Err(VersionError::BadName);
        }
        let is_built_in = [ORIGINAL, CURRENT].iter().any(|built_in| built_in.eq_ignore_ascii_case(name));
        if is_built_in || self.tags().iter().any(|(action, tag)| tag.name == name && action.by == annotator) {
            return Err(VersionError::Taken(name.into()));
        }
        let includes = self.last_actions();
        let saved = self.up_to(&includes).ok_or_else(|| VersionError::Incomplete(name.into()))?;
        let Version { fingerprint, videos, .. } = Version::new(name, dataset, &saved);
        Ok(Tag { name: name.into(), includes, fingerprint, videos })
    }

    fn tags(&self) -> Vec<(&Action, &Tag)> {
        let tags = self.tags.iter().filter_map(|&(_, id)| match self.action(id)? {
            action @ Action { deed: Deed::Tag(tag), .. } => Some((action, tag)),
            _ => None,
        });
        tags.collect()
    }

    /// Every tag, oldest first, with the shortest name by which it can be asked for.
    pub fn named_versions(&self) -> Vec<(String, &Action, &Tag)> {
        let tags = self.tags();
        tags.iter().filter_map(|&tag| Some((shortest_name(&tags, tag)?, tag.0, tag.1))).collect()
    }

    /// Those names.
    pub fn version_names(&self) -> Vec<String> {
        self.named_versions().into_iter().map(|(name, ..)| name).collect()
    }

    /// The labels of a version: `original`, `current`, a tag's name, or `name@annotator`.
    /// One person's two tags of a name, from two machines, are told apart by `name@id`.
    pub fn at(&self, version: &str, dataset: &Arc<Dataset>) -> Result<Version, VersionError> {
        Ok(self.rewound(version, dataset)?.0)
    }

    /// The same, without the answers that are hidden from this annotator now. The fingerprint is still the whole version's.
    pub fn visibly_at(&self, version: &str, dataset: &Arc<Dataset>) -> Result<Version, VersionError> {
        let (version, past) = self.rewound(version, dataset)?;
        Ok(Version { labels: version.labels.without_hidden(dataset, &past, self), ..version })
    }

    /// A version, and the journal as it was then.
    fn rewound(&self, version: &str, dataset: &Arc<Dataset>) -> Result<(Version, Cow<'_, Self>), VersionError> {
        if version.eq_ignore_ascii_case(ORIGINAL) {
            return Ok((Version::original(dataset), Cow::Owned(Self::default())));
        }
        if version.eq_ignore_ascii_case(CURRENT) {
            return Ok((Version::new(CURRENT, dataset, self), Cow::Borrowed(self)));
        }
        let tags = self.tags();
        let tag = match called(&tags, version)[..] {
            [(_, tag)] => tag,
            [] => {
                let known = [vec![ORIGINAL.into(), CURRENT.into()], self.version_names()].concat();
                return Err(VersionError::Unknown(version.into(), known));
            }
            ref several => {
                let names = several.iter().filter_map(|&tag| shortest_name(&tags, tag)).collect();
                return Err(VersionError::Ambiguous(version.into(), names));
            }
        };
        let journal = self.up_to(&tag.includes).ok_or_else(|| VersionError::Incomplete(version.into()))?;
        let past = Version::new(version, dataset, &journal);
        // A video that has gained or lost clips since cannot be checked, and is no reason to refuse.
        let differs = |(video, then): &(&String, &VideoDigest)| {
            past.videos.get(*video).is_some_and(|now| now.clips == then.clips && now.labels != then.labels)
        };
        match tag.videos.iter().find(differs) {
            Some((video, _)) => Err(VersionError::Altered(version.into(), video.clone())),
            None => Ok((past, Cow::Owned(journal))),
        }
    }
}

type Tagged<'a> = (&'a Action, &'a Tag);

fn spellings((action, tag): Tagged) -> [String; 3] {
    [tag.name.clone(), format!("{}@{}", tag.name, action.by), format!("{}@{}", tag.name, action.id)]
}

fn called<'a>(tags: &[Tagged<'a>], name: &str) -> Vec<Tagged<'a>> {
    tags.iter().copied().filter(|&tag| spellings(tag).iter().any(|other| other == name)).collect()
}

fn shortest_name(tags: &[Tagged], tag: Tagged) -> Option<String> {
    spellings(tag).into_iter().find(|name| called(tags, name).len() == 1)
}

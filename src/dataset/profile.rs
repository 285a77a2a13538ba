//! What is particular to one dataset: classes, spellings, splits and rules.

use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock};

use glam::UVec2;
use serde::Deserialize;

use super::layout::Files;
use super::rules::{Inference, RuleInfo};
use super::{CueProfile, Label, Play, PlayerAction, RallyProfile, Rule, Side, Split};

/// A group activity, as the profile describes it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Class {
    /// The dataset's own spelling, used in files.
    pub id: String,
    /// What people read.
    pub name: String,
    /// The side that it belongs to, in a dataset that has sides.
    pub side: Option<Side>,
    /// The name of its play.
    pub play: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Splits {
    train: Vec<u32>,
    val: Vec<u32>,
    test: Vec<u32>,
}

/// The timing and size of a dataset's frames.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Frames {
    /// The videos' frame rate.
    pub per_second: f32,
    /// How many frames a clip runs either side of its key frame.
    pub reach: i32,
    /// Whether a clip starts at its key frame, whose boxes then hold for all of it.
    #[serde(default)]
    pub holds_key_frame: bool,
    pub(super) size: [u32; 2],
    #[serde(default)]
    pub(super) other_sizes: Vec<OtherSize>,
}

impl Frames {
    /// A clip's frames, as offsets from its key frame.
    pub fn offsets(&self) -> RangeInclusive<i32> {
        (if self.holds_key_frame { 0 } else { -self.reach })..=self.reach
    }
}

/// How DECOMPL's authors treat a dataset.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DecomplProfile {
    /// The preset that has their settings for it, where those are not the model's defaults.
    pub preset: Option<String>,
    /// The labels in the order of their checkpoints' outputs.
    pub classes: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OtherSize {
    pub size: [u32; 2],
    videos: Vec<u32>,
}

/// A dataset's vocabulary, from a file in `datasets/` or in the dataset's own folder.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    /// Relabel files and runs record this, and are used only with a dataset of the same profile.
    pub name: String,
    /// Players a side, in a dataset that has sides.
    pub team_size: Option<usize>,
    /// Whether, without sides, a clip seen in a mirror keeps its label.
    #[serde(default)]
    pub symmetric: bool,
    /// How DECOMPL's authors treat it.
    pub decompl: DecomplProfile,
    /// The labels in the order of the outputs of the baselines' checkpoints, if it has any.
    #[serde(default)]
    pub baseline_classes: Vec<String>,
    pub(super) files: Files,
    /// Timing and size of frames.
    pub frames: Frames,
    /// How clips follow one another.
    pub rally: RallyProfile,
    /// What else speaks for or against a label.
    pub cues: CueProfile,
    pub(super) classes: Vec<Class>,
    pub(super) actions: Vec<String>,
    pub(super) idle_actions: Vec<String>,
    splits: Splits,
    pub(super) rules: Vec<RuleInfo>,
    pub(super) inference: Vec<Inference>,
    #[serde(skip)]
    pub(super) plays: Vec<String>,
    #[serde(skip)]
    play_of_class: Vec<Play>,
}

impl Profile {
    /// The profiles that are built into the program.
    pub fn built_in() -> &'static [Arc<Self>] {
        static PROFILES: LazyLock<[Arc<Profile>; 2]> = LazyLock::new(|| {
            [include_str!("../../datasets/volleyball.yaml"), include_str!("../../datasets/collective.yaml")]
                .map(|text| serde_saphyr::from_str(text).expect("the built-in profiles are valid"))
                .map(|profile| Arc::new(Profile::with_plays(profile)))
        });
        &*PROFILES
    }

    /// The Volleyball benchmark's profile.
    pub fn volleyball() -> Arc<Self> {
        Self::built_in()[0].clone()
    }

    pub(super) fn with_plays(mut self) -> Self {
        for class in &self.classes {
            let known = self.plays.iter().position(|play| *play == class.play);
            self.play_of_class.push(Play(known.unwrap_or(self.plays.len()) as u8));
            if known.is_none() {
                self.plays.push(class.play.clone());
            }
        }
        self
    }

    /// Every label, in the profile's order.
    pub fn labels(&self) -> impl ExactSizeIterator<Item = Label> + Clone + use<> {
        (0..self.classes.len() as u8).map(Label)
    }

    /// A label's spelling, name and side.
    pub fn class(&self, label: Label) -> &Class {
        &self.classes[label.index()]
    }

    /// Every answer that a clip can get: each label, and last none, for an exclusion.
    pub fn answers(&self) -> Vec<Option<Label>> {
        self.labels().map(Some).chain([None]).collect()
    }

    /// What files call an answer: a label, or none for an exclusion.
    pub fn answer_id(&self, answer: Option<Label>) -> &str {
        answer.map_or("excluded", |label| &self.class(label).id)
    }

    /// What people call it.
    pub fn answer_name(&self, answer: Option<Label>) -> &str {
        answer.map_or("Excluded", |label| &self.class(label).name)
    }

    /// Whether any of its plays is a touch of a ball.
    pub fn has_ball(&self) -> bool {
        self.labels().any(|label| self.is_touch(label))
    }

    /// Where each label is in another order of their spellings.
    pub fn places_in(&self, order: &[String]) -> Vec<usize> {
        self.classes.iter().filter_map(|class| order.iter().position(|id| *id == class.id)).collect()
    }

    /// A label without its side.
    pub fn play(&self, label: Label) -> Play {
        self.play_of_class[label.index()]
    }

    /// The plays' names, in the order of [`Play::index`].
    pub fn plays(&self) -> &[String] {
        &self.plays
    }

    /// The play with this name.
    pub fn play_named(&self, name: &str) -> Option<Play> {
        self.plays.iter().position(|play| play == name).map(|index| Play(index as u8))
    }

    /// Whether someone plays the ball in a clip with this label.
    pub fn is_touch(&self, label: Label) -> bool {
        !self.rally.points.contains(&self.class(label).play)
    }

    /// Both sides or, in a dataset that has none, one that is absent.
    pub fn sides(&self) -> &'static [Option<Side>] {
        if self.team_size.is_some() { &[Some(Side::Left), Some(Side::Right)] } else { &[None] }
    }

    /// The label for a side's play.
    pub fn label_for(&self, side: Option<Side>, play: &str) -> Option<Label> {
        self.labels().find(|&label| self.class(label).side == side && self.class(label).play == play)
    }

    /// The same play on the other side.
    pub fn mirror(&self, label: Label) -> Label {
        let class = self.class(label);
        self.label_for(class.side.map(Side::opposite), &class.play).unwrap_or(label)
    }

    /// The players' actions, in the order of [`PlayerAction::index`].
    pub fn actions(&self) -> &[String] {
        &self.actions
    }

    /// Every action, in the profile's order.
    pub fn player_actions(&self) -> impl Iterator<Item = PlayerAction> + use<> {
        (0..self.actions.len() as u8).map(PlayerAction)
    }

    /// An action's spelling.
    pub fn action_name(&self, action: PlayerAction) -> &str {
        &self.actions[action.index()]
    }

    /// Whether an action says that nothing is going on.
    pub fn is_idle(&self, action: PlayerAction) -> bool {
        self.idle_actions.iter().any(|idle| idle == self.action_name(action))
    }

    /// Every rule, in the profile's order.
    pub fn rules(&self) -> impl Iterator<Item = Rule> + use<> {
        (0..self.rules.len() as u8).map(Rule)
    }

    /// A rule's spelling, name and wording.
    pub fn rule(&self, rule: Rule) -> &RuleInfo {
        &self.rules[rule.index()]
    }

    /// The videos of a split, which need not all be present in a dataset.
    pub fn videos_in(&self, split: Split) -> &[u32] {
        match split {
            Split::Train => &self.splits.train,
            Split::Val => &self.splits.val,
            Split::Test => &self.splits.test,
            Split::None => &[],
        }
    }

    /// The split that a video is in.
    pub fn split(&self, video: u32) -> Split {
        let listed = [Split::Train, Split::Val, Split::Test];
        listed.into_iter().find(|&split| self.videos_in(split).contains(&video)).unwrap_or(Split::None)
    }

    /// The size that a video's frames are expected to have.
    pub fn frame_size(&self, video: u32) -> UVec2 {
        let other = self.frames.other_sizes.iter().find(|other| other.videos.contains(&video));
        other.map_or(self.frames.size, |other| other.size).into()
    }
}

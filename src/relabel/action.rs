//! What the journal holds: actions, each made of one or more events.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Assignment;
use crate::dataset::{ClipId, Label, Part, Rule, Value};
use crate::files::{quoted, stored_as_text};

/// Names an action in every journal there is: 64 random bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ActionId(u64);

/// Names an event: its action, and its place in that action from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct EventId {
    /// The action that it belongs to.
    pub action: ActionId,
    /// Counted from 1.
    pub part: usize,
}

impl fmt::Display for ActionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl fmt::Display for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.action, self.part)
    }
}

impl FromStr for ActionId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        u64::from_str_radix(text, 16).map(Self).map_err(|_| format!("{} is not an action's id", quoted(text)))
    }
}

impl FromStr for EventId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('.').and_then(|(action, part)| Some((action.parse().ok()?, part.parse().ok()?)));
        let (action, part) = parts.ok_or_else(|| format!("{} is not an event's id", quoted(text)))?;
        Ok(Self { action, part })
    }
}

stored_as_text!(ActionId, EventId);

/// One thing that a person did. It counts whole or not at all.
#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    /// Unique among all journals.
    pub id: ActionId,
    /// The annotator.
    pub by: String,
    /// By the annotator's clock. It is shown to people, and decides nothing.
    pub time: Timestamp,
    /// What was done.
    pub deed: Deed,
}

impl Action {
    /// An action taken now.
    pub fn new(by: &str, deed: Deed) -> Self {
        let time = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
        Self { id: ActionId(rand::random()), by: by.to_owned(), time, deed }
    }

    /// Its edits, which follow its decisions.
    pub fn edits(&self) -> &[Edit] {
        match &self.deed {
            Deed::Decide(_, edits) => edits,
            _ => &[],
        }
    }

    /// The clip of each of its decisions and edits, in turn.
    pub fn clips(&self) -> impl Iterator<Item = ClipId> {
        self.decisions().iter().map(|decision| decision.clip).chain(self.edits().iter().map(|edit| edit.clip))
    }

    /// How its decisions and edits came about.
    pub fn origin(&self) -> Option<Origin> {
        self.decisions().first().map(|first| first.origin).or(self.edits().first().map(|first| first.origin))
    }

    /// Its decisions on labels.
    pub fn decisions(&self) -> &[Decision] {
        match &self.deed {
            Deed::Decide(decisions, _) => decisions,
            _ => &[],
        }
    }
}

/// The kinds of action.
#[derive(Clone, Debug, PartialEq)]
pub enum Deed {
    /// One decision or edit for a key press; many for an import, a bulk fix or a return to a version.
    Decide(Vec<Decision>, Vec<Edit>),
    /// Takes back the named [`Deed::Decide`].
    Undo(ActionId),
    /// Takes back the named [`Deed::Undo`].
    Redo(ActionId),
    /// Names a version.
    Tag(Tag),
    /// Shares out the queue.
    Assign(Assignment),
}

/// What a decision says about its clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Its label is the decision's `after`.
    Label,
    /// Someone should look again.
    Unsure,
    /// It is left out of training, scoring and annotation exports.
    Exclude,
    /// Only its note changes.
    Note,
    /// It has the dataset's own label again, as if nobody had reviewed it.
    Reset,
}

/// How a decision came about. Agreement between annotators needs to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// The annotator judged this one clip.
    Review,
    /// It came from a file.
    Import,
    /// The annotator fixed several clips at once.
    Bulk,
    /// The annotator ended a dispute, with its answers on screen.
    Settle,
    /// The annotator went back to a version.
    Revert,
    /// A way that a later release added.
    #[serde(other)]
    Other,
}

impl Origin {
    /// Whether the answer was taken from a file or a version, so that nobody looked at the clip for it.
    pub fn is_copied(self) -> bool {
        matches!(self, Self::Import | Self::Revert)
    }
}

/// A suggestion that was on screen when a decision was made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shown<L = Label> {
    /// What made it: `queue`, or `run:` and the run's id.
    pub by: String,
    /// The label that it suggested.
    pub label: L,
}

impl Shown {
    /// What decisions call the queue.
    pub const BY_QUEUE: &str = "queue";

    /// What they call the run with this id.
    pub fn by_run(id: &str) -> String {
        format!("run:{id}")
    }
}

/// One event about one clip. In a file, labels and rules are spelt out: `L` and `R` are strings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision<L = Label, R = Rule> {
    /// The clip.
    pub clip: ClipId,
    /// What is said about it.
    pub verdict: Verdict,
    /// The label that the dataset gave it, which ties the journal to the dataset.
    pub original: L,
    /// The label that the annotator saw.
    pub before: L,
    /// The label from now on.
    pub after: L,
    /// Why it differs from the original.
    pub rule: Option<R>,
    /// The clip's note from now on.
    pub note: String,
    /// How it came about.
    pub origin: Origin,
    /// The number of the audit whose sample it answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub audit: Option<u32>,
    /// The suggestions that were on screen.
    pub shown: Vec<Shown<L>>,
    /// Each person's latest decisions on the clip that the annotator had. Their own predecessors are replaced too.
    pub replaces: Vec<EventId>,
}

impl Decision {
    /// The label that it gives; none if it excludes the clip.
    pub fn answer(&self) -> Option<Label> {
        (self.verdict != Verdict::Exclude).then_some(self.after)
    }

    /// Whether it says anything about the label, if only that its author is unsure.
    pub fn is_opinion(&self) -> bool {
        matches!(self.verdict, Verdict::Label | Verdict::Exclude | Verdict::Unsure)
    }
}

/// One event about a player or the ball. Each part of a clip has a history of its own, apart from the label's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit<P = Part, V = Value> {
    /// The clip.
    pub clip: ClipId,
    /// What it is about.
    pub part: P,
    /// What that is from now on; with none, as the dataset has it.
    pub value: Option<V>,
    /// How it came about.
    pub origin: Origin,
    /// Each person's latest edits of this part that the annotator had.
    pub replaces: Vec<EventId>,
}

/// A named point in the history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tag {
    /// The version's name.
    pub name: String,
    /// The last action of each file that the version includes.
    pub includes: Vec<ActionId>,
    /// The fingerprint of the version's labels.
    pub fingerprint: String,
    /// By video number, what the version was made on, so that it is never given with other labels.
    pub videos: BTreeMap<String, VideoDigest>,
}

/// Hashes of one video.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VideoDigest {
    /// Of which clips it has.
    pub clips: String,
    /// Of their labels.
    pub labels: String,
}

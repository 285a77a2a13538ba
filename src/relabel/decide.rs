//! Turning what a person wants into a decision that the journal can hold.

use std::collections::HashMap;

use super::resolve::latest;
use super::{Decision, Edit, Journal, Labels, Origin, Shown, Status, Verdict};
use crate::dataset::{Correction, Dataset, Label, Part, Rule, Value};

/// The longest note, in characters.
pub const MAX_NOTE_CHARS: usize = 10_000;

/// What a person wants for one clip. What is left open is filled in from the clip's state.
#[derive(Clone, Debug, PartialEq)]
pub struct Intent {
    /// The clip's index.
    pub clip: usize,
    /// What is said about it.
    pub verdict: Verdict,
    /// By default, the label stays.
    pub label: Option<Label>,
    /// By default, it is inferred from the change and the rally.
    pub rule: Option<Rule>,
    /// By default, the note stays unless it explained another answer.
    pub note: Option<String>,
    /// The suggestions that are on screen.
    pub shown: Vec<Shown>,
    /// The number of the audit whose sample it answers.
    pub audit: Option<u32>,
}

impl Intent {
    /// A verdict that leaves the label as it is.
    pub fn new(clip: usize, verdict: Verdict) -> Self {
        Self { clip, verdict, label: None, rule: None, note: None, shown: Vec::new(), audit: None }
    }

    /// Gives a clip a label. Its present label confirms it.
    pub fn label(clip: usize, label: Label) -> Self {
        Self { label: Some(label), ..Self::new(clip, Verdict::Label) }
    }

    /// The same, or with no label excludes the clip.
    pub fn answer(clip: usize, answer: Option<Label>) -> Self {
        answer.map_or(Self::new(clip, Verdict::Exclude), |label| Self::label(clip, label))
    }
}

/// A note is longer than [`MAX_NOTE_CHARS`].
#[derive(Debug, thiserror::Error)]
#[error("a note has at most {MAX_NOTE_CHARS} characters")]
pub struct NoteTooLong;

/// The decisions of one action. Rules are inferred with all of its new labels in place.
pub fn decide(
    intents: Vec<Intent>,
    origin: Origin,
    dataset: &Dataset,
    journal: &Journal,
    labels: &Labels,
) -> Result<Vec<Decision>, NoteTooLong> {
    let new_labels: HashMap<_, _> = intents.iter().filter_map(|intent| Some((intent.clip, intent.label?))).collect();
    let label_of = |index: usize| new_labels.get(&index).copied().unwrap_or(labels[index].label);
    let decision = |intent: Intent| {
        if intent.note.as_ref().is_some_and(|note| note.chars().count() > MAX_NOTE_CHARS) {
            return Err(NoteTooLong);
        }
        let (clip, state) = (&dataset.clips()[intent.clip], &labels[intent.clip]);
        let after = label_of(intent.clip);
        let answer = (intent.verdict != Verdict::Exclude).then_some(after);
        let only_remarks = matches!(intent.verdict, Verdict::Unsure | Verdict::Note) && after == state.label;
        let answer_stays = only_remarks || answer == state.usable_label();

        let previous = dataset.previous_touch(intent.clip).map(label_of);
        let inferred = dataset.profile().infer_rule(Correction { from: clip.label, to: answer, previous });
        let rule = intent.rule.or(state.rule.filter(|_| answer_stays)).or(inferred);
        let needs_rule = !only_remarks && answer != Some(clip.label);

        let note_stays = answer_stays || state.note_is_loose || state.answer_status == Status::Unsure;
        let note = intent.note.as_deref().map(tidy).or_else(|| note_stays.then(|| state.note.clone()));
        let settles = origin == Origin::Review && state.answer_status == Status::Disputed && !only_remarks;
        Ok(Decision {
            clip: clip.id,
            verdict: intent.verdict,
            original: clip.label,
            before: state.label,
            after,
            rule: rule.filter(|_| needs_rule),
            note: note.unwrap_or_default(),
            origin: if settles { Origin::Settle } else { origin },
            audit: intent.audit,
            shown: intent.shown,
            replaces: latest(&journal.visible_entries(clip.id)),
        })
    };
    intents.into_iter().map(decision).collect()
}

/// What a person wants one part of a clip to be.
#[derive(Clone, Debug, PartialEq)]
pub struct Amendment {
    /// The clip's index.
    pub clip: usize,
    /// Which part.
    pub part: Part,
    /// With none, it is as the dataset has it.
    pub value: Option<Value>,
}

/// The edits of one action.
pub fn edit(amendments: Vec<Amendment>, origin: Origin, dataset: &Dataset, journal: &Journal) -> Vec<Edit> {
    let edit = |Amendment { clip, part, value }| {
        let clip = dataset.clips()[clip].id;
        let mut earlier = journal.edits(clip);
        earlier.retain(|entry| entry.event.part == part);
        Edit { clip, part, value, origin, replaces: latest(&earlier) }
    };
    amendments.into_iter().map(edit).collect()
}

/// A note in the form in which it survives a trip through a CSV.
fn tidy(note: &str) -> String {
    note.trim().replace("\r\n", "\n").replace('\r', "\n")
}

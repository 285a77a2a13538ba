//! `labels = dataset + journal`.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use rayon::prelude::*;
use strum::VariantArray;

use super::resolve::{Graph, resolve};
use super::{Decision, Edit, Entry, EventId, Journal, Origin, Touched, Verdict};
use crate::dataset::{Amendments, Clip, Dataset, Label, Part, Rule};

/// Where a clip stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Status {
    /// Nobody has decided on it.
    Unreviewed,
    /// The dataset's label is right.
    Confirmed,
    /// It has a new label.
    #[strum(to_string = "relabeled", serialize = "relabelled")]
    Relabeled,
    /// Someone should look again.
    Unsure,
    /// Two people disagree, and neither had seen the other's answer.
    Disputed,
    /// It is left out of training, scoring and annotation exports.
    Excluded,
}

impl Status {
    /// Whether a person has vouched for the label.
    pub fn is_firm(self) -> bool {
        matches!(self, Self::Confirmed | Self::Relabeled)
    }
}

impl Decision {
    /// Whether it can be about a clip to which the dataset gives this label.
    pub(super) fn fits(&self, given: Label) -> bool {
        self.original == given || (self.verdict == Verdict::Label && self.after == given)
    }
}

/// What holds for one clip.
#[derive(Clone, Debug, PartialEq)]
pub struct ClipState {
    /// Its label now.
    pub label: Label,
    /// Where it stands.
    pub status: Status,
    /// Where its label stands, which differs only while a player or the ball is disputed.
    pub answer_status: Status,
    /// Also true of a disputed clip that was excluded before the dispute.
    is_excluded: bool,
    /// Why it was relabeled or excluded.
    pub rule: Option<Rule>,
    /// Who decided; for a dispute, everyone in it. Empty if nobody has touched the clip.
    pub annotators: Vec<String>,
    /// When, by their clock.
    pub time: Option<Timestamp>,
    /// How the decision came about.
    pub origin: Option<Origin>,
    /// Whose suggestions were on screen when it was relabeled or excluded as it now is.
    pub prompted_by: Vec<String>,
    /// Empty if there is none.
    pub note: String,
    /// The note was written on its own, so it goes with the next decision, whatever that is.
    pub note_is_loose: bool,
    /// A decision on this clip was made when the dataset gave it another label. It may be
    /// about another dataset, so it is set aside until someone decides again.
    pub outdated: bool,
    /// Someone's decision on it has been left out, as it is hidden from this annotator.
    pub has_hidden: bool,
    /// What has been said about its players and the ball.
    pub amendments: Amendments,
    /// Those of them that people disagree on. Each stays as it was before the dispute.
    pub disputed_parts: Vec<Part>,
    /// The events that disagree: on the label if any do, else on the first of those parts.
    pub parties: Vec<EventId>,
}

impl ClipState {
    fn untouched(label: Label) -> Self {
        Self {
            label,
            status: Status::Unreviewed,
            answer_status: Status::Unreviewed,
            is_excluded: false,
            rule: None,
            annotators: Vec::new(),
            time: None,
            origin: None,
            prompted_by: Vec::new(),
            note: String::new(),
            note_is_loose: false,
            outdated: false,
            has_hidden: false,
            amendments: Amendments::new(),
            disputed_parts: Vec::new(),
            parties: Vec::new(),
        }
    }

    fn of(clip: &Clip, decisions: &[Entry], mut edits: Vec<Entry<Edit>>) -> Self {
        let mut state = Self::of_decisions(clip, decisions);
        edits.sort_by_key(|entry| &entry.event.part);
        for edits in edits.chunk_by(|a, b| a.event.part == b.event.part) {
            let part = &edits[0].event.part;
            let in_force = Vec::from_iter(edits.iter().copied().filter(|entry| !entry.undone));
            let (ruling, dispute) = Graph::new(edits).settle(&in_force);
            state.amendments.extend(ruling.and_then(|ruling| ruling.event.value).map(|value| (part.clone(), value)));
            state.disputed_parts.extend(dispute.first().map(|_| part.clone()));
            if state.parties.is_empty() && !dispute.is_empty() {
                (state.status, state.parties) = (Status::Disputed, dispute.iter().map(|entry| entry.id).collect());
            }
        }
        state
    }

    fn of_decisions(clip: &Clip, entries: &[Entry]) -> Self {
        let fits = |decision: &Decision| decision.fits(clip.label);
        let resolution = resolve(entries, fits);
        let mut state = Self::untouched(clip.label);
        if !entries.iter().all(|entry| fits(entry.event)) {
            state.outdated = resolve(entries, |_| true).ruling.is_some_and(|ruling| !fits(ruling.event));
        }
        if let Some(Entry { event: decision, .. }) = resolution.ruling {
            (state.label, state.is_excluded) = (decision.after, decision.verdict == Verdict::Exclude);
            state.rule = decision.rule.filter(|_| state.label != clip.label || state.is_excluded);
        }
        // Confirming a fix later, or giving it another rule, does not undo what prompted it.
        let made_it_so = |entry: &&Entry| match entry.event.verdict {
            Verdict::Exclude => state.is_excluded,
            _ => !state.is_excluded && entry.event.before != state.label && entry.event.after == state.label,
        };
        let fixes =
            entries.iter().filter(made_it_so).filter(|entry| !entry.undone && state.usable_label() != Some(clip.label));
        state.prompted_by = fixes.flat_map(|entry| &entry.event.shown).map(|shown| shown.by.clone()).collect();
        state.note = distinct(resolution.latest.iter().map(|entry| entry.event.note.as_str())).join(" | ");
        state.note_is_loose = resolution.latest.iter().any(|entry| entry.event.verdict == Verdict::Note);
        state.parties = resolution.dispute.iter().map(|entry| entry.id).collect();
        let authors;
        (state.status, authors) =
            match (resolution.ruling.filter(|ruling| ruling.event.verdict != Verdict::Reset), resolution.doubt) {
                _ if !resolution.dispute.is_empty() => (Status::Disputed, resolution.dispute),
                (Some(ruling), _) if state.is_excluded => (Status::Excluded, vec![ruling]),
                (_, Some(doubt)) => (Status::Unsure, vec![doubt]),
                (Some(ruling), None) if state.label == clip.label => (Status::Confirmed, vec![ruling]),
                (Some(ruling), None) => (Status::Relabeled, vec![ruling]),
                (None, None) if state.note.is_empty() => (Status::Unreviewed, Vec::new()),
                (None, None) => (Status::Unreviewed, resolution.latest),
            };
        state.answer_status = state.status;
        state.annotators = distinct(authors.iter().map(|entry| entry.action.by.as_str()));
        state.origin = authors.first().map(|entry| entry.event.origin);
        state.time = authors.iter().map(|entry| entry.action.time).max();
        state
    }

    /// This state, which follows from `past`, without the answers that `now` hides.
    fn without_hidden(self: &Arc<Self>, clip: &Clip, past: &Journal, now: &Journal) -> Arc<Self> {
        let mut entries = past.entries(clip.id);
        let hidden = entries.extract_if(.., |entry| now.hides(entry.action, entry.event)).count();
        if hidden == 0 {
            self.clone()
        } else {
            Arc::new(Self { has_hidden: true, ..Self::of(clip, &entries, past.edits(clip.id)) })
        }
    }

    /// [`Self::annotators`], as they are shown and exported.
    pub fn annotator(&self) -> String {
        self.annotators.join(", ")
    }

    /// The label to train and score with; none if the clip is excluded.
    pub fn usable_label(&self) -> Option<Label> {
        (!self.is_excluded).then_some(self.label)
    }

    /// Whether it still awaits an answer.
    pub fn is_open(&self) -> bool {
        !self.answer_status.is_firm() && !self.is_excluded
    }

    /// Whether its rule can be changed without thereby settling a doubt or a dispute.
    pub fn has_own_rule(&self) -> bool {
        matches!(self.answer_status, Status::Relabeled | Status::Excluded)
    }
}

/// In order, and without the empty one.
fn distinct<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<String> {
    BTreeSet::from_iter(texts.filter(|text| !text.is_empty())).into_iter().map(String::from).collect()
}

/// The state of every clip, by the clip's index. States are shared, so a copy for another thread costs little.
#[derive(Clone, Debug, PartialEq)]
pub struct Labels {
    states: Vec<Arc<ClipState>>,
    /// How many have each status.
    counts: [usize; Status::VARIANTS.len()],
    outdated: usize,
}

impl Labels {
    /// The labels that follow from a journal.
    pub fn new(dataset: &Dataset, journal: &Journal) -> Self {
        let untouched = Vec::from_iter(dataset.profile().labels().map(|label| Arc::new(ClipState::untouched(label))));
        let states = Vec::from_iter(dataset.clips().iter().map(|clip| untouched[clip.label.index()].clone()));
        let mut labels = Self { states, counts: Default::default(), outdated: 0 };
        labels.counts[Status::Unreviewed as usize] = labels.len();
        labels.update(dataset, journal, &Touched::Clips(journal.clips().collect()));
        labels
    }

    /// Follows a change in the journal.
    pub fn update(&mut self, dataset: &Dataset, journal: &Journal, touched: &Touched) {
        let Touched::Clips(clips) = touched else { return *self = Self::new(dataset, journal) };
        let indices = Vec::from_iter(BTreeSet::from_iter(clips.iter().filter_map(|&id| dataset.index_of(id))));
        // A few are done on this thread, as the others may all be busy.
        let states = indices.par_iter().with_min_len(2000).map(|&index| {
            let clip = &dataset.clips()[index];
            (index, Arc::new(ClipState::of(clip, &journal.entries(clip.id), journal.edits(clip.id))))
        });
        states.collect::<Vec<_>>().into_iter().for_each(|(index, state)| self.set(index, state));
    }

    /// These labels, which follow from `past`, without the answers that `now` hides from its annotator.
    pub fn without_hidden(mut self, dataset: &Dataset, past: &Journal, now: &Journal) -> Self {
        for index in now.own_share().into_iter().flatten().filter_map(|&id| dataset.index_of(id)) {
            self.set(index, self[index].without_hidden(&dataset.clips()[index], past, now));
        }
        self
    }

    /// Makes the clips with these indices as they are in `whole`, but for the answers that the journal hides.
    pub fn follow_visibly(&mut self, whole: &Self, dataset: &Dataset, journal: &Journal, clips: &[usize]) {
        for &index in clips {
            self.set(index, whole[index].without_hidden(&dataset.clips()[index], journal, journal));
        }
    }

    /// How many clips have this status.
    pub fn count(&self, status: Status) -> usize {
        self.counts[status as usize]
    }

    /// How many are [outdated](ClipState::outdated).
    pub fn outdated(&self) -> usize {
        self.outdated
    }

    fn set(&mut self, index: usize, state: Arc<ClipState>) {
        let before = std::mem::replace(&mut self.states[index], state);
        self.counts[before.status as usize] -= 1;
        self.counts[self.states[index].status as usize] += 1;
        self.outdated = self.outdated + usize::from(self[index].outdated) - usize::from(before.outdated);
    }

    /// For each clip that people have gone through, in the order in which they did, whether it
    /// was relabeled. Imports are left out, as they say nothing about the pace of finding errors.
    pub fn review_outcomes(&self) -> Vec<bool> {
        let is_reviewed = |state: &&Arc<ClipState>| {
            state.status != Status::Unreviewed && !state.origin.is_some_and(Origin::is_copied)
        };
        let mut outcomes: Vec<_> =
            self.iter().filter(is_reviewed).map(|state| (state.time, state.status == Status::Relabeled)).collect();
        outcomes.sort_by_key(|&(time, _)| time);
        outcomes.into_iter().map(|(_, was_fixed)| was_fixed).collect()
    }

    /// Each clip's label, or none if it is excluded.
    pub fn usable(&self) -> Vec<Option<Label>> {
        self.iter().map(|state| state.usable_label()).collect()
    }
}

impl std::ops::Deref for Labels {
    type Target = [Arc<ClipState>];

    fn deref(&self) -> &Self::Target {
        &self.states
    }
}

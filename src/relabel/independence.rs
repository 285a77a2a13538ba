//! Double annotation: hiding other people's answers, and telling which answers were given without them.

use std::collections::BTreeMap;

use super::resolve::{Graph, gives_answer};
use super::{Action, Decision, Entry, Journal, Origin, Verdict};
use crate::dataset::{Clip, ClipId, Label};

impl Decision {
    /// Whether it is its author's own judgement of the clip.
    fn is_judgement(&self) -> bool {
        matches!(self.origin, Origin::Review | Origin::Bulk)
    }
}

impl Journal {
    /// Whether a clip is assigned to this annotator and to someone else, and still awaits this annotator's opinion.
    /// An undo hides nothing again, as what was seen stays known.
    pub fn is_veiled(&self, clip: ClipId) -> bool {
        let is_doubled = self.own_share().is_some_and(|share| share.contains(&clip))
            && self.assignment().is_some_and(|assignment| assignment.people_on(clip).count() > 1);
        is_doubled && !self.has_judged(&self.annotator, clip)
    }

    /// Whether someone has ever given an opinion of their own on a clip.
    pub fn has_judged(&self, annotator: &str, clip: ClipId) -> bool {
        let is_theirs =
            |entry: &Entry| entry.action.by == annotator && entry.event.is_opinion() && entry.event.is_judgement();
        self.entries(clip).iter().any(is_theirs)
    }

    /// Whether one of an action's decisions is hidden from this annotator.
    pub fn hides(&self, action: &Action, decision: &Decision) -> bool {
        action.by != self.annotator && decision.is_judgement() && self.is_veiled(decision.clip)
    }

    /// Whether any decision on a clip is.
    pub fn hides_any(&self, clip: ClipId) -> bool {
        self.entries(clip).iter().any(|entry| self.hides(entry.action, entry.event))
    }

    /// The decisions on a clip that are not hidden.
    pub fn visible_entries(&self, clip: ClipId) -> Vec<Entry<'_>> {
        let mut entries = self.entries(clip);
        entries.retain(|entry| !self.hides(entry.action, entry.event));
        entries
    }

    /// The same, each after those that it replaces, whatever the order of arrival.
    pub fn visible_in_order(&self, clip: ClipId) -> Vec<Entry<'_>> {
        let (graph, mut entries) = (Graph::new(&self.entries(clip)), self.visible_entries(clip));
        entries.sort_by_cached_key(|entry| (graph.replaced_by(&[*entry]).len(), entry.id));
        entries
    }

    /// Each person's last answer on a clip before they had anyone else's: a label, or none for an exclusion.
    /// Imports, settlements and returns to a version are nobody's answer.
    pub fn independent_answers(&self, clip: &Clip) -> BTreeMap<&str, Option<Label>> {
        let entries = self.entries(clip.id);
        let (graph, answers) = (Graph::new(&entries), || entries.iter().filter(|entry| gives_answer(entry.event)));
        let has_seen = |entry: &Entry, other: &Entry| graph.replaced_by(&[*entry]).contains(&other.id);
        let is_independent = |entry: &&Entry| {
            let is_others = |other: &&Entry| other.action.by != entry.action.by && !other.event.origin.is_copied();
            // Undoing an answer, only to give the other's, must not make the disagreement vanish.
            let is_own_successor =
                |later: &Entry| !later.undone && later.action.by == entry.action.by && has_seen(later, entry);
            matches!(entry.event.verdict, Verdict::Label | Verdict::Exclude)
                && entry.event.is_judgement()
                && entry.event.original == clip.label
                && (!entry.undone || answers().any(is_own_successor))
                && !answers().filter(is_others).any(|other| has_seen(entry, other))
        };
        let standing = graph.standing(&Vec::from_iter(answers().filter(is_independent).copied()));
        standing.into_iter().map(|entry| (entry.action.by.as_str(), entry.event.answer())).collect()
    }
}

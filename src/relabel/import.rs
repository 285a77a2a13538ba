//! What importing a source would do to the labels.

use super::{Claim, ClipState, Intent, Labels, Source, Status, Verdict};
use crate::dataset::{Clip, Dataset, Profile};
use crate::words::{self, count};

/// An import's preview. Recording its intents as one action carries it out.
#[derive(Debug, Default)]
pub struct ImportPlan {
    /// What would be recorded.
    pub changes: Vec<Intent>,
    /// What would be recorded too, but goes against someone's decision.
    pub conflicts: Vec<Intent>,
    /// Clips that already are as the source says.
    pub unchanged: usize,
    /// Clips that the dataset lacks.
    pub absent: usize,
}

impl ImportPlan {
    /// Compares a source with the labels. With `overwrite`, conflicts count as changes.
    pub fn new(source: &Source, dataset: &Dataset, labels: &Labels, overwrite: bool) -> Self {
        let mut plan = Self::default();
        for (&id, claim) in &source.claims {
            let Some(index) = dataset.index_of(id) else {
                plan.absent += 1;
                continue;
            };
            match intent(claim, index, &dataset.clips()[index], &labels[index]) {
                None => plan.unchanged += 1,
                Some(intent) if !overwrite && contradicts(&intent, &dataset.clips()[index], &labels[index]) => {
                    plan.conflicts.push(intent)
                }
                Some(intent) => plan.changes.push(intent),
            }
        }
        plan
    }

    /// The counts in a sentence, such as "110 relabeled, 1 excluded, 782 already so".
    pub fn summary(&self, labels: &Labels) -> String {
        let changes = |wanted: &dyn Fn(&Intent) -> bool| self.changes.iter().filter(|intent| wanted(intent)).count();
        let relabeled =
            changes(&|intent| intent.verdict == Verdict::Label && intent.label != labels[intent.clip].usable_label());
        let excluded = changes(&|intent| intent.verdict == Verdict::Exclude);
        let optional = [
            (self.changes.len() - relabeled - excluded, "with a new status, rule or note"),
            (self.unchanged, "already so"),
            (self.conflicts.len(), "skipped as against someone's decision"),
            (self.absent, "skipped as not in this dataset"),
        ];
        let optional = optional
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, what)| format!(", {} {what}", words::number(*number)));
        format!("{} relabeled, {excluded} excluded{}", count(relabeled, "clip"), String::from_iter(optional))
    }
}

impl Intent {
    /// How this goes against the clip's state, in words.
    pub fn describe_conflict(&self, state: &ClipState, profile: &Profile) -> String {
        let name = |label: Option<_>| label.map_or("excluded", |label| profile.class(label).name.as_str());
        let (theirs, ours) =
            (name(state.usable_label()), name(self.label.filter(|_| self.verdict != Verdict::Exclude)));
        match self.verdict {
            _ if state.has_hidden => "someone's answer is hidden until you have given yours".into(),
            _ if state.answer_status == Status::Disputed => {
                format!("disputed by {}; the source says {ours}", state.annotator())
            }
            Verdict::Unsure => format!("{} decided {theirs}; the source is unsure of {ours}", state.annotator()),
            _ if theirs == ours => format!("{} gave another rule or note", state.annotator()),
            _ => format!("{} decided {theirs}; the source says {ours}", state.annotator()),
        }
    }
}

/// What it takes to make a clip as the claim says; none if it already is.
fn intent(claim: &Claim, index: usize, clip: &Clip, state: &ClipState) -> Option<Intent> {
    let verdict = match claim.status {
        Some(Status::Excluded) => Verdict::Exclude,
        Some(Status::Unsure) => Verdict::Unsure,
        // A row that nobody has decided or edited is no opinion.
        Some(Status::Unreviewed | Status::Disputed) if claim.label == Some(clip.label) => Verdict::Note,
        _ => Verdict::Label,
    };
    let label = claim.label.filter(|_| verdict != Verdict::Note);
    let same_label = label.is_none_or(|label| label == state.label);
    let says_checked = claim.status.is_some_and(Status::is_firm);
    let holds = match verdict {
        Verdict::Exclude => state.answer_status == Status::Excluded,
        Verdict::Unsure => {
            same_label && matches!(state.answer_status, Status::Unsure | Status::Disputed | Status::Excluded)
        }
        Verdict::Label => {
            same_label && state.answer_status != Status::Excluded && (state.answer_status.is_firm() || !says_checked)
        }
        Verdict::Note | Verdict::Reset => true,
    };
    let note = Some(claim.note.clone()).filter(|note| !note.is_empty());
    let new_note = note.as_ref().is_some_and(|note| *note != state.note);
    let new_rule = verdict != Verdict::Note && claim.rule.is_some() && state.has_own_rule() && claim.rule != state.rule;
    let (verdict, label) = match (holds && !new_rule, new_note) {
        (true, false) => return None,
        (true, true) => (Verdict::Note, None),
        (false, _) => (verdict, label),
    };
    Some(Intent { label, rule: claim.rule, note, ..Intent::new(index, verdict) })
}

fn contradicts(intent: &Intent, clip: &Clip, state: &ClipState) -> bool {
    let replaces_note = !state.note.is_empty() && intent.note.as_ref().is_some_and(|note| *note != state.note);
    let is_decided = match state.answer_status {
        Status::Unreviewed => false,
        Status::Unsure => state.label != clip.label && intent.label != Some(state.label),
        _ => true,
    };
    replaces_note || ((is_decided || state.has_hidden) && intent.verdict != Verdict::Note)
}

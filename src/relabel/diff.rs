//! What differs between two versions, and how to get from one to the other.

use std::collections::BTreeSet;

use anyhow::Result;

use super::describe::describe_edit;
use super::{Amendment, ClipState, Intent, Labels, Status, Verdict, Version};
use crate::dataset::{Amendments, Dataset, Label, Part};
use crate::sheet::{as_text_cell, csv_with};
use crate::words::count;

/// One clip that differs.
#[derive(Clone, Debug, PartialEq)]
pub struct Changed {
    /// Its index.
    pub clip: usize,
    /// Its label before and after; none where it is excluded.
    pub labels: [Option<Label>; 2],
    /// Its boxes, actions, teams and ball positions that differ, in words.
    pub edits: Vec<String>,
}

impl Changed {
    /// What differs, with the labels as `name` gives them.
    pub fn describe<'a>(&self, name: impl Fn(Option<Label>) -> &'a str) -> String {
        let [before, after] = self.labels.map(name);
        let label = (before != after).then(|| format!("{before} → {after}"));
        Vec::from_iter(label.into_iter().chain(self.edits.clone())).join("; ")
    }
}

/// Every clip that a model would be shown or taught differently in one version than in another.
#[derive(Clone, Debug)]
pub struct Diff {
    /// By ascending index.
    pub clips: Vec<Changed>,
    /// Whether either version has answers that are hidden, and so left out.
    pub hides_some: bool,
}

fn differing<'a>(from: &'a Amendments, to: &'a Amendments) -> impl Iterator<Item = &'a Part> {
    BTreeSet::from_iter(from.keys().chain(to.keys())).into_iter().filter(|part| from.get(part) != to.get(part))
}

impl Diff {
    /// Compares two versions of one dataset.
    pub fn new(from: &Version, to: &Version) -> Self {
        let changed = |clip: usize| {
            let [before, after] = [from, to].map(|version| version.dataset.clips()[clip].amendments());
            let edits = differing(before, after)
                .map(|part| describe_edit(part, after.get(part).copied(), to.dataset.profile()));
            let labels = [from, to].map(|version| version.labels[clip].usable_label());
            Changed { clip, labels, edits: edits.collect() }
        };
        let clips = (0..to.labels.len())
            .map(changed)
            .filter(|changed| changed.labels[0] != changed.labels[1] || !changed.edits.is_empty());
        Self {
            clips: clips.collect(),
            hides_some: from.labels.iter().chain(to.labels.iter()).any(|state| state.has_hidden),
        }
    }

    /// The indices of the clips that went from one label to another.
    pub fn between(&self, from: Option<Label>, to: Option<Label>) -> Vec<usize> {
        let moved = self.clips.iter().filter(|changed| from != to && changed.labels == [from, to]);
        moved.map(|changed| changed.clip).collect()
    }

    /// How many clips went from each of these answers, by row, to each other, by column.
    pub fn matrix(&self, answers: &[Option<Label>]) -> Vec<Vec<usize>> {
        let mut counts = vec![vec![0; answers.len()]; answers.len()];
        for changed in &self.clips {
            match changed.labels.map(|label| answers.iter().position(|&answer| answer == label)) {
                [Some(from), Some(to)] if from != to => counts[from][to] += 1,
                _ => {}
            }
        }
        counts
    }

    /// The counts in a sentence.
    pub fn summary(&self) -> String {
        let clips = |holds: &dyn Fn(&Changed) -> bool| self.clips.iter().filter(|changed| holds(changed)).count();
        let counts = [
            ("relabeled", clips(&|changed| matches!(changed.labels, [Some(from), Some(to)] if from != to))),
            ("excluded", clips(&|changed| matches!(changed.labels, [Some(_), None]))),
            ("no longer excluded", clips(&|changed| matches!(changed.labels, [None, Some(_)]))),
            ("with other players or ball positions", clips(&|changed| !changed.edits.is_empty())),
        ];
        let counts = counts
            .iter()
            .filter(|(_, clips)| *clips > 0)
            .map(|(how, clips)| format!("{} {how}", count(*clips, "clip")));
        counts.reduce(|all, next| format!("{all}, {next}")).unwrap_or("No clip differs".into())
    }

    /// A row for each clip, with the rule and the annotator of the later version.
    pub fn to_csv(&self, to: &Version) -> Result<Vec<u8>> {
        let profile = to.dataset.profile();
        let mut csv = csv_with("video,clip,from,to,rule,annotator,edits")?;
        for Changed { clip, labels, edits } in &self.clips {
            let (id, state) = (to.dataset.clips()[*clip].id, &to.labels[*clip]);
            let labels = labels.map(|answer| profile.answer_id(answer));
            let rule = state.rule.map(|rule| &profile.rule(rule).id);
            csv.serialize((id.video, id.frame, labels, rule, as_text_cell(&state.annotator()), edits.join("; ")))?;
        }
        Ok(csv.into_inner()?)
    }
}

/// What it takes to make the labels as they were in a version. A dispute there comes back as the label that it kept.
pub fn way_back(dataset: &Dataset, now: &Labels, then: &Labels) -> (Vec<Intent>, Vec<Amendment>) {
    let (mut intents, mut amendments) = (Vec::new(), Vec::new());
    for (clip, (now, then)) in now.iter().zip(then.iter()).enumerate() {
        let standing = |state: &ClipState| (state.usable_label(), state.answer_status, state.rule, state.note.clone());
        if standing(now) != standing(then) {
            let verdict = match then.answer_status {
                _ if then.usable_label().is_none() => Verdict::Exclude,
                Status::Unsure if now.usable_label().is_some() && now.answer_status != Status::Disputed => {
                    Verdict::Unsure
                }
                status if !status.is_firm() && then.label == dataset.clips()[clip].label => Verdict::Reset,
                _ => Verdict::Label,
            };
            intents.push(Intent {
                label: Some(then.label),
                rule: then.rule,
                note: Some(then.note.clone()),
                ..Intent::new(clip, verdict)
            });
        }
        let parts = BTreeSet::from_iter(differing(&now.amendments, &then.amendments).chain(&now.disputed_parts));
        amendments.extend(parts.into_iter().map(|part| Amendment {
            clip,
            part: part.clone(),
            value: then.amendments.get(part).copied(),
        }));
    }
    (intents, amendments)
}

//! Sharing out the queue, and settling what people disagree on.

use anyhow::{Context, Result};

use super::{Workspace, annotator_name};
use crate::relabel::{Action, Amendment, Assignment, Deed, Entry, Intent, Origin, Shown, Verdict};
use crate::report::Teamwork;
use crate::suspect::Queue;

/// How to share out the queue.
#[derive(Clone, Debug, PartialEq)]
pub struct Sharing {
    /// The annotators' names.
    pub people: Vec<String>,
    /// The part of the clips that go to two people, from 0 to 1.
    pub overlap: f64,
    /// How many clips from the top of the queue; with none, all.
    pub top: Option<usize>,
}

#[derive(Clone, Debug)]
enum Settlement {
    Answer(Intent),
    Edit(Amendment),
}

/// One side of a dispute.
#[derive(Clone, Debug)]
pub struct Position {
    /// Who holds it.
    pub by: String,
    /// What they say, in words.
    pub says: String,
    /// The name of their rule, if they gave one.
    pub rule: Option<String>,
    /// Their note, or nothing.
    pub note: String,
    settlement: Settlement,
}

impl Workspace {
    /// Plans to deal out the clips that await an answer, in the order of `queue`.
    pub fn assign(&self, queue: &Queue, &Sharing { ref people, overlap, top }: &Sharing) -> Result<Deed> {
        let people = people.iter().map(|name| annotator_name(name)).collect::<Result<Vec<_>>>()?;
        let mut open = Vec::from_iter((0..self.labels.len()).filter(|&clip| self.labels[clip].is_open()));
        queue.rank(&mut open);
        let clips =
            Vec::from_iter(open.iter().take(top.unwrap_or(usize::MAX)).map(|&clip| self.dataset.clips()[clip].id));
        let mut dealt = Assignment::deal(&clips, &people, overlap)?;
        // A clip that has one of its two answers keeps waiting for the other, and keeps that one hidden.
        let (earlier, redealt) = (self.journal.assignment().cloned().unwrap_or_default(), dealt.clips());
        for &clip in earlier.clips().difference(&redealt) {
            let (done, waiting): (Vec<_>, Vec<_>) =
                earlier.people_on(clip).partition(|name| self.journal.has_judged(name, clip));
            if !done.is_empty() && waiting.iter().any(|&name| people.iter().any(|other| other == name)) {
                earlier.people_on(clip).for_each(|name| _ = dealt.shares.entry(name.into()).or_default().insert(clip));
            }
        }
        Ok(Deed::Assign(Assignment { replaces: self.journal.assignments(), ..dealt }))
    }

    /// Plans to end the assignment, which also reveals every hidden answer.
    pub fn end_assignment(&self) -> Result<Deed> {
        self.journal.assignment().context("the queue is not shared out")?;
        Ok(Deed::Assign(Assignment { replaces: self.journal.assignments(), ..Assignment::default() }))
    }

    /// Whether the annotator has been given a share.
    pub fn has_share(&self) -> bool {
        self.journal.own_share().is_some()
    }

    /// Whether other people's answers on a clip are hidden until the annotator has given one.
    pub fn is_veiled(&self, clip: usize) -> bool {
        self.journal.is_veiled(self.dataset.clips()[clip].id)
    }

    /// Whether a hidden answer has changed a clip, so that listing it by its label would give that away.
    pub fn hides_change(&self, clip: usize) -> bool {
        self.labels[clip].usable_label() != self.visible[clip].usable_label()
    }

    /// Everyone's progress, and how well they agree.
    pub fn teamwork(&self) -> Teamwork {
        Teamwork::new(&self.dataset, &self.journal, &self.visible)
    }

    /// Whether a clip is in the annotator's share.
    pub fn is_mine(&self, clip: usize) -> bool {
        self.journal.own_share().is_some_and(|share| share.contains(&self.dataset.clips()[clip].id))
    }

    /// The sides of a clip's dispute, by name: that about its label if there is one, else the first about anything else.
    pub fn positions(&self, clip: usize) -> Vec<Position> {
        let (id, profile, state) = (self.dataset.clips()[clip].id, self.profile(), &self.labels()[clip]);
        let on_label = self.journal.entries(id).into_iter().filter(|entry| state.parties.contains(&entry.id));
        let on_label = on_label.map(|Entry { action, event, .. }| Position {
            by: action.by.clone(),
            says: profile.answer_name(event.answer()).into(),
            rule: event.rule.map(|rule| profile.rule(rule).name.clone()),
            note: event.note.clone(),
            settlement: Settlement::Answer(Intent {
                label: Some(event.after),
                rule: event.rule,
                note: Some(event.note.clone()),
                ..Intent::new(clip, if event.verdict == Verdict::Exclude { Verdict::Exclude } else { Verdict::Label })
            }),
        });
        let on_part = self.journal.edits(id).into_iter().filter(|entry| state.parties.contains(&entry.id));
        let on_part = on_part.map(|Entry { action, event, .. }| Position {
            by: action.by.clone(),
            says: event.describe(profile),
            rule: None,
            note: String::new(),
            settlement: Settlement::Edit(Amendment { clip, part: event.part.clone(), value: event.value }),
        });
        let mut positions = Vec::from_iter(on_label.chain(on_part));
        positions.sort_by(|a, b| (&a.by, &a.says).cmp(&(&b.by, &b.says)));
        positions
    }

    /// What an action has just done, in words, with any dispute that it has begun.
    pub fn outcome(&self, action: &Action) -> String {
        let text = self.journal.describe(action, self.profile());
        let Some(clip) = self.disputed_by(action) else { return text };
        let others = self.positions(clip).into_iter().filter(|position| position.by != action.by);
        let others = Vec::from_iter(others.map(|position| format!("{} says {}", position.by, position.says)));
        format!("{text}. It is disputed, as {}", others.join(" and "))
    }

    /// The clip of an action's one decision, if that has met a hidden answer that differs.
    pub fn disputed_by(&self, action: &Action) -> Option<usize> {
        let [only] = action.decisions() else { return None };
        let is_party = |&clip: &usize| self.visible[clip].parties.iter().any(|party| party.action == action.id);
        self.dataset.index_of(only.clip).filter(is_party)
    }

    /// Plans to settle a clip's dispute in favour of one of its [`Workspace::positions`], with what was on screen.
    pub fn settle(&self, position: &Position, shown: Vec<Shown>) -> Result<Deed> {
        match position.settlement.clone() {
            Settlement::Answer(intent) => self.decide(vec![Intent { shown, ..intent }], Origin::Review),
            Settlement::Edit(amendment) => self.amend(vec![amendment]),
        }
    }
}

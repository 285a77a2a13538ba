//! Everyone's actions, in memory.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::{Action, ActionId, Annotator, Assignment, Decision, Deed, Edit, EventId, Labels, News};
use crate::dataset::{ClipId, Dataset};
use crate::files::Problem;

/// A decision or an edit, together with its place in the journal.
#[derive(Debug)]
pub struct Entry<'a, T = Decision> {
    /// The event's id.
    pub id: EventId,
    /// The action that it is part of.
    pub action: &'a Action,
    /// What it says.
    pub event: &'a T,
    /// Whether it has been undone.
    pub undone: bool,
}

impl<T> Clone for Entry<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Entry<'_, T> {}

/// The clips whose state may have changed.
#[derive(Debug)]
pub enum Touched {
    /// Only these.
    Clips(Vec<ClipId>),
    /// Any of them.
    All,
}

/// A set of actions. Labels depend on the set alone, and never on the order of arrival.
#[derive(Clone, Debug, Default)]
pub struct Journal {
    actions: HashMap<ActionId, Arc<Action>>,
    /// Each file's actions, in its order.
    files: BTreeMap<String, Vec<ActionId>>,
    problems: BTreeMap<String, Vec<Problem>>,
    /// The annotator's own file.
    own_file: String,
    pub(super) annotator: String,
    /// The annotator's actions that already count, and are on their way to that file.
    pending: Vec<ActionId>,
    events_of_clip: HashMap<ClipId, Vec<EventId>>,
    /// The undos of an action, and the redos of an undo.
    reverts: HashMap<ActionId, Vec<ActionId>>,
    pub(super) tags: BTreeSet<(jiff::Timestamp, ActionId)>,
    assignments: BTreeSet<ActionId>,
    /// The one of them that holds.
    assignment: Option<Arc<Action>>,
}

impl Journal {
    /// An empty journal, as one annotator has it.
    pub fn new(annotator: &Annotator) -> Self {
        Self { own_file: annotator.file_name(), annotator: annotator.name.clone(), ..Self::default() }
    }

    /// Takes in what was read from a file.
    pub fn absorb(&mut self, news: News) -> Touched {
        self.problems.insert(news.file.clone(), news.problems);
        if news.restarted {
            self.files.remove(&news.file);
            self.reindex();
        }
        let mut touched = Vec::new();
        for action in news.actions {
            self.pending.retain(|&pending| pending != action.id);
            self.files.entry(news.file.clone()).or_default().push(action.id);
            touched.extend(self.insert(Arc::new(action)));
        }
        if news.restarted { Touched::All } else { Touched::Clips(touched) }
    }

    /// Counts one of the annotator's own actions before it has reached the disk.
    pub fn add_pending(&mut self, action: Arc<Action>) -> Touched {
        self.pending.push(action.id);
        Touched::Clips(self.insert(action))
    }

    /// Takes back all that has not reached the disk, and returns it, oldest first.
    pub fn drop_pending(&mut self) -> Vec<Arc<Action>> {
        let dropped = std::mem::take(&mut self.pending).iter().map(|id| self.actions[id].clone()).collect();
        self.reindex();
        dropped
    }

    /// Whether any action has yet to reach the disk.
    pub fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    fn insert(&mut self, action: Arc<Action>) -> Vec<ClipId> {
        // The same action arrives twice when someone copies a file.
        if self.actions.contains_key(&action.id) {
            return Vec::new();
        }
        for (part, clip) in (1..).zip(action.clips()) {
            self.events_of_clip.entry(clip).or_default().push(EventId { action: action.id, part });
        }
        if let Deed::Undo(target) | Deed::Redo(target) = action.deed {
            self.reverts.entry(target).or_default().push(action.id);
        }
        self.actions.insert(action.id, action.clone());
        if let Deed::Tag(_) = action.deed {
            self.tags.insert((action.time, action.id));
        }
        if let Deed::Assign(_) = action.deed {
            let before = self.assignment().map(Assignment::clips);
            self.assignments.insert(action.id);
            self.assignment = self.assignments().last().map(|id| self.actions[id].clone());
            return before.into_iter().chain(self.assignment().map(Assignment::clips)).flatten().collect();
        }
        self.subject(&action).into_iter().flat_map(Action::clips).collect()
    }

    /// The assignments that no other replaces. There are several only if people made them unaware of each other.
    pub fn assignments(&self) -> Vec<ActionId> {
        let is_replaced = |id: &ActionId| {
            let mut deeds = self.assignments.iter().map(|later| &self.actions[later].deed);
            deeds.any(|deed| matches!(deed, Deed::Assign(later) if later.replaces.contains(id)))
        };
        self.assignments.iter().copied().filter(|id| !is_replaced(id)).collect()
    }

    /// The one that holds: of those, the one with the greatest id, which is the same for everyone.
    pub fn assignment(&self) -> Option<&Assignment> {
        match &self.assignment.as_ref()?.deed {
            Deed::Assign(assignment) if !assignment.shares.is_empty() => Some(assignment),
            _ => None,
        }
    }

    /// The annotator's clips in it, if they have been given a share.
    pub fn own_share(&self) -> Option<&BTreeSet<ClipId>> {
        self.assignment()?.shares.get(&self.annotator)
    }

    /// How many actions it has.
    pub fn action_count(&self) -> usize {
        self.actions.len()
    }

    /// Everyone who has done anything, or has a share to do.
    pub fn annotators(&self) -> BTreeSet<String> {
        let assigned = self.assignment().into_iter().flat_map(|assignment| assignment.shares.keys());
        let names = BTreeSet::from_iter(self.actions.values().map(|action| &action.by).chain(assigned));
        names.into_iter().cloned().collect()
    }

    /// An action, if it has arrived.
    pub fn action(&self, id: ActionId) -> Option<&Action> {
        self.actions.get(&id).map(Arc::as_ref)
    }

    fn reindex(&mut self) {
        let known = std::mem::take(&mut self.actions);
        self.events_of_clip.clear();
        self.reverts.clear();
        (self.tags, self.assignments, self.assignment) = Default::default();
        let kept: Vec<_> = self.files.values().flatten().chain(&self.pending).map(|id| known[id].clone()).collect();
        for action in kept {
            self.insert(action);
        }
    }

    /// The journal as it was when `last` were the last actions of its files,
    /// or `None` if one of them has not arrived.
    pub(super) fn up_to(&self, last: &[ActionId]) -> Option<Self> {
        let mut past = Self::default();
        for id in last {
            let through =
                |file: &'_ Vec<ActionId>| file.iter().position(|other| other == id).map(|end| file[..=end].to_vec());
            for id in self.files.values().find_map(through)? {
                past.insert(self.actions[&id].clone());
            }
        }
        Some(past)
    }

    /// The last saved action of each file.
    pub(super) fn last_actions(&self) -> Vec<ActionId> {
        let last: BTreeSet<_> = self.files.values().filter_map(|file| file.last().copied()).collect();
        last.into_iter().collect()
    }

    /// What is wrong with the files. While there is anything, decisions may be missing.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.problems.values().flatten()
    }

    /// Every action once: each file in its own order, interleaved by the annotators' clocks.
    pub fn history(&self) -> Vec<&Action> {
        let mut seen = HashSet::new();
        let mut history = Vec::new();
        let others = self.files.iter().filter(|(name, _)| **name != self.own_file);
        let others = others.map(|(_, file)| file.iter().map(|id| &*self.actions[id]).collect::<Vec<_>>());
        for file in others.chain([self.own_actions().collect()]) {
            let mut latest = jiff::Timestamp::MIN;
            for action in file.into_iter().filter(|action| seen.insert(action.id)) {
                latest = latest.max(action.time);
                history.push((latest, action));
            }
        }
        history.sort_by_key(|&(time, _)| time);
        history.into_iter().map(|(_, action)| action).collect()
    }

    /// Goes through the history. After each action, `visit` gets the indices of the clips that it was about, and all the labels.
    pub fn replay(&self, dataset: &Dataset, mut visit: impl FnMut(&Action, &[usize], &Labels)) {
        let mut past = Self::default();
        let mut labels = Labels::new(dataset, &past);
        for action in self.history() {
            let clips = past.insert(self.actions[&action.id].clone());
            let indices = BTreeSet::from_iter(clips.iter().filter_map(|&clip| dataset.index_of(clip)));
            labels.update(dataset, &past, &Touched::Clips(clips));
            visit(action, &Vec::from_iter(indices), &labels);
        }
    }

    /// The annotator's own actions, oldest first.
    pub fn own_actions(&self) -> impl DoubleEndedIterator<Item = &Action> {
        self.files.get(&self.own_file).into_iter().flatten().chain(&self.pending).map(|id| &*self.actions[id])
    }

    /// The decisions and edits that an action is about: its own, or those that it undoes or redoes.
    pub fn subject<'a>(&'a self, action: &'a Action) -> Option<&'a Action> {
        let get = |&id| self.action(id);
        match &action.deed {
            Deed::Decide(..) => Some(action),
            Deed::Undo(target) => get(target),
            Deed::Redo(undo) => match &get(undo)?.deed {
                Deed::Undo(target) => get(target),
                _ => None,
            },
            Deed::Tag(_) | Deed::Assign(_) => None,
        }
    }

    /// Whether an undo of this action stands.
    pub fn is_undone(&self, action: ActionId) -> bool {
        self.undos_of(action).next().is_some()
    }

    /// The undos of this action that stand.
    pub fn undos_of(&self, action: ActionId) -> impl Iterator<Item = ActionId> {
        self.reverts.get(&action).into_iter().flatten().copied().filter(|undo| !self.reverts.contains_key(undo))
    }

    /// What an undo would take back: the annotator's latest decisions that still stand.
    pub fn next_undo(&self) -> Option<&Action> {
        self.own_actions().rev().find(|action| matches!(action.deed, Deed::Decide(..)) && !self.is_undone(action.id))
    }

    /// The undo that a redo would take back. A new decision ends the chance to redo.
    pub fn next_redo(&self) -> Option<&Action> {
        let mut since_decision = self.own_actions().rev().take_while(|action| !matches!(action.deed, Deed::Decide(..)));
        since_decision.find(|action| matches!(action.deed, Deed::Undo(_)) && !self.reverts.contains_key(&action.id))
    }

    /// Every clip that any event is about, in no order. The dataset need not have them all.
    pub fn clips(&self) -> impl Iterator<Item = ClipId> {
        self.events_of_clip.keys().copied()
    }

    /// All decisions on one clip, undone and hidden ones included, in order of arrival.
    pub fn entries(&self, clip: ClipId) -> Vec<Entry<'_>> {
        self.events(clip, |action, place| action.decisions().get(place))
    }

    /// All its edits, likewise.
    pub fn edits(&self, clip: ClipId) -> Vec<Entry<'_, Edit>> {
        self.events(clip, |action, place| action.edits().get(place.checked_sub(action.decisions().len())?))
    }

    fn events<T>(&self, clip: ClipId, event: fn(&Action, usize) -> Option<&T>) -> Vec<Entry<'_, T>> {
        let entry = |&id: &EventId| {
            let action = &*self.actions[&id.action];
            Some(Entry { id, action, event: event(action, id.part - 1)?, undone: self.is_undone(id.action) })
        };
        self.events_of_clip.get(&clip).into_iter().flatten().filter_map(entry).collect()
    }
}

//! From one clip's events to what now holds for it.
//!
//! Events form a graph by what they replace. The *standing* ones are those that are not undone
//! and that no other such event replaces, directly or through others. If they agree, that is the
//! answer. If not, the clip is disputed, and keeps the answer of the events that all of them saw.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Decision, Edit, Entry, EventId, Verdict};

/// What a clip's events come to.
#[derive(Debug)]
pub struct Resolution<'a> {
    /// The decision that gives the label; none if the dataset's own label holds.
    pub ruling: Option<Entry<'a>>,
    /// The standing decisions if they disagree, else empty.
    pub dispute: Vec<Entry<'a>>,
    /// Someone is unsure, and nobody has given an answer since or meanwhile.
    pub doubt: Option<Entry<'a>>,
    /// The standing events, notes included. Their notes are the clip's.
    pub latest: Vec<Entry<'a>>,
}

/// Resolves a clip's events, of which only those that `count` and are not undone have any effect.
pub fn resolve<'a>(entries: &[Entry<'a>], count: impl Fn(&Decision) -> bool) -> Resolution<'a> {
    let graph = Graph::new(entries);
    let among = |wanted: fn(&Decision) -> bool| {
        Vec::from_iter(
            entries.iter().copied().filter(|entry| !entry.undone && count(entry.event) && wanted(entry.event)),
        )
    };
    let (ruling, dispute) = graph.settle(&among(gives_answer));
    let opinions = graph.standing(&among(|decision| decision.verdict != Verdict::Note));
    let is_doubted = opinions.iter().all(|entry| entry.event.verdict == Verdict::Unsure);
    Resolution {
        ruling,
        dispute,
        doubt: opinions.first().copied().filter(|_| is_doubted),
        latest: graph.standing(&among(|_| true)),
    }
}

/// Being unsure vouches for nothing, and so overrides nothing, unless it comes with a new label.
pub fn gives_answer(decision: &Decision) -> bool {
    match decision.verdict {
        Verdict::Label | Verdict::Exclude | Verdict::Reset => true,
        Verdict::Unsure => decision.after != decision.before,
        Verdict::Note => false,
    }
}

/// An event that says what something is from now on.
pub trait Statement {
    fn replaces(&self) -> &[EventId];
    fn agrees_with(&self, other: &Self) -> bool;
    /// Of those that agree, the least weak speaks for all.
    fn weakness(&self) -> u8 {
        0
    }
}

impl Statement for Decision {
    fn replaces(&self) -> &[EventId] {
        &self.replaces
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.answer() == other.answer()
    }

    fn weakness(&self) -> u8 {
        u8::from(self.verdict == Verdict::Unsure) + 2 * u8::from(self.verdict == Verdict::Reset)
    }
}

impl Statement for Edit {
    fn replaces(&self) -> &[EventId] {
        &self.replaces
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

/// What a new event replaces, given all those about the same thing that its author has: each person's latest,
/// so that the order holds even where the file of someone in between has not arrived. Undone events are among
/// them, so that redoing one later cannot override the new one.
pub fn latest<T: Statement>(entries: &[Entry<T>]) -> Vec<EventId> {
    let authors: HashMap<_, _> = entries.iter().map(|entry| (entry.id, &entry.action.by)).collect();
    let own_replaced = entries
        .iter()
        .flat_map(|entry| entry.event.replaces().iter().filter(|id| authors.get(id) == Some(&&entry.action.by)));
    let replaced: HashSet<_> = own_replaced.collect();
    Vec::from_iter(BTreeSet::from_iter(authors.keys().copied().filter(|id| !replaced.contains(id))))
}

pub struct Graph<'a, T>(HashMap<EventId, Entry<'a, T>>);

impl<'a, T: Statement> Graph<'a, T> {
    pub fn new(entries: &[Entry<'a, T>]) -> Self {
        Self(entries.iter().map(|entry| (entry.id, *entry)).collect())
    }

    /// Everything that any of `entries` replaces, directly or through others.
    pub fn replaced_by(&self, entries: &[Entry<'a, T>]) -> HashSet<EventId> {
        let mut replaced = HashSet::new();
        let mut queue: Vec<_> = entries.iter().flat_map(|entry| entry.event.replaces()).collect();
        while let Some(&id) = queue.pop() {
            if replaced.insert(id) {
                queue.extend(self.0.get(&id).into_iter().flat_map(|entry| entry.event.replaces()));
            }
        }
        replaced
    }

    /// Sorted by id, so that the order of arrival leaves no trace.
    pub fn standing(&self, entries: &[Entry<'a, T>]) -> Vec<Entry<'a, T>> {
        let replaced = self.replaced_by(entries);
        let mut standing: Vec<_> = entries.iter().copied().filter(|entry| !replaced.contains(&entry.id)).collect();
        standing.sort_by_key(|entry| entry.id);
        standing
    }

    /// The ruling among `decisions`, and the parties to a dispute.
    pub fn settle(&self, decisions: &[Entry<'a, T>]) -> (Option<Entry<'a, T>>, Vec<Entry<'a, T>>) {
        let standing = self.standing(decisions);
        match agreement(&standing) {
            Some(agreed) => (Some(agreed), Vec::new()),
            None => (self.ruling_before(&standing, decisions), standing),
        }
    }

    /// The last agreed answer among the decisions that all of `parties` had seen.
    fn ruling_before(&self, parties: &[Entry<'a, T>], decisions: &[Entry<'a, T>]) -> Option<Entry<'a, T>> {
        let (mut parties, mut shared) = (parties.to_vec(), decisions.to_vec());
        while !parties.is_empty() {
            for party in &parties {
                let seen = self.replaced_by(&[*party]);
                shared.retain(|entry| seen.contains(&entry.id));
            }
            parties = self.standing(&shared);
            if let Some(agreed) = agreement(&parties) {
                return Some(agreed);
            }
        }
        None
    }
}

/// One entry that speaks for all, if they all give the same answer: a firm one if there is any.
fn agreement<'a, T: Statement>(entries: &[Entry<'a, T>]) -> Option<Entry<'a, T>> {
    let speaker = entries.iter().min_by_key(|entry| entry.event.weakness())?;
    entries.iter().all(|entry| entry.event.agrees_with(speaker.event)).then_some(*speaker)
}

//! Which clips are listed, in what order, and where the user is among them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::dataset::{Label, Profile, Rule, Split};
use crate::relabel::Status;
use crate::report::Audit;
use crate::words::Search;
use crate::workspace::{Bookmark, SavedFilter, Workspace};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum Order {
    #[default]
    #[strum(to_string = "Suspects first")]
    Suspicion,
    #[strum(to_string = "By video and time")]
    Time,
    #[strum(to_string = "By label")]
    Label,
    #[strum(to_string = "By status")]
    Status,
    #[strum(to_string = "Latest decision first")]
    Latest,
}

impl Order {
    /// What the settings call it.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn named(name: &str) -> Self {
        <Self as strum::VariantArray>::VARIANTS.iter().copied().find(|order| order.name() == name).unwrap_or_default()
    }
}

/// Each part that is set must hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// Words that must all occur in the clip's id, label, status, annotator or note.
    pub search: String,
    pub video: Option<u32>,
    pub split: Option<Split>,
    pub label: Option<Label>,
    pub status: Option<Status>,
    pub rule: Option<Rule>,
    /// Only the annotator's share, if they have one.
    pub is_mine: bool,
    /// A title, and the ascending indices of the clips that it is about.
    pub only: Option<(String, Vec<usize>)>,
}

impl Filter {
    /// How many parts are set, besides the search.
    pub fn parts_set(&self) -> usize {
        let set = [
            self.video.is_some(),
            self.split.is_some(),
            self.label.is_some(),
            self.status.is_some(),
            self.rule.is_some(),
        ];
        set.into_iter().filter(|&set| set).count()
    }

    fn admits(&self, index: usize, search: &Search, workspace: &Workspace) -> bool {
        let (id, state) = (workspace.dataset().clips()[index].id, &workspace.labels()[index]);
        let text = || {
            let class = workspace.profile().class(state.label);
            format!("{id} {} {} {} {} {}", class.name, class.id, state.status, state.annotator(), state.note)
        };
        self.only.as_ref().is_none_or(|(_, clips)| clips.binary_search(&index).is_ok())
            && self.video.is_none_or(|video| video == id.video)
            && self.split.is_none_or(|split| split == workspace.dataset().split(index))
            && self.label.is_none_or(|label| label == state.label)
            && self.status.is_none_or(|status| status == state.status)
            && self.rule.is_none_or(|rule| Some(rule) == state.rule)
            && (!self.is_mine || !workspace.has_share() || workspace.is_mine(index))
            && search.finds(text)
    }
}

#[derive(Default)]
pub struct Listing {
    pub filter: Filter,
    pub order: Order,
    /// While there is one, its order is the list, and the filter and the order are set aside.
    pub audit: Option<Audit>,
    /// Filters and their orders, by name.
    pub saved: BTreeMap<String, SavedFilter>,
    /// Clips' indices.
    rows: Vec<usize>,
    cursor: usize,
    /// The workspace's revision that the rows were made for.
    revision: u64,
    /// The cursor has moved, and the list should scroll to it.
    pub needs_scroll: bool,
}

impl Listing {
    /// As the user left it, and with only their share if they have one.
    pub fn new(workspace: &Workspace, bookmark: &Bookmark, clip: Option<usize>) -> Self {
        let mut listing = Self {
            filter: Filter { is_mine: true, ..Filter::default() },
            order: bookmark.order.as_deref().map(Order::named).unwrap_or_default(),
            saved: bookmark.filters.clone(),
            ..Self::default()
        };
        listing.rebuild(workspace, clip);
        listing
    }

    /// Its filter and order, as the settings keep them.
    pub fn to_saved(&self, profile: &Profile) -> SavedFilter {
        let Filter { ref search, video, split, label, status, rule, is_mine, only: _ } = self.filter;
        SavedFilter {
            search: search.clone(),
            video,
            split,
            label: label.map(|label| profile.class(label).id.clone()),
            status: status.map(|status| status.to_string()),
            rule: rule.map(|rule| profile.rule(rule).id.clone()),
            is_mine,
            order: self.order.name(),
        }
    }

    pub fn restore(&mut self, saved: SavedFilter, profile: &Profile) {
        let SavedFilter { search, video, split, label, status, rule, is_mine, order } = saved;
        self.order = Order::named(&order);
        self.filter = Filter {
            search,
            video,
            split,
            label: label.and_then(|label| profile.parse_label(&label).ok()),
            status: status.and_then(|status| status.parse().ok()),
            rule: rule.and_then(|rule| profile.parse_rule(&rule).ok()),
            is_mine,
            only: None,
        };
    }

    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    pub fn cursor(&self) -> usize {
        self.cursor
    }

    pub fn current(&self) -> Option<usize> {
        self.rows.get(self.cursor).copied()
    }

    pub fn runs_in_time_order(&self) -> bool {
        self.order == Order::Time && self.audit.is_none()
    }

    pub fn set_cursor(&mut self, row: usize) {
        self.cursor = row.min(self.rows.len().saturating_sub(1));
        self.needs_scroll = true;
    }

    /// Puts the cursor on a clip, if it is listed.
    pub fn seek(&mut self, clip: usize) {
        if let Some(row) = self.rows.iter().position(|&other| other == clip) {
            self.set_cursor(row);
        }
    }

    /// Makes all the rows anew. A queue starts again from its top, so that no suspect is passed over.
    pub fn rebuild(&mut self, workspace: &Workspace, stay_on: Option<usize>) {
        self.rows.clear();
        self.fill(workspace);
        self.set_cursor(0);
        if let Some(audit) = &self.audit {
            self.set_cursor(audit.order.len() - audit.rest().len());
        } else if let Some(clip) = stay_on.filter(|_| self.order != Order::Suspicion) {
            self.seek(clip);
        }
    }

    /// Follows changes in the labels, below the cursor only. What the user has been through stays
    /// where it was, even if it no longer fits the filter, so that going back always works.
    pub fn follow(&mut self, workspace: &Workspace) {
        if self.revision != workspace.revision() {
            self.rows.truncate(self.cursor + 1);
            self.fill(workspace);
        }
    }

    fn fill(&mut self, workspace: &Workspace) {
        let labels = workspace.labels();
        let mut is_listed = vec![false; labels.len()];
        self.rows.iter().for_each(|&clip| is_listed[clip] = true);
        self.revision = workspace.revision();
        if let Some(audit) = &mut self.audit {
            *audit = Audit::new(audit.number, workspace.dataset(), workspace.journal(), labels);
            return self.rows.extend(audit.order.iter().filter(|&&clip| !is_listed[clip]));
        }
        let search = Search::new(&self.filter.search);
        let mut rest = match workspace.queue().filter(|_| self.order == Order::Suspicion) {
            Some(queue) => queue.order().to_vec(),
            None => Vec::from_iter(0..labels.len()),
        };
        let is_filtered =
            self.filter != Filter { is_mine: self.filter.is_mine && !workspace.has_share(), ..Filter::default() };
        rest.retain(|&clip| !is_listed[clip] && (!is_filtered || self.filter.admits(clip, &search, workspace)));
        match self.order {
            Order::Suspicion | Order::Time => {}
            Order::Label => rest.sort_by_key(|&clip| labels[clip].label),
            Order::Status => rest.sort_by_key(|&clip| Reverse(labels[clip].status as u8)),
            Order::Latest => rest.sort_by_key(|&clip| Reverse(labels[clip].time)),
        }
        self.rows.extend(rest);
    }
}

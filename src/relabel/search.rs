//! Finding actions in the history.

use super::{Action, Deed, Journal, Origin};
use crate::dataset::{Profile, Rule};
use crate::words::Search;

/// The sorts of action that people tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[allow(missing_docs, reason = "each says what it is")]
pub enum ActionKind {
    Decisions,
    #[strum(to_string = "Bulk fixes")]
    BulkFixes,
    Imports,
    Settlements,
    #[strum(to_string = "Players and ball")]
    Edits,
    #[strum(to_string = "Undos and returns")]
    Reversals,
    Versions,
    Assignments,
}

/// Each part that is set must hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ActionFilter {
    /// Words that must all occur in the action's description, clips or notes.
    pub search: String,
    /// The annotator.
    pub by: Option<String>,
    /// The sort of action.
    pub kind: Option<ActionKind>,
    /// The rule of any of its decisions.
    pub rule: Option<Rule>,
}

impl Action {
    /// What sort it is.
    pub fn kind(&self) -> ActionKind {
        match (&self.deed, self.origin()) {
            (Deed::Tag(_), _) => ActionKind::Versions,
            (Deed::Assign(_), _) => ActionKind::Assignments,
            (Deed::Undo(_) | Deed::Redo(_), _) | (_, Some(Origin::Revert)) => ActionKind::Reversals,
            (_, Some(Origin::Import)) => ActionKind::Imports,
            (_, Some(Origin::Bulk)) => ActionKind::BulkFixes,
            (_, Some(Origin::Settle)) => ActionKind::Settlements,
            _ if self.decisions().is_empty() => ActionKind::Edits,
            _ => ActionKind::Decisions,
        }
    }
}

impl Journal {
    /// The part of [`Journal::history`] that fits a filter. Nothing is found by what a hidden answer says.
    pub fn search(&self, filter: &ActionFilter, profile: &Profile) -> Vec<&Action> {
        let (search, mut actions) = (Search::new(&filter.search), self.history());
        actions.retain(|&action| {
            let subject = self.subject(action).unwrap_or(action);
            let visible = || subject.decisions().iter().filter(|decision| !self.hides(subject, decision));
            let text = || {
                let details = visible().map(|decision| format!(" {} {}", decision.clip, decision.note));
                let edited = subject.edits().iter().map(|edit| format!(" {}", edit.clip));
                self.describe(action, profile) + &String::from_iter(details.chain(edited))
            };
            filter.by.as_ref().is_none_or(|by| *by == action.by)
                && filter.kind.is_none_or(|kind| kind == action.kind())
                && filter.rule.is_none_or(|rule| visible().any(|decision| decision.rule == Some(rule)))
                && search.finds(text)
        });
        actions
    }
}

//! The grid's clips, grouped by the fix that they would get, and which of them are selected.

use std::collections::{BTreeMap, BTreeSet};

use super::alike::Lookalikes;
use super::listing::{Filter, Listing};
use crate::dataset::Rule;
use crate::relabel::{Intent, Shown, Status};
use crate::words::capitalised;
use crate::workspace::Workspace;

/// The choices for the least probability of a suggestion that the grid shows.
pub const THRESHOLDS: [f64; 4] = [0.9, 0.5, 0.2, crate::suspect::WORTH_A_LOOK];

const MOST_LOOKALIKES: usize = 30;

/// Clips that would get the same fix.
pub struct Group {
    /// Such as "Set → pass".
    pub fix: String,
    pub rule: Option<Rule>,
    /// The likeliest or nearest first.
    pub clips: Vec<usize>,
}

pub struct Selection {
    pub threshold: f64,
    /// The rule to apply; with none, each clip gets its own suggestion.
    pub rule: Option<Rule>,
    /// While there are any, they are shown in place of the suspects, and the fix is their model's answer.
    lookalikes: Option<Lookalikes>,
    /// Their model has no answer yet, and so nothing to carry to them.
    has_no_fix: bool,
    groups: Vec<Group>,
    made_for: Option<(u64, Filter, f64)>,
    selected: BTreeSet<usize>,
}

impl Default for Selection {
    fn default() -> Self {
        Self {
            threshold: 0.5,
            rule: None,
            lookalikes: None,
            has_no_fix: false,
            groups: Vec::new(),
            made_for: None,
            selected: BTreeSet::new(),
        }
    }
}

impl Selection {
    /// Groups the clips anew if anything has changed. Only what is shown stays selected.
    pub fn follow(&mut self, listing: &Listing, workspace: &Workspace) {
        let state = Some((workspace.revision(), listing.filter.clone(), self.threshold));
        if self.made_for != state {
            self.groups = match &self.lookalikes {
                Some(lookalikes) => group_lookalikes(lookalikes, workspace),
                None => group_suspects(listing.rows(), self.threshold, workspace),
            };
            self.has_no_fix = self.lookalikes.as_ref().is_some_and(|found| workspace.labels()[found.of].is_open());
            self.selected = self.clips().filter(|&clip| self.has(clip) && self.can_select(clip)).collect();
            self.made_for = state;
        }
    }

    pub fn lookalikes(&self) -> Option<&Lookalikes> {
        self.lookalikes.as_ref()
    }

    /// Shows these, or with none the suspects.
    pub fn set_lookalikes(&mut self, lookalikes: Option<Lookalikes>) {
        if self.lookalikes != lookalikes {
            *self = Self { lookalikes, threshold: self.threshold, ..Self::default() };
        }
    }

    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// Every clip, in reading order.
    pub fn clips(&self) -> impl Iterator<Item = usize> {
        self.groups.iter().flat_map(|group| group.clips.iter().copied())
    }

    pub fn count(&self) -> usize {
        self.selected.len()
    }

    /// Whether it is the clip that the others are like.
    pub fn is_model(&self, clip: usize) -> bool {
        self.lookalikes.as_ref().is_some_and(|lookalikes| lookalikes.of == clip)
    }

    pub fn can_select(&self, clip: usize) -> bool {
        !self.has_no_fix && !self.is_model(clip)
    }

    pub fn has(&self, clip: usize) -> bool {
        self.selected.contains(&clip)
    }

    /// Selects these clips or, if they all are, none of them.
    fn toggle_all(&mut self, mut clips: Vec<usize>) {
        clips.retain(|&clip| self.can_select(clip));
        if clips.iter().all(|&clip| self.has(clip)) {
            clips.iter().for_each(|clip| _ = self.selected.remove(clip));
        } else {
            self.selected.extend(clips);
        }
    }

    pub fn toggle(&mut self, clip: usize) {
        self.toggle_all(self.clips().filter(|&other| other == clip).collect());
    }

    pub fn toggle_group_of(&mut self, clip: usize) {
        self.toggle_all(
            self.groups
                .iter()
                .find(|group| group.clips.contains(&clip))
                .map(|group| group.clips.clone())
                .unwrap_or_default(),
        );
    }

    /// Selects two clips and all between them.
    pub fn select_between(&mut self, one: usize, other: usize) {
        let clips: Vec<_> = self.clips().collect();
        let is_end = |&clip: &usize| clip == one || clip == other;
        if let Some((first, last)) = clips.iter().position(is_end).zip(clips.iter().rposition(is_end)) {
            self.selected.extend(Vec::from_iter(clips[first..=last].iter().filter(|&&clip| self.can_select(clip))));
        }
    }

    /// The clip that lies `by` places after this one.
    pub fn beside(&self, clip: usize, by: isize) -> Option<usize> {
        let place = self.clips().position(|other| other == clip).map_or(0, |place| place.saturating_add_signed(by));
        self.clips().nth(place)
    }

    /// The clip that lies `by` rows below this one, in a grid with this many columns.
    pub fn below(&self, clip: usize, by: isize, columns: usize) -> Option<usize> {
        let rows: Vec<_> = self.groups.iter().flat_map(|group| group.clips.chunks(columns.max(1))).collect();
        let place = rows
            .iter()
            .enumerate()
            .find_map(|(row, clips)| Some((row, clips.iter().position(|&other| other == clip)?)));
        let (row, column) = place.map_or((0, 0), |(row, column)| (row.saturating_add_signed(by), column));
        rows.get(row).and_then(|row| row.get(column).or(row.last())).copied()
    }

    /// What fixing the selected clips would record, and the clips that the chosen rule does not fit.
    pub fn intents(&self, workspace: &Workspace) -> (Vec<Intent>, Vec<usize>) {
        if let Some(Lookalikes { of, run, .. }) = &self.lookalikes {
            let model = &workspace.labels()[*of];
            let intent = |clip: usize| Intent {
                rule: model.rule.filter(|&rule| workspace.profile().rule_fits(rule, workspace.labels()[clip].label)),
                shown: vec![Shown { by: Shown::by_run(run), label: model.label }],
                ..Intent::answer(clip, model.usable_label())
            };
            return (self.clips().filter(|&clip| self.has(clip)).map(intent).collect(), Vec::new());
        }
        let intent = |clip: usize| {
            let suggestion = workspace.suggestion(clip)?;
            let label = self.rule.map_or(Some(suggestion.label), |rule| {
                workspace.profile().apply_rule(rule, workspace.labels()[clip].label, suggestion.label)
            });
            let intent = Intent::answer(clip, label);
            Some(Intent { rule: self.rule.or(suggestion.rule), shown: workspace.shown(clip, |_| false), ..intent })
        };
        let fits = |&clip: &usize| {
            self.rule.is_none_or(|rule| workspace.profile().rule_fits(rule, workspace.labels()[clip].label))
        };
        let (fitting, others): (Vec<_>, _) = self.clips().filter(|&clip| self.has(clip)).partition(fits);
        (fitting.into_iter().filter_map(intent).collect(), others)
    }
}

/// A dispute is settled with its answers on screen, and never in bulk.
fn can_be_fixed(clip: usize, workspace: &Workspace) -> bool {
    workspace.labels()[clip].is_open() && workspace.labels()[clip].status != Status::Disputed
}

/// By the suggested fix, whichever side they are on; the largest group first.
fn group_suspects(listed: &[usize], threshold: f64, workspace: &Workspace) -> Vec<Group> {
    let Some(queue) = workspace.queue() else { return Vec::new() };
    let (profile, labels, mut clips) = (workspace.profile(), workspace.labels(), listed.to_vec());
    clips.retain(|&clip| queue.suspects()[clip].confidence >= threshold && can_be_fixed(clip, workspace));
    queue.rank(&mut clips);
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for clip in clips {
        let [from, to] = [labels[clip].label, queue.suspects()[clip].suggested].map(|label| profile.class(label));
        let fix = match from.side == to.side {
            true => format!("{} → {}", capitalised(&from.play), to.play),
            false if from.play == to.play => "To the other side".into(),
            false => format!("{} → the other side's {}", capitalised(&from.play), to.play),
        };
        groups.entry((fix, queue.suggested_rule(clip, labels))).or_default().push(clip);
    }
    let mut groups = Vec::from_iter(groups.into_iter().map(|((fix, rule), clips)| Group { fix, rule, clips }));
    groups.sort_by_key(|group| std::cmp::Reverse(group.clips.len()));
    groups
}

/// The clip itself, and then the nearest by their label: first those that have the one that it had, and last those that have its new one.
fn group_lookalikes(Lookalikes { of, nearest, .. }: &Lookalikes, workspace: &Workspace) -> Vec<Group> {
    let (profile, labels) = (workspace.profile(), workspace.labels());
    let (before, answer) = (workspace.dataset().clips()[*of].label, labels[*of].usable_label());
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for &(clip, _) in nearest.iter().filter(|&&(clip, _)| can_be_fixed(clip, workspace)).take(MOST_LOOKALIKES) {
        let label = labels[clip].label;
        groups.entry((Some(label) == answer, label != before, label)).or_default().push(clip);
    }
    let group = |((is_same, _, label), clips)| {
        let (from, to) = (profile.answer_name(Some(label)), profile.answer_name(answer));
        let fix = match is_same {
            _ if labels[*of].is_open() => format!("Labelled {from}"),
            true => format!("Confirm {to}"),
            false => format!("{from} → {to}"),
        };
        Group { fix, rule: None, clips }
    };
    let itself = Group {
        fix: format!("Like {}", workspace.dataset().clips()[*of].id),
        rule: labels[*of].rule,
        clips: vec![*of],
    };
    [itself].into_iter().chain(groups.into_iter().map(group)).collect()
}

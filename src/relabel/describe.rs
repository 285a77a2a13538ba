//! Actions in words, for the log, the notices and the history.

use std::collections::BTreeSet;

use super::{Action, Decision, Deed, Edit, Journal, Origin, Verdict};
use crate::dataset::{BoundingBox, Part, Profile, Value};
use crate::words::count;

impl Decision {
    /// What was decided, without the clip: "Left set → Left pass (First touch)".
    pub fn describe(&self, profile: &Profile) -> String {
        let (before, after) = (&profile.class(self.before).name, &profile.class(self.after).name);
        let what = match self.verdict {
            Verdict::Label if self.before == self.after => format!("Confirmed {after}"),
            Verdict::Label => format!("{before} → {after}"),
            Verdict::Unsure => format!("Unsure of {after}"),
            Verdict::Reset => format!("Back to {after}, unreviewed"),
            Verdict::Exclude => "Excluded".into(),
            Verdict::Note if self.note.is_empty() => "Removed the note".into(),
            Verdict::Note => "Wrote a note".into(),
        };
        match self.rule {
            Some(rule) => format!("{what} ({})", profile.rule(rule).name),
            None => what,
        }
    }
}

impl Edit {
    /// What was changed, without the clip: "Team of an added player set to left".
    pub fn describe(&self, profile: &Profile) -> String {
        describe_edit(&self.part, self.value, profile)
    }
}

pub fn describe_edit(part: &Part, value: Option<Value>, profile: &Profile) -> String {
    let what = match part {
        Part::Box(player) => format!("Box of {}", player.in_words()),
        Part::Action(player) => format!("Action of {}", player.in_words()),
        Part::Team(player) => format!("Team of {}", player.in_words()),
        Part::Ball(0) => "Ball in the key frame".into(),
        Part::Ball(offset) => format!("Ball in frame {offset:+}").replace('-', "−"),
    };
    match value {
        None => format!("{what} as the dataset has it"),
        Some(Value::Absent) => format!("{what} removed"),
        Some(Value::Box(BoundingBox { min, size })) => {
            format!("{what} set to {}, {}, {} by {}", min.x, min.y, size.x, size.y)
        }
        Some(Value::Point(point)) => format!("{what} at {}, {}", point.x, point.y),
        Some(value) => format!("{what} set to {}", value.spelling(profile)),
    }
}

impl Journal {
    /// An action in one line.
    pub fn describe(&self, action: &Action, profile: &Profile) -> String {
        let subject = || {
            let Some(subject) = self.subject(action) else { return "an action that has not arrived".into() };
            let clips = count(BTreeSet::from_iter(subject.clips()).len(), "clip");
            match (subject.origin(), subject.decisions(), subject.edits()) {
                (Some(Origin::Import), ..) => format!("Import of {clips}"),
                (Some(Origin::Revert), ..) => format!("Return to a version, for {clips}"),
                (Some(Origin::Bulk), ..) => format!("Bulk fix of {clips}"),
                (_, [only], []) if self.hides(subject, only) => {
                    format!("{}: hidden until you have answered", only.clip)
                }
                (Some(Origin::Settle), [only], []) => format!("{}: Settled. {}", only.clip, only.describe(profile)),
                (_, [only], []) => format!("{}: {}", only.clip, only.describe(profile)),
                (_, [], [only]) => format!("{}: {}", only.clip, only.describe(profile)),
                (_, [], [first, second])
                    if first.clip == second.clip
                        && first.value.is_some()
                        && first.part.player().is_some_and(|id| id.is_added()) =>
                {
                    format!("{}: Added a player", first.clip)
                }
                (_, [], edits @ [first, ..]) if edits.iter().all(|edit| edit.clip == first.clip) => {
                    format!("{}: {} to players and ball", first.clip, count(edits.len(), "change"))
                }
                _ => format!("Changes to {clips}"),
            }
        };
        match &action.deed {
            Deed::Decide(..) => subject(),
            Deed::Undo(_) => format!("Undid {}", subject()),
            Deed::Redo(_) => format!("Redid {}", subject()),
            Deed::Assign(assignment) if assignment.shares.is_empty() => "Ended the assignment".into(),
            Deed::Assign(assignment) => {
                let shares = assignment.shares.iter().map(|(name, share)| format!("{name} {}", share.len()));
                format!("Shared out {}: {}", count(assignment.clips().len(), "clip"), Vec::from_iter(shares).join(", "))
            }
            Deed::Tag(tag) => format!("Named version {} (fingerprint {})", tag.name, tag.fingerprint),
        }
    }
}

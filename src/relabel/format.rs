//! The lines of a relabel file. `docs/relabel-file.md` specifies them.

use std::convert::Infallible;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Action, ActionId, Assignment, Decision, Deed, Edit, EventId, Shown, Tag};
use crate::dataset::{Part, Profile};
use crate::files::quoted;

/// What every relabel file's first line calls the format.
const FORMAT: &str = "sideout-relabels";
/// The newest version of the format, and the one that is written.
const FORMAT_VERSION: u32 = 1;

/// A file's first line. Only `format` and `version` are sure to be there in later versions.
#[derive(Serialize, Deserialize)]
pub struct Header {
    format: String,
    version: u32,
    #[serde(default)]
    profile: String,
    #[serde(default)]
    annotator: String,
}

impl Header {
    pub fn line(profile: &Profile, annotator: &str) -> serde_json::Result<Vec<u8>> {
        let (format, profile, annotator) = (FORMAT.into(), profile.name.clone(), annotator.into());
        json_line(&Self { format, version: FORMAT_VERSION, profile, annotator })
    }

    /// Says why a file with this header cannot be used, if it cannot.
    pub fn check(&self, profile: &Profile) -> Result<(), String> {
        if self.format != FORMAT {
            Err("this is not a relabel file; move it out of this folder".into())
        } else if self.version > FORMAT_VERSION {
            Err(format!("a newer Sideout wrote this file (format version {}); upgrade to read it", self.version))
        } else if self.profile != profile.name {
            Err(format!("this file is for a {} dataset, not {}", quoted(&self.profile), quoted(&profile.name)))
        } else {
            Ok(())
        }
    }
}

/// Any line after the first.
#[derive(Serialize, Deserialize)]
pub struct Event {
    pub id: EventId,
    /// How many events its action has.
    pub of: usize,
    by: String,
    time: Timestamp,
    #[serde(flatten)]
    body: Body,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Body {
    Decision(Decision<String, String>),
    Edit(Edit<String, String>),
    Assign(Assignment),
    Undo { action: ActionId },
    Redo { undo: ActionId },
    Tag(Tag),
}

impl Event {
    /// The event as an action of its own; a reader joins the parts of a longer one.
    /// A rule that a later profile added is passed over, as no label depends on it.
    pub fn into_action(self, profile: &Profile) -> Result<Action, String> {
        let deed = match self.body {
            Body::Decision(decision) => Deed::Decide(
                vec![respell(decision, |label| profile.parse_label(&label), |rule| profile.parse_rule(&rule).ok())?],
                Vec::new(),
            ),
            Body::Edit(Edit { clip, part, value, origin, replaces }) => {
                let part = Part::parse(&part).ok_or_else(|| format!("{} is no part of a clip", quoted(&part)))?;
                let value = value.map(|value| part.parse_value(&value, profile)).transpose()?;
                Deed::Decide(Vec::new(), vec![Edit { clip, part, value, origin, replaces }])
            }
            _ if self.of != 1 => return Err("only decisions and edits can be parts of a longer action".into()),
            Body::Undo { action } => Deed::Undo(action),
            Body::Redo { undo } => Deed::Redo(undo),
            Body::Assign(assignment) => Deed::Assign(assignment),
            Body::Tag(tag) => Deed::Tag(tag),
        };
        Ok(Action { id: self.id.action, by: self.by, time: self.time, deed })
    }
}

/// An action's lines, each with its newline.
pub fn action_lines(action: &Action, profile: &Profile) -> serde_json::Result<Vec<u8>> {
    let spell = |decision: &Decision| {
        let label = |label| Ok::<_, Infallible>(profile.class(label).id.clone());
        let Ok(spelt) = respell(decision.clone(), label, |rule| Some(profile.rule(rule).id.clone()));
        Body::Decision(spelt)
    };
    let spell_edit = |&Edit { clip, ref part, value, origin, ref replaces }: &Edit| {
        let value = value.map(|value| value.spelling(profile));
        Body::Edit(Edit { clip, part: part.to_string(), value, origin, replaces: replaces.clone() })
    };
    let bodies = match &action.deed {
        Deed::Decide(decisions, edits) => decisions.iter().map(spell).chain(edits.iter().map(spell_edit)).collect(),
        Deed::Assign(assignment) => vec![Body::Assign(assignment.clone())],
        Deed::Undo(action) => vec![Body::Undo { action: *action }],
        Deed::Redo(undo) => vec![Body::Redo { undo: *undo }],
        Deed::Tag(tag) => vec![Body::Tag(tag.clone())],
    };
    let of = bodies.len();
    let lines = (1..).zip(bodies).map(|(part, body)| {
        let id = EventId { action: action.id, part };
        json_line(&Event { id, of, by: action.by.clone(), time: action.time, body })
    });
    Ok(lines.collect::<Result<Vec<_>, _>>()?.concat())
}

fn json_line(value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}

fn respell<L, R, NewL, NewR, E>(
    decision: Decision<L, R>,
    label: impl Fn(L) -> Result<NewL, E>,
    rule: impl Fn(R) -> Option<NewR>,
) -> Result<Decision<NewL, NewR>, E> {
    let shown = decision.shown.into_iter().map(|shown| Ok(Shown { by: shown.by, label: label(shown.label)? }));
    Ok(Decision {
        clip: decision.clip,
        verdict: decision.verdict,
        original: label(decision.original)?,
        before: label(decision.before)?,
        after: label(decision.after)?,
        rule: decision.rule.and_then(rule),
        note: decision.note,
        origin: decision.origin,
        audit: decision.audit,
        shown: shown.collect::<Result<_, E>>()?,
        replaces: decision.replaces,
    })
}

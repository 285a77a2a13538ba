//! Which of a profile's rules explains a change of label.

use serde::Deserialize;

use super::{Label, Profile, Rule, Whose};

/// A reason for changing a label, as the profile words it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleInfo {
    /// The spelling used in files and commands.
    pub id: String,
    /// What people read.
    pub name: String,
    /// The rule itself, in one sentence.
    pub says: String,
}

/// A change of label, with its place in the rally.
#[derive(Clone, Copy, Debug)]
pub struct Correction {
    /// The dataset's label.
    pub from: Label,
    /// The new label, or `None` if the clip is excluded.
    pub to: Option<Label>,
    /// The label of the touch just before this one, if it has a clip.
    pub previous: Option<Label>,
}

/// One line of a profile's `inference` list. A condition that is left out always holds.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Inference {
    pub rule: String,
    excludes: bool,
    flips_side: bool,
    pub from: Vec<String>,
    pub to: Vec<String>,
    after: Option<Whose>,
    pub after_play: Vec<String>,
}

impl Inference {
    /// For every exclusion, or else for every new label.
    pub fn always(rule: &str, excludes: bool) -> Self {
        Self { rule: rule.into(), excludes, ..Self::default() }
    }

    fn fits(&self, correction: Correction, profile: &Profile) -> bool {
        let Some(to) = correction.to else { return self.excludes };
        let side = |label| profile.class(label).side;
        let among = |plays: &[String], label: Option<Label>| {
            plays.is_empty() || label.is_some_and(|label| plays.contains(&profile.class(label).play))
        };
        let whose = correction.previous.map(|label| if side(label) == side(to) { Whose::Own } else { Whose::Opponent });
        !self.excludes
            && (!self.flips_side || side(correction.from) != side(to))
            && (self.after.is_none() || self.after == whose)
            && among(&self.from, Some(correction.from))
            && among(&self.to, Some(to))
            && among(&self.after_play, correction.previous)
    }
}

impl Profile {
    fn inferences(&self, rule: Rule) -> impl Iterator<Item = &Inference> {
        self.inference.iter().filter(move |inference| inference.rule == self.rule(rule).id)
    }

    /// Whether a rule is a reason to exclude a clip, and not to relabel it.
    pub fn rule_excludes(&self, rule: Rule) -> bool {
        self.inferences(rule).any(|inference| inference.excludes)
    }

    /// Whether a rule can be about a clip with this label.
    pub fn rule_fits(&self, rule: Rule, label: Label) -> bool {
        let fits =
            |inference: &Inference| inference.from.is_empty() || inference.from.contains(&self.class(label).play);
        self.inferences(rule).next().is_none() || self.inferences(rule).any(fits)
    }

    /// What applying a rule to a clip makes of it. `suggested` serves for a rule that does not say.
    pub fn apply_rule(&self, rule: Rule, label: Label, suggested: Label) -> Option<Label> {
        let Some(inference) = self.inferences(rule).next() else {
            return Some(suggested);
        };
        match inference.to.first() {
            _ if inference.excludes => None,
            _ if inference.flips_side => Some(self.mirror(label)),
            play => Some(play.and_then(|play| self.label_for(self.class(label).side, play)).unwrap_or(suggested)),
        }
    }

    /// The rule that most likely lies behind a correction; none if the label stays as it is.
    pub fn infer_rule(&self, correction: Correction) -> Option<Rule> {
        if correction.to == Some(correction.from) {
            return None;
        }
        let inference = self.inference.iter().find(|inference| inference.fits(correction, self))?;
        self.parse_rule(&inference.rule).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rule_follows_from_the_change_and_the_touch_before() {
        let profile = Profile::volleyball();
        let label = |text: &str| profile.parse_label(text).ok();
        for (from, to, previous, expected) in [
            ("l_set", "l-pass", "r_spike", Some("first-touch")),
            ("l_set", "l-pass", "", Some("first-touch")),
            ("l_set", "l-pass", "l-spike", Some("first-touch")),
            ("l_set", "l-pass", "l-pass", Some("defensive-return")),
            ("r_spike", "r-pass", "r_set", Some("defensive-return")),
            ("r_spike", "r-pass", "l-spike", Some("first-touch")),
            ("r-pass", "r_set", "r-pass", Some("feeds-spiker")),
            ("r_set", "r_spike", "r_set", Some("attack")),
            ("l_winpoint", "r_winpoint", "", Some("side")),
            ("l_winpoint", "l-pass", "", Some("other")),
            ("l_set", "", "", Some("camera-change")),
            ("l_set", "l_set", "r_spike", None),
        ] {
            let correction = Correction { from: label(from).unwrap(), to: label(to), previous: label(previous) };
            let rule = profile.infer_rule(correction).map(|rule| profile.rule(rule).id.as_str());
            assert_eq!(rule, expected, "{from} to {to} after {previous}");
        }
    }
}

//! Why a label is doubted, in sentences made from the evidence.

use super::evidence::MainPlayer;
use super::touches::{Arrival, Departure};
use super::{Queue, Suspect};
use crate::dataset::{Correction, Label, Rule};
use crate::relabel::{Labels, Status};
use crate::sheet::csv_with;
use crate::words::capitalised;

/// Below this score a label is not doubted, and no suggestion is put to anyone.
pub const WORTH_A_LOOK: f64 = 0.05;
/// A piece of evidence is named if it favours the suggestion over the label by this factor.
const TELLING: f64 = 1.5;
/// A link is broken if a suggestion makes it this many times likelier.
const BROKEN: f64 = 4.0;

/// A clip's place in the queue, explained.
#[derive(Clone, Debug, PartialEq)]
pub struct Suggestion {
    /// The likeliest other label.
    pub label: Label,
    /// The probability that the present one is wrong.
    pub score: f64,
    /// The probability that this one is right.
    pub confidence: f64,
    /// The rule that the change would carry.
    pub rule: Option<Rule>,
    /// Sentences: from the rally first, then the ball, the pose and the models.
    pub reasons: Vec<String>,
}

impl Queue {
    /// What is suggested for a clip, and why.
    pub fn suggestion(&self, clip: usize, labels: &Labels) -> Suggestion {
        let (Suspect { score, suggested, confidence }, state) = (self.suspects()[clip], &labels[clip]);
        let rule = self.suggested_rule(clip, labels);
        let mut reasons = match state.status {
            Status::Confirmed | Status::Relabeled | Status::Excluded => vec![format!("Already {}", state.status)],
            _ if score < WORTH_A_LOOK => vec!["The label fits the evidence".into()],
            _ => {
                let case = Case { queue: self, labels, clip, label: state.label, suggested };
                [case.before(), case.after(), case.ball(), case.pose(), case.model()].into_iter().flatten().collect()
            }
        };
        if reasons.is_empty() {
            reasons.push("No one thing is against the label, but little is for it".into());
            reasons.extend(self.evidence.models.is_empty().then(|| "No model has judged it yet".into()));
        }
        let reasons = reasons.into_iter().map(|reason| capitalised(reason) + ".").collect();
        Suggestion { label: suggested, score, confidence, rule, reasons }
    }

    /// Each wanted clip's suggestion as a row of CSV, the likeliest mislabel first.
    pub fn to_csv(&self, labels: &Labels, is_wanted: impl Fn(usize) -> bool) -> anyhow::Result<Vec<u8>> {
        let profile = self.dataset.profile();
        let mut csv = csv_with("video,clip,label,suggested,score,rule,reason")?;
        for &clip in self.order().iter().filter(|&&clip| is_wanted(clip)) {
            let id = self.dataset.clips()[clip].id;
            let Suggestion { label, score, rule, reasons, .. } = self.suggestion(clip, labels);
            let spellings = [labels[clip].label, label].map(|label| &profile.class(label).id);
            let rule = rule.map(|rule| &profile.rule(rule).id);
            csv.serialize((id.video, id.frame, spellings, format!("{score:.6}"), rule, reasons.join(" ")))?;
        }
        Ok(csv.into_inner()?)
    }

    /// The rule that a clip's suggestion would carry.
    pub fn suggested_rule(&self, clip: usize, labels: &Labels) -> Option<Rule> {
        let previous = self.dataset.previous_touch(clip).map(|before| self.likeliest(before, labels));
        let (from, to) = (self.dataset.clips()[clip].label, Some(self.suspects()[clip].suggested));
        self.dataset.profile().infer_rule(Correction { from, to, previous })
    }

    /// A clip's label, or its suggestion if that is the likelier.
    fn likeliest(&self, clip: usize, labels: &Labels) -> Label {
        self.suggested_above(0.5, clip).unwrap_or(labels[clip].label)
    }

    fn suggested_above(&self, least: f64, clip: usize) -> Option<Label> {
        let suspect = self.suspects()[clip];
        (suspect.score >= least).then_some(suspect.suggested)
    }

    /// Whether this clip's label fits badly after the one before, and a suggestion would mend that.
    pub fn breaks_grammar(&self, clip: usize, labels: &Labels) -> bool {
        let Some(gap) = self.dataset.gap_before(clip) else { return false };
        let options = |clip: usize| {
            [Some(labels[clip].label), self.suggested_above(3.0 * WORTH_A_LOOK, clip)].into_iter().flatten()
        };
        let mut fits = options(clip - 1).flat_map(|from| options(clip).map(move |to| self.grammar.fit(from, to, gap)));
        let as_labelled = fits.next().unwrap_or_default();
        fits.any(|fit| fit > BROKEN * as_labelled)
    }
}

/// The case for one suggestion. Each part speaks only if its evidence is telling.
struct Case<'a> {
    queue: &'a Queue,
    labels: &'a Labels,
    clip: usize,
    label: Label,
    suggested: Label,
}

impl Case<'_> {
    fn is_favoured_by(&self, likelihood: impl Fn(Label) -> f64) -> bool {
        likelihood(self.suggested) > TELLING * likelihood(self.label)
    }

    /// "the right side's spike", with a word of caution if that is not the clip's label yet.
    fn name_of_neighbour(&self, clip: usize) -> String {
        let (profile, label) = (self.queue.dataset.profile(), self.queue.likeliest(clip, self.labels));
        let class = profile.class(label);
        let likely = if label == self.labels[clip].label { "" } else { "likely " };
        match class.side {
            Some(side) => format!("the {side} side's {likely}{}", class.play),
            None => format!("a clip of {likely}{}", class.play),
        }
    }

    fn before(&self) -> Option<String> {
        let Queue { dataset, grammar, .. } = self.queue;
        let (profile, gap) = (dataset.profile(), dataset.gap_before(self.clip)?);
        let previous = self.queue.likeliest(self.clip - 1, self.labels);
        self.is_favoured_by(|label| grammar.fit(previous, label, gap)).then(|| {
            let is_first =
                profile.class(previous).side != profile.class(self.suggested).side && profile.is_touch(self.suggested);
            let opening = if is_first && gap <= profile.rally.touch_gap { "first touch" } else { "comes" };
            match gap > profile.rally.rally_gap {
                true => format!("the first clip of its {}", profile.rally.name.to_lowercase()),
                false => format!("{opening} after {}, {gap} frames earlier", self.name_of_neighbour(self.clip - 1)),
            }
        })
    }

    fn after(&self) -> Option<String> {
        let Queue { dataset, grammar, .. } = self.queue;
        let gap = dataset.gap_before(self.clip + 1)?;
        let next = self.queue.likeliest(self.clip + 1, self.labels);
        self.is_favoured_by(|label| grammar.fit(label, next, gap)).then(|| {
            match gap > dataset.profile().rally.rally_gap {
                true => format!("the last clip of its {}", dataset.profile().rally.name.to_lowercase()),
                false => format!("{} follows {gap} frames later", self.name_of_neighbour(self.clip + 1)),
            }
        })
    }

    fn ball(&self) -> Option<String> {
        let (profile, touch) = (self.queue.dataset.profile(), self.queue.evidence.key_touch(self.clip)?);
        let arrival = touch.arrival.map(|arrival| match arrival {
            Arrival::Opponent => format!("comes from the {}", touch.side.opposite()),
            Arrival::Teammate => "comes from a teammate".into(),
        });
        let departure = touch.departure.map(|departure| match departure {
            Departure::Stays => format!("stays on the {}", touch.side),
            Departure::Lofted => "is lofted over the net".into(),
            Departure::Driven => "is driven at the other side".into(),
        });
        let course = Vec::from_iter([arrival, departure].into_iter().flatten());
        self.is_favoured_by(|label| touch.likelihood(label, profile)).then(|| {
            match course.is_empty() || profile.class(self.label).side != Some(touch.side) {
                true => format!("a player on the {} touches the ball", touch.side),
                false => format!("the ball {}", course.join(" and ")),
            }
        })
    }

    fn pose(&self) -> Option<String> {
        let (profile, player) = (self.queue.dataset.profile(), *self.queue.main_players.get(self.clip)?);
        let is_named_for_pose = self.queue.labellings[self.clip].looks_like == Some(profile.play(self.label));
        let action = |player: MainPlayer| profile.action_name(player.action);
        match player {
            _ if self.is_favoured_by(|label| MainPlayer::likelihood(player, label, profile)) => Some(match player {
                Some(player) => format!("a player on the {} is {}", player.side(), action(player)),
                None => "nobody is marked as playing the ball".into(),
            }),
            Some(player) if is_named_for_pose && self.queue.labeller.follows_poses() => {
                Some(format!("the label may only name the {} pose", action(player)))
            }
            _ => None,
        }
    }

    fn model(&self) -> Option<String> {
        self.queue.evidence.models.iter().find_map(|model| {
            let probability = model.probability(self.clip, self.suggested)?;
            let name = &self.queue.dataset.profile().class(self.suggested).name;
            self.is_favoured_by(|label| model.likelihood(self.clip, label).unwrap_or(1.0))
                .then(|| format!("{} gives {name} {:.0}%", model.name, 100.0 * probability))
        })
    }
}

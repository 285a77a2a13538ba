//! How well people agree, and how far and how fast each has come.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;

use super::Table;
use crate::dataset::{ClipId, Dataset, Label};
use crate::metrics::{cohens_kappa, krippendorffs_alpha};
use crate::relabel::{Journal, Labels, Status};
use crate::words::{count, number, percent};

/// A longer wait between two actions is a break, and no part of the pace.
const BREAK_SECONDS: i64 = 300;

/// Agreement among the answers that were given without having seen anyone else's. An exclusion is an answer like any label.
#[derive(Clone, Debug, Serialize)]
pub struct Teamwork {
    /// Every two people who have answered a clip in common.
    pub pairs: Vec<Pair>,
    /// How many clips have two such answers or more.
    pub clips: usize,
    /// Krippendorff's alpha over those.
    pub alpha: Option<f64>,
    /// For each answer that was given on them.
    pub classes: Vec<ClassAgreement>,
    /// How many clips are disputed now.
    pub disputed: usize,
    /// By name.
    pub people: Vec<Person>,
}

/// Two people's agreement.
#[derive(Clone, Debug, Serialize)]
pub struct Pair {
    /// The first by name.
    pub a: String,
    /// The other.
    pub b: String,
    /// How many clips both have answered.
    pub clips: usize,
    /// The share of those with the same answer.
    pub agreement: f64,
    /// Cohen's kappa.
    pub kappa: Option<f64>,
}

/// Agreement on one answer.
#[derive(Clone, Debug, Serialize)]
pub struct ClassAgreement {
    /// The dataset's spelling, or `excluded`.
    pub label: String,
    #[serde(skip)]
    name: String,
    /// How many clips someone gave it to.
    pub clips: usize,
    /// Given that one of a pair gave it, the chance that the other did.
    pub agreement: f64,
    /// Krippendorff's alpha for this answer against all the others.
    pub alpha: Option<f64>,
}

/// One person's progress.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Person {
    /// Their name.
    pub name: String,
    /// How many clips they have judged; imports do not count.
    pub clips: usize,
    /// How many of those they changed.
    pub fixed: usize,
    /// How many clips are in their share.
    pub assigned: usize,
    /// How many of those they have judged.
    pub assigned_done: usize,
    /// Over the time in which they were at work.
    pub clips_per_hour: Option<f64>,
    /// Their last action, by their clock.
    pub last_active: Option<Timestamp>,
}

impl Teamwork {
    /// Of everything in the journal that is about this dataset's clips.
    pub fn new(dataset: &Dataset, journal: &Journal, labels: &Labels) -> Self {
        let answers = dataset.clips().iter().map(|clip| journal.independent_answers(clip));
        let answers = Vec::from_iter(answers.filter(|answers| answers.len() > 1));
        let mut by_pair = BTreeMap::<_, Vec<_>>::new();
        for answers in &answers {
            for (place, (&a, &first)) in answers.iter().enumerate() {
                for (&b, &second) in answers.iter().skip(place + 1) {
                    by_pair.entry([a, b]).or_default().push([first, second]);
                }
            }
        }
        let share = |part: usize, whole: usize| part as f64 / whole as f64;
        let pairs = by_pair.iter().map(|(&[a, b], both)| Pair {
            a: a.into(),
            b: b.into(),
            clips: both.len(),
            agreement: share(both.iter().filter(|[first, second]| first == second).count(), both.len()),
            kappa: cohens_kappa(both),
        });
        let alpha = |sort: &dyn Fn(Option<Label>) -> Option<usize>| {
            krippendorffs_alpha(&Vec::from_iter(
                answers.iter().map(|answers| answers.values().map(|&answer| sort(answer)).collect()),
            ))
        };
        let class = |class: Option<Label>| {
            let both = by_pair.values().flatten();
            let given = both.clone().flatten().filter(|&&answer| answer == class).count();
            (given > 0).then(|| ClassAgreement {
                label: dataset.profile().answer_id(class).into(),
                name: dataset.profile().answer_name(class).into(),
                clips: answers.iter().filter(|answers| answers.values().any(|&answer| answer == class)).count(),
                agreement: share(2 * both.filter(|&&both| both == [class; 2]).count(), given),
                alpha: alpha(&|answer| Some(usize::from(answer == class))),
            })
        };
        Self {
            pairs: pairs.collect(),
            clips: answers.len(),
            alpha: alpha(&|answer| answer.map(Label::index)),
            classes: dataset.profile().answers().into_iter().filter_map(class).collect(),
            disputed: labels.count(Status::Disputed),
            people: people(journal),
        }
    }

    /// The overall figures in a sentence.
    pub fn summary(&self) -> String {
        let agreement = match self.clips {
            0 => "No clip has two independent answers yet".into(),
            clips => format!(
                "Krippendorff's alpha is {} on the {} with independent answers",
                coefficient(self.alpha),
                count(clips, "clip")
            ),
        };
        format!("{agreement}. Disputed now: {}.", count(self.disputed, "clip"))
    }

    /// The people, the pairs and the classes, of which any that is empty is left out.
    pub fn tables(&self) -> Vec<Table> {
        let people = self.people.iter().map(|person| {
            let share = if person.assigned > 0 {
                format!("{} of {}", number(person.assigned_done), number(person.assigned))
            } else {
                "–".into()
            };
            let pace = person.clips_per_hour.map_or("–".into(), |pace| number(pace.round() as usize));
            let last = person.last_active.map_or("–".into(), crate::words::local_time);
            vec![person.name.clone(), number(person.clips), number(person.fixed), share, pace, last]
        });
        let pairs = self.pairs.iter().map(|pair| {
            vec![
                format!("{} and {}", pair.a, pair.b),
                number(pair.clips),
                percent(pair.agreement),
                coefficient(pair.kappa),
            ]
        });
        let classes = self.classes.iter().map(|class| {
            vec![class.name.clone(), number(class.clips), percent(class.agreement), coefficient(class.alpha)]
        });
        let tables = [
            Table::new(
                "Progress",
                &["Annotator"],
                &["Reviewed", "Fixed", "Of their share", "Clips an hour", "Last active"],
                people,
            ),
            Table::new("Agreement by pair", &["Pair"], &["Clips", "Agreement", "Cohen's kappa"], pairs),
            Table::new("Agreement by class", &["Answer"], &["Clips", "Agreement", "Alpha"], classes),
        ];
        tables.into_iter().filter(|table| table.lines.len() > 1).collect()
    }
}

fn coefficient(value: Option<f64>) -> String {
    value.map_or("undefined".into(), |value| format!("{value:.2}").replace('-', "−"))
}

fn people(journal: &Journal) -> Vec<Person> {
    #[derive(Default)]
    struct Work {
        judged: BTreeSet<ClipId>,
        fixed: BTreeSet<ClipId>,
        /// When, and how many clips.
        actions: Vec<(Timestamp, usize)>,
    }
    let shares = journal.assignment().map(|assignment| &assignment.shares);
    let mut work = BTreeMap::from_iter(shares.into_iter().flatten().map(|(name, _)| (name.as_str(), Work::default())));
    for action in journal.history() {
        let work = work.entry(&action.by).or_default();
        let known = work.judged.len();
        let standing = action.decisions().iter().filter(|_| !journal.is_undone(action.id));
        for decision in standing.filter(|decision| decision.is_opinion() && !decision.origin.is_copied()) {
            work.judged.insert(decision.clip);
            // The count would give a hidden answer away.
            if decision.answer() != Some(decision.before) && !journal.hides(action, decision) {
                work.fixed.insert(decision.clip);
            }
        }
        work.actions.push((action.time, work.judged.len() - known));
    }
    let person = |(name, Work { judged, fixed, actions }): (&str, Work)| {
        let spans = actions.windows(2).map(|pair| (pair[1].0.as_second() - pair[0].0.as_second(), pair[1].1));
        let spans = spans.filter(|(seconds, _)| (0..=BREAK_SECONDS).contains(seconds));
        let (seconds, clips) = spans.fold((0, 0), |(seconds, clips), span| (seconds + span.0, clips + span.1));
        let share = shares.and_then(|shares| shares.get(name));
        Person {
            name: name.into(),
            clips: judged.len(),
            fixed: fixed.len(),
            assigned: share.map_or(0, BTreeSet::len),
            assigned_done: share.map_or(0, |share| share.intersection(&judged).count()),
            clips_per_hour: (seconds > 0 && clips > 0).then(|| 3600.0 * clips as f64 / seconds as f64),
            last_active: actions.last().map(|&(time, _)| time),
        }
    };
    work.into_iter().map(person).collect()
}

//! Where attention falls over many clips, against chance.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Explanation, Lens, Map, Person};
use crate::dataset::{Label, PlayerAction, Profile};

/// Attention that some players got, and what an even spread would have given them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Share {
    attention: f64,
    chance: f64,
    cases: usize,
}

impl Share {
    fn add(&mut self, attention: f32, chance: f32) {
        *self = Self {
            attention: self.attention + f64::from(attention),
            chance: self.chance + f64::from(chance),
            cases: self.cases + 1,
        };
    }

    /// The mean attention and the mean chance; none if there was no case.
    pub fn means(self) -> Option<[f64; 2]> {
        (self.cases > 0).then(|| [self.attention, self.chance].map(|sum| sum / self.cases as f64))
    }

    /// The attention as a multiple of chance.
    pub fn times_chance(self) -> Option<f64> {
        self.means().map(|[attention, chance]| attention / chance)
    }

    fn to_json(self) -> Value {
        json!(
            self.means()
                .map(|[attention, chance]| json!({ "attention": attention, "chance": chance, "cases": self.cases }))
        )
    }
}

/// One lens over many clips.
#[derive(Clone, Debug, Default)]
pub struct Focus {
    /// On those whom the tracks mark as taking part, together.
    pub taking_part: Share,
    /// On the player who touches the ball at the key frame.
    pub touching_ball: Share,
    by_action: BTreeMap<(Option<Label>, PlayerAction), Share>,
}

impl Focus {
    /// On one player with this action, in the clips of one label or of all.
    pub fn on(&self, action: PlayerAction, label: Option<Label>) -> Share {
        self.by_action.get(&(label, action)).copied().unwrap_or_default()
    }

    fn add(&mut self, map: &Map, people: &[Person], label: Label) {
        for marks in &map.marks {
            let mut marks = Vec::from_iter(
                people.iter().zip(marks).filter_map(|(person, mark)| Some((person, (*mark)?, (*mark)?.chance?))),
            );
            marks.sort_by_key(|(_, mark, _)| mark.pool.map(|side| side as usize));
            for (person, mark, chance) in &marks {
                for label in [None, Some(label)] {
                    self.by_action.entry((label, person.action)).or_default().add(mark.value, *chance);
                }
            }
            for pool in marks.chunk_by(|a, b| a.1.pool == b.1.pool) {
                let count = |share: &mut Share, is_marked: fn(&Person) -> bool| {
                    let marked = Vec::from_iter(pool.iter().filter(|(person, ..)| is_marked(person)));
                    // A pool in which nobody or everybody is marked has no choice to make.
                    if (1..pool.len()).contains(&marked.len()) {
                        share.add(
                            marked.iter().map(|(_, mark, _)| mark.value).sum(),
                            marked.iter().map(|(.., chance)| chance).sum(),
                        );
                    }
                };
                count(&mut self.taking_part, |person| person.takes_part);
                count(&mut self.touching_ball, |person| person.touches_ball);
            }
        }
    }
}

/// A model's attention over many clips.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// How many.
    pub clips: usize,
    /// Empty if the model has no attention.
    pub lenses: BTreeMap<Lens, Focus>,
}

impl Summary {
    /// Counts a clip, which has this label.
    pub fn add(&mut self, explanation: &Explanation, label: Label) {
        self.clips += 1;
        let lenses = explanation.lenses();
        for map in explanation.maps.iter().filter(|map| map.lens != Lens::LeftOut && lenses.contains(&map.lens)) {
            self.lenses.entry(map.lens).or_default().add(map, &explanation.people, label);
        }
    }

    /// All of it, with the dataset's own spellings.
    pub fn to_json(&self, profile: &Profile) -> Value {
        let lenses = self.lenses.iter().filter_map(|(lens, focus)| {
            let Lens::Attention(branch, head) = lens else { return None };
            let by_action = |label| {
                let share = |action| (profile.action_name(action), focus.on(action, label).to_json());
                Value::from_iter(profile.player_actions().map(share))
            };
            let by_class = profile.labels().map(|label| (&*profile.class(label).id, by_action(Some(label))));
            Some(json!({
                "branch": branch.to_string(),
                "head": head.map(|head| head + 1),
                "taking_part": focus.taking_part.to_json(),
                "touching_ball": focus.touching_ball.to_json(),
                "by_action": by_action(None),
                "by_class": Value::from_iter(by_class),
            }))
        });
        json!({ "clips": self.clips, "attention": Vec::from_iter(lenses) })
    }
}

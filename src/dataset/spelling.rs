//! Reading a profile's words however they are typed, and saying what was probably meant.

use super::{Label, PlayerAction, Profile, Rule};
use crate::files::quoted;

/// A typing slip leaves a word at least this like the right one.
const LIKE: f64 = 0.6;

impl Profile {
    /// Reads a label by its spelling or its name, whatever the case and punctuation.
    pub fn parse_label(&self, text: &str) -> Result<Label, String> {
        // Without its sign or its point, a number would pass for another.
        let number = text.trim().replace(',', ".").parse::<f32>().ok().filter(|number| number.is_finite());
        let plain = number.map(|number| number.to_string());
        let spellings = self.classes.iter().map(|class| [class.id.as_str(), &class.name]);
        let as_given = spellings.clone().position(|[id, _]| id == text || Some(id) == plain.as_deref());
        match (as_given, number) {
            (Some(index), _) => Ok(Label(index as u8)),
            (None, Some(number)) => Err(self.explain_number(number)),
            (None, None) => find_word(text, "label", spellings).map(Label),
        }
    }

    fn explain_number(&self, number: f32) -> String {
        let own = Vec::from_iter(self.classes.iter().map(|class| class.id.clone()));
        let orders =
            [("Sideout's", &own), ("DECOMPL's", &self.decompl.classes), ("the baselines'", &self.baseline_classes)];
        let place = Some(number as usize).filter(|&place| place as f32 == number);
        let meanings = Vec::from_iter(
            orders.iter().filter_map(|(whose, order)| Some(format!("{} in {whose}", order.get(place?)?))),
        );
        let meanings =
            if meanings.is_empty() { String::new() } else { format!(" (from 0, {number} is {})", meanings.join(", ")) };
        format!("class numbers are ambiguous, as several orders are in use{meanings}; use one of {}", own.join(", "))
    }

    /// Reads a player's action, whatever the case.
    pub fn parse_action(&self, text: &str) -> Result<PlayerAction, String> {
        find_word(text, "player's action", self.actions.iter().map(|name| [name.as_str(); 2])).map(PlayerAction)
    }

    /// Reads a rule by its spelling or its name, whatever the case and punctuation.
    pub fn parse_rule(&self, text: &str) -> Result<Rule, String> {
        find_word(text, "rule", self.rules.iter().map(|rule| [rule.id.as_str(), &rule.name])).map(Rule)
    }
}

/// What tells one word from another.
pub(super) fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}

/// The place of the entry, given as its spelling and its name, that `text` means.
fn find_word<'a>(text: &str, what: &str, entries: impl Iterator<Item = [&'a str; 2]> + Clone) -> Result<u8, String> {
    let exact = entries.clone().position(|[id, _]| id == text);
    let loose = || entries.clone().position(|words| words.iter().any(|word| letters(word).eq(letters(text))));
    exact.or_else(loose).map(|index| index as u8).ok_or_else(|| {
        let typed = String::from_iter(letters(text).take(100));
        let likeness = |word: &str| strsim::normalized_damerau_levenshtein(&String::from_iter(letters(word)), &typed);
        let likenesses = Vec::from_iter(entries.map(|[id, name]| (id, likeness(id).max(likeness(name)))));
        let best = likenesses.iter().fold(LIKE, |best, &(_, likeness)| best.max(likeness));
        let ids =
            |least| Vec::from_iter(likenesses.iter().filter(|(_, likeness)| *likeness >= least).map(|&(id, _)| id));
        match ids(best).join(" or ").as_str() {
            "" => format!("{} is not a {what}; use one of {}", quoted(text), ids(0.0).join(", ")),
            likely => format!("{} is not a {what}; did you mean {likely}?", quoted(text)),
        }
    })
}

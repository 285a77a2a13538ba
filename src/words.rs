//! Numbers, times and lists as people read them, and searches as they type them.

use std::fmt::Display;
use std::time::Duration;

/// A number with its thousands set apart: "4,821".
pub fn number(value: usize) -> String {
    indicatif::HumanCount(value as u64).to_string()
}

/// A number and a regular noun: "1 clip", "4,821 clips", "2 fixes".
pub fn count(value: usize, noun: &str) -> String {
    let ending = if noun.ends_with('x') { "es" } else { "s" };
    format!("{} {noun}{}", number(value), if value == 1 { "" } else { ending })
}

/// A fraction as "84.1%".
pub fn percent(fraction: f64) -> String {
    format!("{:.1}%", 100.0 * fraction)
}

/// An estimate as "2 minutes left".
pub fn time_left(left: Duration) -> String {
    format!("{} left", indicatif::HumanDuration(left))
}

/// The text with its first letter in upper case.
pub fn capitalised(text: impl Display) -> String {
    let text = text.to_string();
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// One item a line, and a count in place of the rest if there are many.
pub fn list(items: &[impl Display]) -> String {
    const SHOWN: usize = 10;
    let rest = (items.len() > SHOWN).then(|| format!("  and {} more", number(items.len() - SHOWN)));
    Vec::from_iter(items.iter().take(SHOWN).map(|item| format!("  {item}")).chain(rest)).join("\n")
}

/// A time as this machine's clock would show it.
pub fn local_time(time: jiff::Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%-d %b %Y, %H:%M").to_string()
}

/// What someone has typed to find a clip or an action by.
pub struct Search(Vec<String>);

impl Search {
    /// Words in any order and letter case. A clip may be given as its file's name.
    pub fn new(typed: &str) -> Self {
        let word = |word: &str| word.to_lowercase().replace(".jpg", "");
        // "7/" means video 7, and not video 37.
        let whole = |word: String| if word.contains('/') { format!(" {word}") } else { word };
        Self(typed.split_whitespace().map(word).map(whole).collect())
    }

    /// Whether a text has all the words. It is not asked for if there are none.
    pub fn finds(&self, text: impl FnOnce() -> String) -> bool {
        self.0.is_empty() || {
            let text = format!(" {}", text().to_lowercase());
            self.0.iter().all(|word| text.contains(word))
        }
    }
}

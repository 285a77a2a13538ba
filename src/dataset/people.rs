//! Annotation files with one line per person, as Collective Activity's are.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::geometry::parse_box;
use super::ids::parse_number;
use super::{Clip, ClipId, Label, MAX_PLAYERS, Player, Profile};
use crate::files::{Problem, parse_lines, quoted};

/// What a number in such a file stands for.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PersonCode {
    pub action: String,
    /// The label of a clip in which this is the commonest code.
    pub label: Option<String>,
}

struct Person {
    frame: u32,
    player: Player,
    code: usize,
    label: Option<Label>,
}

/// Reads a video's clips, in order of their key frames. A frame in which nobody does anything
/// that has a label is no clip.
pub(super) fn read_people(path: &Path, video: u32, profile: &Profile, problems: &mut Vec<Problem>) -> Vec<Clip> {
    let mut frames = BTreeMap::<u32, (usize, Vec<Person>)>::new();
    for (line, person) in parse_lines(path, problems, |words| parse_person(words, profile)) {
        let (_, people) = frames.entry(person.frame).or_insert((line, Vec::new()));
        if people.len() < MAX_PLAYERS {
            people.push(person);
        } else {
            problems.push(Problem::at(path, line, format!("a frame has at most {MAX_PLAYERS} people")));
        }
    }
    let clip = |(frame, (line, people)): (u32, (usize, Vec<Person>))| {
        // Codes are counted before they are merged into labels. Of those that tie, the first one wins.
        let count = |person: &&Person| Reverse(people.iter().filter(|other| other.code == person.code).count());
        let label = people.iter().filter(|person| person.label.is_some()).min_by_key(count)?.label?;
        let players = people.iter().map(|person| person.player).collect();
        Some(Clip { id: ClipId { video, frame }, label, players, line, amended: None })
    };
    frames.into_iter().filter_map(clip).collect()
}

fn parse_person(words: &[&str], profile: &Profile) -> Result<Person, String> {
    let [frame, x, y, width, height, code, _pose, ..] = words else {
        return Err(format!("expected frame x y width height action pose, but found {} values", words.len()));
    };
    let codes = &profile.files.person_codes;
    let number = parse_number(code, "action").ok().and_then(|number| (number as usize).checked_sub(1));
    let code = number
        .filter(|&index| index < codes.len())
        .ok_or_else(|| format!("{} is not an action; use 1 to {}", quoted(code), codes.len()))?;
    Ok(Person {
        frame: parse_number(frame, "frame")?,
        player: Player {
            team: None,
            bounds: parse_box([x, y, width, height])?,
            action: profile.parse_action(&codes[code].action)?,
        },
        code,
        label: codes[code].label.as_deref().map(|label| profile.parse_label(label)).transpose()?,
    })
}

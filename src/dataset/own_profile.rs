//! A profile that lies in a dataset's folder: filling in what it leaves out, and checking the rest.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::rules::Inference;
use super::spelling::letters;
use super::{Moment, Profile, RuleInfo, Side, Slips, Split, Timing};
use crate::files::{Problem, Yaml, quoted};

/// Its name, in a dataset's root.
pub const PROFILE: &str = "profile.yaml";

const DEFAULTS: &str = include_str!("../../datasets/defaults.yaml");
/// The settings that people read or files spell, and whose letter case therefore counts.
const VERBATIM: [&str; 6] = ["id", "name", "says", "classes", "actions", "prefix"];
/// Of classes, of actions, of rules and of moments.
const MAX_ENTRIES: usize = 64;

/// The setting that is wrong, and how.
type Fault = (String, String);

impl Profile {
    /// Reads a profile's file. `datasets/profiles.md` describes it.
    pub fn read(path: &Path) -> Result<Self, Problem> {
        let (yaml, defaults) = (Yaml::read(path, &VERBATIM)?, Yaml::parse(DEFAULTS, path, &VERBATIM)?);
        let mut settings = Value::from(defaults.settings);
        merge(&mut settings, yaml.settings.clone().into());
        settings.get_mut("classes").and_then(Value::as_array_mut).into_iter().flatten().for_each(fill_in_class);
        let read = serde_path_to_error::deserialize(settings)
            .map_err(|error| (error.path().to_string(), error.inner().to_string()));
        read.and_then(Self::checked).map_err(|(setting, message)| match setting.as_str() {
            "." => Problem::new(path, message),
            _ => yaml.problem(&setting, message),
        })
    }

    fn checked(mut self) -> Result<Self, Fault> {
        require(letters(&self.name).next().is_some() && self.name.len() <= 100, "name", "must be 1 to 100 characters")?;
        require(self.classes.len() >= 2, "classes", "there must be at least two")?;
        check_words("classes", Vec::from_iter(self.classes.iter().map(|class| [&class.id, &class.name])))?;
        check_words("actions", Vec::from_iter(self.actions.iter().map(|action| [action; 2])))?;
        check_words("rules", Vec::from_iter(self.rules.iter().map(|rule| [&rule.id, &rule.name])))?;
        require(self.parse_label("excluded").is_err(), "classes", "excluded is Sideout's own word; choose another")?;
        self = self.with_plays();
        self.check_sides()?;
        self.check_frames()?;
        let videos = [Split::Train, Split::Val, Split::Test].map(|split| BTreeSet::from_iter(self.videos_in(split)));
        let twice = (0..3).find_map(|split| videos[split].intersection(&videos[(split + 1) % 3]).next());
        twice.map_or(Ok(()), |video| Err(("splits".to_owned(), format!("video {video} is in two of them"))))?;
        self.respell_references()?;
        self.complete_inference();
        self.complete_grammar()?;
        self.check_cues().map(|()| self)
    }

    fn check_sides(&self) -> Result<(), Fault> {
        require(self.team_size.is_none_or(|size| (1..=50).contains(&size)), "team_size", "must be from 1 to 50")?;
        for label in self.labels() {
            let (class, setting) = (self.class(label), format!("classes[{}]", label.index()));
            let fits_teams = class.side.is_some() == self.team_size.is_some();
            require(
                fits_teams,
                &setting,
                "with a team_size every class needs a side, and without one none may have it",
            )?;
            let is_unique = self.label_for(class.side, &class.play) == Some(label);
            require(is_unique, &setting, "another class has the same side and play")?;
            let has_mirror = self.label_for(class.side.map(Side::opposite), &class.play).is_some();
            require(has_mirror, &setting, "the other side has no class with this play")?;
        }
        Ok(())
    }

    fn check_frames(&self) -> Result<(), Fault> {
        let frames = &self.frames;
        require((1.0..=240.0).contains(&frames.per_second), "frames.per_second", "must be from 1 to 240")?;
        require((0..=100).contains(&frames.reach), "frames.reach", "must be from 0 to 100")?;
        let mut sides = frames.other_sizes.iter().flat_map(|other| other.size).chain(frames.size);
        let is_sound = sides.all(|side| (1..=super::MAX_FRAME_SIDE).contains(&side));
        require(is_sound, "frames.size", "must be from 1 to 8,192 each way")?;
        require(self.files.has_plain_names(), "files", "a prefix is letters, digits, _ and -, and digits is at most 12")
    }

    /// Spells each mention of a play, an action, a label or a rule as its own list does.
    fn respell_references(&mut self) -> Result<(), Fault> {
        let plays = self.plays.clone();
        let actions = self.actions.clone();
        let labels = Vec::from_iter(self.classes.iter().map(|class| class.id.clone()));
        let rules = Vec::from_iter(self.rules.iter().map(|rule| rule.id.clone()));
        let (rally, cues) = (&mut self.rally, &mut self.cues);
        respell("idle_actions", &mut self.idle_actions, &actions)?;
        respell("rally.points", &mut rally.points, &plays)?;
        respell("rally.moments", rally.moments.iter_mut().map(|moment| &mut moment.play), &plays)?;
        respell("cues.poses", cues.poses.iter_mut().map(|pose| &mut pose.action), &actions)?;
        respell("cues.poses", cues.poses.iter_mut().map(|pose| &mut pose.looks_like), &plays)?;
        if !cues.poses.is_empty() {
            respell("cues.poses", [&mut cues.no_pose.looks_like], &plays)?;
        }
        let shared =
            cues.by_play().flat_map(|table| table.keys()).chain(cues.poses.iter().flat_map(|pose| pose.zones.keys()));
        let stranger = shared.into_iter().find(|play| !plays.contains(play));
        stranger.map_or(Ok(()), |play| Err(unknown("cues", play, &plays)))?;
        for inference in &mut self.inference {
            respell("inference", [&mut inference.rule], &rules)?;
            let mentioned = inference.from.iter_mut().chain(&mut inference.to).chain(&mut inference.after_play);
            respell("inference", mentioned, &plays)?;
        }
        for code in &mut self.files.person_codes {
            respell("files.person_codes", [&mut code.action], &actions)?;
            respell("files.person_codes", &mut code.label, &labels)?;
        }
        for (setting, order) in
            [("decompl.classes", &mut self.decompl.classes), ("baseline_classes", &mut self.baseline_classes)]
        {
            respell(setting, &mut *order, &labels)?;
            let is_whole = order.len() == labels.len() && labels.iter().all(|label| order.contains(label));
            require(order.is_empty() || is_whole, setting, "must name every class once")?;
        }
        Ok(())
    }

    /// Where nothing says which rule explains a change, the first rule does, and the second an exclusion.
    fn complete_inference(&mut self) {
        if self.inference.is_empty() {
            let line = |(place, rule): (usize, &RuleInfo)| Inference::always(&rule.id, place == 1);
            self.inference = self.rules.iter().take(2).enumerate().map(line).collect();
        }
    }

    /// A play that has no moment gets one, which may come anywhere.
    fn complete_grammar(&mut self) -> Result<(), Fault> {
        let rally = &mut self.rally;
        for play in &self.plays {
            if !rally.moments.iter().any(|moment| moment.play == *play) {
                rally.moments.push(Moment {
                    name: play.clone(),
                    play: play.clone(),
                    ends: 1.0,
                    opens: 10.0,
                    opens_after_point: 10.0,
                });
            }
        }
        let names = Vec::from_iter(rally.moments.iter().map(|moment| moment.name.clone()));
        let is_small = names.len() <= MAX_ENTRIES && rally.links.len() <= 1000;
        require(is_small, "rally", "there may be 64 moments and 1,000 links")?;
        respell("rally.links", rally.links.iter_mut().flat_map(|link| [&mut link.from, &mut link.to]), &names)?;
        let gaps = [&[0], &rally.gap_bands[..], &[rally.rally_gap]].concat();
        let are_bands = gaps.len() <= 32 && gaps.is_sorted_by(|a, b| a < b);
        require(are_bands, "rally.gap_bands", "must be at most 30, rising from above 0 to below rally_gap")?;
        let is_sound = |Timing(weight, median, shape)| {
            is_share(weight) && (1.0..=1e4).contains(&median) && (0.1..=20.0).contains(&shape)
        };
        let mut timings = rally.links.iter().map(|link| link.timing).chain([rally.any_link]);
        let message = "a timing is a percentage above 0, 1 to 10,000 frames, and a shape from 0.1 to 20";
        require(timings.all(is_sound), "rally.links", message)?;
        let mut shares = rally.moments.iter().flat_map(|moment| [moment.ends, moment.opens, moment.opens_after_point]);
        require(shares.all(is_share), "rally.moments", SHARES)
    }

    fn check_cues(&self) -> Result<(), Fault> {
        let cues = &self.cues;
        let zones = cues.poses.iter().flat_map(|pose| pose.zones.values().flatten());
        let mut shares = cues.by_play().flat_map(|table| table.values()).chain(zones).chain([&cues.ball.by_other_side]);
        require(shares.all(|&share| is_share(share)), "cues", SHARES)?;
        // A slip that can happen must have some chance, and all of them together must leave some for the right label.
        let is_sound = |Slips { play, side, other, strength }| {
            let least = if self.team_size.is_some() || !self.rally.points.is_empty() { 1e-6 } else { 0.0 };
            let total = side + self.plays.len() as f64 * (play + 2.0 * other);
            play >= 1e-6 && side.min(other) >= least && total < 1.0 && (1.0..=1e6).contains(&strength)
        };
        let message = "the chances must be above 0 and together below 1, and strength at least 1";
        require(is_sound(cues.slips), "cues.slips", message)?;
        require(is_sound(cues.slips_without_poses), "cues.slips_without_poses", message)
    }
}

const SHARES: &str = "percentages must be from 0.001 to 100";

fn is_share(percent: f64) -> bool {
    (0.001..=100.0).contains(&percent)
}

fn require(holds: bool, setting: &str, message: &str) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err((setting.into(), message.into())) }
}

/// Lists replace the default's, and groups of settings are merged.
fn merge(defaults: &mut Value, given: Value) {
    match (defaults, given) {
        (Value::Object(defaults), Value::Object(given)) => {
            given.into_iter().for_each(|(name, value)| merge(defaults.entry(name).or_insert(Value::Null), value));
        }
        (default, given) => *default = given,
    }
}

/// A class may be given by its id alone.
fn fill_in_class(class: &mut Value) {
    let id = class.get("id").unwrap_or(class);
    let Some(id) = id.as_str().map(String::from).or(id.as_u64().map(|number| number.to_string())) else { return };
    let words = id.replace(['-', '_'], " ");
    let mut whole = json!({ "name": crate::words::capitalised(&words), "play": words.to_lowercase() });
    merge(&mut whole, if class.is_object() { class.take() } else { json!({}) });
    whole["id"] = id.into();
    *class = whole;
}

/// Each entry is a spelling and a name. Files are split at spaces, and read whatever their case and punctuation.
fn check_words(setting: &str, entries: Vec<[&String; 2]>) -> Result<(), Fault> {
    require((1..=MAX_ENTRIES).contains(&entries.len()), setting, "there must be from 1 to 64")?;
    for (place, [id, name]) in entries.iter().enumerate() {
        let setting = format!("{setting}[{place}]");
        let is_fit = |text: &str| text.starts_with(char::is_alphanumeric) && text.len() <= 100;
        let is_word = id.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter));
        let message = "must be one word of letters, digits, - and _, and start with a letter or a digit";
        require(is_fit(id) && is_fit(name) && is_word, &setting, message)?;
        let is_like = |other: &&String| [id, name].iter().any(|own| letters(own).eq(letters(other)));
        let is_new = !entries[..place].iter().flatten().any(is_like);
        require(is_new, &setting, "an earlier one is spelt the same, but for case or punctuation")?;
    }
    Ok(())
}

fn respell<'a>(setting: &str, words: impl IntoIterator<Item = &'a mut String>, known: &[String]) -> Result<(), Fault> {
    for word in words {
        let meant = known
            .iter()
            .find(|other| *other == word)
            .or_else(|| known.iter().find(|other| letters(other).eq(letters(word))));
        *word = meant.ok_or_else(|| unknown(setting, word, known))?.clone();
    }
    Ok(())
}

fn unknown(setting: &str, word: &str, known: &[String]) -> Fault {
    (setting.into(), format!("{} is none of {}", quoted(word), known.join(", ")))
}

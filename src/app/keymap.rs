//! Which keys each command has: the usual ones, unless the user has chosen others.

use std::collections::BTreeMap;

use egui::{Context, Key, KeyboardShortcut, Modifiers};
use strum::VariantArray;

use super::command::{Choice, Command, Editing, Mode, Move, Switch, Tab, Tool, Touring, Watch};
use super::dialogs::Sheet;
use super::pick::Purpose;
use crate::dataset::Profile;

/// The names under which the settings store modifiers. Ctrl is the Command key on a Mac.
const MODIFIERS: [(&str, Modifiers); 3] =
    [("Ctrl", Modifiers::COMMAND), ("Alt", Modifiers::ALT), ("Shift", Modifiers::SHIFT)];

/// The user's changes, as the settings store them: keys by the command's id.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Keymap(pub BTreeMap<String, Vec<String>>);

impl Keymap {
    /// A command's keys; the first is the one that is shown.
    pub fn keys(&self, command: &Command, profile: &Profile) -> Vec<KeyboardShortcut> {
        match self.changed(command, profile) {
            Some(keys) => keys.iter().filter_map(|text| parse(text)).collect(),
            None => usual_keys(command),
        }
    }

    pub fn changed(&self, command: &Command, profile: &Profile) -> Option<&Vec<String>> {
        if self.0.is_empty() { None } else { self.0.get(&id(command, profile)) }
    }

    /// Gives a command this key alone, or no key.
    pub fn with(mut self, command: &Command, key: Option<KeyboardShortcut>, profile: &Profile) -> Self {
        self.0.insert(id(command, profile), Vec::from_iter(key.map(spelling)));
        if Vec::from_iter(key) == usual_keys(command) { self.reset(command, profile) } else { self }
    }

    /// Gives it its usual keys again.
    pub fn reset(mut self, command: &Command, profile: &Profile) -> Self {
        self.0.remove(&id(command, profile));
        self
    }

    /// Every two commands that have a key in common, and can be on offer at once.
    pub fn clashes(&self, profile: &Profile) -> Vec<(KeyboardShortcut, [Command; 2])> {
        let bound = Command::all(profile)
            .into_iter()
            .flat_map(|command| self.keys(&command, profile).into_iter().map(move |key| (key, command.clone())));
        let (bound, mut clashes) = (Vec::from_iter(bound), Vec::new());
        for (place, (key, first)) in bound.iter().enumerate() {
            let meets = |second: &Command| Mode::VARIANTS.iter().any(|&mode| first.suits(mode) && second.suits(mode));
            let rivals = bound[place + 1..].iter().filter(|(other, second)| other == key && meets(second));
            clashes.extend(rivals.map(|(_, second)| (*key, [first.clone(), second.clone()])));
        }
        clashes
    }
}

/// What the settings call a command: its name, as "accept-the-suggestion".
fn id(command: &Command, profile: &Profile) -> String {
    let name = command.name(profile).to_lowercase();
    Vec::from_iter(name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())).join("-")
}

fn spelling(shortcut: KeyboardShortcut) -> String {
    let held = MODIFIERS.iter().filter(|(_, modifier)| shortcut.modifiers.contains(*modifier));
    Vec::from_iter(held.map(|(name, _)| *name).chain([shortcut.logical_key.name()])).join("+")
}

fn parse(text: &str) -> Option<KeyboardShortcut> {
    let mut words = text.rsplit('+').map(str::trim);
    let key = Key::from_name(words.next()?)?;
    let modifier = |word| MODIFIERS.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
    Some(KeyboardShortcut::new(words.try_fold(Modifiers::NONE, |held, word| Some(held | modifier(word)?.1))?, key))
}

/// A key as people read it.
pub fn key_text(ctx: &Context, shortcut: &KeyboardShortcut) -> String {
    let symbol = match shortcut.logical_key {
        _ if !shortcut.modifiers.is_none() => return ctx.format_shortcut(shortcut),
        Key::ArrowLeft => "←",
        Key::ArrowUp => "↑",
        Key::ArrowRight => "→",
        Key::ArrowDown => "↓",
        Key::Escape => "Esc",
        key => key.symbol_or_name(),
    };
    symbol.into()
}

/// The number key for the item at `index` of a list.
pub fn digit(index: usize) -> Option<Key> {
    use Key::*;
    [Num1, Num2, Num3, Num4, Num5, Num6, Num7, Num8, Num9, Num0].get(index).copied()
}

fn usual_keys(command: &Command) -> Vec<KeyboardShortcut> {
    use Command::*;
    let plain = |key| KeyboardShortcut::new(Modifiers::NONE, key);
    let control = |key| KeyboardShortcut::new(Modifiers::COMMAND, key);
    let key = match command {
        Decide(Choice::Label(label)) => return Vec::from_iter(digit(label.index()).map(plain)),
        Edit(Editing::Action(action)) => return Vec::from_iter(digit(action.index()).map(plain)),
        Edit(Editing::Remove) => return vec![plain(Key::Delete), plain(Key::Backspace)],
        Redo => return vec![KeyboardShortcut::new(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z), control(Key::Y)],
        Search => return vec![plain(Key::Slash), control(Key::F)],
        Show(Sheet::Keys) => return vec![plain(Key::Questionmark), plain(Key::F1)],
        Watch(self::Watch::ZoomIn) => return vec![plain(Key::Plus), plain(Key::Equals)],
        Pick(Purpose::OpenDataset) => control(Key::O),
        Pick(Purpose::ImportFolder) => control(Key::I),
        Pick(Purpose::ExportCsv) => control(Key::E),
        Quit => control(Key::Q),
        Undo => control(Key::Z),
        Train => control(Key::T),
        Toggle(Switch::Blind) => control(Key::B),
        Toggle(Switch::UpToDate) => control(Key::R),
        Toggle(Switch::MyShare) => control(Key::M),
        Toggle(Switch::Editor) => plain(Key::E),
        ShowTab(Tab::Review) => control(Key::Num1),
        ShowTab(Tab::Models) => control(Key::Num2),
        ShowTab(Tab::Results) => control(Key::Num3),
        ShowTab(Tab::History) => control(Key::Num4),
        Show(Sheet::Palette) => control(Key::K),
        Show(Sheet::NameVersion) => control(Key::S),
        Show(Sheet::Rules) => plain(Key::F2),
        Decide(Choice::Accept) | PreviewFix | Edit(Editing::Place) => plain(Key::Enter),
        Decide(Choice::Confirm) => plain(Key::C),
        Decide(Choice::FlipSide) | Edit(Editing::FlipTeam) => plain(Key::F),
        Decide(Choice::Unsure) => plain(Key::U),
        Decide(Choice::Exclude) => plain(Key::X),
        Settle(0) => plain(Key::Q),
        Settle(1) => plain(Key::W),
        ShowDisputes => plain(Key::D),
        ShowFilmed => plain(Key::V),
        FindLike(None) => plain(Key::M),
        ToggleGrid => plain(Key::G),
        ToggleAttention => plain(Key::H),
        SelectGroup => plain(Key::A),
        EditNote | Edit(Editing::Type) => plain(Key::N),
        ChangeRule => plain(Key::R),
        Edit(Editing::Use(Tool::Select)) => plain(Key::P),
        Edit(Editing::Use(Tool::Add)) => plain(Key::I),
        Edit(Editing::Use(Tool::Ball)) => plain(Key::O),
        Edit(Editing::Next) => plain(Key::W),
        Edit(Editing::Previous) => plain(Key::Q),
        Edit(Editing::Done) | CloseGrid | Tour(Touring::End) => plain(Key::Escape),
        Go(Move::Next) => plain(Key::ArrowDown),
        Go(Move::Previous) => plain(Key::ArrowUp),
        Go(Move::NextUnreviewed) => plain(Key::J),
        Go(Move::NextTouch) => plain(Key::Period),
        Go(Move::PreviousTouch) => plain(Key::Comma),
        Watch(self::Watch::PlayOrPause) => plain(Key::Space),
        Watch(self::Watch::StepBack) => plain(Key::ArrowLeft),
        Watch(self::Watch::StepForward) => plain(Key::ArrowRight),
        Watch(self::Watch::KeyFrame) => plain(Key::K),
        Watch(self::Watch::Speed) => plain(Key::S),
        Watch(self::Watch::Loop) => plain(Key::L),
        Watch(self::Watch::ZoomOut) => plain(Key::Minus),
        Watch(self::Watch::Fit) => plain(Key::Z),
        Watch(self::Watch::Boxes) => plain(Key::B),
        Watch(self::Watch::Ball) => plain(Key::T),
        _ => return Vec::new(),
    };
    vec![key]
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn no_two_commands_share_a_key_or_an_id() {
        for profile in Profile::built_in() {
            assert_eq!(Keymap::default().clashes(profile), []);
            let commands = Command::all(profile);
            assert_eq!(BTreeSet::from_iter(commands.iter().map(|command| id(command, profile))).len(), commands.len());
        }
    }

    /// Users' settings name commands by these ids. A command that is renamed must keep its id.
    #[test]
    fn every_stored_id_still_names_a_command() {
        let profile = Profile::volleyball();
        let ids = Vec::from_iter(Command::all(&profile).iter().map(|command| id(command, &profile)));
        let stored = include_str!("../../tests/data/command-ids.txt").split_whitespace();
        assert_eq!(Vec::from_iter(stored.filter(|id| !ids.iter().any(|other| other == id))), [""; 0], "{ids:?}");
    }

    #[test]
    fn every_key_is_read_back_as_it_was_stored() {
        for &key in Key::ALL {
            for modifiers in [Modifiers::NONE, Modifiers::ALT, Modifiers::COMMAND | Modifiers::SHIFT] {
                let shortcut = KeyboardShortcut::new(modifiers, key);
                assert_eq!(parse(&spelling(shortcut)), Some(shortcut));
            }
        }
    }
}

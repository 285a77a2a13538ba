//! From key presses to commands.

use egui::{Context, Event, Key, KeyboardShortcut, Modifiers};

use super::command::Command;
use super::dialogs::Sheet;

/// Takes the first key press that means a command out of this frame's input. `bound_to` gives the commands on offer for a key.
///
/// They are taken one at a time, because a command may open a dialog or a text field,
/// and what was typed after it then belongs there.
pub fn take_command(ctx: &Context, bound_to: impl Fn(KeyboardShortcut) -> Vec<Command>) -> Option<Command> {
    let focused = ctx.memory(|memory| memory.focused());
    if ctx.text_edit_focused() || ctx.any_popup_open() {
        return None;
    }
    ctx.input_mut(|input| {
        let (index, command) = input.events.iter().enumerate().find_map(|(index, event)| {
            let (shortcut, repeat) = pressed(event)?;
            // Someone who has tabbed to a control is operating it.
            let is_for_control =
                [Key::Space, Key::Enter, Key::ArrowLeft, Key::ArrowRight, Key::ArrowUp, Key::ArrowDown];
            if focused.is_some() && is_for_control.contains(&shortcut.logical_key) {
                return None;
            }
            let unshifted = (shortcut.modifiers == Modifiers::SHIFT).then_some(Modifiers::NONE);
            let readings = [shortcut.modifiers].into_iter().chain(unshifted);
            let mut found = readings.map(|modifiers| bound_to(KeyboardShortcut { modifiers, ..shortcut }));
            let command = match &found.find(|commands| !commands.is_empty())?[..] {
                [only] => only.clone(),
                // Guessing could record the wrong answer.
                _ => Command::Show(Sheet::Rebind),
            };
            (!repeat || command.repeats()).then_some((index, command))
        })?;
        input.events.remove(index);
        if matches!(input.events.get(index), Some(Event::Text(_))) {
            input.events.remove(index);
        }
        Some(command)
    })
}

/// The key that an event presses, in a form that is the same on every layout; and whether it is being held.
pub fn pressed(event: &Event) -> Option<(KeyboardShortcut, bool)> {
    let &Event::Key { key, physical_key, pressed: true, repeat, modifiers } = event else { return None };
    if (Key::ShiftLeft..=Key::SuperRight).contains(&key) {
        return None;
    }
    let is_symbol = |key: Key| {
        let name = key.symbol_or_name();
        matches!(key, Key::Minus | Key::Quote) || (name.is_ascii() && !name.starts_with(char::is_alphabetic))
    };
    // On some layouts the number row gives symbols unless Shift is held. A virtual keyboard may put any key there.
    let is_number = |place: &Key| (Key::Num0..=Key::Num9).contains(place) && !modifiers.shift && is_symbol(key);
    let key = physical_key.filter(is_number).unwrap_or(key);
    // Which symbols need Shift depends on the layout too.
    let (alt, shift, command) = (modifiers.alt, modifiers.shift && !is_symbol(key), modifiers.command);
    Some((KeyboardShortcut::new(Modifiers { alt, shift, command, ..Modifiers::NONE }, key), repeat))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_number_row_gives_numbers_in_place_of_symbols_only() {
        let meant = |key| {
            let physical_key = Some(Key::Num6);
            pressed(&Event::Key { key, physical_key, pressed: true, repeat: false, modifiers: Modifiers::NONE })
        };
        let keys = [Key::Minus, Key::Quote, Key::K, Key::F2, Key::Enter].map(|key| meant(key).unwrap().0.logical_key);
        assert_eq!(keys, [Key::Num6, Key::Num6, Key::K, Key::F2, Key::Enter]);
    }
}

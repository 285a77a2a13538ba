//! The first start's tour.

use egui::{Key, Modifiers};

use super::Window;
use crate::support::Sandbox;

#[test]
fn the_tour_is_taken_by_the_keys_that_it_names_and_only_once() {
    let sandbox = Sandbox::empty();
    let mut window = Window::open(&sandbox, None);
    window.press(Key::Space);
    for (asked, modifiers, key) in [
        ("press Enter to accept", Modifiers::NONE, Key::Enter),
        ("Press Ctrl+Z to take", Modifiers::COMMAND, Key::Z),
        ("Press F2 to see the rules", Modifiers::NONE, Key::F2),
        ("First touch: The first touch after", Modifiers::NONE, Key::Escape),
        ("C if the label is right", Modifiers::NONE, Key::C),
        ("Press Enter for one more", Modifiers::NONE, Key::Enter),
        ("That is the whole loop", Modifiers::NONE, Key::Escape),
    ] {
        window.wait_for(asked);
        window.press_with(modifiers, key);
    }
    assert!(!window.shows("That is the whole loop") && window.shows("2 of 600 reviewed"));
    window.wait_until("that is remembered", |_| sandbox.options("ana").home.settings().unwrap().has_toured);
    drop(window);
    assert!(!Window::open(&sandbox, None).shows("End the tour"));
}

#[test]
fn the_tour_never_asks_for_answers_on_real_data() {
    let sandbox = Sandbox::small();
    let mut window = Window::open(&sandbox, Some("data"));
    assert!(!window.shows("End the tour"));
    window.run_command("take the tour");
    window.wait_for("press Enter to accept");
    assert!(window.shows("Demo match"));
    window.click("Next");
    assert!(window.shows("Press Ctrl+Z to take"));
    window.click("End the tour");
    assert!(!window.shows("Press Ctrl+Z to take"));
}

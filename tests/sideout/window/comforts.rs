//! Other keys, saved filters, and look-alikes.

use egui::{Key, Modifiers};
use sideout::dataset::demo::DemoFrames;
use sideout::relabel::Status;

use super::Window;
use crate::support::{Sandbox, csv_rows};

#[test]
fn a_key_is_rebound_for_good_and_a_clash_is_shown_and_decides_nothing() {
    let sandbox = Sandbox::small();
    let mut window = Window::in_time_order(&sandbox);
    window.run_command("change keys");
    window.click("Find a command");
    window.type_text("confirm");
    window.click("Key for Confirm");
    window.type_text("x");
    let clash = "X is the key of both “Confirm” and “Exclude”";
    assert!(window.shows(clash));
    window.press(Key::Escape);
    window.type_text("x");
    assert!(window.shows(clash) && window.workspace().journal().action_count() == 0);

    window.click("Key for Confirm");
    window.press_with(Modifiers::SHIFT, Key::ShiftLeft);
    window.press_with(Modifiers::SHIFT, Key::X);
    assert!(!window.shows(clash));
    eframe::App::on_exit(window.0.state_mut());
    assert_eq!(sandbox.json_file("home/settings.json")["keys"], serde_json::json!({"confirm": ["Shift+X"]}));

    let mut window = Window::open(&sandbox, None);
    window.type_text("c");
    window.press_with(Modifiers::SHIFT, Key::X);
    window.type_text("x");
    assert_eq!(["1/100", "1/120"].map(|clip| window.standing(clip)), ["r_spike confirmed", "l_set excluded"]);
}

#[test]
fn a_saved_filter_outlasts_a_restart_and_another_window() {
    let sandbox = Sandbox::small();
    let (mut window, mut other) = (Window::in_time_order(&sandbox), Window::open(&sandbox, Some("data")));
    window.enter("/left set");
    window.run_command("save the filter");
    window.enter("Sets");
    eframe::App::on_exit(window.0.state_mut());
    other.press(Key::ArrowDown);
    eframe::App::on_exit(other.0.state_mut());

    let mut window = Window::open(&sandbox, None);
    window.click("Filters");
    window.click("Sets");
    assert!(window.shows("2 of 6 clips"));
    window.click("Forget the filter Sets");
    eframe::App::on_exit(window.0.state_mut());
    assert!(!sandbox.read("home/settings.json").contains("Sets"));
}

#[test]
fn a_fix_is_carried_to_its_lookalikes() {
    let sandbox = Sandbox::demo(3, 20, DemoFrames::None);
    sandbox.ok("train data --model decompl-coords --epochs 2 -o run");
    let mut window = Window::in_time_order(&sandbox);
    window.run_command("open a run");
    window.enter(sandbox.path("run").to_str().unwrap());
    window.wait_for("Test accuracy");
    let fixed = window.clip();
    window.type_text("x");
    window.click("Clips like it");
    window.wait_for(&format!("Like {fixed}"));
    window.press(Key::ArrowRight);
    window.enter("a");
    window.press(Key::Enter);

    let (workspace, nearest) =
        (window.workspace(), csv_rows(&sandbox.ok(&format!("similar data run {fixed} --count 30"))));
    let clips = workspace.dataset().clips().iter().zip(workspace.labels().iter());
    let carried =
        Vec::from_iter(clips.filter(|(clip, state)| state.status == Status::Excluded && clip.id.to_string() != fixed));
    assert!(!carried.is_empty());
    for (clip, state) in carried {
        assert!(nearest.iter().any(|row| format!("{}/{}", row["video"], row["clip"]) == clip.id.to_string()));
        assert!(state.prompted_by[0].starts_with("run:"));
    }
}

#[test]
fn one_key_lists_the_clips_of_a_partial_download_and_the_last_says_that_it_is() {
    let sandbox = Sandbox::small();
    let mut window = Window::in_time_order(&sandbox);
    window.press(Key::V);
    window.wait_for("No clip of this dataset has frames");
    ["1/160/158.jpg", "4/900/900.jpg"].iter().for_each(|frame| sandbox.write(format!("data/{frame}"), ""));
    window.press(Key::V);
    window.wait_for("2 of 6 clips");
    assert_eq!(window.clip(), "1/160");
    window.press(Key::C);
    assert!(window.clip() == "4/900" && !window.shows("That was the last"));
    window.press(Key::C);
    assert!(window.shows("That was the last in the list"));
}

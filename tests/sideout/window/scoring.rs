//! Retraining, blind mode, audits and comparisons in the window.

use egui::{Key, Modifiers};
use sideout::dataset::demo::DemoFrames;

use super::Window;
use crate::scoring::write_predictions;
use crate::support::{Sandbox, csv_rows};

#[test]
fn a_newcomer_gets_a_score_and_a_retrained_one_with_no_setting_up() {
    let sandbox = Sandbox::empty();
    let mut window = Window::open(&sandbox, None);
    window.wait_for("Fix a training clip to retrain it");
    assert!(window.shows("Test accuracy"));
    window.run_command("import the corrections");
    window.wait_for("Import preview");
    window.press(Key::Enter);
    assert!(!window.shows("Retrained on"));
    window.wait_for("Retrained on");
    window.click("Results");
    window.choose("As trained or retrained", "Retrained");
    assert!(window.shows("formation-demo, retrained on 150 test clips"));
    window.click("Keep as a run");
    window.wait_until("it is a run", |window| window.workspace().runs().len() == 2);
    window.click("Compare");
    assert!(window.shows("formation-demo | original") && window.shows("formation-retrained-1 | current"));
}

#[test]
fn blind_mode_hides_every_hint_and_an_audit_is_blind() {
    let sandbox = Sandbox::demo(3, 30, DemoFrames::None);
    write_predictions(&sandbox, "model.csv", |_, _| 3);
    let mut window = Window::open(&sandbox, Some("data"));
    window.run_command("import a model's");
    window.enter(&sandbox.path("model.csv").display().to_string());
    window.wait_for("Test accuracy");
    let hints = |window: &Window| ["Probably", "model.csv says", "Test accuracy"].map(|hint| window.shows(hint));
    let last_shown =
        |window: &Window| window.workspace().journal().own_actions().last().unwrap().decisions()[0].shown.len();
    assert_eq!(hints(&window), [true; 3]);
    window.press(Key::Enter);
    assert_eq!(last_shown(&window), 2);

    window.press_with(Modifiers::COMMAND, Key::B);
    let clip = window.clip();
    [Key::Enter, Key::G, Key::H].into_iter().for_each(|key| window.press(key));
    assert_eq!((hints(&window), window.clip(), window.shows("Suspect ")), ([false; 3], clip, false));
    window.press(Key::F);
    assert_eq!(last_shown(&window), 0);
    window.click("Show them");

    window.run_command("audit a random");
    assert_eq!(
        (hints(&window), sandbox.json("audit data --json")["next"][0].as_str()),
        ([false; 3], Some(&*window.clip()))
    );
    window.type_text("ccfc");
    assert!(window.shows("Audit 1 found 1 wrong in 4 random clips"));
    window.click("Audit 1: a random sample");
    assert!(window.shows("Test accuracy"));
    window.run_command("start a new audit");
    assert!(window.shows("Audit 2 has no answers yet"));
}

#[test]
fn the_curve_lists_the_turned_clips_and_a_comparison_follows_each_fix() {
    let sandbox = Sandbox::small();
    write_predictions(&sandbox, "model.csv", |_, _| 0);
    let mut window = Window::in_time_order(&sandbox);
    window.open_run(&sandbox, "model.csv");
    window.find("4/900");
    window.type_text("1");
    assert!(window.shows("1 prompted"));
    window.click("Results");
    window.click("Compare");
    assert!(window.shows("model.csv | unknown | 0.0 | 50.0"));
    window.click("Export the table…");
    window.enter(&sandbox.path("table.csv").display().to_string());
    window.wait_for("Exported the table");
    assert_eq!(csv_rows(&sandbox.read("table.csv"))[1]["value"], "0.5");
    window.click("Fixes");
    window.click("4/900: Left win point → Left pass");
    assert_eq!(window.clip(), "4/900");
    window.press_with(Modifiers::COMMAND, Key::Z);
    window.click("Results");
    window.click("Compare");
    assert!(window.shows("model.csv | unknown | 0.0") && !window.shows("50.0"));

    window.choose("Models to compare", "Only formation");
    window.click("Train and compare");
    window.wait_for("formation | original | 3 |");
}

//! The History tab, and working beside someone else.

use egui::accesskit::Role;
use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;

use super::Window;
use crate::support::Sandbox;

fn choose(window: &mut Window, list: &str, option: &str) {
    window.get_by_role_and_label(Role::ComboBox, list).click();
    window.0.run_steps(3);
    window.get_by_role_and_label(Role::Button, option).click();
    window.0.run_steps(3);
}

#[test]
fn an_action_is_found_shown_reverted_and_restored() {
    let sandbox = Sandbox::small();
    sandbox.ok("relabel data 1/120 l-pass --annotator bob");
    sandbox.ok("exclude data 4/900 --annotator cleo");
    let (mut window, bobs) = (Window::open(&sandbox, Some("data")), "1/120: Left set → Left pass (First touch)");
    window.press_with(Modifiers::COMMAND, Key::Num4);
    assert!(window.shows("2 actions"));
    choose(&mut window, "Filter by rule", "First touch");
    assert!(window.shows(bobs) && !window.shows("4/900"));

    window.click(&format!("Revert {bobs}"));
    assert_eq!(window.standing("1/120"), "l_set unreviewed");
    window.click(&format!("Restore {bobs}"));
    assert_eq!(window.standing("1/120"), "l-pass relabeled");
    choose(&mut window, "Filter by rule", "Any rule");
    choose(&mut window, "Filter by annotator", "cleo");
    window.click("Show 4/900: Excluded (Camera change)");
    assert_eq!(window.clip(), "4/900");
}

#[test]
fn a_version_is_named_compared_browsed_exported_and_gone_back_to() {
    let sandbox = Sandbox::small();
    let mut window = Window::in_time_order(&sandbox);
    window.find("1/120");
    window.type_text("1");
    window.press_with(Modifiers::COMMAND, Key::S);
    window.enter("original");
    assert!(window.shows("choose another name"));
    window.press_with(Modifiers::COMMAND, Key::A);
    window.enter("v1");
    window.type_text("3");
    window.click("History");
    window.click("Versions");
    choose(&mut window, "Version before", "Version v1");
    assert!(window.shows("1/120: Left pass → Left spike"));

    window.click("Browse v1");
    window.type_text("x");
    assert!(window.shows("Version v1 is on view") && window.standing("1/120") == "l-pass relabeled");
    window.press_with(Modifiers::COMMAND, Key::E);
    window.enter(sandbox.path("v1.csv").to_str().unwrap());
    window.wait_for("Exported 6 clips of version v1");
    assert_eq!(sandbox.read("v1.csv"), sandbox.ok("export data --at v1"));
    window.click("Show the current labels");
    assert_eq!(window.standing("1/120"), "l-spike relabeled");

    window.click("History");
    window.click("Go back v1");
    assert!(window.shows("1 clip relabeled."));
    window.click("Go back");
    assert_eq!(window.standing("1/120"), "l-pass relabeled");
    window.press_with(Modifiers::COMMAND, Key::Z);
    assert_eq!(window.standing("1/120"), "l-spike relabeled");
}

#[test]
fn two_windows_share_the_queue_see_each_other_and_settle_with_one_key() {
    let sandbox = Sandbox::small();
    let mut ana = Window::open(&sandbox, Some("data"));
    let mut bob = Window::open(&sandbox, Some("data"));
    bob.run_command("your name");
    bob.press_with(Modifiers::COMMAND, Key::A);
    bob.enter("bob");
    bob.find("4/900");
    bob.type_text("c");
    ana.wait_until("bob's answer arrives", |ana| ana.standing("4/900") == "l_winpoint confirmed");

    ana.click("History");
    ana.click("Team");
    ana.get_by_role_and_label(Role::SpinButton, "Overlap").focus();
    ana.0.run_steps(3);
    ana.enter("100");
    ana.click("Share out");
    assert!(ana.shows("Shared out 5 clips: ana 5, bob 5"));
    ana.click("Review");
    ana.find("1/120");
    ana.enter("noverhand");
    ana.type_text("1");

    bob.wait_until("ana's answer arrives", |bob| bob.workspace().journal().action_count() == 4);
    bob.click("Clear the search");
    bob.find("1/120");
    assert!(bob.shows("stays hidden until yours is in") && !bob.shows("overhand") && !bob.shows("→ Left pass"));
    bob.type_text("3");
    ana.wait_for("1 disputed");
    ana.type_text("d");
    assert!(ana.shows("Left pass, says ana · First touch “overhand”") && ana.shows("Left spike, says bob"));
    ana.type_text("w");
    bob.wait_until("it is settled", |bob| bob.standing("1/120") == "l-spike relabeled");
    bob.click("History");
    bob.click("Team");
    assert!(bob.shows("ana and bob | 1 | 0.0%"));
}

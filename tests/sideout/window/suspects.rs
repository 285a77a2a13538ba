//! The queue, the card and the grid.

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use sideout::dataset::demo::DemoFrames;
use sideout::relabel::{Origin, Status};

use super::Window;
use crate::support::{Sandbox, index};

/// One video, so that no model is trained and the order holds still once the ball is in.
fn settled(clips: u32) -> (Sandbox, Window) {
    let sandbox = Sandbox::demo(1, clips, DemoFrames::None);
    let mut window = Window::open(&sandbox, Some("data"));
    window.wait_until("all the evidence is in", |window| !window.workspace().is_working());
    (sandbox, window)
}

fn fixed(window: &Window) -> usize {
    window.workspace().labels().count(Status::Relabeled)
}

#[test]
fn the_window_opens_on_the_top_suspect_and_enter_accepts_its_card() {
    let sandbox = Sandbox::rally();
    let mut window = Window::open(&sandbox, Some("data"));
    assert_eq!(window.clip(), "1/180");
    for text in [
        "Probably Left pass",
        "First touch after the right side's spike, 20 frames earlier.",
        "rarely follow one another",
        "About 1 wrong label left",
    ] {
        assert!(window.shows(text), "{text}");
    }
    assert!(!sandbox.path("data/relabels").exists());

    window.press(Key::Enter);
    window.saved();
    assert_eq!(sandbox.exported("", "1/180", "label,rule"), "l-pass,first-touch");
    let shown = window.workspace().journal().next_undo().unwrap().decisions()[0].shown.clone();
    assert_eq!(
        (shown[0].by.as_str(), window.workspace().profile().class(shown[0].label).id.as_str()),
        ("queue", "l-pass")
    );
    assert!(
        window.shows("Probably no wrong label left")
            && window.shows("The label fits the evidence")
            && !window.shows("rarely follow")
    );
    window.press(Key::Enter);
    assert!(window.shows("1 of 6 reviewed"));
}

#[test]
fn reranking_moves_only_the_rows_below_the_cursor() {
    let (_sandbox, mut window) = settled(150);
    let mut visited = vec![window.clip()];
    for key in [Key::Enter, Key::C, Key::ArrowDown, Key::Enter] {
        window.press(key);
        visited.push(window.clip());
    }
    let (workspace, next) = (window.workspace(), index(window.workspace(), &window.clip()));
    let suspects = workspace.queue().unwrap().suspects();
    let is_visited = |clip: usize| visited.contains(&workspace.dataset().clips()[clip].id.to_string());
    assert!((0..suspects.len()).all(|clip| is_visited(clip) || suspects[clip].score <= suspects[next].score));
    for clip in visited.iter().rev() {
        assert_eq!(window.clip(), *clip);
        window.press(Key::ArrowUp);
    }
}

#[test]
fn a_group_is_fixed_from_the_grid_by_keyboard_with_a_preview_and_one_undo() {
    let (_sandbox, mut window) = settled(150);
    window.type_text("ga");
    window.press(Key::Enter);
    assert!(window.shows("Bulk fix preview") && fixed(&window) == 0);
    window.press(Key::Enter);
    let decisions = window.workspace().journal().next_undo().unwrap().decisions().to_vec();
    assert!(decisions.len() > 1 && decisions.len() == fixed(&window));
    assert!(decisions.iter().all(|decision| decision.origin == Origin::Bulk && decision.rule == decisions[0].rule));
    window.press_with(Modifiers::COMMAND, Key::Z);
    assert_eq!(fixed(&window), 0);
}

#[test]
fn another_rule_can_be_applied_to_clips_picked_by_mouse() {
    let (_sandbox, mut window) = settled(150);
    window.click("Grid of suspects");
    window.get_all_by_label_contains("Suspect 1/").next().unwrap().click();
    window.0.run_steps(30);
    window.get_all_by_label_contains("Suspect 1/").nth(2).unwrap().click_modifiers(Modifiers::SHIFT);
    window.0.run_steps(3);
    window.click("Rule to apply");
    window.click("Apply: Camera change");
    window.click("Fix 3 clips…");
    window.click("Record 3 changes");
    assert_eq!(window.workspace().labels().count(Status::Excluded), 3);
}

#[test]
fn the_model_joins_the_evidence_in_the_background_as_it_does_for_the_command() {
    let sandbox = Sandbox::demo(2, 12, DemoFrames::None);
    let mut window = Window::open(&sandbox, Some("data"));
    window.wait_until("all the evidence is in", |window| !window.workspace().is_working());
    let queue = window.workspace().queue().unwrap();
    assert_eq!((queue.evidence().models.len(), queue.evidence().ball.len()), (1, 24));
    assert_eq!(
        String::from_utf8(queue.to_csv(window.workspace().labels(), |_| true).unwrap()).unwrap(),
        sandbox.ok("suspects data")
    );
}

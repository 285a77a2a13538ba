//! Editing players and the ball.

use egui::{Event, Key, Modifiers, PointerButton, Pos2, vec2};
use egui_kittest::kittest::Queryable;

use super::Window;
use crate::support::{Sandbox, index};

fn edit_a_clip(sandbox: &Sandbox) -> Window {
    let mut window = Window::open(sandbox, Some("data"));
    window.find("1/120");
    window.type_text("e");
    window.wait_for("Players and ball");
    window
}

fn players(window: &Window) -> Vec<String> {
    let workspace = window.workspace();
    let players = workspace.dataset().clips()[index(workspace, "1/120")].players.iter();
    players.map(|player| format!("{} {}", player.bounds, workspace.profile().action_name(player.action))).collect()
}

fn ball(window: &Window) -> Option<[f32; 2]> {
    let dataset = window.workspace().dataset();
    dataset.media(&dataset.clips()[index(window.workspace(), "1/120")]).ball.at(0).map(Into::into)
}

/// Presses at one pixel of the frame, and lets go at another.
fn drag(window: &mut Window, from: [f32; 2], to: [f32; 2]) {
    let (stage, frame) = (window.get_by_label("Clip 1/120").rect(), vec2(1280.0, 720.0));
    let [from, to] = [from, to]
        .map(|pixel| stage.center() + (egui::Vec2::from(pixel) - frame / 2.0) * (stage.size() / frame).min_elem());
    let button = |pos: Pos2, pressed| Event::PointerButton {
        pos,
        button: PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    };
    for event in [
        Event::PointerMoved(from),
        button(from, true),
        Event::PointerMoved(from.lerp(to, 0.9)),
        Event::PointerMoved(to),
        button(to, false),
    ] {
        window.0.input_mut().events.push(event);
        window.0.run_steps(2);
    }
}

#[test]
fn boxes_and_the_ball_are_moved_resized_and_drawn_with_the_pointer() {
    let sandbox = Sandbox::small();
    let mut window = edit_a_clip(&sandbox);
    drag(&mut window, [125.0, 360.0], [165.0, 340.0]);
    drag(&mut window, [190.0, 400.0], [220.0, 420.0]);
    window.type_text("i");
    drag(&mut window, [660.0, 400.0], [600.0, 250.0]);
    assert_eq!(players(&window), ["140,280,80,140 standing", "900,310,60,130 setting", "600,250,60,150 standing"]);
    drag(&mut window, [930.0, 370.0], [1279.0, 719.0]);
    assert_eq!(players(&window)[1], "1220,590,60,130 setting");
    window.type_text("o");
    drag(&mut window, [500.0, 100.0], [500.0, 100.0]);
    assert_eq!(ball(&window), Some([500.0, 100.0]));
    assert_eq!(window.workspace().journal().action_count(), 5);

    window.press(Key::Delete);
    assert_eq!(ball(&window), None);
    (0..5).for_each(|_| window.press_with(Modifiers::COMMAND, Key::Z));
    assert_eq!(players(&window), ["140,280,50,120 standing", "900,310,60,130 setting"]);
}

#[test]
fn all_of_it_works_by_keyboard_and_no_key_labels_the_clip_meanwhile() {
    let sandbox = Sandbox::small();
    let mut window = edit_a_clip(&sandbox);
    let digging = window.workspace().profile().parse_action("digging").unwrap().index() + 1;
    window.type_text(&format!("cxw{digging}f"));
    window.type_text("n");
    window.type_text("90");
    window.press(Key::Tab);
    window.press(Key::Tab);
    window.enter("64");
    window.type_text("w");
    window.press(Key::Delete);
    window.enter("i");
    assert_eq!(players(&window), ["90,300,64,120 digging", "608,300,64,120 standing"]);
    window.saved();
    assert!(sandbox.ok("export data --format players").contains("90,300,64,120,digging,right,box action team"));
    assert_eq!(window.standing("1/120"), "l_set unreviewed");

    window.click("Take back this clip's edits");
    assert_eq!(players(&window), ["100,300,50,120 standing", "900,310,60,130 setting"]);
    window.press(Key::Escape);
    window.type_text("c");
    assert_eq!(window.standing("1/120"), "l_set confirmed");
}

//! Opening, watching, deciding, importing and training.

use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::Queryable;
use sideout::dataset::demo::DemoFrames;

use super::Window;
use crate::support::{Sandbox, shared, state};

#[test]
fn the_first_start_plays_the_demo_match() {
    let sandbox = Sandbox::empty();
    let mut window = Window::open(&sandbox, None);
    assert!(window.shows("Demo match") && window.shows("0 of 600 reviewed"));
    window.wait_until("the clip plays", |window| window.frame() > Some(5));
    window.wait_until("it loops", |window| window.frame() < Some(0));

    for (key, offset) in [(Key::K, 0), (Key::ArrowRight, 1), (Key::ArrowLeft, 0), (Key::ArrowLeft, -1)] {
        window.press(key);
        window.wait_until("the frame is shown", |window| window.frame() == Some(offset));
    }
    let timeline = window.get_by_label("Timeline").rect();
    let ten_frames_on = timeline.center() + egui::vec2(timeline.width() * 10.0 / 41.0, 0.0);
    window.hover_at(ten_frames_on);
    window.drag_at(ten_frames_on);
    window.drop_at(ten_frames_on);
    window.wait_until("scrubbed", |window| window.frame() == Some(10));
    window.0.run_steps(10);
    assert_eq!(window.frame(), Some(10));
}

#[test]
fn each_key_decides_and_moves_on_and_undo_comes_back() {
    let sandbox = Sandbox::small();
    let mut window = Window::in_time_order(&sandbox);
    window.type_text("c1");
    assert!(window.shows("1/120: Left set → Left pass (First touch)"));
    window.type_text("fux");
    assert_eq!(
        ["1/100", "1/120", "1/160", "1/190", "4/100"].map(|clip| window.standing(clip)),
        ["r_spike confirmed", "l-pass relabeled", "r_set relabeled", "l-spike unsure", "r-pass excluded"]
    );
    assert!(window.clip() == "4/900" && window.shows("5 of 6 reviewed, 2 fixed"));

    window.press_with(Modifiers::COMMAND, Key::Z);
    window.press_with(Modifiers::COMMAND, Key::Z);
    assert_eq!((window.clip(), window.standing("1/190")), ("1/190".into(), "l-spike unreviewed".into()));
    window.press_with(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    window.saved();
    assert_eq!(["1/190", "4/100"].map(|clip| sandbox.exported("", clip, "status")), ["unsure", "unreviewed"]);
}

#[test]
fn a_held_key_decides_only_once() {
    let sandbox = Sandbox::small();
    let mut window = Window::in_time_order(&sandbox);
    (0..4).for_each(|_| window.key_down(Key::X));
    window.0.run_steps(6);
    assert!(window.shows("1 of 6 reviewed"));
}

#[test]
fn the_rule_can_be_changed_after_moving_on_and_a_note_fires_no_shortcut() {
    let sandbox = Sandbox::small();
    let mut window = Window::in_time_order(&sandbox);
    window.press(Key::ArrowDown);
    window.enter("nfix 1, cut");
    assert_eq!((window.clip(), window.standing("1/120")), ("1/120".into(), "l_set unreviewed".into()));
    window.press(Key::Num1);
    window.press(Key::R);
    window.press(Key::Num2);
    window.saved();
    assert_eq!(sandbox.exported("", "1/120", "label,rule,note"), "l-pass,defensive-return,fix 1, cut");
    assert_eq!((window.clip(), window.standing("1/160")), ("1/160".into(), "l_set unreviewed".into()));
}

#[test]
fn the_loop_works_by_mouse() {
    let sandbox = Sandbox::small();
    let mut window = Window::in_time_order(&sandbox);
    window.click("1/160, Left set, unreviewed");
    window.click("In the rally: 1/120, Left set");
    window.click("Note on this clip");
    window.type_text("by mouse");
    window.click("Left pass");
    assert_eq!((window.clip(), state(window.workspace(), "1/120").note.as_str()), ("1/160".into(), "by mouse"));
    window.click("Exclude");
    window.click("Undo");
    assert_eq!(window.standing("1/160"), "l_set unreviewed");

    window.click("File");
    window.click("Export a CSV…");
    window.type_text(sandbox.path("out.csv").to_str().unwrap());
    window.click("OK");
    window.wait_for("Exported 6 clips");
    assert!(sandbox.read("out.csv").contains("1,120,train,l_set,l-pass,relabeled,first-touch,ana,"));
}

#[test]
fn filters_narrow_the_list_and_a_decided_clip_keeps_its_row() {
    let sandbox = Sandbox::small();
    let mut window = Window::in_time_order(&sandbox);
    window.click("Filters");
    window.click("Filter by label");
    window.click("Left set");
    assert!(window.shows("2 of 6 clips") && window.clip() == "1/120");
    window.press(Key::Num1);
    assert!(window.shows("1/120, Left pass, relabeled") && window.clip() == "1/160");
    window.enter("/nothing");
    window.click("Show all clips");
    window.find("4/900");
}

#[test]
fn an_import_is_previewed_and_is_one_undo() {
    let sandbox = Sandbox::small();
    sandbox.ok("relabel data 1/160 l_set --annotator bob");
    sandbox.write("fixes.csv", "video,clip,label\n1,120,l-pass\n1,160,l-pass\n");
    let mut window = Window::in_time_order(&sandbox);
    window.run_command("import csv");
    window.enter(sandbox.path("fixes.csv").to_str().unwrap());
    window.wait_for("Skipped: bob decided Left set");
    assert_eq!(window.standing("1/120"), "l_set unreviewed");
    window.click("Overwrite decisions that people have made");
    window.click("Import 2 changes");
    assert!(window.shows("2 of 6 reviewed, 2 fixed"));
    window.press_with(Modifiers::COMMAND, Key::Z);
    assert!(window.shows("1 of 6 reviewed, 0 fixed"));
}

#[test]
fn a_failed_write_is_taken_back_and_another_folder_is_remembered() {
    let sandbox = Sandbox::small();
    sandbox.write("data/relabels", "a file where the folder should go");
    let mut window = Window::in_time_order(&sandbox);
    window.press(Key::X);
    window.wait_for("Not saved");
    assert_eq!((window.clip(), window.standing("1/100")), ("1/100".into(), "r_spike unreviewed".into()));
    window.click("Choose another folder…");
    window.enter(sandbox.path("elsewhere").to_str().unwrap());
    window.press(Key::X);
    window.saved();
    window.wait_until("it is remembered", |_| sandbox.read("home/settings.json").contains("elsewhere"));
    assert_eq!(sandbox.exported("", "1/100", "status"), "excluded");
}

#[test]
fn a_folder_that_is_no_dataset_is_explained_and_a_dropped_one_opens() {
    #[derive(Debug)]
    struct Dropped(std::path::PathBuf);
    impl egui::DroppedFile for Dropped {
        fn path(&self) -> &std::path::Path {
            &self.0
        }
        fn bytes(&self) -> Result<Vec<u8>, String> {
            Err("a folder".into())
        }
    }
    let sandbox = Sandbox::small();
    let mut window = Window::start(&sandbox, Some("home"));
    window.wait_for("no dataset here");
    window.0.input_mut().dropped_files.push(std::sync::Arc::new(Dropped(sandbox.path("data"))));
    window.wait_for("0 of 6 reviewed");
}

#[test]
fn training_can_be_cancelled_and_a_fix_moves_the_score() {
    let sandbox = Sandbox::demo(3, 10, DemoFrames::None);
    let mut window = Window::open(&sandbox, Some("data"));
    window.click("Models");
    window.get_by_role_and_label(Role::ComboBox, "Model").click();
    window.0.run_steps(3);
    window.click("decompl-coords");
    super::results::edit(&mut window, "epochs: 100000");
    window.click("Start training");
    window.wait_for("Training loss");
    window.click("Cancel training");
    window.wait_for("Cancelled");
    assert!(window.workspace().runs().is_empty());

    super::results::edit(&mut window, "epochs: 5");
    window.click("Review");
    window.click("Train");
    window.wait_for("Test accuracy");
    let (workspace, open) = (window.workspace(), &window.workspace().runs()[0]);
    let clip = workspace.dataset().video_range(4).start;
    let was_right = open.run.predictions.best(clip).unwrap() == workspace.labels()[clip].label.index();
    let key = (open.run.predictions.best(clip).unwrap() + usize::from(was_right)) % 8 + 1;
    let before = 100.0 * open.score.original.unwrap();
    let expected = format!("{before:.2}% → {:.2}% with your fixes", before + if was_right { -10.0 } else { 10.0 });
    window.find(&workspace.dataset().clips()[clip].id.to_string());
    window.type_text(&key.to_string());
    assert!(window.shows(&expected), "{expected}");

    eframe::App::on_exit(window.0.state_mut());
    Window::open(&sandbox, None).wait_for(&expected);
}

#[test]
fn the_liberos_set_becomes_a_first_touch_and_is_still_one_after_a_restart() {
    let Some(sample) = shared("volleyball/sample") else { return };
    let sandbox = Sandbox::copy_of(&sample);
    let mut window = Window::open(&sandbox, Some("data"));
    window.find("10/20525");
    window.wait_until("it plays", |window| window.frame() > Some(0));
    window.press(Key::Num1);
    window.saved();
    window.wait_until("the place is remembered", |_| sandbox.read("home/settings.json").contains("10/20525"));
    // Nothing gets the chance to tidy up, as when the process is killed.
    std::mem::forget(window);

    let window = Window::open(&sandbox, None);
    assert_eq!((window.clip(), window.standing("10/20525")), ("10/20525".into(), "l-pass relabeled".into()));
    assert_eq!(window.get_by_role_and_label(Role::ComboBox, "Rule for this clip").value().unwrap(), "First touch");
    assert_eq!(sandbox.exported("", "10/20525", "label,rule"), "l-pass,first-touch");
}

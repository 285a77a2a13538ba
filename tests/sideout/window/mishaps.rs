//! What goes wrong, or is called off, is a message, and reviewing goes on.

use egui::{Key, Modifiers};
use sideout::train::{DeviceChoice, Preset, Request};
use sideout::workspace::Happening;

use super::Window;
use crate::support::{Sandbox, answer, contents};

#[test]
fn the_problems_panel_reads_every_file_and_says_where_and_what_to_do() {
    let sandbox = Sandbox::small();
    sandbox.write("data/4/900/901.jpg", "");
    sandbox.write("data/4/10465/10465.jpg", "");
    let mut window = Window::in_time_order(&sandbox);
    window.run_command("problems");
    window.wait_for("This is empty or not a JPEG; download it again");
    assert!(window.shows("901.jpg") && window.shows("No line of the annotations gives this clip"));
}

#[test]
fn cancelling_any_dialog_changes_nothing() {
    let sandbox = Sandbox::small();
    sandbox.write("fixes.csv", "video,clip,label\n1,160,l-pass\n");
    let (mut window, before) = (Window::in_time_order(&sandbox), contents(&sandbox.path("data")));
    let dialogs = [
        "find a command",
        "keys",
        "the relabeling rules",
        "problems",
        "your name",
        "change keys",
        "name a version",
        "save the filter",
        "change the rule",
        "open a dataset",
        "import a csv",
        "export a csv",
        "open a run",
    ];
    for dialog in dialogs {
        window.run_command(dialog);
        assert!(window.ctx.memory(|memory| memory.top_modal_layer().is_some()), "{dialog}");
        window.type_text("x");
        (0..2).for_each(|_| window.press(Key::Escape));
    }
    window.press_with(Modifiers::COMMAND, Key::I);
    window.enter(&sandbox.path("fixes.csv").to_string_lossy());
    window.wait_for("1 clip relabeled");
    window.press(Key::Escape);
    assert!(contents(&sandbox.path("data")) == before && window.workspace().annotator() == "ana");
    window.press(Key::X);
    assert_eq!(window.standing("1/100"), "r_spike excluded");
}

#[test]
fn a_loss_that_is_no_number_ends_the_training_and_not_the_review() {
    let sandbox = Sandbox::small();
    let mut workspace = sandbox.open("ana");
    let mut request = Request::new(Preset::Formation, workspace.profile());
    request.config.learning_rate = Some(1e30);
    workspace.start_training("wild", request, DeviceChoice::Cpu).unwrap();
    let happening = std::iter::repeat_with(|| workspace.poll()).flatten().next();
    let Some(Happening::RunFailed { error, .. }) = happening else { panic!("{happening:?}") };
    assert!(error.to_string().contains("a number"), "{error}");
    answer(&mut workspace, "1/100", "exclude");
    assert!(!workspace.is_working() && workspace.runs().is_empty());
}

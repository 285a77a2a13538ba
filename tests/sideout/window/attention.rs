//! The attention view, and what the Models tab shows of runs on pixels.

use egui::accesskit::Role;
use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use sideout::dataset::demo::DemoFrames;

use super::Window;
use crate::support::{Sandbox, TINY, csv_rows};

impl Window {
    pub fn open_run(&mut self, sandbox: &Sandbox, name: &str) {
        let before = self.workspace().runs().len();
        self.run_command("open a run");
        self.enter(&sandbox.path(name).display().to_string());
        self.wait_until("the run is open", |window| window.workspace().runs().len() > before);
    }

    pub fn choose(&mut self, list: &str, option: &str) {
        self.get_by_role_and_label(Role::ComboBox, list).click();
        self.0.run_steps(3);
        self.get_all_by_label_contains(option).last().unwrap().click();
        self.0.run_steps(3);
    }
}

#[test]
fn the_bars_are_the_commands_weights_for_one_run_or_two() {
    let sandbox = Sandbox::demo(3, 4, DemoFrames::OnDemand);
    sandbox.ok(&format!("train data {TINY} --epochs 3 -o pixels"));
    sandbox.ok("train data --model decompl-coords --epochs 3 --device cpu -o boxes");
    let mut window = Window::open(&sandbox, Some("data"));
    window.press(Key::H);
    assert!(window.shows("Train a model or open a run"));
    window.open_run(&sandbox, "boxes");
    window.open_run(&sandbox, "pixels");
    window.wait_for("pixels says");

    let clip = window.clip();
    let percent = |run: &str, options: &str| {
        let rows = csv_rows(&sandbox.ok(&format!("attention data {run} {clip} {options} --device cpu")));
        (100.0 * rows.iter().find(|row| row["player"] == "1").unwrap()["weight"].parse::<f32>().unwrap()).round() as i32
    };
    let first_bar = |window: &Window| {
        let bar = window.get_by_label_contains("Player 1, ");
        bar.value().unwrap().split_once(": ").unwrap().1.to_owned()
    };
    window.choose("What to show", "Visual attention, head 2");
    assert_eq!(first_bar(&window), format!("{}%", percent("pixels", "--branch visual --head 2")));
    window.choose("Run to compare with", "boxes");
    window.wait_for("boxes says");
    window.choose("What to show", "Leaving each player out");
    let both = format!("{} and {}", percent("pixels", "--left-out"), percent("boxes", "--left-out"));
    assert_eq!(first_bar(&window), both.replace('-', "−"));

    window.run_command("export the attention");
    window.enter(&sandbox.path("figure.png").display().to_string());
    window.wait_for("Exported the picture");
    let (width, height) = image::image_dimensions(sandbox.path("figure.png")).unwrap();
    assert!(height > width, "both runs are in it");
    // Reviewing goes on in this view.
    window.press(Key::C);
    assert!(window.standing(&clip).ends_with("confirmed") && window.clip() != clip);

    window.press_with(Modifiers::COMMAND, Key::Num2);
    window.click("Attention");
    window.wait_for("On those who take part");
    window.wait_for("Feature cache");
    window.click("Clear");
    window.wait_until("the cache is gone", |_| !sandbox.path("home/cache/features").exists());
}

#[test]
fn a_cancelled_training_is_offered_and_resumed() {
    let sandbox = Sandbox::demo(3, 10, DemoFrames::None);
    let mut child =
        sandbox.command("train data --model decompl-coords --epochs 100000 --device cpu -o home/runs/stopped");
    let mut child = child.stderr(std::process::Stdio::null()).spawn().unwrap();
    let epochs_done = || {
        sideout::train::Unfinished::find(&sandbox.path("home/runs/stopped")).ok().flatten().map(|run| run.epochs_done())
    };
    let mut window = Window::open(&sandbox, Some("data"));
    window.wait_until("there is a snapshot", |_| epochs_done().is_some());
    child.kill().unwrap();
    child.wait().unwrap();

    let before = epochs_done();
    window.click("Models");
    window.wait_for(&format!("stopped after epoch {}", before.unwrap()));
    window.click("Resume");
    window.wait_until("it has gone on", |_| epochs_done() > before);
    window.click("Cancel training");
    window.wait_for("stopped after epoch");
    window.click("Discard…");
    window.click("Delete it for good");
    window.wait_until("it is gone", |_| !sandbox.path("home/runs/stopped").exists());
}

#[test]
fn a_dataset_without_sides_is_reviewed_with_its_own_labels() {
    let sandbox = crate::collective::two_sequences();
    let mut window = Window::open(&sandbox, Some("data"));
    window.find("5/11");
    window.wait_until("it plays", |window| window.frame() > Some(3));
    assert!(!window.shows("Flip side"));
    window.press(Key::F);
    window.press(Key::Num4);
    assert_eq!(window.standing("5/11"), "talking relabeled");
}

#[test]
fn the_clips_that_two_runs_disagree_on_are_listed_with_both_runs_attention() {
    let sandbox = Sandbox::demo(3, 30, DemoFrames::None);
    sandbox.ok("train data --model decompl-coords --epochs 1 --device cpu -o one");
    sandbox.ok("train data --model formation --epochs 3 --device cpu -o two");
    let differing = csv_rows(&sandbox.ok("disagreements data two one"));
    let mut window = Window::open(&sandbox, Some("data"));
    ["one", "two"].into_iter().for_each(|run| window.open_run(&sandbox, run));
    window.press_with(Modifiers::COMMAND, Key::Num3);
    window.click("Compare");
    assert!(window.shows(&format!("two and one differ on {} of 30 test clips", differing.len())));
    window.click("Review against one");
    window.wait_until("both are explained", |window| window.shows("one says") && window.shows("two says"));
    assert!(window.shows(&format!("{} of 90 clips", differing.len())));
    assert!(differing.iter().any(|row| format!("{}/{}", row["video"], row["clip"]) == window.clip()));
}

//! The Results tab, and the queue of trainings.

use egui::accesskit::Role;
use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;
use sideout::dataset::demo::DemoFrames;

use super::Window;
use crate::support::Sandbox;

#[test]
fn a_cell_of_the_matrix_opens_its_clips_and_a_fix_moves_them() {
    let sandbox = Sandbox::demo(3, 30, DemoFrames::None);
    sandbox.ok("train data --model decompl-coords --epochs 2 --device cpu -o run");
    let report = sandbox.json("eval data run --json");
    let confusion: Vec<Vec<usize>> = serde_json::from_value(report["confusion"].clone()).unwrap();
    let cells = (0..64).map(|cell| (cell / 8, cell % 8)).filter(|(label, predicted)| label != predicted);
    let (label, predicted) = cells.max_by_key(|&(label, predicted)| confusion[label][predicted]).unwrap();

    let mut window = Window::open(&sandbox, Some("data"));
    window.open_run(&sandbox, "run");
    window.press_with(Modifiers::COMMAND, Key::Num3);
    let percent = |more: f64| format!("{:.1}%", 100.0 * (report["accuracy"].as_f64().unwrap() + more / 30.0));
    let accuracy =
        |window: &Window| window.get_by_label_contains("Accuracy: ").value().unwrap().replace("Accuracy: ", "");
    assert!(window.shows("run on 30 test clips, with the current labels"));
    assert_eq!(accuracy(&window), percent(0.0));
    let name = |class: usize| {
        window.workspace().profile().class(window.workspace().profile().labels().nth(class).unwrap()).name.clone()
    };
    let cell = format!("{}, predicted as {}", name(label), name(predicted));
    window.click(&cell);
    assert!(window.shows(&format!("{} of 90 clips", confusion[label][predicted])));
    window.type_text(&(predicted + 1).to_string());

    window.click("Results");
    assert_eq!(accuracy(&window), percent(1.0));
    window.choose("Labels to score against", "Original labels");
    assert_eq!(accuracy(&window), percent(0.0));
    window.click("Export the report…");
    window.enter(&sandbox.path("report").display().to_string());
    window.wait_for("Exported the report");
    assert_eq!(sandbox.json_file("report/scores.json")["confusion"], report["confusion"]);
    window.click("Dataset");
    assert!(window.shows("Test split: 30") && window.shows("Players by action"));
}

pub fn edit(window: &mut Window, yaml: &str) {
    window.click("All settings");
    window.get_by_role_and_label(Role::MultilineTextInput, "Settings as YAML").click();
    window.0.run_steps(2);
    window.press_with(Modifiers::COMMAND, Key::A);
    window.0.input_mut().events.push(egui::Event::Text(yaml.into()));
    window.0.run_steps(3);
}

#[test]
fn all_seven_baselines_train_in_the_window() {
    let sandbox = Sandbox::demo(3, 2, DemoFrames::OnDemand);
    let mut window = Window::open(&sandbox, Some("data"));
    window.click("Models");
    let ladder: [(&str, &[&str]); 7] = [
        ("b1", &["probe", "fine-tune"]),
        ("b3", &["a", "b"]),
        ("b4", &["lstm"]),
        ("b5", &["a", "b"]),
        ("b6", &["a", "b-probe", "b-fine-tune"]),
        ("b7", &["a", "b-probe", "b-fine-tune"]),
        ("b8", &["a", "b-probe", "b-fine-tune"]),
    ];
    for (model, stages) in ladder {
        window.get_by_role_and_label(Role::ComboBox, "Model").click();
        window.0.run_steps(3);
        window.click(model);
        let mut yaml = String::from_iter(stages.iter().map(|stage| format!("stages.{stage}.epochs: 1\n")));
        if ["b1", "b3"].contains(&model) {
            yaml += "backbone: {weights: random, name: resnet18, input: [32, 32]}";
        } else {
            window.get_by_role_and_label(Role::ComboBox, "Backbone").click();
            window.0.run_steps(3);
            window.click(if model == "b4" { "b1-1" } else { "b3-1" });
            assert!(window.get_by_role_and_label(Role::ComboBox, "Backbone").value().unwrap().ends_with("-1"));
            yaml += "sizes: {lstm: 16, hidden: 16}";
        }
        edit(&mut window, &yaml);
        window.click("Start training");
        window.wait_for(&format!("{model} trained on 2 clips for {} epoch", stages.len()));
    }
}

#[test]
fn trainings_queue_up_with_their_edited_settings() {
    let sandbox = Sandbox::demo(3, 3, DemoFrames::OnDemand);
    let mut window = Window::open(&sandbox, Some("data"));
    window.click("Models");
    edit(&mut window, "epoks: 3");
    assert!(window.shows("epoks: this model has no such setting"));
    window.click("All settings");
    edit(&mut window, "epochs: 100000");
    window.click("Start training");
    window.choose("Model", "b3");
    let backbone = "backbone: {weights: random, name: resnet18, stages: 2, input: [32, 32]}";
    edit(&mut window, &format!("{{{backbone}, stages.a.epochs: 1, stages.b.epochs: 2}}"));
    window.click("Add to the queue");
    window.click("Add to the queue");
    assert!(window.shows("b3-1") && window.shows("b3-2"));
    window.get_all_by_label("Remove").last().unwrap().click();
    window.0.run_steps(3);
    window.click("Cancel training");
    window.wait_for("b3 trained on 3 clips for 3 epochs");
    assert!(window.shows("Validation macro F1") && window.workspace().training_job().is_none());
}

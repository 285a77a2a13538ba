//! Training and scoring.

use std::fs;

use sideout::dataset::Split;
use sideout::dataset::demo::DemoFrames;
use sideout::progress::Progress;

use crate::support::{Sandbox, answer, assert_agree};

const TRAIN: &str = "train data --model decompl-coords";
const ON_BOXES: [&str; 2] = ["formation", "decompl-coords"];

#[test]
fn a_model_learns_the_demo_and_its_live_score_is_what_eval_says() {
    let sandbox = Sandbox::demo(3, 150, DemoFrames::None);
    sandbox.write("quick.yaml", "batch_size: 32\n");
    assert!(
        sandbox
            .ok(&format!("{TRAIN} --config quick.yaml --epochs 8 --with-val --device cpu -o run"))
            .contains("on 300 clips")
    );
    let eval = |options: &str| sandbox.json(&format!("eval data run --json {options}"));
    let original = eval("--at original");
    assert!(original["clips"] == 150 && original["accuracy"].as_f64().unwrap() > 0.5, "{original}");
    assert_eq!(eval("--split val")["trained_on_these"], true);

    let mut workspace = sandbox.open("ana");
    let (run, _) = workspace.opening(&sandbox.path("run"))(&Progress::default()).unwrap();
    let dataset = workspace.dataset().clone();
    let mut missed = (0..dataset.clips().len()).filter(|&clip| {
        dataset.split(clip) == Split::Test && run.predictions.best(clip) != Some(dataset.clips()[clip].label.index())
    });
    let (fixed, excluded) = (missed.next().unwrap(), missed.next().unwrap());
    let predicted = run.info.classes[run.predictions.best(fixed).unwrap()].clone();
    workspace.add_run(run);
    answer(&mut workspace, &dataset.clips()[fixed].id.to_string(), &predicted);
    answer(&mut workspace, &dataset.clips()[excluded].id.to_string(), "exclude");

    let (score, right) = (workspace.runs()[0].score, (original["accuracy"].as_f64().unwrap() * 150.0).round());
    assert_eq!((score.original, score.current), (Some(right / 150.0), Some((right + 1.0) / 149.0)));
    assert!((eval("--at current")["accuracy"].as_f64().unwrap() - score.current.unwrap()).abs() < 1e-12);
}

#[test]
fn a_seed_fixes_the_run_and_the_kept_weights_are_those_that_validated_best() {
    let sandbox = Sandbox::demo(3, 30, DemoFrames::None);
    sandbox.write("rough.yaml", "learning_rate: 0.01\nbatch_size: 8\n");
    for (run, seed) in [("a", 1), ("b", 1), ("c", 2)] {
        sandbox.ok(&format!("{TRAIN} --config rough.yaml --epochs 6 --seed {seed} --device cpu -o {run}"));
        let history = sandbox.json_file(&format!("{run}/history.json"));
        let best = history["epochs"]
            .as_array()
            .unwrap()
            .iter()
            .map(|epoch| epoch["val_accuracy"].as_f64().unwrap())
            .fold(0.0, f64::max);
        assert_eq!(sandbox.json(&format!("eval data {run} --split val --json"))["accuracy"], best);
    }
    assert_eq!(sandbox.read("a/predictions.csv"), sandbox.read("b/predictions.csv"));
    assert_ne!(sandbox.read("a/predictions.csv"), sandbox.read("c/predictions.csv"));
}

#[test]
fn saved_weights_predict_the_same_whatever_the_order_of_the_boxes() {
    let sandbox = Sandbox::demo(3, 30, DemoFrames::None);
    for video in [0, 1, 4] {
        let reversed = |line: &str| {
            let words: Vec<_> = line.split(' ').collect();
            format!("{} {}\n", words[..2].join(" "), words[2..].chunks(5).rev().collect::<Vec<_>>().concat().join(" "))
        };
        let lines: String =
            sandbox.read(&format!("data/videos/{video}/annotations.txt")).lines().map(reversed).collect();
        sandbox.write(format!("reversed/{video}/annotations.txt"), lines);
    }
    for model in ON_BOXES {
        sandbox.ok(&format!("train data --model {model} --epochs 2 --device cpu -o {model}"));
        sandbox.ok(&format!("eval reversed {model} --device cpu -o report"));
        assert_agree(
            &sandbox.probabilities(&format!("{model}/predictions.csv")),
            &sandbox.probabilities("report/probabilities.csv"),
            1e-5,
        );
    }
}

#[test]
fn clips_with_no_players_or_thirty_or_boxes_of_no_area_give_numbers() {
    let sandbox = Sandbox::small();
    let crowd: String = (0..30).map(|player| format!(" {} 300 30 {} standing", 40 * player, 90 + player)).collect();
    sandbox.write("data/3/annotations.txt", format!("1.jpg l_set\n2.jpg r_set{crowd}\n3.jpg l_set 5 5 0 0 standing\n"));
    for model in ON_BOXES {
        let report = sandbox.ok(&format!("train data --model {model} --epochs 2 --device cpu -o {model}"));
        assert!(report.contains("there are no validation clips"), "{report}");
        assert!(
            sandbox.probabilities(&format!("{model}/predictions.csv")).iter().all(|value| (0.0..=1.0).contains(value))
        );
    }
}

#[test]
fn a_run_of_the_first_format_opens_and_its_weights_predict_what_it_stored() {
    let stored = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data");
    let sandbox = Sandbox::copy_of(&stored);
    let loss =
        || sandbox.json("eval data/run-v1-clips data/run-v1 --device cpu --json")["loss"].as_f64().unwrap() as f32;
    let from_the_file = loss();
    fs::remove_file(sandbox.path("data/run-v1/predictions.csv")).unwrap();
    assert_agree(&[loss()], &[from_the_file], 1e-5);

    sandbox.write(
        "data/run-v1/run.json",
        sandbox.read("data/run-v1/run.json").replace("\"format_version\": 1", "\"format_version\": 99"),
    );
    sandbox.fails("eval data/run-v1-clips data/run-v1", "a newer Sideout made");
}

#[test]
fn what_cannot_be_trained_or_scored_is_explained_and_leaves_nothing() {
    let sandbox = Sandbox::small();
    sandbox.write("typo.yaml", "epochs: 1\nlerning_rate: 1\n");
    sandbox.fails(
        &format!("{TRAIN} --config typo.yaml -o run"),
        "typo.yaml:2: lerning_rate: this model has no such setting",
    );
    sandbox.write("wild.yaml", "learning_rate: 1.0e+30\n");
    sandbox.fails(&format!("{TRAIN} --config wild.yaml --device cpu -o run"), "try a lower learning_rate");
    sandbox.fails(&format!("{TRAIN} --device cpu -o data"), "not an empty folder");
    sandbox.fails("eval data data", "is not a run");
    assert!(!sandbox.path("run").exists());

    sandbox.write("preset.yaml", sandbox.ok("preset decompl-coords"));
    sandbox.ok(&format!("{TRAIN} --config preset.yaml --epochs 1 --device cpu -o run"));
    sandbox.fails("eval data run --split val", "no clips in the val split");
    fs::remove_dir_all(sandbox.path("data/1")).unwrap();
    sandbox.fails(&format!("{TRAIN} --device cpu -o other"), "no clips in the training split");
    sandbox.write("run/weights.safetensors", "cut");
    sandbox.write("run/predictions.csv", "video,clip\n4,100,0.5");
    sandbox.fails("eval data run --device cpu", "weights.safetensors");
}

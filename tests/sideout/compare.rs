//! Comparing models and versions of the labels.

use std::collections::BTreeMap;

use sideout::dataset::demo::DemoFrames;
use sideout::metrics::{Resampler, paired_p_value, wilson_interval};

use crate::scoring::write_predictions;
use crate::support::{Sandbox, csv_rows};

fn figure(row: &BTreeMap<String, String>, column: &str) -> f64 {
    row[column].parse().unwrap()
}

fn runs_kept(sandbox: &Sandbox) -> Vec<serde_json::Value> {
    let folders = std::fs::read_dir(sandbox.path("home/comparisons")).unwrap();
    folders.map(|folder| sandbox.json_file(folder.unwrap().path().join("run.json").to_str().unwrap())).collect()
}

/// The expected values are SciPy 1.17's: `permutation_test`, `binomtest` and a paired percentile `bootstrap`.
#[test]
fn the_statistics_are_scipys() {
    assert_eq!(paired_p_value(&[3.0, -1.0, 4.0, 2.0, 0.0, 5.0, 1.0, -2.0, 2.0, 3.0]), 0.05859375);
    assert!(
        (paired_p_value(&Vec::from_iter((0..30).map(|video| f64::from(video * 7 % 11 - 4)))) - 0.0917).abs() < 0.01
    );
    assert_eq!(paired_p_value(&[0.0; 20]), 1.0);
    let is_near = |got: [f64; 2], expected: [f64; 2], slack| (0..2).all(|end| (got[end] - expected[end]).abs() < slack);
    assert!(
        is_near(wilson_interval(7, 100), [0.034319, 0.137495], 1e-6)
            && is_near(wilson_interval(0, 20), [0.0, 0.161125], 1e-6)
    );
    let clips = Vec::from_iter((0..16).map(|video| 40 + video * 13 % 50));
    let right = Vec::from_iter((0..16).map(|video| (clips[video] - video * 7 % 19) as f64));
    assert!(is_near(Resampler::new(&clips).interval(&right).unwrap(), [0.8112, 0.9086], 0.003));
    assert_eq!(Resampler::new(&[10]).interval(&[5.0]), None);
}

#[test]
fn runs_are_compared_on_the_same_clips_and_their_names_stay_text() {
    let sandbox = Sandbox::demo(6, 20, DemoFrames::None);
    write_predictions(&sandbox, "=a|b_&.csv", |_, class| class);
    write_predictions(&sandbox, "half.csv", |clip, class| (class + clip % 2) % 8);
    let test = csv_rows(&sandbox.ok("export data")).into_iter().filter(|row| row["split"] == "test");
    let test = Vec::from_iter(test.map(|row| (format!("{}/{}", row["video"], row["clip"]), row["label"].clone())));
    sandbox.ok(&format!("exclude data {}", test[0].0));
    sandbox.ok(&format!("relabel data {} {}", test[1].0, if test[1].1 == "l_set" { "r_set" } else { "l_set" }));
    let gap = format!("\n{},", test[2].0.replace('/', ","));
    sandbox.write("half.csv", sandbox.read("half.csv").replace(&gap, "\n99,1,"));

    let rows = csv_rows(&sandbox.ok("compare data =a|b_&.csv half.csv --format csv"));
    assert!(rows.iter().all(|row| [&row["clips"], &row["excluded"], &row["unpredicted"]] == ["38", "1", "1"]));
    assert_eq!(
        (rows[0]["model"].as_str(), figure(&rows[0], "value"), figure(&rows[1], "value")),
        ("'=a|b_&.csv", 1.0, 37.0 / 38.0)
    );
    let [rescoring, model] = ["rescoring", "model"].map(|kind| rows.iter().find(|row| row["kind"] == kind).unwrap());
    assert_eq!([figure(rescoring, "value"), figure(rescoring, "p_value")], [-1.0 / 38.0, 1.0]);
    assert!((figure(model, "value") - (figure(&rows[3], "value") - figure(&rows[1], "value"))).abs() < 1e-12);
    assert!(figure(model, "low") <= figure(model, "value") && figure(model, "high") < 0.0);
    assert!(sandbox.ok("compare data =a|b_&.csv").contains("| =a\\|b\\_\\&.csv "));
    sandbox.ok("compare data =a|b_&.csv -o table.tex");
    assert!(sandbox.read("table.tex").contains("=a$|$b\\_\\&.csv & unknown"));
}

#[test]
fn cross_validation_scores_each_video_by_a_model_that_never_saw_it_and_trains_nothing_twice() {
    let sandbox = Sandbox::demo(3, 20, DemoFrames::None);
    sandbox.ok("import data data");
    let command = "compare data --model decompl-coords --epochs 1 --seeds 2 --folds 3 --device cpu --format csv";
    let table = sandbox.ok(command);
    let (rows, runs) = (csv_rows(&table), runs_kept(&sandbox));
    let cells =
        Vec::from_iter(rows.iter().map(|row| format!("{} {} {}", row["kind"], row["trained_on"], row["tested_on"])));
    assert_eq!(
        cells[..4],
        ["score original original", "score original current", "score current original", "score current current"]
    );
    assert_eq!(cells[6..], ["retraining current original", "retraining current current", "both current current"]);
    assert!(rows.iter().all(|row| row["clips"] == "60" && row["seeds"] == "2" && row["trained_on_these"] == "false"));
    assert!(
        (figure(&rows[0], "value") - figure(&rows[0], "seed_min").midpoint(figure(&rows[0], "seed_max"))).abs() < 1e-12
    );
    assert_eq!(runs.len(), 12);
    for run in &runs {
        let trained = run["trained_videos"].as_array().unwrap();
        assert!(trained.len() == 2 && !trained.contains(&run["request"]["held_out"][0]), "{run}");
    }
    assert_eq!((sandbox.ok(command), runs_kept(&sandbox)), (table, runs));
    // The fold that holds the clip out has nothing new to learn.
    let first = &csv_rows(&sandbox.ok("export data"))[0];
    sandbox.ok(&format!("exclude data {}/{}", first["video"], first["clip"]));
    sandbox.ok(command);
    assert_eq!(runs_kept(&sandbox).len(), 12 + 2 * 2);
}

#[test]
fn runs_made_apart_are_sorted_into_models_labels_and_seeds() {
    let sandbox = Sandbox::demo(3, 20, DemoFrames::None);
    let train =
        |options: &str| sandbox.ok(&format!("train data --model decompl-coords --epochs 1 --device cpu {options}"));
    train("-o a");
    sandbox.ok("import data data");
    train("-o b");
    train("--seed 1 -o c");
    let rows = csv_rows(&sandbox.ok("compare data c a b --format csv"));
    let names = Vec::from_iter(
        rows.iter().step_by(2).take(2).map(|row| format!("{} {} {}", row["model"], row["trained_on"], row["seeds"])),
    );
    assert_eq!(names, ["decompl-coords original 1", "decompl-coords current 2"]);
    assert_eq!(sandbox.json("eval data a --json")["accuracy"], figure(&rows[1], "value"));
}

#[test]
fn one_command_runs_the_ablations_and_one_the_ladder() {
    let sandbox = Sandbox::demo(3, 2, DemoFrames::OnDemand);
    let models = |options: &str| {
        let tiny = "--set backbone.weights=random --set backbone.name=resnet18 --set backbone.input=[32,32] --epochs 1 --seeds 1";
        let rows = csv_rows(&sandbox.ok(&format!("compare data {options} {tiny} --device cpu --format csv")));
        Vec::from_iter(rows.iter().filter(|row| row["kind"] == "score").map(|row| row["model"].clone()))
    };
    let ladder = models("--suite ladder --set sizes.lstm=16 --set sizes.hidden=16 --set sizes.scene_lstm=16");
    assert_eq!(ladder, ["b1", "b3", "b4", "b5", "b6", "b7", "b8"]);
    let borrows = |run: &&serde_json::Value| {
        run["request"]["config"]["backbone_from"].as_str().is_some_and(|run| !run.is_empty())
    };
    assert_eq!(runs_kept(&sandbox).iter().filter(borrows).count(), 5);
    assert_eq!(
        models("--suite ablations --model decompl-light")[..3],
        ["decompl-light", "Coordinates only", "No coordinates"]
    );
    assert_eq!(runs_kept(&sandbox).len(), 7 + 8);
    sandbox.fails("compare data --model formation --set sizes.lstm=16", "no such setting");
}

#[test]
fn disagreements_are_the_labelled_clips_that_both_predict_and_predict_differently() {
    let sandbox = Sandbox::small();
    let header = "video,clip,l-pass,l_set,l-spike,l_winpoint,r-pass,r_set,r_spike,r_winpoint\n";
    let says =
        |clip: u32, class: usize| format!("1,{clip},{}0.75,0.25{}\n", "0,".repeat(class), ",0".repeat(6 - class));
    sandbox.write("a.csv", [header.into(), says(100, 6), says(120, 1), says(160, 0), says(190, 2)].concat());
    sandbox.write("b.csv", [header.into(), says(100, 6), says(120, 0), says(160, 2)].concat());
    let outcome = sandbox.run("disagreements data a.csv b.csv --split train");
    assert_eq!(
        outcome.out,
        "video,clip,label,first,first_probability,second,second_probability\n\
         1,120,l_set,l_set,0.75,l-pass,0.75\n1,160,l_set,l-pass,0.75,l-spike,0.75\n"
    );
    assert!(
        outcome.err.contains("differ on 2 of 3 train clips: a.csv is right on 1, b.csv on 0, and neither on 1"),
        "{}",
        outcome.err
    );
    assert!(outcome.err.contains("a.csv was trained or chosen on some of these clips"));
    sandbox.ok("exclude data 1/160");
    assert_eq!(sandbox.ok("disagreements data a.csv b.csv --split train").lines().count(), 2);
    sandbox.fails("disagreements data a.csv b.csv", "no clip of the test split");
    sandbox.fails("disagreements data a.csv b.csv --split train -o b.csv", "b.csv");
}

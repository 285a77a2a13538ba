//! B1 and B3 to B8: against their authors' code, and through the trainer.

use std::collections::BTreeMap;

use burn::store::{ModuleStore, SafetensorsStore, bridge};
use burn::tensor::{Device, Tensor, TensorData};
use glam::vec2;
use serde_json::Value;
use sideout::dataset::demo::DemoFrames;
use sideout::dataset::{BoundingBox, Dataset, Profile};
use sideout::model::{
    Baseline, Batch, Figure, Looks, Loss, Model, Output, PlayerPool, Rung, Scene, StateDict, Target, balancing_weights,
};
use sideout::train::{Bench, Compute, Monitor, Preset, Request, Take, read_weights};

use crate::fixtures::{assert_output, cases, flat, sizes, tensor, values};
use crate::support::{Sandbox, assert_agree, csv_rows, open_gpu, shared};

const CLASSES: [usize; 8] = [0, 1, 2, 3, 4, 5, 6, 7];
const SMALL: &str = "--set backbone.weights=random --set backbone.name=resnet18 --set backbone.stages=2 --set backbone.input=[32,32] --device cpu";

fn check_baseline(case: &Value, weights: &StateDict) {
    let (inputs, device, name) = (&case["inputs"], Device::flex(), case["config"]["model"].as_str().unwrap());
    let rung = name.parse::<sideout::train::ModelKind>().unwrap().rung().unwrap();
    let pool = serde_json::from_value(case["config"]["pool"].clone()).unwrap_or(PlayerPool::Max);
    let model = Baseline::load(weights, &CLASSES, (rung, pool), &device).unwrap();
    assert_eq!((model.config.rung, model.config.pool), (rung, pool), "{}", case["name"]);

    let (frames, slots) = (model.frames(), if rung.has_players() { 12 } else { 1 });
    let by_frame = |name: &str| {
        let given = inputs.get(name).map_or(vec![1.0; 4 * slots], values);
        Tensor::<2>::from_data(
            TensorData::new(given.chunks(slots).flat_map(|clip| clip.repeat(frames)).collect(), [4 * frames, slots]),
            &device,
        )
    };
    let output = model.forward(Batch {
        settled: None,
        host_padding: flat(by_frame("mask")).into_iter().map(|mask| mask == 0.0).collect(),
        precision: sideout::model::Precision::Single,
        geometry: by_frame("team").unsqueeze_dim(2),
        padding: by_frame("mask").equal_elem(0.0),
        looks: Looks::Features(tensor::<1>(&inputs["features"], &device).reshape([4 * frames, slots, 40])),
        goal: None,
        noise: None,
    });
    assert_output(&flat(output.group.unwrap()), case, "group_logits");
    if let Some(mask) = inputs.get("mask").map(values) {
        let logits = flat(output.actions.unwrap());
        let real = logits.chunks(9).zip(mask).filter(|&(_, real)| real == 1.0).flat_map(|(row, _)| row.to_vec());
        assert_output(&Vec::from_iter(real), case, "action_logits");
    }
}

#[test]
fn every_baseline_matches_its_authors_code() {
    let cases = cases("baselines");
    for (case, weights) in &cases {
        let (inputs, device, profile) = (&case["inputs"], Device::flex(), Profile::volleyball());
        if case["name"] == "loss" {
            let group_classes = balancing_weights(&values(&inputs["class_counts"]));
            assert_output(&group_classes, case, "class_weights");
            let target = |label: usize| Target {
                group: CLASSES.map(|class| f32::from(class == label)).into(),
                ..Target::default()
            };
            let targets = Vec::from_iter(sizes(&inputs["labels"]["values"]).into_iter().map(target));
            let loss = Loss { group_classes, ..Preset::B7.config(&profile).loss(&profile).unwrap() };
            let output = Output { group: Some(tensor(&inputs["logits"], &device)), ..Output::default() };
            assert_output(&flat(loss.terms(output, &targets, &targets).remove(0)), case, "loss");
        } else if case["name"] == "team_split" {
            let (_, weights) = cases.iter().find(|(case, _)| case["name"] == "b8_concat").unwrap();
            let model = Baseline::load(weights, &CLASSES, (Rung::B8, PlayerPool::Max), &device).unwrap();
            let figure = |(number, x): (usize, f32)| {
                let size = vec2(10.0 * number as f32, 90.0);
                Figure::new(
                    number,
                    BoundingBox { min: vec2(x, 300.0) - size / 2.0, size },
                    profile.player_actions().next().unwrap(),
                )
            };
            let players = Vec::from_iter(values(&inputs["centre_x"]).into_iter().enumerate().map(figure));
            let teams = |players: &[Figure]| model.encode(&Scene::new(players.into(), vec2(1280.0, 720.0))).geometry;
            assert_output(&teams(&players)[..11], case, "team");
            assert_eq!(teams(&players[..1])[..2], [0.0, -1.0]);
        } else {
            check_baseline(case, weights);
        }
    }
}

#[test]
fn the_b8_checkpoint_and_the_older_layouts_are_read() {
    let Some(file) = shared("models/baseline8_tiny.pt") else { return };
    let (case, _) = cases("checkpoints").into_iter().find(|(case, _)| case["name"] == "baseline8_tiny").unwrap();
    check_baseline(&case, &read_weights(&file).unwrap());

    let older: [(&str, &[(&str, &str)]); 2] = [
        ("b1", &[("backbone.fc.", "backbone.fc.1.")]),
        ("b5_concat", &[("r.1.", "r.0."), ("r.2.", "r.1."), ("r.5.", "r.4."), ("r.6.", "r.5."), ("r.9.", "r.8.")]),
    ];
    for (name, renames) in older {
        let (case, mut weights) = cases("baselines").into_iter().find(|(case, _)| case["name"] == name).unwrap();
        for (new, old) in renames {
            let start = if name == "b1" { "" } else { "classifie" };
            weights.rename(&format!("{start}{new}"), &format!("{start}{old}"));
        }
        check_baseline(&case, &weights);
    }
}

/// Few frames and narrow layers.
fn small(model: &str) -> String {
    let sizes = match model {
        "b1" => "",
        "b3" => " --set sizes.hidden=16",
        "b4" | "b5" | "b6" => " --set sizes.hidden=16 --set sizes.lstm=16 --set test_frames=[-1,1]",
        _ => " --set sizes.hidden=16 --set sizes.lstm=16 --set sizes.scene_lstm=16 --set test_frames=[-1,1]",
    };
    format!("train data --model {model} {SMALL}{sizes}")
}

fn stages(sandbox: &Sandbox, run: &str) -> Vec<String> {
    let history = sandbox.json_file(&format!("{run}/history.json"));
    history["epochs"].as_array().unwrap().iter().map(|epoch| epoch["stage"].as_str().unwrap().into()).collect()
}

fn tensors(sandbox: &Sandbox, file: &str) -> BTreeMap<String, TensorData> {
    let mut store = SafetensorsStore::from_file(sandbox.path(file));
    store
        .get_all_tensors()
        .unwrap()
        .iter()
        .map(|(name, tensor)| (name.clone(), bridge::to_data(tensor).unwrap()))
        .collect()
}

#[test]
fn all_seven_train_and_take_a_backbone_from_a_run_or_train_one_first() {
    let sandbox = Sandbox::demo(3, 4, DemoFrames::OnDemand);
    sandbox.ok(&format!(
        "{} --set stages.fine-tune.rates={{head:~0.01}} --set stages.fine-tune.rates.backbone.layer1=0.01 --epochs 1 -o b1",
        small("b1")
    ));
    sandbox.ok(&format!("{} --set optimiser=sgd --epochs 1 -o b3", small("b3")));
    for (model, lender, expected) in [
        ("b4", "b1", "lstm"),
        ("b5", "b3", "a b"),
        ("b6", "b3", "a b-probe b-fine-tune"),
        ("b7", "b3", "a b-probe b-fine-tune"),
    ] {
        sandbox.ok(&format!("{} --backbone {lender} --epochs 1 -o {model}", small(model)));
        assert_eq!(stages(&sandbox, model).join(" "), expected);
        assert_eq!(
            tensors(&sandbox, &format!("{model}/backbone.safetensors")),
            tensors(&sandbox, &format!("{lender}/backbone.safetensors"))
        );
    }
    let trained = sandbox.run(&format!("{} --epochs 1 -o b8", small("b8")));
    assert!(trained.err.contains("b8 needs the backbone of b3, so that is trained first"), "{}", trained.err);
    assert_eq!(stages(&sandbox, "b8").join(" "), "b3-a a b-probe b-fine-tune");

    for model in ["b1", "b3", "b4", "b5", "b6", "b7", "b8"] {
        let stored = sandbox.probabilities(&format!("{model}/predictions.csv"));
        std::fs::remove_file(sandbox.path(format!("{model}/predictions.csv"))).unwrap();
        let report = sandbox.json(&format!("eval data {model} --device cpu --json -o report"));
        assert_agree(&stored, &sandbox.probabilities("report/probabilities.csv"), 1e-6);
        assert_eq!(report["action_accuracy"].is_null(), ["b1", "b4"].contains(&model));
    }
    assert!(csv_rows(&sandbox.ok("attention data b8 --split test --device cpu")).len() > 4 * 3 * 9);
    sandbox.fails("attention data b4 --device cpu", "reads whole frames");
}

#[test]
fn frozen_layers_stay_as_they_are_and_a_stage_stops_when_its_patience_ends() {
    let sandbox = Sandbox::demo(3, 4, DemoFrames::OnDemand);
    let probe = "{name:~probe,~goal:~group,~epochs:~1,~rates:~{head:~0.01},~keep:~last}";
    let tune = "{name:~tune,~goal:~group,~epochs:~50,~patience:~2,~rates:~{backbone.layer1.1:~0.000000001},~keep:~best-accuracy}";
    sandbox.ok(&format!("{} --set stages=[{probe}] -o probed", small("b1")));
    sandbox.ok(&format!("{} --set stages=[{probe},{tune}] -o tuned", small("b1")));
    let (before, after) =
        (tensors(&sandbox, "probed/backbone.safetensors"), tensors(&sandbox, "tuned/backbone.safetensors"));
    let changed = Vec::from_iter(before.keys().filter(|name| before[*name] != after[*name]));
    assert!(!changed.is_empty() && changed.iter().all(|name| name.starts_with("layer1.1.")), "{changed:?}");
    let kept = sandbox.json_file("tuned/run.json")["kept_epoch"].as_u64().unwrap() as usize;
    assert!(kept < 20 && stages(&sandbox, "tuned").len() == kept + 2);
    sandbox.fails(
        &format!("{} --set stages.probe.rates={{clasifier:~1}} -o typo", small("b1")),
        "the model has no such layers",
    );
}

#[test]
fn what_a_later_stage_would_fail_on_is_refused_before_the_first() {
    let sandbox = Sandbox::demo(3, 2, DemoFrames::OnDemand);
    let mistakes = [
        ("stages.b-fine-tune.rates={persons:~1}", "the model has no such layers"),
        ("micro_batch=1", "at least 2"),
        ("boxes=detections", "no volleyball-detections"),
    ];
    for (setting, message) in mistakes {
        let refused = sandbox.run(&format!("{} --set {setting} --epochs 1 -o run", small("b8")));
        assert!(
            refused.code == 1 && refused.err.contains(message) && !refused.err.contains("epoch 1"),
            "{}",
            refused.err
        );
    }
}

#[test]
fn a_training_that_is_killed_in_a_later_stage_goes_on_the_same() {
    let sandbox = Sandbox::demo(3, 4, DemoFrames::OnDemand);
    let recipe = format!(
        "{} --set stages.b3-a.epochs=1 --set stages.a.epochs=2 --set stages.b-probe.epochs=100000",
        small("b8")
    );
    crate::pixels::assert_resumes_exactly(&sandbox, "b8", &recipe, 3);
    sandbox.ok(&format!("{} --backbone b8-stopped --epochs 1 -o rescued", small("b5")));
}

#[test]
fn a_baselines_checkpoint_is_scored_in_the_profiles_order_of_classes() {
    let sandbox = Sandbox::demo(3, 2, DemoFrames::OnDemand);
    sandbox.ok(&format!("train data {} --epochs 1 -o run", crate::support::TINY));
    // A B1 whose second output, a right pass, always wins.
    let mut weights = Vec::from_iter(
        tensors(&sandbox, "run/backbone.safetensors")
            .into_iter()
            .map(|(name, data)| (format!("backbone.{name}"), data)),
    );
    weights.push(("backbone.fc.weight".into(), TensorData::new(vec![0_f32; 8 * 64], [8, 64])));
    weights.push((
        "backbone.fc.bias".into(),
        TensorData::new(CLASSES.map(|class| f32::from(class == 1) * 9.0).into(), [8]),
    ));
    let (mut header, mut body) = (serde_json::Map::new(), Vec::new());
    for (name, data) in weights {
        let start = body.len();
        body.extend(data.iter::<f32>().flat_map(f32::to_le_bytes));
        header.insert(
            name,
            serde_json::json!({ "dtype": "F32", "shape": data.shape().to_vec(), "data_offsets": [start, body.len()] }),
        );
    }
    let header = serde_json::to_vec(&header).unwrap();
    sandbox.write("theirs.safetensors", [&(header.len() as u64).to_le_bytes()[..], &header, &body].concat());
    let scored = sandbox.run("eval data theirs.safetensors --device cpu -o report");
    assert!(scored.err.contains("taken to be b1"), "{}", scored.err);
    assert!(
        csv_rows(&sandbox.read("report/probabilities.csv"))
            .iter()
            .all(|row| row["r-pass"].parse::<f32>().unwrap() > 0.99)
    );
}

#[test]
fn detections_are_joined_into_tracks_and_replace_the_annotated_boxes() {
    let sandbox = Sandbox::small();
    let lines = "99.jpg\t2\t500\t300\t40\t100\t7\tmoving\t96\t300\t50\t120\t9\tmoving\n\
                 100.jpg\t2\t102\t300\t50\t120\t9\tmoving\t505\t300\t40\t100\t7\tjumping\n\
                 101.jpg\t1\t110\t300\t50\t120\t9\tmoving\n102.jpg\t2\t1\t2\n";
    sandbox.write("data/volleyball-detections/1/100/action_detections.txt", lines);
    for frame in 99..=101 {
        sandbox.write(format!("data/1/100/{frame}.jpg"), "");
        image::RgbImage::new(1280, 720).save(sandbox.path(format!("data/1/100/{frame}.jpg"))).unwrap();
    }
    let (dataset, profile) = (Dataset::open(&sandbox.path("data")).unwrap(), Profile::volleyball());
    let config = Preset::B5
        .config(&profile)
        .with_setting("boxes=detections")
        .unwrap()
        .with_setting("test_frames=[-1,2]")
        .unwrap();
    let take = Take::of(&dataset, &dataset.clips()[0], &config);
    let lefts = Vec::from_iter(
        take.shots.iter().map(|shot| Vec::from_iter(shot.scene.players.iter().map(|player| player.bounds.min.x))),
    );
    assert_eq!(lefts, [[96.0, 500.0], [102.0, 505.0], [110.0, 505.0], [110.0, 505.0]]);
    assert_eq!(
        Vec::from_iter(take.players().iter().map(|player| profile.action_name(player.action))),
        ["standing", "jumping"]
    );
    assert!(sandbox.run("check data").out.contains("action_detections.txt:4: expected 2 boxes"));

    // Its figure has the boxes that the model saw, and not the annotated one at 900.
    sandbox.ok(&format!("{} --set boxes=detections --epochs 1 -o run", small("b3")));
    sandbox.ok("attention data run 1/100 -o figure.svg");
    let figure = sandbox.read("figure.svg");
    assert!(figure.contains(r#"x="505"#) && !figure.contains(r#"x="900"#));
}

#[test]
fn two_devices_give_the_result_of_one() {
    let sandbox = Sandbox::demo(3, 16, DemoFrames::None);
    let Some(gpu) = open_gpu() else { return };
    let workspace = sandbox.open("ana");
    let mut request = Request { with_val: true, ..Request::new(Preset::Formation, workspace.profile()) };
    for setting in ["members=1", "layers=1", "epochs=3", "batch_size=16"] {
        request.config = request.config.with_setting(setting).unwrap();
    }
    let [one, two] = [("one", Compute::cpu()), ("two", Compute::cpu().and(gpu))].map(|(name, compute)| {
        let bench = Bench { dataset: workspace.dataset(), compute: &compute, cache: &sandbox.path("cache") };
        let run = bench
            .train(&sandbox.path(name), request.clone(), &workspace.version("current").unwrap(), &Monitor::default())
            .unwrap();
        Vec::from_iter(
            run.predictions
                .rows()
                .flatten()
                .flatten()
                .copied()
                .chain(run.history.loss.iter().map(|point| point[1] as f32)),
        )
    });
    assert_agree(&one, &two, 1e-3);
}

#[test]
fn the_event_file_has_a_checked_record_for_each_epoch() {
    let sandbox = Sandbox::demo(3, 4, DemoFrames::None);
    sandbox.ok("train data --model decompl-coords --epochs 3 --device cpu -o run");
    let bytes = std::fs::read(sandbox.path("run/tensorboard/events.out.tfevents.sideout")).unwrap();
    let has = |wanted: &[u8]| bytes.windows(wanted.len()).filter(|window| *window == wanted).count();
    assert_eq!((has(b"brain.Event:2"), has(b"training/loss"), has(b"training/val_macro_f1")), (1, 3, 3));
    // As TensorBoard's own writer starts a record of 15 bytes.
    assert_eq!(bytes[..12], [15, 0, 0, 0, 0, 0, 0, 0, 109, 83, 43, 9]);
    for epoch in sandbox.json_file("run/history.json")["epochs"].as_array().unwrap() {
        assert_eq!(
            has(&[&b"training/loss\x15"[..], &(epoch["loss"].as_f64().unwrap() as f32).to_le_bytes()].concat()),
            1
        );
    }
}

//! DECOMPL on pixels: its recipes, the feature cache, resuming, weights and checkpoints.

use std::fs;
use std::process::Stdio;

use sideout::dataset::demo::DemoFrames;
use sideout::dataset::{Dataset, Profile};
use sideout::train::{Preset, Take, Unfinished};

use crate::support::{Sandbox, TINY, assert_agree, contents, csv_rows, shared};

const END_TO_END: &str = "--set backbone.frozen=false --set micro_batch=4";

/// The demo with JPEG files, of which only the key frames are kept.
pub fn with_key_frames(clips: u32) -> Sandbox {
    let sandbox = Sandbox::demo(3, clips, DemoFrames::OnDemand);
    let dataset = Dataset::open(&sandbox.path("data")).unwrap();
    for clip in dataset.clips().iter().map(|clip| clip.id) {
        let folder = sandbox.path(format!("data/videos/{clip}"));
        fs::create_dir_all(&folder).unwrap();
        let frame = image::DynamicImage::from(dataset.frame(clip, 0).unwrap()).into_rgb8();
        frame.save(folder.join(format!("{}.jpg", clip.frame))).unwrap();
    }
    fs::remove_file(sandbox.path("data/demo.json")).unwrap();
    sandbox
}

fn first_clip(sandbox: &Sandbox, video: u32) -> String {
    let dataset = Dataset::open(&sandbox.path("data")).unwrap();
    dataset.clips()[dataset.video_range(video)][0].id.to_string()
}

#[test]
fn every_preset_can_be_printed_and_passed_back_and_a_wrong_key_is_named() {
    let (sandbox, profile) = (Sandbox::small(), Profile::volleyball());
    for &preset in <Preset as strum::VariantArray>::VARIANTS {
        sandbox.write("printed.yaml", sandbox.ok(&format!("preset {preset}")));
        let passed_back =
            preset.model().preset().config(&profile).overridden_by(&sandbox.path("printed.yaml")).unwrap();
        assert_eq!((passed_back.check(), passed_back), (Ok(()), preset.config(&profile)));
    }
    sandbox.write("typo.yaml", "# pooling:\nhead:\n  heads: 4\n  poling: max\n");
    let train = "train data --model decompl --device cpu -o run";
    sandbox.fails(&format!("{train} --config typo.yaml"), "typo.yaml:4: head.poling: this model has no such setting");
    sandbox.fails(&format!("{train} --set pooling=max"), "it has head.pooling");
    sandbox.fails(&format!("{train} --set head.pooling=sum"), "unknown variant `sum`");
    sandbox.fails(&format!("{train} --set action_class_weights={{diving:~2}}"), "\"diving\" is not a player's action");
    sandbox.fails(train, "no training clip has frames");
}

#[test]
fn every_ablation_trains_and_its_saved_weights_predict_the_same() {
    let sandbox = with_key_frames(6);
    let ablations = [
        "mirror=true",
        "head.branches=visual",
        "head.branches=coordinates",
        "auxiliary_weight=0",
        "head.pooling=max",
        "head.pooling=mean",
        "head.heads=1",
    ];
    let mut outcomes = Vec::new();
    for setting in ablations {
        sandbox.ok(&format!("train data {TINY} --set {setting} --epochs 2 -o {setting}"));
        let stored = sandbox.probabilities(&format!("{setting}/predictions.csv"));
        fs::remove_file(sandbox.path(format!("{setting}/predictions.csv"))).unwrap();
        sandbox.ok(&format!("eval data {setting} --device cpu -o report"));
        assert_agree(&stored, &sandbox.probabilities("report/probabilities.csv"), 1e-6);
        assert!(!outcomes.contains(&stored), "{setting} changed nothing");
        outcomes.push(stored);
    }
}

#[test]
fn the_cache_outlasts_a_relabel_but_not_a_changed_box_frame_or_backbone() {
    let sandbox = with_key_frames(4);
    let fill = |options: &str| sandbox.ok(format!("features data {TINY} {options}").trim());
    assert!(fill("--shard 0/3").contains("4 clips, of which 0 were"));
    assert!(fill("--shard 2/3").contains("4 clips, of which 0 were"));
    assert!(fill("").contains("12 clips, of which 8 were"));
    assert_eq!(contents(&sandbox.path("home/cache/features")).len(), 24);

    let clip = first_clip(&sandbox, 1);
    let frame = clip.split('/').nth(1).unwrap();
    sandbox.ok(&format!("relabel data {clip} l_winpoint"));
    let annotations = sandbox.read("data/videos/1/annotations.txt");
    sandbox
        .write("data/videos/1/annotations.txt", annotations.replace("standing", "waiting").replace("l_set", "r_set"));
    sandbox.ok(&format!("train data {TINY} --epochs 1 -o run"));
    assert!(fill("--set backbone.weights=run").contains("of which 12 were"));
    assert_eq!(contents(&sandbox.path("home/cache/features")).len(), 24);

    fs::remove_file(sandbox.path(format!("data/volleyball_tracking_annotation/{clip}/{frame}.txt"))).unwrap();
    let lines = annotations.lines().map(|line| {
        format!("{line} {}\n", if line.starts_with(&format!("{frame}.")) { "5 5 20 40 moving" } else { "" })
    });
    sandbox.write("data/videos/1/annotations.txt", String::from_iter(lines));
    assert!(fill("").contains("of which 11 were"));
    image::RgbImage::new(1280, 720).save(sandbox.path(format!("data/videos/{clip}/{frame}.jpg"))).unwrap();
    assert!(fill("").contains("of which 11 were"));
    assert!(
        fill("--seed 1").contains("of which 0 were")
            && fill("--set backbone.input=[36,72]").contains("of which 0 were")
    );

    assert!(sandbox.ok("cache --clear").starts_with("Cleared 1"));
    assert!(sandbox.ok("cache").contains("holds 0 B"));
    assert_eq!(sandbox.run("features data --model decompl --shard 3/3").code, 2);
    sandbox.fails("features data --model formation", "reads no pixels");
}

#[test]
fn end_to_end_training_changes_the_backbone_and_validates_as_eval_scores() {
    let sandbox = with_key_frames(8);
    sandbox.ok(&format!("train data {TINY} --epochs 1 -o frozen"));
    sandbox.ok(&format!(
        "train data {TINY} {END_TO_END} --set backbone.weights=frozen --set mirror_at_test=true --epochs 3 -o whole"
    ));
    let first_layer = |run: &str| {
        use burn::store::{ModuleStore, SafetensorsStore};
        let mut store = SafetensorsStore::from_file(sandbox.path(format!("{run}/backbone.safetensors")));
        store.get_tensor("conv1.weight").unwrap().unwrap().to_bytes().unwrap().to_vec()
    };
    assert!(first_layer("frozen") != first_layer("whole"));
    // Validation reads pictures, and eval the cache.
    let kept = sandbox.json_file("whole/run.json")["kept_epoch"].as_u64().unwrap() as usize;
    assert_eq!(
        sandbox.json("eval data whole --split val --json")["accuracy"],
        sandbox.json_file("whole/history.json")["epochs"][kept - 1]["val_accuracy"]
    );
}

#[test]
fn micro_batches_give_the_step_of_the_whole_batch() {
    let sandbox = with_key_frames(8);
    let runs = [8, 3].map(|size| {
        let plain = "--set head.branches=visual --set head.dropout=0 --epochs 3 --with-val";
        sandbox.ok(&format!("train data {TINY} {plain} --set micro_batch={size} -o {size}"));
        sandbox.probabilities(&format!("{size}/predictions.csv"))
    });
    assert_agree(&runs[0], &runs[1], 1e-3);
}

/// Stops a training that would go on for long, once it is past `least` epochs, and resumes it.
pub fn assert_resumes_exactly(sandbox: &Sandbox, name: &str, train: &str, least: usize) {
    let epochs_done =
        |run: &str| Unfinished::find(&sandbox.path(run)).ok().flatten().map_or(0, |run| run.epochs_done());
    let kill_after = |run: &str, epochs: usize| {
        let mut child = sandbox.command(&format!("{train} -o {run}")).stderr(Stdio::null()).spawn().unwrap();
        while epochs_done(run) <= epochs {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        epochs_done(run)
    };
    let (stopped, straight) = (format!("{name}-stopped"), format!("{name}-straight"));
    let first = kill_after(&stopped, least);
    sandbox.fails(&format!("eval data {stopped}"), &format!("was stopped after epoch {first}"));
    sandbox.fails(&format!("{train} --seed 7 -o {stopped}"), "unfinished run with other settings (seed: 0)");
    // A fix meanwhile is for the next run.
    sandbox.ok(&format!("exclude data {}", first_clip(sandbox, 1)));
    let second = kill_after(&stopped, first);
    sandbox.ok("undo data");
    kill_after(&straight, second - 1);
    let losses = |run: &str| {
        let unfinished = Unfinished::find(&sandbox.path(run)).unwrap().unwrap();
        Vec::from_iter(unfinished.history().epochs[..second].iter().map(|epoch| epoch.loss as f32))
    };
    assert_eq!(losses(&stopped), losses(&straight));
}

#[test]
fn a_training_that_is_killed_goes_on_to_the_same_weights() {
    let sandbox = with_key_frames(8);
    assert_resumes_exactly(&sandbox, "pixels", &format!("train data {TINY} {END_TO_END} --epochs 100000"), 0);
    let boxes = "train data --model formation --set members=2 --set learning_rate=0.0031622776601683794 --device cpu --epochs 100000";
    assert_resumes_exactly(&sandbox, "boxes", boxes, 0);
}

#[test]
fn a_run_keeps_its_predictions_where_the_frames_are_absent_and_an_undecodable_frame_costs_one_clip() {
    let sandbox = with_key_frames(3);
    let clip = first_clip(&sandbox, 4);
    sandbox.write(
        format!("data/videos/{clip}/{}.jpg", clip.split('/').nth(1).unwrap()),
        b"\xFF\xD8 not a picture \xFF\xD9",
    );
    let trained = sandbox.run(&format!("train data {TINY} {END_TO_END} --epochs 1 -o run"));
    assert!(trained.code == 0 && trained.err.contains("not a readable JPEG"), "{}", trained.err);
    sandbox.write("bare/4/annotations.txt", sandbox.read("data/videos/4/annotations.txt"));
    let [here, there] =
        ["data", "bare"].map(|dataset| sandbox.json(&format!("eval {dataset} run --device cpu --json")));
    assert!(here["clips"] == 2 && here["loss"] == there["loss"], "{here} {there}");
}

#[test]
fn clips_without_whole_frames_are_left_out_and_counted() {
    let sandbox = with_key_frames(4);
    let [gone, cut] = [4, 1].map(|video| first_clip(&sandbox, video));
    fs::remove_dir_all(sandbox.path(format!("data/videos/{gone}"))).unwrap();
    let file = format!("data/videos/{cut}/{}.jpg", cut.split('/').nth(1).unwrap());
    sandbox.write(&file, &fs::read(sandbox.path(&file)).unwrap()[..5000]);
    fs::remove_dir_all(sandbox.path("data/volleyball_tracking_annotation")).unwrap();

    let trained = sandbox.run(&format!("train data {TINY} --set test_frames=[-5,4] --epochs 1 -o run"));
    assert!(trained.out.contains("on 3 clips") && trained.err.contains("want of frames: 2 clips"), "{}", trained.err);
    assert!(trained.err.contains("key frame alone, for want of tracks: 10 clips"), "{}", trained.err);
    for options in ["", " --rally"] {
        let report = sandbox.json(&format!("eval data run --json -o report{options}"));
        assert_eq!([&report["clips"], &report["clips_without_prediction"]], [3, 1]);
        assert_eq!(
            csv_rows(&sandbox.read("report/probabilities.csv")).iter().filter(|row| row["l_set"].is_empty()).count(),
            2
        );
    }
    assert_eq!(csv_rows(&sandbox.ok("suspects data --quick --run run")).len(), 12);
}

#[test]
fn pickled_tracks_are_followed_and_nothing_in_a_pickle_is_run() {
    let sandbox = Sandbox::small();
    // {(1, 100): {frame: ndarray}}, as Python writes it, with the players in the other order.
    let array = |shift: f32| {
        let rows = [[310.0, 900.0, 440.0, 960.0], [300.0, 100.0 + shift, 420.0, 150.0 + shift]];
        let bytes = rows
            .iter()
            .flat_map(|&[y1, x1, y2, x2]| [y1 / 720.0, x1 / 1280.0, y2 / 720.0, x2 / 1280.0])
            .flat_map(f32::to_le_bytes);
        let head = b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85C\x01b\x87R(K\x01K\x02K\x04\x86\
                     cnumpy\ndtype\nX\x02\0\0\0f4\x89\x88\x87R(K\x03X\x01\0\0\0<NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\0tb\x89C\x20";
        [head.to_vec(), bytes.collect(), b"tb".to_vec()].concat()
    };
    let frames = [(99, -8.0), (100, 0.0), (101, 8.0)].map(|(frame, shift)| [vec![b'K', frame], array(shift)].concat());
    sandbox.write(
        "data/tracks_normalized.pkl",
        [b"\x80\x03}K\x01K\x64\x86}(".to_vec(), frames.concat(), b"us.".to_vec()].concat(),
    );
    let (dataset, config) =
        (Dataset::open(&sandbox.path("data")).unwrap(), Preset::Decompl.config(&Profile::volleyball()));
    let take = Take::of(&dataset, &dataset.clips()[0], &config.with_setting("head.branches=coordinates").unwrap());
    let first_player =
        Vec::from_iter(take.shots.iter().map(|shot| (shot.offset, shot.scene.players[0].bounds.min.x.round())));
    assert_eq!(first_player, [(-1, 92.0), (0, 100.0), (1, 108.0)]);

    sandbox.write("data/tracks_normalized.pkl", "cos\nsystem\n(S'touch ran'\ntR.");
    let report = sandbox.run("check data");
    assert!(report.code == 1 && report.out.matches("tracks_normalized.pkl").count() == 1, "{}", report.out);
    sandbox.fails("eval data data/tracks_normalized.pkl", "tracks_normalized.pkl");
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn a_checkpoint_runs_on_the_real_clips_in_the_profiles_order_of_classes() {
    let (Some(sample), Some(file)) = (shared("volleyball/sample"), shared("models/decompl_tiny_half.pth")) else {
        return;
    };
    let (sandbox, both) = (Sandbox::empty(), format!("{} {}", sample.display(), file.display()));
    let report = sandbox.json(&format!("eval {both} --split train --device cpu --json"));
    assert_eq!([&report["clips"], &report["clips_without_prediction"]], [4, 209]);
    let weights = sandbox.run(&format!("attention {both} 10/20525 --device cpu"));
    assert!(
        weights.err.contains("no attention to show")
            && csv_rows(&weights.out).iter().all(|row| row["branch"] == "left-out")
    );
    assert_eq!(csv_rows(&weights.out).len(), 10 * 11);
    sandbox.fails(
        &format!(
            "eval {} {} --split train --device cpu",
            sample.display(),
            file.with_file_name("baseline8_tiny.pt").display()
        ),
        "it holds no VGG16 or ResNet",
    );

    // Their first output is a right set.
    use burn::tensor::Device;
    use sideout::model::{Backbone, Batch, Decompl, Model, Pooling};
    let (dataset, weights, device) =
        (Dataset::open(&sample).unwrap(), sideout::train::read_weights(&file).unwrap(), Device::flex());
    let mut theirs = Decompl::load(&weights, &[0, 1, 2, 3, 4, 5, 6, 7], [22, 40], Pooling::Sum, &device).unwrap();
    *theirs.backbone().unwrap() = Some(Backbone::load(&weights, 5, &device).unwrap());
    let clip = &dataset.clips()[dataset.index_of("39/29885".parse().unwrap()).unwrap()];
    let mut scene = Take::of(&dataset, clip, &Preset::Decompl.config(dataset.profile())).shots.remove(0).scene;
    let frame =
        image::imageops::resize(&dataset.frame(clip.id, 0).unwrap(), 640, 360, image::imageops::FilterType::Triangle);
    scene.picture = Some(image::DynamicImage::from(frame).into_rgb8().into());
    let encoded = theirs.encode(&scene);
    let expected = sideout::train::softmax(&crate::fixtures::flat(
        theirs.forward(Batch::new(&[scene], &[encoded], &device)).group.unwrap(),
    ));
    sandbox.ok(&format!("eval {both} --split train --device cpu -o report"));
    let row =
        csv_rows(&sandbox.read("report/probabilities.csv")).into_iter().find(|row| row["clip"] == "29885").unwrap();
    let got = ["r_set", "r_spike", "r-pass", "r_winpoint", "l_set", "l-spike", "l-pass", "l_winpoint"]
        .map(|label| row[label].parse().unwrap());
    assert_agree(&got, &expected, 0.01);
}

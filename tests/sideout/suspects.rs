//! Finding the mislabels.

use std::collections::BTreeMap;
use std::path::Path;

use proptest::prelude::*;
use sideout::dataset::demo::DemoFrames;
use sideout::dataset::{Dataset, Label, Layout, Side, read_annotations};
use sideout::metrics::Predictions;
use sideout::progress::Progress;
use sideout::relabel::{Journal, Labels};
use sideout::suspect::{Arrival, Departure, Evidence, KeyTouch, Queue, along_the_rally, find_touches, key_touch};
use sideout::train::out_of_fold;

use crate::support::{Sandbox, answer, contents, csv_rows, index, seeded, shared};

type Row = BTreeMap<String, String>;

fn score(row: &Row) -> f32 {
    row["score"].parse().unwrap()
}

/// The right label of each clip, by `video/clip`.
fn right_labels(folder: &Path) -> BTreeMap<String, Label> {
    let (layout, profile) = (Layout::find(folder).unwrap(), sideout::dataset::Profile::volleyball());
    let clips = layout.videos().flat_map(|(video, folder)| {
        read_annotations(&folder.join("annotations_corrected.txt"), video, &profile, &mut Vec::new())
    });
    clips.map(|clip| (clip.id.to_string(), clip.label)).collect()
}

#[path = "../../examples/judge_queue/figures.rs"]
mod figures;

fn judge(csv: &str, corrected: &Path) -> [f64; 4] {
    figures::figures(&figures::mark(csv, corrected).unwrap()).unwrap()
}

#[test]
fn a_set_after_the_opponents_spike_is_a_first_touch_with_or_without_poses() {
    let sandbox = Sandbox::rally();
    let check = || {
        let csv = sandbox.ok("suspects data --quick");
        assert!(csv.starts_with("video,clip,label,suggested,score,rule,reason\n1,180,l_set,l-pass,"), "{csv}");
        let rows = csv_rows(&csv);
        assert!(
            rows.len() == 6 && score(&rows[0]) > 0.7 && score(&rows[1]) < 0.2 && rows[0]["rule"] == "first-touch",
            "{csv}"
        );
        assert!(rows[0]["reason"].starts_with("First touch after the right side's spike, 20 frames earlier."), "{csv}");
    };
    check();
    let text = ["digging", "setting", "spiking"]
        .iter()
        .fold(sandbox.read("data/1/annotations.txt"), |text, pose| text.replace(pose, "standing"));
    sandbox.write("data/1/annotations.txt", text);
    check();
    assert!(sandbox.run("suspects data").err.contains("takes two videos"));
    assert!(!sandbox.path("data/relabels").exists());
}

#[test]
fn a_decision_is_firm_and_reranks_its_neighbours_at_once() {
    let sandbox = Sandbox::rally();
    let mut workspace = sandbox.open("ana");
    workspace.start_queue();
    let scores = |workspace: &sideout::workspace::Workspace| {
        ["1/180", "1/220"].map(|clip| workspace.queue().unwrap().suspects()[index(workspace, clip)].score)
    };
    let before = scores(&workspace);
    answer(&mut workspace, "1/180", "l_set");
    let after = scores(&workspace);
    assert!(after[0] == 0.0 && after[1] > 3.0 * before[1], "{before:?} {after:?}");
    workspace.commit(|workspace| workspace.undo()).unwrap();
    assert_eq!(scores(&workspace), before);
}

#[test]
fn the_demos_mislabels_come_first_and_none_are_left_after_the_fixes() {
    let sandbox = Sandbox::demo(6, 100, DemoFrames::None);
    let [precision, in_first_fifth, suggested, expected] =
        judge(&sandbox.ok("suspects data --quick"), &sandbox.path("data"));
    assert!(precision > 0.9 && in_first_fifth > 0.95 && suggested > 0.9 && (0.8..1.25).contains(&expected));
    sandbox.ok("import data data");
    sandbox.ok("export data --format annotations -o fixed");
    assert!(csv_rows(&sandbox.ok("suspects fixed --quick")).iter().filter(|row| score(row) > 0.5).count() <= 3);
}

#[test]
fn the_ball_tells_the_demos_plays_apart() {
    let sandbox = Sandbox::demo(3, 100, DemoFrames::None);
    let (dataset, right) = (Dataset::open(&sandbox.path("data")).unwrap(), right_labels(&sandbox.path("data")));
    let touches: Vec<_> = dataset
        .clips()
        .iter()
        .map(|clip| (dataset.profile().class(right[&clip.id.to_string()]), key_touch(clip, &dataset.media(clip))))
        .collect();
    let share = |play: &str, holds: &dyn Fn(Side, KeyTouch) -> bool| {
        let of_play: Vec<_> = touches.iter().filter(|(class, _)| class.play == play).collect();
        of_play.iter().filter(|(class, touch)| touch.is_some_and(|touch| holds(class.side.unwrap(), touch))).count()
            as f64
            / of_play.len() as f64
    };
    let plays = ["pass", "set", "spike", "win point"];
    let by_own_side = plays.map(|play| share(play, &|side, touch| touch.side == side));
    let from_opponent = plays.map(|play| share(play, &|_, touch| touch.arrival == Some(Arrival::Opponent)));
    let driven = plays.map(|play| share(play, &|_, touch| touch.departure == Some(Departure::Driven)));
    let figures = format!("{by_own_side:?} {from_opponent:?} {driven:?}");
    assert!(by_own_side[..3].iter().all(|&share| share > 0.85) && by_own_side[3] == 0.0, "{figures}");
    assert!(
        from_opponent[0] > 0.7 && from_opponent[1] < 0.1 && driven[2] > 0.6 && driven[0] < 0.1 && driven[1] < 0.1,
        "{figures}"
    );
}

#[test]
fn a_fold_never_sees_the_labels_of_the_video_that_it_judges() {
    let sandbox = Sandbox::demo(2, 8, DemoFrames::None);
    let dataset = Dataset::open(&sandbox.path("data")).unwrap();
    let predict = |first_videos_class: usize| {
        let targets = (0..16).flat_map(|clip| {
            (0..8).map(move |class| f32::from(class == if clip < 8 { first_videos_class } else { 0 }))
        });
        out_of_fold(&dataset, &Predictions::new(8, targets.collect()), 0, &std::sync::Arc::<Progress>::default())
            .unwrap()
            .unwrap()
    };
    let (one, other) = (predict(1), predict(2));
    assert!((0..8).all(|clip| one.row(clip) == other.row(clip)));
    assert!((8..16).all(|clip| one.best(clip).unwrap() % 4 == 1 && other.best(clip).unwrap() % 4 == 2));
}

#[test]
fn the_models_evidence_is_cached_through_decisions_but_not_through_a_changed_box() {
    let sandbox = Sandbox::demo(2, 8, DemoFrames::None);
    let cached = || contents(&sandbox.path("home/cache/folds"));
    let first = sandbox.ok("suspects data");
    assert_ne!(first, sandbox.ok("suspects data --quick"));

    let (file, bytes) = cached().pop_first().unwrap();
    let uniform =
        |line: &str| format!("{},{}\n", line.split(',').take(2).collect::<Vec<_>>().join(","), ["0.125"; 8].join(","));
    sandbox.write(
        Path::new("home/cache/folds").join(file),
        String::from_utf8(bytes).unwrap().lines().map(uniform).collect::<String>(),
    );
    let top = &csv_rows(&first)[0];
    sandbox.ok(&format!("relabel data {}/{} {}", top["video"], top["clip"], top["suggested"]));
    assert_eq!(sandbox.ok("suspects data"), sandbox.ok("suspects data --quick"));

    sandbox.write(
        "data/videos/1/annotations.txt",
        sandbox.read("data/videos/1/annotations.txt").replacen(" standing", "0 standing", 1),
    );
    sandbox.ok("suspects data");
    assert_eq!(cached().len(), 2);
}

#[test]
fn a_run_judges_only_the_videos_that_it_has_not_seen() {
    let sandbox = Sandbox::demo(3, 40, DemoFrames::None);
    sandbox.ok("train data --model formation --epochs 3 --device cpu -o run");
    let outcome = sandbox.run("suspects data --quick --run run");
    assert!(outcome.err.contains("has seen the labels of 80 clips"), "{}", outcome.err);
    assert_ne!(outcome.out, sandbox.ok("suspects data --quick"));
    std::fs::remove_dir_all(sandbox.path("data/videos/4")).unwrap();
    assert_eq!(sandbox.ok("suspects data --quick --run run --device cpu"), sandbox.ok("suspects data --quick"));
}

#[test]
fn decoding_along_the_rally_mends_a_doubtful_prediction_and_is_reported_apart() {
    let dataset = Dataset::open(&Sandbox::rally().path("data")).unwrap();
    let mut rows = [4, 5, 6, 1, 1, 2]
        .map(|class| std::array::from_fn::<f32, 8, _>(|other| if other == class { 0.93 } else { 0.01 }));
    rows[3][..2].copy_from_slice(&[0.34, 0.6]);
    let decoded = along_the_rally(&dataset, &Predictions::new(8, rows.concat()));
    assert_eq!([0, 1, 2, 3, 4, 5].map(|clip| decoded.best(clip).unwrap()), [4, 5, 6, 0, 1, 2]);

    let sandbox = Sandbox::demo(3, 40, DemoFrames::None);
    sandbox.ok("train data --model formation --epochs 3 --device cpu -o run");
    let (plain, rally) = (sandbox.json("eval data run --json"), sandbox.json("eval data run --json --rally"));
    assert!(
        plain["rally"] == false
            && rally["rally"] == true
            && rally["without_rally"]["map"] == plain["map"]
            && rally["map"] != plain["map"]
    );
}

#[test]
fn the_real_libero_makes_the_one_touch_and_a_ball_that_only_leaves_makes_none() {
    let Some(sample) = shared("volleyball/sample") else { return };
    let dataset = Dataset::open(&sample).unwrap();
    let [libero, point] =
        ["10/20525", "7/38025"].map(|id| &dataset.clips()[dataset.index_of(id.parse().unwrap()).unwrap()]);
    let media = dataset.media(libero);
    let touches: Vec<_> = find_touches(libero, &media)
        .iter()
        .map(|touch| (touch.offset, dataset.profile().action_name(media.sightings(libero, 0)[touch.player].action)))
        .collect();
    assert_eq!(touches, [(0, "setting")]);
    assert_eq!(
        key_touch(libero, &media),
        Some(KeyTouch { side: Side::Left, arrival: Some(Arrival::Opponent), departure: Some(Departure::Stays) })
    );
    assert_eq!(find_touches(point, &dataset.media(point)), []);
}

#[test]
fn the_real_mislabels_come_first_and_the_corrected_queue_is_short() {
    let (Some(original), Some(corrected)) = (shared("volleyball/original"), shared("volleyball/corrected")) else {
        return;
    };
    let sandbox = Sandbox::empty();
    let figures = judge(&sandbox.ok(&format!("suspects {}", original.display())), &corrected);
    assert!(
        figures[0] >= 0.92 && figures[1] >= 0.95 && figures[2] >= 0.9 && (0.8..1.25).contains(&figures[3]),
        "{figures:?}"
    );
    let rows = csv_rows(&sandbox.ok(&format!("suspects {} --quick", corrected.display())));
    assert!(rows.len() == 4821 && score(&rows[48]) < 0.5);
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn scores_are_probabilities_and_the_same_in_a_mirror(
        clips in prop::collection::vec((1..400_u32, 0..8_usize, prop::sample::select(&["standing", "setting", "spiking", "digging"]), 1..600_u32), 0..40),
    ) {
        let queue = |mirrored: bool| {
            let (sandbox, profile) = (Sandbox::empty(), sideout::dataset::Profile::volleyball());
            let mut frame = 0;
            let line = |&(gap, class, action, x): &(u32, usize, &str, u32)| {
                frame += gap;
                let label = profile.labels().nth(class).unwrap();
                let (label, x) = if mirrored { (profile.mirror(label), 1280 - 2 * x - 1) } else { (label, 2 * x + 1) };
                format!("{frame}.jpg {} {x} 300 0 120 {action} 640 300 0 120 standing\n", profile.class(label).id)
            };
            sandbox.write("data/1/annotations.txt", clips.iter().map(line).collect::<String>());
            let dataset = std::sync::Arc::new(Dataset::open(&sandbox.path("data")).unwrap());
            Queue::new(&dataset, &Labels::new(&dataset, &Journal::default()), Evidence::default())
        };
        let (plain, mirrored) = (queue(false), queue(true));
        for ((plain, mirrored), clip) in plain.suspects().iter().zip(mirrored.suspects()).zip(&clips) {
            prop_assert!((0.0..=1.0).contains(&plain.score) && (plain.score - mirrored.score).abs() < 1e-9);
            prop_assert_ne!(plain.suggested.index(), clip.1);
        }
    }
}

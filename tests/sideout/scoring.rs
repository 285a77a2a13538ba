//! Rescoring, retraining, outside models, and what keeps a score honest.

use std::time::{Duration, Instant};

use proptest::prelude::*;
use sideout::dataset::Split;
use sideout::dataset::demo::DemoFrames;
use sideout::progress::Progress;
use sideout::relabel::{CURRENT, Folder, ImportPlan, Intent, Origin, Shown, Source, Verdict};
use sideout::report::{Audit, Course, Report};
use sideout::workspace::{Freshness, Workspace};

use crate::support::{Sandbox, TINY, answer, contents, csv_rows, index, seeded};

pub const HEADER: &str = "video,clip,l-pass,l_set,l-spike,l_winpoint,r-pass,r_set,r_spike,r_winpoint";

/// A model that is sure of `guess(clip, its original class)`, as a CSV.
pub fn write_predictions(sandbox: &Sandbox, file: &str, guess: impl Fn(usize, usize) -> usize) {
    let workspace = sandbox.open("nobody");
    let rows = workspace.dataset().clips().iter().enumerate().map(|(index, clip)| {
        let cells = (0..8).map(|class| if class == guess(index, clip.label.index()) { ",0.65" } else { ",0.05" });
        format!("{},{}{}\n", clip.id.video, clip.id.frame, String::from_iter(cells))
    });
    sandbox.write(file, format!("{HEADER}\n{}", String::from_iter(rows)));
}

pub fn open_run(workspace: &mut Workspace, sandbox: &Sandbox, name: &str) {
    workspace.add_run(workspace.opening(&sandbox.path(name))(&Progress::default()).unwrap().0);
}

#[track_caller]
pub fn poll_until(workspace: &mut Workspace, holds: impl Fn(&Workspace) -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds(workspace) {
        assert!(Instant::now() < deadline);
        std::thread::sleep(Duration::from_millis(5));
        while workspace.poll().is_some() {}
    }
}

fn import_corrections(workspace: &mut Workspace) {
    let source = Source::read(workspace.dataset().root(), workspace.dataset()).unwrap();
    let plan = ImportPlan::new(&source, workspace.dataset(), workspace.labels(), true);
    workspace.decide(plan.changes, Origin::Import).into_iter().for_each(|deed| _ = workspace.record(deed));
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn live_figures_are_those_of_a_fresh_eval(steps in prop::collection::vec((0..9_u8, 0..36_usize, 0..8_usize), 1..30)) {
        let sandbox = Sandbox::demo(3, 12, DemoFrames::None);
        write_predictions(&sandbox, "model.csv", |clip, class| if clip % 3 == 0 { clip % 8 } else { class });
        let (mut ana, mut ben) = (sandbox.open("ana"), sandbox.open_apart("ben"));
        open_run(&mut ana, &sandbox, "model.csv");
        for (step, clip, label) in steps {
            let label = ana.profile().labels().nth(label).unwrap();
            let decide = |workspace: &Workspace, intent: Intent| workspace.decide(vec![intent], Origin::Review);
            let deed = match step {
                0 => decide(&ana, Intent::label(clip, label)),
                1 => decide(&ana, Intent { shown: ana.shown(clip, |_| true), ..Intent::label(clip, label) }),
                2 => decide(&ana, Intent::new(clip, Verdict::Exclude)),
                3 => decide(&ana, Intent::new(clip, Verdict::Unsure)),
                4 => ana.undo(),
                5 => ana.redo(),
                6 => {
                    import_corrections(&mut ana);
                    continue;
                }
                _ => {
                    ben.commit(|ben| decide(ben, Intent::label(clip, label))).unwrap();
                    continue;
                }
            };
            deed.into_iter().for_each(|deed| _ = ana.record(deed));
        }
        Folder::copy_files(&sandbox.path("ben"), &sandbox.path("data/relabels")).unwrap();
        let actions = ana.journal().history().len() + ben.journal().history().len();
        poll_until(&mut ana, |ana| !ana.is_saving() && ana.journal().history().len() == actions);

        let (open, fresh) = (&ana.runs()[0], sandbox.ok("eval data model.csv --json"));
        let report = Report::new(ana.dataset(), &open.run, None, Split::Test, &ana.version(CURRENT).unwrap()).unwrap();
        prop_assert_eq!(report.to_json().unwrap(), fresh);
        prop_assert_eq!((open.score.current, open.score.prompted), (Some(report.scores.accuracy), report.prompted));
        let course = Course::new(ana.dataset(), ana.journal(), &open.run.predictions, Split::Test);
        prop_assert_eq!((course.start, course.steps.last().map_or(course.start, |step| step.accuracy)), (open.score.original, open.score.current));
    }
}

#[test]
fn fixes_made_on_a_models_word_are_counted_and_the_score_is_given_without_them() {
    let sandbox = Sandbox::small();
    write_predictions(&sandbox, "model.csv", |_, _| 1);
    let mut ana = sandbox.open("ana");
    open_run(&mut ana, &sandbox, "model.csv");
    let (left_set, [first, second]) =
        (ana.profile().parse_label("l_set").unwrap(), ["4/100", "4/900"].map(|clip| index(&ana, clip)));
    for (clip, is_blind) in [(first, false), (second, true), (first, true), (second, false)] {
        ana.set_blind(is_blind);
        let intent = Intent { shown: ana.shown(clip, |_| true), ..Intent::label(clip, left_set) };
        ana.commit(|ana| ana.decide(vec![intent.clone()], Origin::Review)).unwrap();
    }
    // Confirming it blind has not cleared the first, and seeing the model afterwards has not tainted the second.
    let report = sandbox.json("eval data model.csv --json");
    assert_eq!(
        (&report["accuracy"], &report["prompted"]),
        (&1.0.into(), &serde_json::json!({"fixes": 1, "accuracy_without": 0.5}))
    );
    assert!(
        sandbox
            .run("eval data model.csv")
            .err
            .contains("1 fix here was made with its own suggestion on screen; without it the accuracy is 50.0%")
    );
    assert!(sandbox.ok("compare data model.csv").contains("without it the accuracy is 50.0%"));
    for command in ["compare data model.csv", "curve data model.csv", "suspects data --quick --run model.csv"] {
        sandbox.fails(&format!("{command} -o data/../model.csv"), "which is an input");
    }
    write_predictions(&sandbox, "other.csv", |_, _| 2);
    assert_eq!(sandbox.json("eval data other.csv --json")["prompted"]["fixes"], 0);

    let curve = csv_rows(&sandbox.ok("curve data model.csv"));
    let steps = Vec::from_iter(curve.iter().map(|row| format!("{} {}", row["accuracy"], row["turned_right"])));
    assert_eq!(steps, ["0.0 ", "0.5 4/100", "1.0 4/900"]);

    let shown = vec![Shown { by: Shown::BY_QUEUE.into(), label: left_set }];
    let mut bob = sandbox.open_apart("bob");
    bob.commit(|bob| {
        bob.decide(vec![Intent { shown: shown.clone(), ..Intent::label(first, left_set) }], Origin::Review)
    })
    .unwrap();
    let table = sandbox.ok("compare data model.csv --relabels bob");
    assert!(
        table.contains("without the 1 fix made with the queue's suggestion on screen, the rows score: 0.0%"),
        "{table}"
    );
}

#[test]
fn an_outside_model_is_read_as_people_save_it_or_refused_with_its_line() {
    let sandbox = Sandbox::small();
    let clean = format!("{HEADER}\n4,100,0,0,0,0.25,0.75,0,0,0\n4,900,0.5,0,0,0.25,0.25,0,0,0\n");
    let reordered = "My model\n\nClip;Video;P_r_pass;Left pass;prob l_set;L-SPIKE;l_winpoint;r_set;r_spike;r_winpoint;pred\r\n\
                     100.jpg;4;0,75;0;0;0;0,25;0;0;0;x\r\n;;;;\r\n900.0;4;25%;50%;0;0;25%;0;0;0;y\r\n7;77;1;0;0;0;0;0;0;0;z\r\n";
    let reports = [clean.as_str(), reordered].map(|text| {
        sandbox.write("model.csv", text);
        let report = sandbox.json("eval data model.csv --json");
        [&report["accuracy"], &report["loss"], &report["trained_on_these"]].map(Clone::clone)
    });
    assert!(reports[0] == reports[1] && reports[0][0] == 0.5 && reports[0][2] == false, "{reports:?}");
    for (text, message) in [
        (clean.replace("0.75", "3.75"), "model.csv:2: these are not probabilities"),
        (clean.replace("0.75", "nan"), "model.csv:2: \"nan\" is not a probability"),
        (clean.replace("4,900", "4,100"), "model.csv:3: line 2 says something else"),
        (clean.replace(HEADER, "video,clip,0,1,2,3,4,5,6,7"), "Class numbers will not do"),
        (clean.replace("\n4,", "\n5,"), "no row is about a clip of this dataset"),
    ] {
        sandbox.write("model.csv", text);
        sandbox.fails("eval data model.csv", message);
    }
    sandbox.write("model.csv", format!("seen,{}", clean.replace("\n4,", "\nTRUE,4,")));
    assert_eq!(sandbox.json("eval data model.csv --json")["trained_on_these"], true);
    assert!(sandbox.ok("compare data model.csv").contains("model.csv\\*"));
    sandbox.fails("attention data model.csv", "only a model's predictions");
    sandbox.fails("retrain data model.csv -o again", "cannot be retrained");
}

#[test]
fn an_outside_model_is_evidence_only_where_it_has_not_been_trained() {
    let sandbox = Sandbox::small();
    write_predictions(&sandbox, "model.csv", |_, class| (class + 1) % 8);
    let scores = |options: &str| {
        let rows = csv_rows(&sandbox.ok(&format!("suspects data --quick{options}")));
        ["1", "4"].map(|video| {
            rows.iter().find(|row| row["video"] == video && row["clip"] == "100").unwrap()["score"]
                .parse::<f64>()
                .unwrap()
        })
    };
    let ([train, test], [train_with, test_with]) = (scores(""), scores(" --run model.csv"));
    assert!(
        (train_with - train).abs() < 0.1 * train && test_with > 1.1 * test,
        "{train} {train_with}, {test} {test_with}"
    );
}

#[test]
fn an_audit_counts_its_sample_up_to_the_first_gap() {
    let sandbox = Sandbox::demo(3, 20, DemoFrames::None);
    let next = || -> Vec<String> {
        serde_json::from_value(sandbox.json("audit data --json --next 8")["next"].clone()).unwrap()
    };
    let sample = next();
    let own = |clip: &str| sandbox.exported("", clip, "label");
    for clip in sample[..3].iter().chain([&sample[6]]) {
        sandbox.ok(&format!("relabel data {clip} {} --audit 1", own(clip)));
    }
    sandbox.ok(&format!(
        "relabel data {} {} --audit 1",
        sample[3],
        if own(&sample[3]) == "l_set" { "r_set" } else { "l_set" }
    ));
    sandbox.ok(&format!("unsure data {} --audit 1", sample[4]));
    let audit = sandbox.json("audit data --json");
    assert_eq!([&audit["checked"], &audit["wrong"], &audit["unsure"]], [4, 1, 1]);
    assert!((audit["share_left"].as_f64().unwrap() - 0.25 * 56.0 / 60.0).abs() < 1e-12);
    assert_eq!(next()[0], sample[5]);
    assert_ne!(sandbox.json("audit data --json --number 2")["next"][0], sample[0]);
}

#[test]
fn audits_intervals_hold_the_true_share() {
    let sandbox = Sandbox::demo(4, 250, DemoFrames::None);
    let workspace = sandbox.open("ana");
    let (dataset, journal, labels) = (workspace.dataset(), workspace.journal(), workspace.labels());
    // Wrong labels that come in a clump, which only a fair sample finds at their rate.
    let holding = (1..=200).filter(|&number| {
        let wrong =
            Audit::new(number, dataset, journal, labels).order[..100].iter().filter(|&&clip| clip < 100).count();
        let [low, high] = sideout::metrics::wilson_interval(wrong, 100);
        (low..high).contains(&0.1)
    });
    assert!((180..=199).contains(&holding.count()));
}

fn retrained_accuracy(workspace: &mut Workspace) -> (f64, usize) {
    poll_until(workspace, |workspace| !matches!(workspace.freshness(), Freshness::Behind(_)));
    let Freshness::Current { score, fixes, .. } = workspace.freshness() else { panic!("it is not up to date") };
    (score.current.unwrap(), fixes)
}

#[test]
fn retraining_learns_the_newest_labels_and_never_shows_an_older_result() {
    let sandbox = Sandbox::demo(4, 150, DemoFrames::None);
    // Every set is called a pass, so a model that has not learnt the fixes gets no set right.
    let mut ana = sandbox.open("ana");
    import_corrections(&mut ana);
    let (dataset, profile) = (ana.dataset().clone(), ana.dataset().profile().clone());
    let sets = dataset.clips_in(Split::Train).filter(|&clip| profile.class(ana.labels()[clip].label).play == "set");
    let spoil = |clip: usize| {
        Intent::label(clip, profile.label_for(profile.class(ana.labels()[clip].label).side, "pass").unwrap())
    };
    let spoilt = Vec::from_iter(sets.map(spoil));
    ana.commit(|ana| ana.decide(spoilt.clone(), Origin::Bulk)).unwrap();
    sandbox.ok("train data --model formation --set members=1 --set layers=2 --epochs 120 --device cpu -o run");
    let before = contents(&sandbox.path("run"));
    open_run(&mut ana, &sandbox, "run");
    ana.keep_up_to_date(true);
    poll_until(&mut ana, |ana| matches!(ana.freshness(), Freshness::NothingToLearn));

    let clip = |split| dataset.clips()[dataset.clips_in(split).next().unwrap()].id.to_string();
    ana.commit(Workspace::undo).unwrap();
    assert!(matches!(ana.freshness(), Freshness::Behind(_)));
    answer(&mut ana, &clip(Split::Train), "exclude");
    let ((accuracy, fixes), rescored) = (retrained_accuracy(&mut ana), ana.runs()[0].score.current.unwrap());
    assert!(accuracy > rescored + 0.1 && fixes >= spoilt.len(), "{rescored} became {accuracy}");

    // The same labels give the same model by the command, and the run itself stays as it was.
    ana.keep_retrained().unwrap();
    poll_until(&mut ana, |ana| ana.runs().len() == 2);
    sandbox.ok("retrain data run --device cpu -o again");
    assert_eq!(sandbox.read("again/predictions.csv"), sandbox.read("home/runs/formation-retrained-1/predictions.csv"));
    assert_eq!((ana.runs()[1].score.current, contents(&sandbox.path("run"))), (Some(accuracy), before));
    sandbox.fails("retrain data again -o more", "already learnt");

    ana.choose_run(&sandbox.path("run"));
    retrained_accuracy(&mut ana);
    answer(&mut ana, &clip(Split::Test), "exclude");
    assert!(matches!(ana.freshness(), Freshness::Current { score, .. } if score.current != Some(accuracy)));
    answer(&mut ana, &clip(Split::Train), "l_winpoint");
    assert!(matches!(ana.freshness(), Freshness::Behind(_)));
    ana.commit(Workspace::undo).unwrap();
    assert!(matches!(ana.freshness(), Freshness::Current { .. }));
}

#[test]
fn a_retrained_decompl_predicts_from_its_saved_weights_what_it_did_with_its_coordinates_cached() {
    let sandbox = Sandbox::demo(3, 12, DemoFrames::OnDemand);
    sandbox.ok(&format!("train data {TINY} --epochs 30 -o run"));
    let workspace = sandbox.open("ana");
    let clip = workspace.dataset().clips()[workspace.dataset().clips_in(Split::Train).next().unwrap()].id;
    sandbox.ok(&format!("exclude data {clip}"));
    sandbox.ok("retrain data run --device cpu -o again");
    let stored = sandbox.probabilities("again/predictions.csv");
    assert_ne!(stored, sandbox.probabilities("run/predictions.csv"));
    std::fs::remove_file(sandbox.path("again/predictions.csv")).unwrap();
    sandbox.ok("eval data again --device cpu -o report");
    crate::support::assert_agree(&stored, &sandbox.probabilities("report/probabilities.csv"), 1e-4);
}

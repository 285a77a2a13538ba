//! The commands that check, decide and name versions.

use serde_json::json;

use crate::support::{Sandbox, contents};

#[test]
fn check_counts_and_its_status_says_whether_all_could_be_read() {
    let sandbox = Sandbox::small();
    let report = sandbox.json("check data --json");
    assert_eq!(
        [&report["videos"], &report["clips"], &report["clips_with_frames"], &report["labels"]["l_set"]],
        [2, 6, 0, 2]
    );
    assert_eq!(report["problems"], json!([]));

    sandbox.write("data/volleyball_ball_annotation/1/100.txt", "1 2\n3\n");
    let outcome = sandbox.run("check data --json");
    let problem = &serde_json::from_str::<serde_json::Value>(&outcome.out).unwrap()["problems"][0];
    assert_eq!((outcome.code, &problem["line"]), (1, &json!(2)));
    assert!(problem["file"].as_str().unwrap().ends_with("100.txt"));
}

#[test]
fn a_decision_is_recorded_beside_the_dataset_and_exported() {
    let sandbox = Sandbox::small();
    let before = contents(&sandbox.path("data"));
    sandbox.ok("export data");
    assert!(!sandbox.path("data/relabels").exists());

    assert_eq!(
        sandbox.ok("relabel data 1/120 Left~pass --annotator Zoë --note overhand"),
        "1/120: Left set → Left pass (First touch)\n"
    );
    sandbox.ok("relabel data 1/160 l_set");
    sandbox.ok("relabel data 1/190.jpg r_spike --rule other");
    sandbox.ok("exclude data 4/100");
    sandbox.ok("unsure data 4/900");

    assert!(sandbox.ok("export data").starts_with("video,clip,split,original_label,label,status,rule,annotator,time,note\n1,100,train,r_spike,r_spike,unreviewed,,,,\n"));
    assert_eq!(
        sandbox.exported("", "1/120", "original_label,label,status,rule,annotator,note"),
        "l_set,l-pass,relabeled,first-touch,Zoë,overhand"
    );
    let others = ["1/160", "1/190", "4/100", "4/900"].map(|clip| sandbox.exported("", clip, "split,label,status,rule"));
    assert_eq!(
        others,
        [
            "train,l_set,confirmed,",
            "train,r_spike,relabeled,other",
            "test,r-pass,excluded,camera-change",
            "test,l_winpoint,unsure,"
        ]
    );
    let mut after = contents(&sandbox.path("data"));
    after.retain(|path, _| !path.starts_with("relabels"));
    assert!(before == after);
}

#[test]
fn undo_goes_back_one_action_at_a_time_skipping_tags_and_redo_comes_forward() {
    let sandbox = Sandbox::small();
    let label = || sandbox.exported("", "1/120", "label,status");
    sandbox.fails("undo data", "nothing to undo");
    sandbox.ok("relabel data 1/120 l-pass");
    sandbox.ok("relabel data 1/120 r-pass");
    sandbox.ok("tag data v1");
    for (command, expected) in [
        ("undo", "l-pass,relabeled"),
        ("undo", "l_set,unreviewed"),
        ("redo", "l-pass,relabeled"),
        ("redo", "r-pass,relabeled"),
        ("undo", "l-pass,relabeled"),
    ] {
        sandbox.ok(&format!("{command} data"));
        assert_eq!(label(), expected, "after {command}");
    }
    sandbox.fails("undo data --annotator somebody~else", "nothing to undo");
    sandbox.ok("exclude data 4/100");
    sandbox.fails("redo data", "nothing to redo");

    let log = sandbox.ok("log data");
    assert_eq!(log.lines().count(), 9);
    assert!(log.lines().nth(1).unwrap().ends_with("1/120: Left pass → Right pass (Side)  [undone]"), "{log}");
    assert_eq!(sandbox.exported("--at v1", "1/120", "label"), "r-pass");
    assert_eq!(sandbox.exported("--at original", "1/120", "label"), "l_set");
}

#[test]
fn version_names_are_never_reused_and_people_are_told_apart() {
    let sandbox = Sandbox::small();
    sandbox.ok("tag data v1 --annotator ana");
    sandbox.fails("tag data v1 --annotator ana", "already a version");
    sandbox.fails("tag data Current", "already a version");
    sandbox.fails("export data --at v2", "there are: original, current, v1");
    sandbox.ok("relabel data 1/120 l-pass --annotator bob");
    sandbox.ok("tag data v1 --annotator bob");
    sandbox.fails("export data --at v1", "v1@bob");
    assert_eq!(
        ["ana", "bob"].map(|name| sandbox.exported(&format!("--at v1@{name}"), "1/120", "label")),
        ["l_set", "l-pass"]
    );
}

#[test]
fn a_note_stays_only_while_it_explains_the_answer() {
    let sandbox = Sandbox::small();
    sandbox.ok("relabel data 1/120 l-pass --note libero");
    sandbox.ok("relabel data 1/120 l-pass --rule other");
    assert_eq!(sandbox.exported("", "1/120", "status,rule,note"), "relabeled,other,libero");
    sandbox.ok("relabel data 1/120 l_set");
    assert_eq!(sandbox.exported("", "1/120", "status,rule,note"), "confirmed,,");
}

#[test]
fn mistakes_are_explained_and_record_nothing() {
    let sandbox = Sandbox::small();
    sandbox.fails("relabel data 1/121 l-pass", "no clip 1/121");
    sandbox.fails("relabel data 1/120 serve", "use one of l-pass");
    sandbox.fails("relabel data 1/120 l-pass --rule hunch", "use one of first-touch");
    sandbox.fails("relabel nowhere 1/120 l-pass", "nowhere");
    sandbox.fails("relabel data 1/120 l-pass --relabels data/1/annotations.txt/x", "--relabels");
    for wrong_call in [
        "relabel data 120 l-pass",
        "relabel data",
        "exprot",
        "export data --format annotations",
        "check data --device tpu",
    ] {
        assert_eq!(sandbox.run(wrong_call).code, 2, "{wrong_call}");
    }
    assert!(!sandbox.path("data/relabels").exists());
}

#[test]
fn an_annotators_name_cannot_leave_the_folder() {
    let sandbox = Sandbox::small();
    sandbox.ok("--annotator ../../x relabel data 1/120 l-pass --relabels elsewhere");
    assert!(sandbox.relabel_file("elsewhere").is_file());
    assert_eq!(sandbox.exported("--relabels elsewhere", "1/120", "annotator"), "../../x");
}

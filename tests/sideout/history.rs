//! Several annotators: merging, disputes, undo and versions.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use sideout::dataset::demo::{DemoFrames, Recipe};
use sideout::relabel::{Folder, Status};
use sideout::workspace::{Sharing, Workspace};

use crate::support::{BOXES, Sandbox, amend, answer, has_program, index, seeded, standing, state};

/// Gives `to` all the files that `from` has, as git or a shared folder would.
fn sync(sandbox: &Sandbox, from: &str, to: &str) -> Workspace {
    Folder::copy_files(&sandbox.path(from), &sandbox.path(to)).unwrap();
    sandbox.open_apart(to)
}

#[test]
fn answers_made_apart_are_disputed_only_if_they_differ() {
    for (anas, bobs, expected) in [
        ("l-pass", "l-pass", "l-pass relabeled"),
        ("l-pass", "l-spike", "l_set disputed"),
        ("l-pass", "l_set", "l_set disputed"),
        ("l_set", "exclude", "l_set disputed"),
        ("exclude", "exclude", "l_set excluded"),
        ("l-pass", "unsure", "l-pass relabeled"),
        ("l_set", "unsure", "l_set confirmed"),
        ("unsure", "unsure", "l_set unsure"),
    ] {
        let sandbox = Sandbox::small();
        answer(&mut sandbox.open_apart("ana"), "1/120", anas);
        answer(&mut sandbox.open_apart("bob"), "1/120", bobs);
        assert_eq!(standing(&sync(&sandbox, "ana", "bob"), "1/120"), expected, "{anas} and {bobs}");
    }
}

#[test]
fn a_dispute_keeps_the_label_from_before_it_until_someone_settles_it() {
    let sandbox = Sandbox::small();
    let mut ana = sandbox.open_apart("ana");
    answer(&mut ana, "1/120", "l-pass");
    answer(&mut sync(&sandbox, "ana", "bob"), "1/120", "r-pass");
    answer(&mut ana, "1/120", "l-spike");

    let mut bob = sync(&sandbox, "ana", "bob");
    assert_eq!(
        (standing(&bob, "1/120").as_str(), state(&bob, "1/120").annotator().as_str()),
        ("l-pass disputed", "ana, bob")
    );
    answer(&mut bob, "1/120", "l-spike");
    assert_eq!(standing(&sync(&sandbox, "bob", "ana"), "1/120"), "l-spike relabeled");
    bob.commit(Workspace::undo).unwrap();
    assert_eq!(standing(&bob, "1/120"), "l-pass disputed");
}

#[test]
fn an_excluded_clip_stays_out_while_it_is_disputed() {
    let sandbox = Sandbox::small();
    answer(&mut sandbox.open_apart("ana"), "1/120", "exclude");
    answer(&mut sync(&sandbox, "ana", "bob"), "1/120", "l-pass");
    answer(&mut sandbox.open_apart("ana"), "1/120", "l_set");
    let merged = sync(&sandbox, "ana", "bob");
    assert_eq!((state(&merged, "1/120").status, state(&merged, "1/120").usable_label()), (Status::Disputed, None));
}

#[test]
fn being_unsure_overrides_nothing() {
    let sandbox = Sandbox::small();
    answer(&mut sandbox.open_apart("ana"), "1/100", "exclude");
    answer(&mut sandbox.open_apart("ana"), "1/120", "l-pass");
    answer(&mut sandbox.open_apart("bob"), "1/120", "l-spike");
    answer(&mut sandbox.open_apart("ana"), "1/160", "l-pass");
    let (mut bob, clips) = (sync(&sandbox, "ana", "bob"), ["1/100", "1/120", "1/160"]);
    clips.into_iter().for_each(|clip| answer(&mut bob, clip, "unsure"));
    assert_eq!(clips.map(|clip| standing(&bob, clip)), ["r_spike excluded", "l_set disputed", "l-pass unsure"]);
    sandbox.open_apart("ana").commit(Workspace::undo).unwrap();
    assert_eq!(standing(&sync(&sandbox, "ana", "bob"), "1/160"), "l_set unsure");
}

#[test]
fn a_missing_file_in_between_makes_no_dispute() {
    let sandbox = Sandbox::small();
    answer(&mut sandbox.open_apart("ana"), "1/120", "l-pass");
    let anas = sandbox.relabel_file("ana");
    answer(&mut sync(&sandbox, "ana", "bob"), "1/120", "l-spike");
    answer(&mut sync(&sandbox, "bob", "ana"), "1/120", "r-pass");
    sandbox.write("cleo/ana.jsonl", fs::read(anas).unwrap());
    assert_eq!(standing(&sandbox.open_apart("cleo"), "1/120"), "r-pass relabeled");
}

#[test]
fn fingerprints_and_versions_notice_a_change_in_the_datasets_own_labels() {
    let sandbox = Sandbox::small();
    sandbox.ok("tag data v1");
    let fingerprint = || sandbox.open("ana").version("original").unwrap().fingerprint;
    let before = fingerprint();
    sandbox.write("data/4/annotations.txt", sandbox.read("data/4/annotations.txt").replace("r-pass", "r_set"));
    assert_ne!(fingerprint(), before);
    sandbox.fails("export data --at v1", "the annotations of video 4");
}

#[test]
fn rules_and_origins_of_a_later_release_do_not_cost_a_decision() {
    let sandbox = Sandbox::small();
    sandbox.ok("relabel data 1/120 l-pass");
    let file = sandbox.relabel_file("data/relabels");
    fs::write(&file, fs::read_to_string(&file).unwrap().replace("first-touch", "new").replace("review", "new"))
        .unwrap();
    assert_eq!(sandbox.exported("", "1/120", "label,status"), "l-pass,relabeled");
}

#[test]
fn neither_undo_nor_redo_overrides_a_later_decision() {
    let sandbox = Sandbox::small();
    answer(&mut sandbox.open("ana"), "1/120", "l-pass");
    answer(&mut sandbox.open("bob"), "1/120", "r-pass");
    sandbox.open("ana").commit(Workspace::undo).unwrap();
    assert_eq!(standing(&sandbox.open("ana"), "1/120"), "r-pass relabeled");

    answer(&mut sandbox.open("ana"), "1/160", "l-pass");
    sandbox.open("ana").commit(Workspace::undo).unwrap();
    answer(&mut sandbox.open("bob"), "1/160", "l-spike");
    sandbox.open("ana").commit(Workspace::redo).unwrap();
    assert_eq!(standing(&sandbox.open("ana"), "1/160"), "l-spike relabeled");
}

#[test]
fn a_version_is_an_error_until_all_of_it_has_arrived_and_if_it_was_edited() {
    let sandbox = Sandbox::small();
    answer(&mut sandbox.open_apart("ana"), "1/120", "l-pass");
    sync(&sandbox, "ana", "bob").commit(|bob| bob.tag("v1")).unwrap();
    let anas_copy = sandbox.path("bob").join(sandbox.relabel_file("ana").file_name().unwrap());
    let text = fs::read_to_string(&anas_copy).unwrap();
    let error = || sandbox.open_apart("bob").version("v1").unwrap_err().to_string();

    fs::remove_file(&anas_copy).unwrap();
    assert!(error().contains("have not arrived"), "{}", error());
    fs::write(&anas_copy, text.replace("\"after\":\"l-pass\"", "\"after\":\"r-pass\"")).unwrap();
    assert!(error().contains("has been edited"), "{}", error());
}

#[test]
fn decisions_outlast_a_partial_or_moved_dataset_but_not_a_changed_label() {
    let sandbox = Sandbox::small();
    sandbox.ok("relabel data 1/120 l-pass");
    sandbox.ok("relabel data 4/100 r_set");
    sandbox.ok("tag data v1");
    fs::rename(sandbox.path("data/4"), sandbox.path("4")).unwrap();
    fs::rename(sandbox.path("data"), sandbox.path("moved")).unwrap();
    assert!(sandbox.ok("export moved --at v1").contains("1,120,train,l_set,l-pass,relabeled"));
    sandbox.ok("exclude moved 1/100");

    fs::rename(sandbox.path("moved"), sandbox.path("data")).unwrap();
    fs::rename(sandbox.path("4"), sandbox.path("data/4")).unwrap();
    assert_eq!(sandbox.exported("", "4/100", "label"), "r_set");
    sandbox.write("data/4/annotations.txt", format!("100.jpg l-spike {BOXES}"));
    assert_eq!(sandbox.exported("", "4/100", "label,status"), "l-spike,unreviewed");
    assert!(sandbox.run("check data").out.contains("4/100 was decided when the dataset gave it another label"));
}

#[test]
fn a_copy_of_a_file_changes_nothing() {
    let sandbox = Sandbox::small();
    sandbox.ok("relabel data 1/120 l-pass");
    fs::copy(sandbox.relabel_file("data/relabels"), sandbox.path("data/relabels/a (conflicted copy).jsonl")).unwrap();
    sandbox.ok("undo data");
    assert_eq!(
        (sandbox.exported("", "1/120", "status").as_str(), sandbox.ok("log data").lines().count()),
        ("unreviewed", 2)
    );
}

/// The promise that stored work opens in every later release. Never edit the files to pass this.
#[test]
fn the_example_of_format_1_opens_whole() {
    let Recipe { videos, clips, .. } = Recipe::default();
    let sandbox = Sandbox::demo(videos, clips, DemoFrames::None);
    Folder::copy_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("relabels/v1"), &sandbox.path("data/relabels"))
        .unwrap();
    let workspace = sandbox.open("reader");
    assert_eq!(workspace.problems(), []);
    let statuses = [Status::Confirmed, Status::Relabeled, Status::Unsure, Status::Disputed, Status::Excluded];
    assert_eq!(statuses.map(|status| workspace.labels().count(status)), [1, 3, 1, 1, 1]);
    assert_eq!(workspace.journal().assignment().unwrap().shares.len(), 2);
    let fingerprints = ["first-pass", "current"].map(|name| workspace.version(name).unwrap().fingerprint);
    assert_eq!(fingerprints, ["6b34b0b4aaa21b5a", "28080564c6040826"]);
}

/// Runs the reader that the format's page gives.
fn read_with_python(folder: &Path) -> String {
    let page = include_str!("../../docs/relabel-file.md");
    let program = page.split_once("```python\n").unwrap().1.split_once("```").unwrap().0;
    assert!(program.lines().count() <= 20);
    let output = std::process::Command::new("python3").args(["-c", program]).arg(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[derive(Clone, Debug)]
enum Step {
    Answer(&'static str, &'static str),
    Edit(&'static str, &'static str),
    Assign(f64),
    GoBack(usize),
    Revert(usize),
    Undo,
    Redo,
    Tag,
    TakeFrom(&'static str),
}

const PEOPLE: [&str; 3] = ["ana", "bob", "cleo"];

fn step() -> impl Strategy<Value = Step> {
    let answers = prop::sample::select(&["l-pass", "l_set", "l-spike", "unsure", "exclude"]);
    let edits = vec![
        ("action:100,300,50,120", "digging"),
        ("action:100,300,50,120", "falling"),
        ("box:100,300,50,120", "none"),
        ("box:100,300,50,120", "90,300,50,120"),
        ("ball:0", "640,100"),
    ];
    prop_oneof![
        5 => (prop::sample::select(&["1/120", "1/160"]), answers).prop_map(|(clip, answer)| Step::Answer(clip, answer)),
        3 => prop::sample::select(edits).prop_map(|(part, value)| Step::Edit(part, value)),
        1 => prop::sample::select(&[0.0, 1.0]).prop_map(Step::Assign),
        1 => (0..9_usize).prop_map(Step::GoBack),
        1 => (0..99_usize).prop_map(Step::Revert),
        2 => Just(Step::Undo),
        1 => Just(Step::Redo),
        2 => Just(Step::Tag),
        3 => prop::sample::select(&PEOPLE).prop_map(Step::TakeFrom),
    ]
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn labels_and_versions_depend_on_neither_the_order_of_merging_nor_the_clocks(
        steps in prop::collection::vec((prop::sample::select(&PEOPLE), step()), 1..30),
    ) {
        let sandbox = Sandbox::small();
        let mut versions = Vec::new();
        for (number, (person, step)) in steps.into_iter().enumerate() {
            let mut workspace = sandbox.open_apart(person);
            match step {
                Step::Answer(clip, text) => {
                    let was_veiled = workspace.is_veiled(index(&workspace, clip));
                    answer(&mut workspace, clip, text);
                    prop_assert!(text == "unsure" || was_veiled || state(&workspace, clip).answer_status != Status::Disputed);
                }
                Step::Edit(part, value) => amend(&mut workspace, "1/120", &[(part, value)]),
                Step::Assign(overlap) => {
                    workspace.start_queue();
                    let sharing = Sharing { people: vec!["ana".into(), "bob".into()], overlap, top: None };
                    workspace.commit(|workspace| workspace.assign(workspace.queue().unwrap(), &sharing)).unwrap();
                }
                Step::GoBack(choice) => {
                    let names = [vec!["original".into()], workspace.journal().version_names()].concat();
                    let name = &names[choice % names.len()];
                    if workspace.commit(|workspace| workspace.go_back_to(name)).is_err_and(|error| error.to_string().contains("hidden")) {
                        continue;
                    }
                    prop_assert_eq!(workspace.version("current").unwrap().fingerprint, workspace.version(name).unwrap().fingerprint);
                }
                Step::Revert(choice) => {
                    if let Some(id) = workspace.journal().history().iter().cycle().nth(choice).map(|action| action.id) {
                        _ = workspace.commit(|workspace| workspace.revert(id));
                    }
                }
                Step::Undo => _ = workspace.commit(Workspace::undo),
                Step::Redo => _ = workspace.commit(Workspace::redo),
                Step::Tag => {
                    workspace.commit(|workspace| workspace.tag(&format!("v{number}"))).unwrap();
                    versions.push((format!("v{number}"), workspace.version("current").unwrap().labels));
                }
                Step::TakeFrom(other) => workspace = sync(&sandbox, other, person),
            }
            prop_assert_eq!(workspace.labels().clone(), sandbox.open_apart(person).labels().clone());
        }

        PEOPLE.into_iter().for_each(|person| _ = sync(&sandbox, person, "forwards"));
        let merged = sandbox.open_apart("forwards");
        for (name, labels) in versions {
            prop_assert_eq!(merged.version(&name).unwrap().labels, labels);
        }
        // Files are read in order of their names, so these are read backwards; and their clocks differ.
        let files = fs::read_dir(sandbox.path("forwards")).into_iter().flatten().map(|entry| entry.unwrap().path());
        for (number, file) in std::collections::BTreeSet::from_iter(files).into_iter().enumerate() {
            let text = fs::read_to_string(file).unwrap().replace("\"time\":\"20", &format!("\"time\":\"1{}", 9 - number));
            sandbox.write(format!("backwards/{}.jsonl", 9 - number), text);
        }
        let backwards = sandbox.open_apart("backwards");
        for clip in ["1/120", "1/160"] {
            prop_assert_eq!(standing(&merged, clip), standing(&backwards, clip));
            prop_assert_eq!(state(&merged, clip).rule, state(&backwards, clip).rule);
            prop_assert_eq!(&state(&merged, clip).amendments, &state(&backwards, clip).amendments);
        }
        if has_program("python3") {
            let read = read_with_python(&sandbox.path("backwards"));
            for (clip, state) in merged.dataset().clips().iter().zip(merged.labels().iter()) {
                let found = read.lines().find_map(|line| line.strip_prefix(&format!("{} ", clip.id)));
                let answer = if state.answer_status == Status::Disputed { "disputed" } else { merged.profile().answer_id(state.usable_label()) };
                prop_assert_eq!(found.unwrap_or(&merged.profile().class(clip.label).id), answer);
            }
        }
    }
}

//! Working as a team: git, assignments, agreement; and comparing, reverting and releasing versions.

use std::process::Command;

use proptest::prelude::*;
use sideout::dataset::ClipId;
use sideout::dataset::demo::DemoFrames;
use sideout::relabel::{ActionFilter, Assignment, Folder};

use crate::scoring::write_predictions;
use crate::support::{BOXES, Sandbox, answer, csv_rows, has_program, index, seeded, standing};

#[test]
fn one_person_on_two_machines_syncs_through_git_without_a_conflict() {
    if !has_program("git") {
        return;
    }
    let sandbox = Sandbox::small();
    let git = |folder: &str, arguments: &str| {
        let mut git = Command::new("git");
        git.current_dir(sandbox.path(folder)).env("GIT_CONFIG_GLOBAL", sandbox.path("gitconfig"));
        git.args(arguments.split(' ')).output().unwrap().status.success()
    };
    // As git is set up on Windows, where it changes line ends.
    sandbox.write(
        "gitconfig",
        "[user]\nname = ana\nemail = ana@example.com\n[core]\nautocrlf = true\n[init]\ndefaultBranch = main\n",
    );
    ["init --bare -b main remote", "clone remote laptop", "clone remote desktop"]
        .into_iter()
        .for_each(|step| assert!(git("", step)));
    let on = |machine: &str, arguments: &str| {
        let mut command = sandbox.command(&format!("{arguments} --annotator ana --relabels {machine}"));
        let output = command.env("SIDEOUT_HOME", sandbox.path(format!("{machine}-home"))).output().unwrap();
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let sync = || {
        for machine in ["laptop", "desktop", "laptop"] {
            // As the docs have it: there may be nothing to commit or to pull.
            ["add .", "commit -m Review", "pull --no-rebase --no-edit --allow-unrelated-histories"]
                .into_iter()
                .for_each(|step| _ = git(machine, step));
            assert!(git(machine, "push") && git(machine, "diff --quiet HEAD"));
        }
    };
    on("laptop", "relabel data 1/120 l-pass");
    on("laptop", "relabel data 4/100 r_set");
    on("desktop", "relabel data 1/120 l-spike");
    on("desktop", "exclude data 4/900");
    sync();
    on("desktop", "tag data v1");
    on("desktop", "relabel data 1/120 l-pass");
    on("laptop", "undo data");
    sync();

    let statuses = |machine: &str, version: &str| {
        let rows = csv_rows(&on(machine, &format!("export data --at {version}")));
        [1, 4, 5].map(|row| rows[row]["status"].clone())
    };
    assert_eq!(on("laptop", "export data"), on("desktop", "export data"));
    assert_eq!(statuses("laptop", "current"), ["relabeled", "unreviewed", "excluded"]);
    assert_eq!(statuses("laptop", "v1"), ["disputed", "relabeled", "excluded"]);
    assert_eq!(on("laptop", "log data").lines().count(), 7);
}

#[test]
fn agreement_is_that_of_krippendorffs_example_and_of_scikit_learn() {
    // Four observers and twelve units, as the Python package krippendorff has them from Krippendorff's own paper.
    let observers = [("a", "123321412..."), ("b", "1233224125.3"), ("c", ".3332342251."), ("d", "12332441251.")];
    let sandbox = Sandbox::empty();
    sandbox.write(
        "data/1/annotations.txt",
        String::from_iter((1..=12).map(|unit| format!("{unit}00.jpg l-pass {BOXES}\n"))),
    );
    for (name, values) in observers {
        let mut workspace = sandbox.open_apart(name);
        for (unit, value) in (1..).zip(values.chars()).filter_map(|(unit, value)| Some((unit, value.to_digit(10)?))) {
            let label = ["l-pass", "l_set", "l-spike", "r-pass", "exclude"][value as usize - 1];
            answer(&mut workspace, &format!("1/{unit}00"), label);
        }
        Folder::copy_files(&sandbox.path(name), &sandbox.path("data/relabels")).unwrap();
    }
    let report = sandbox.json("agreement data --json");
    let figure = |value: &serde_json::Value| (1e6 * value.as_f64().unwrap()).round() / 1e6;
    let column = |table: &str, name: &str| {
        Vec::from_iter(report[table].as_array().unwrap().iter().map(|row| figure(&row[name])))
    };
    assert_eq!((figure(&report["alpha"]), &report["clips"], &report["disputed"]), (0.743421, &11.into(), &3.into()));
    assert_eq!(column("pairs", "kappa"), [0.844828, 0.478261, 0.85, 0.542373, 0.87013, 0.615385]);
    assert_eq!(column("pairs", "clips"), [9.0, 8.0, 9.0, 9.0, 10.0, 10.0]);
    assert_eq!(column("classes", "alpha")[..2], [0.72043, 0.666667]);
    assert_eq!(column("people", "clips"), [9.0, 11.0, 10.0, 11.0]);

    // Neither a settlement, nor an answer that follows someone else's, nor an import is independent.
    sandbox.ok("relabel data 1/200 l_set --annotator c");
    sandbox.ok("relabel data 1/1200 l_set --annotator a");
    sandbox.write("fixes.csv", "video,clip,label\n1,100,r_set\n");
    sandbox.ok("import data fixes.csv --overwrite --annotator c");
    let later = sandbox.json("agreement data --json");
    assert_eq!((&later["pairs"], &later["alpha"], &later["disputed"]), (&report["pairs"], &report["alpha"], &2.into()));
}

#[test]
fn an_answer_on_a_shared_clip_is_hidden_until_the_other_has_given_theirs() {
    let sandbox = Sandbox::small();
    assert_eq!(sandbox.ok("assign data ana bob --overlap 100"), "Shared out 6 clips: ana 6, bob 6\n");
    sandbox.ok("relabel data 1/120 l-pass --annotator ana --note overhand");

    let (bob, by_note) = (sandbox.open("bob"), ActionFilter { search: "overhand".into(), ..Default::default() });
    assert_eq!(
        [&bob, &sandbox.open("cleo")].map(|person| standing(person, "1/120")),
        ["l_set unreviewed", "l-pass relabeled"]
    );
    assert!(bob.journal().search(&by_note, bob.profile()).is_empty());
    for command in ["log data", "diff data original"] {
        let text = sandbox.ok(&format!("{command} --annotator bob")).to_lowercase();
        assert!(!text.contains("pass") && !text.contains("overhand"), "{text}");
    }
    let row = csv_rows(&sandbox.ok("suspects data --quick --mine --annotator bob"))
        .into_iter()
        .find(|row| row["clip"] == "120");
    assert_eq!(row.unwrap()["label"], "l_set");

    sandbox.write("fixes.csv", "video,clip,label\n1,120,r_set\n");
    assert!(sandbox.ok("import data fixes.csv --annotator bob").contains("Skipped 1/120: someone's answer is hidden"));
    sandbox.ok("assign data ana bob cleo --top 3");
    assert_eq!(standing(&sandbox.open("bob"), "1/120"), "l_set unreviewed");

    assert!(
        sandbox.ok("relabel data 1/120 l_set --annotator bob").ends_with("It is disputed, as ana says Left pass\n")
    );
    let mut bob = sandbox.open("bob");
    assert_eq!(standing(&bob, "1/120"), "l_set disputed");
    assert_eq!(bob.journal().search(&by_note, bob.profile()).len(), 1);
    let pair = &sandbox.json("agreement data --json")["pairs"][0];
    assert_eq!((&pair["clips"], &pair["agreement"]), (&1.into(), &0.0.into()));

    let anas = bob.positions(index(&bob, "1/120")).remove(0);
    assert_eq!((anas.by.as_str(), anas.rule.as_deref(), anas.note.as_str()), ("ana", Some("First touch"), "overhand"));
    bob.commit(|bob| bob.settle(&anas, Vec::new())).unwrap();
    assert_eq!(sandbox.exported("", "1/120", "label,status,rule,note"), "l-pass,relabeled,first-touch,overhand");

    sandbox.ok("assign data ana bob --overlap 100");
    sandbox.ok("exclude data 4/100 --annotator ana");
    sandbox.ok("assign data --end");
    assert_eq!(standing(&sandbox.open("bob"), "4/100"), "r-pass excluded");
    sandbox.fails("assign data ana --overlap 20", "an overlap two people");
    sandbox.fails("assign data ana ana", "each person once");
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_deal_is_even_and_has_the_overlap_that_was_asked_for(clips in 1..200_u32, people in 2..7_usize, percent in 0..=100_u32) {
        let queue = Vec::from_iter((0..clips).map(|frame| ClipId { video: 1, frame }));
        let names = Vec::from_iter((0..people).map(|person| person.to_string()));
        let dealt = Assignment::deal(&queue, &names, f64::from(percent) / 100.0).unwrap();
        let holders = Vec::from_iter(queue.iter().map(|&clip| dealt.people_on(clip).count()));
        prop_assert!(holders.iter().all(|holders| (1..=2).contains(holders)));
        let doubled = holders.iter().filter(|&&holders| holders == 2).count();
        prop_assert!((doubled as f64 - f64::from(clips * percent) / 100.0).abs() <= 0.501);
        let loads = || dealt.shares.values().map(|share| share.len());
        prop_assert!(loads().max().unwrap() - loads().min().unwrap() <= 2);
    }
}

#[test]
fn versions_are_compared_and_gone_back_to_by_new_events() {
    let sandbox = Sandbox::small();
    sandbox.ok("relabel data 1/120 l-pass --note overhand");
    sandbox.ok("exclude data 4/900");
    sandbox.ok("tag data v1");
    sandbox.ok("relabel data 1/120 l-spike --annotator bob");
    sandbox.ok("relabel data 4/900 l_winpoint");
    sandbox.ok("relabel data 4/100 r_set");

    let changes = Vec::from_iter(
        csv_rows(&sandbox.ok("diff data v1 --csv"))
            .iter()
            .map(|row| format!("{} {} {}", row["clip"], row["from"], row["to"])),
    );
    assert_eq!(changes, ["120 l-pass l-spike", "100 r-pass r_set", "900 excluded l_winpoint"]);
    assert!(sandbox.ok("diff data original v1").contains("1 clip relabeled, 1 clip excluded"));
    let matrix = sandbox.ok("diff data original v1 --matrix");
    let row = matrix.lines().find(|line| line.starts_with("l_set")).unwrap();
    assert_eq!(Vec::from_iter(row.split_whitespace()).join(" "), "l_set 1 0 0 0 0 0 0 0 0");

    let bobs = sandbox.ok("log data").lines().find(|line| line.contains("bob")).unwrap()[..16].to_owned();
    sandbox.ok(&format!("revert data {bobs}"));
    assert_eq!(sandbox.exported("", "1/120", "label"), "l-pass");
    sandbox.ok(&format!("revert data {bobs}"));
    assert_eq!(sandbox.exported("", "1/120", "label"), "l-spike");

    let before = sandbox.ok("export data");
    sandbox.ok("revert data --to v1");
    assert!(sandbox.ok("diff data v1").starts_with("No clip differs"));
    assert_eq!(
        ["1/120", "4/100"].map(|clip| sandbox.exported("", clip, "status,note")),
        ["relabeled,overhand", "unreviewed,"]
    );
    sandbox.fails("revert data --to v1", "nothing to change");
    sandbox.ok("undo data");
    assert_eq!(sandbox.ok("export data"), before);
}

#[test]
fn a_release_has_its_versions_labels_and_fingerprint_as_does_a_run() {
    let sandbox = Sandbox::demo(3, 12, DemoFrames::None);
    sandbox.ok("import data data");
    sandbox.ok("tag data v1");
    sandbox.ok("revert data --to original");
    sandbox.ok("export data --at v1 --format release -o release");
    sandbox.ok("export data --at v1 -o labels.csv");
    sandbox.ok("train data --model decompl-coords --epochs 1 --at v1 -o run");

    let fingerprint = sandbox.open("ana").version("v1").unwrap().fingerprint;
    for file in [
        "release/README.md",
        "release/annotations/sideout-version.json",
        "labels.csv.sideout-version.json",
        "run/run.json",
    ] {
        assert!(sandbox.read(file).contains(&fingerprint), "{file}");
    }
    assert_eq!(sandbox.read("release/labels.csv"), sandbox.read("labels.csv"));
    let rows = csv_rows(&sandbox.read("labels.csv"));
    let first_touches = rows.iter().filter(|row| row["rule"] == "first-touch").count();
    let by_rule = sandbox
        .read("release/README.md")
        .lines()
        .find(|line| line.starts_with("| First touch"))
        .unwrap()
        .replace(' ', "");
    assert!(first_touches > 0 && by_rule.ends_with(&format!("|{first_touches}|")), "{by_rule}");

    sandbox.ok("import data release/annotations --relabels elsewhere");
    assert!(sandbox.ok("tag data again --relabels elsewhere").contains(&fingerprint));
    sandbox.fails("export data --format release -o release", "not an empty folder");
}

#[test]
fn a_release_credits_each_person_by_their_whole_name() {
    let sandbox = Sandbox::small();
    sandbox.ok("relabel data 1/120 l-spike --annotator Lee,~Ana");
    sandbox.ok("relabel data 1/100 l-spike --annotator Bob");
    sandbox.ok("export data --format release -o release");
    assert!(sandbox.read("release/README.md").contains("recorded by Bob; Lee, Ana."));
}

#[test]
fn undoing_an_answer_to_copy_the_others_is_no_agreement() {
    let sandbox = Sandbox::small();
    sandbox.ok("assign data ana bob --overlap 100");
    for (person, command) in [
        ("ana", "relabel data 1/120 l-pass"),
        ("bob", "relabel data 1/120 l-spike"),
        ("bob", "undo data"),
        ("bob", "relabel data 1/120 l-pass"),
    ] {
        sandbox.ok(&format!("{command} --annotator {person}"));
    }
    // A slip that is put right before the other's answer is there does not count.
    for (person, command) in [
        ("bob", "relabel data 4/100 l_set"),
        ("bob", "undo data"),
        ("bob", "relabel data 4/100 r_set"),
        ("ana", "relabel data 4/100 r_set"),
    ] {
        sandbox.ok(&format!("{command} --annotator {person}"));
    }
    let pair = &sandbox.json("agreement data --json")["pairs"][0];
    assert_eq!((&pair["clips"], &pair["agreement"]), (&2.into(), &0.5.into()));
}

#[test]
fn a_hidden_answer_is_given_away_by_no_version_curve_or_audit() {
    let sandbox = Sandbox::small();
    write_predictions(&sandbox, "model.csv", |_, _| 0);
    sandbox.ok("unsure data 1/120 --annotator ana");
    sandbox.ok("tag data v1");
    sandbox.ok("assign data ana bob --overlap 100");
    let first = sandbox.json("audit data --json")["next"][0].as_str().unwrap().to_owned();
    sandbox.ok(&format!("exclude data {first} --audit 1 --annotator ana"));
    sandbox.ok("relabel data 4/100 l-pass --annotator ana");
    sandbox.write("fixes.csv", "video,clip,label\n1,120,r_set\n");
    sandbox.ok("import data fixes.csv --overwrite");

    assert!(sandbox.ok("diff data original v1 --annotator bob").starts_with("No clip differs"));
    sandbox.fails("revert data --to v1 --annotator bob", "hidden from you");
    let checked = |person: &str| sandbox.json(&format!("audit data --json --annotator {person}"))["checked"].clone();
    let names_it = |person: &str| sandbox.ok(&format!("curve data model.csv --annotator {person}")).contains("4/100");
    assert_eq!(["ana", "bob"].map(|person| (checked(person), names_it(person))), [(1.into(), true), (0.into(), false)]);
}

#[test]
fn an_audit_and_a_restore_hold_whoever_came_first() {
    for [fixer, checker] in [["ana", "zed"], ["zed", "ana"]] {
        let sandbox = Sandbox::small();
        let first = sandbox.json("audit data --json")["next"][0].as_str().unwrap().to_owned();
        for person in [fixer, checker] {
            sandbox.ok(&format!("relabel data {first} r_winpoint --audit 1 --annotator {person}"));
        }
        assert_eq!(sandbox.json("audit data --json")["wrong"], 1);
    }
    let sandbox = Sandbox::small();
    sandbox.ok("exclude data 1/120");
    let id = &sandbox.ok("log data")[..16];
    for person in ["bob", "cleo"] {
        Folder::copy_files(&sandbox.path("data/relabels"), &sandbox.path(person)).unwrap();
        sandbox.ok(&format!("revert data {id} --annotator {person} --relabels {person}"));
    }
    ["bob", "cleo"]
        .into_iter()
        .for_each(|person| Folder::copy_files(&sandbox.path(person), &sandbox.path("data/relabels")).unwrap());
    sandbox.ok(&format!("revert data {id}"));
    assert_eq!(sandbox.exported("", "1/120", "status"), "excluded");
}

//! Import and export.

use proptest::prelude::*;
use sideout::relabel::{ImportPlan, Intent, Origin, Source, Verdict, write_csv};

use crate::support::{BOXES, Sandbox, contents, seeded};

#[test]
fn a_corrected_folder_relabels_excludes_and_skips_as_one_action() {
    let sandbox = Sandbox::small();
    sandbox
        .write("fixed/1/annotations_corrected.txt", "100.jpg r_spike\n120.jpg l-pass\n160.jpg l_set\n777.jpg l_set\n");
    let summary = "1 clip relabeled, 1 excluded, 2 already so, 1 skipped as not in this dataset";
    let preview = sandbox.ok("import data fixed --dry-run");
    assert!(
        preview.starts_with("1/120: Left set → Left pass (First touch)\n1/190: Excluded (Camera change)\n")
            && preview.contains(summary),
        "{preview}"
    );
    assert!(!sandbox.path("data/relabels").exists());

    assert!(sandbox.ok("import data fixed").contains(summary));
    assert_eq!(
        ["1/100", "1/120", "1/190", "4/100"].map(|clip| sandbox.exported("", clip, "status")),
        ["unreviewed", "relabeled", "excluded", "unreviewed"]
    );
    let once = contents(&sandbox.path("data/relabels"));
    sandbox.ok("import data fixed");
    assert!(contents(&sandbox.path("data/relabels")) == once);
    sandbox.ok("undo data");
    assert_eq!(sandbox.ok("export data"), sandbox.ok("export data --at original"));
}

#[test]
fn a_bad_line_in_a_corrected_folder_is_not_taken_for_an_exclusion() {
    let sandbox = Sandbox::small();
    sandbox.write("fixed/1/annotations_corrected.txt", "100.jpg r_spike\n120.jpg l-pas\n");
    sandbox.fails("import data fixed", "annotations_corrected.txt:2");
    sandbox.fails("import data data", "found no <video>/annotations_corrected.txt");
    assert!(!sandbox.path("data/relabels").exists());
}

#[test]
fn rows_against_a_decision_are_listed_and_skipped_unless_overwritten() {
    let sandbox = Sandbox::small();
    sandbox.ok("relabel data 1/120 l_set --annotator ana");
    sandbox.ok("exclude data 1/160 --annotator ana");
    sandbox.ok("relabel data 4/100 r_set --annotator ana");
    sandbox.ok("unsure data 4/100 --annotator ana");
    sandbox.write("fixes.csv", "video,clip,label\n1,120,l-pass\n1,160,l_set\n1,190,l_set\n4,100,r-pass\n");
    let labels = || ["1/120", "1/160", "1/190"].map(|clip| sandbox.exported("", clip, "label,status"));
    let report = sandbox.ok("import data fixes.csv");
    assert!(report.contains("Skipped 1/120: ana decided Left set; the source says Left pass"), "{report}");
    assert_eq!(labels(), ["l_set,confirmed", "l_set,excluded", "l_set,relabeled"]);
    assert!(report.contains("Skipped 4/100"), "{report}");
    sandbox.ok("import data fixes.csv --overwrite");
    assert_eq!(labels(), ["l-pass,relabeled", "l_set,confirmed", "l_set,relabeled"]);
}

#[test]
fn unreviewed_rows_of_an_old_export_do_not_take_back_later_decisions() {
    let sandbox = Sandbox::small();
    let old = sandbox.ok("export data");
    sandbox.write("old.csv", old.replace("4,100,test,r-pass,r-pass", "4,100,test,r-pass,r_set"));
    sandbox.ok("relabel data 1/120 l-pass");
    sandbox.ok("import data old.csv --overwrite");
    assert_eq!(["1/120", "4/100"].map(|clip| sandbox.exported("", clip, "label")), ["l-pass", "r_set"]);
}

#[test]
fn a_csv_reads_the_same_however_it_was_saved() {
    for text in [
        "video,clip,label\n1,120,l-pass\n",
        "\u{feff}Video;Clip;Label\r\n1;120.jpg;Left pass\r\n",
        "My fixes, January\n\n,,\nlabel,extra,clip,video\nL_PASS,x,120.0,1.0\n,,,\n",
        "sep=;\n\"video\";\"clip\";\"label\"\n1;120,0; l-pass \n1;120;l-pass",
        "video\tclip\tlabel\n01\t120\tl-pass\n",
    ] {
        let sandbox = Sandbox::small();
        sandbox.write("fixes.csv", text);
        assert_eq!(sandbox.ok("import data fixes.csv"), "Imported: 1 clip relabeled, 0 excluded\n", "{text:?}");
        assert_eq!(sandbox.exported("", "1/120", "label"), "l-pass");
    }
}

#[test]
fn an_unclear_csv_is_refused_with_the_line_and_the_cause() {
    for (text, expected) in [
        ("video,clip,label\r\n1,120,l-pass\r\n\r\n1,120,l_set\r\n", "fixes.csv:4: line 2 says something else"),
        ("video,clip,label\n1,120,6\n", "fixes.csv:2: class numbers are ambiguous"),
        ("video,clip,label\n1,120,\n", "fixes.csv:2: 1/120 has no label"),
        ("video,clip,label\n1,20.525,l-pass\n", "fixes.csv:2: \"20.525\" is not a clip number"),
        ("video,clip,label,note\n1,120,l-pass,\"open\n1,160,l-pass,x\n", "fixes.csv:2: a quotation mark"),
        ("video,clip,label,label\n1,120,l-pass,l_set\n", "two columns are called label"),
        ("clip,label\n120,l-pass\n", "no header row with the columns video, clip, label"),
    ] {
        let sandbox = Sandbox::small();
        sandbox.write("fixes.csv", text);
        sandbox.fails("import data fixes.csv", expected);
    }
}

#[test]
fn annotation_files_keep_the_datasets_lines_and_leave_out_excluded_clips() {
    let sandbox = Sandbox::small();
    sandbox.ok("relabel data 1/120 l-pass");
    sandbox.ok("exclude data 1/190");
    sandbox.ok("export data --format annotations -o out");
    let expected = format!("160.jpg l_set {BOXES}\n100.jpg r_spike {BOXES}\n120.jpg l-pass {BOXES}\n");
    assert_eq!(sandbox.read("out/1/annotations_corrected.txt"), expected);
    assert_eq!(sandbox.json("check out --json")["clips"], 5);
}

#[test]
fn an_export_never_lands_on_the_dataset_or_a_relabel_file() {
    let sandbox = Sandbox::small();
    sandbox.ok("relabel data 1/120 l-pass");
    let before = contents(&sandbox.path("data"));
    sandbox.fails("export data -o data/1/annotations.txt", "never written");
    sandbox.fails("export data -o new/../data/1/100/100.jpg", "never written");
    sandbox.fails("export data --format annotations -o data", "never written");
    sandbox.fails(&format!("export data -o {}", sandbox.relabel_file("data/relabels").display()), "relabel file");
    assert!(contents(&sandbox.path("data")) == before);

    sandbox.write("theirs/1/annotations_corrected.txt", "100.jpg l_set\n");
    sandbox.fails("export data --format annotations -o theirs", "that Sideout did not export");
    (0..2).for_each(|_| _ = sandbox.ok("export data --format annotations -o ours"));
}

#[test]
fn an_unreadable_line_is_not_exported_as_an_exclusion() {
    let sandbox = Sandbox::small();
    sandbox.write("data/4/annotations.txt", "100.jpg r-pas\n");
    sandbox.fails("export data --format annotations -o out", "would be left out");
}

#[test]
fn text_that_looks_like_a_formula_stays_text() {
    let sandbox = Sandbox::small();
    sandbox.ok("exclude data 1/120 --note =1+1 --annotator @me");
    assert_eq!(sandbox.exported("", "1/120", "annotator,note"), "'@me,'=1+1");
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn sideouts_own_csv_comes_back_whole_and_only_once(
        answers in prop::collection::vec((0..6_usize, 0..11_usize, prop::option::of(0..7_usize), "['=+a,;\"é\n ]{0,6}"), 1..10),
    ) {
        let sandbox = Sandbox::small();
        let mut ana = sandbox.open_apart("ana");
        for (clip, answer, rule, note) in answers {
            let intent = match ana.profile().labels().nth(answer) {
                Some(label) => Intent::label(clip, label),
                None => Intent::new(clip, [Verdict::Exclude, Verdict::Unsure, Verdict::Note][answer - 8]),
            };
            let intent = Intent { rule: rule.and_then(|rule| ana.profile().rules().nth(rule)), note: Some(note), ..intent };
            ana.commit(|ana| ana.decide(vec![intent.clone()], Origin::Review)).unwrap();
        }
        write_csv(&ana.version("current").unwrap(), &sandbox.path("ana.csv")).unwrap();

        let mut bob = sandbox.open_apart("bob");
        let source = Source::read(&sandbox.path("ana.csv"), bob.dataset()).unwrap();
        let changes = ImportPlan::new(&source, bob.dataset(), bob.labels(), false).changes;
        if !changes.is_empty() {
            bob.commit(|bob| bob.decide(changes.clone(), Origin::Import)).unwrap();
        }
        for (hers, his) in ana.labels().iter().zip(bob.labels().iter()) {
            prop_assert_eq!((hers.label, hers.status, hers.rule, &hers.note), (his.label, his.status, his.rule, &his.note));
        }
        for workspace in [ana, bob] {
            prop_assert_eq!(ImportPlan::new(&source, workspace.dataset(), workspace.labels(), true).changes, []);
        }
    }
}

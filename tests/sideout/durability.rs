//! Nothing that was acknowledged is lost, and nothing damaged passes unnoticed.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use sideout::relabel::{Intent, Origin, Status, Verdict};
use sideout::train::{DeviceChoice, Preset, Request};
use sideout::workspace::{Job, Waker};

use crate::support::{Sandbox, answer, contents, standing};

/// A file with one decision and then an import of two.
fn with_two_actions() -> Sandbox {
    let sandbox = Sandbox::small();
    sandbox.ok("relabel data 1/120 l-pass --annotator ana --note é");
    sandbox.write("fixes.csv", "video,clip,label\n1,160,l-pass\n1,190,l-pass\n");
    sandbox.ok("import data fixes.csv --annotator ana");
    sandbox
}

#[test]
fn a_file_cut_at_any_byte_keeps_its_whole_actions_and_can_be_added_to() {
    let sandbox = with_two_actions();
    let file = sandbox.relabel_file("data/relabels");
    let bytes = fs::read(&file).unwrap();
    let line_ends: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at] == b'\n').collect();
    for length in 0..=bytes.len() {
        fs::write(&file, &bytes[..length]).unwrap();
        let whole = usize::from(length >= line_ends[1]) + 2 * usize::from(length >= line_ends[3]);
        let mut workspace = sandbox.open("ana");
        assert_eq!((workspace.labels().count(Status::Relabeled), workspace.problems()), (whole, vec![]), "at {length}");
        answer(&mut workspace, "4/100", "r_set");
        let reopened = sandbox.open("ana");
        assert_eq!(
            (reopened.labels().count(Status::Relabeled), reopened.problems()),
            (whole + 1, vec![]),
            "at {length}"
        );
    }
}

#[test]
fn someone_elses_unfinished_tail_is_left_alone_and_read_when_the_rest_arrives() {
    let sandbox = with_two_actions();
    let file = sandbox.relabel_file("data/relabels");
    let bytes = fs::read(&file).unwrap();
    let arrived = &bytes[..bytes.len() - 30];
    fs::write(&file, arrived).unwrap();
    let mut bob = sandbox.open("bob");
    answer(&mut bob, "4/100", "r_set");
    assert_eq!((standing(&bob, "1/160").as_str(), &fs::read(&file).unwrap()[..]), ("l_set unreviewed", arrived));

    fs::write(&file, &bytes).unwrap();
    let deadline = Instant::now() + Duration::from_secs(30);
    while standing(&bob, "1/160") != "l-pass relabeled" {
        assert!(bob.poll().is_none() && Instant::now() < deadline);
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn damage_is_reported_with_its_line_never_rewritten_and_stops_exports() {
    for line in 2..=4 {
        let sandbox = with_two_actions();
        let file = sandbox.relabel_file("data/relabels");
        let text = fs::read_to_string(&file).unwrap();
        let damaged = text.replace(text.lines().nth(line - 1).unwrap(), "<<<<<<< HEAD");
        fs::write(&file, &damaged).unwrap();
        sandbox.fails("export data", &format!(".jsonl:{line}: this is not an event"));
        sandbox.fails("tag data v1", "cannot be read");
        sandbox.ok("exclude data 4/100 --annotator ana");
        assert!(fs::read_to_string(&file).unwrap().starts_with(&damaged));
        assert_eq!(sandbox.open("ana").labels().count(Status::Relabeled), if line == 2 { 2 } else { 1 });
    }
}

#[test]
fn a_newer_format_or_another_sports_file_is_refused_untouched() {
    for (from, to, expected) in
        [("\"version\":1", "\"version\":2", "a newer Sideout"), ("volleyball", "basketball", "\"basketball\" dataset")]
    {
        let sandbox = with_two_actions();
        let file = sandbox.relabel_file("data/relabels");
        let text = fs::read_to_string(&file).unwrap().replace(from, to) + "{\"unfinished";
        fs::write(&file, &text).unwrap();
        sandbox.fails("exclude data 4/100 --annotator ana", expected);
        sandbox.fails("export data", expected);
        assert_eq!(fs::read_to_string(&file).unwrap(), text);
    }
}

#[test]
fn processes_writing_as_one_annotator_all_succeed_and_each_undo_goes_further_back() {
    let sandbox = Sandbox::small();
    let clips = ["1/100", "1/120", "1/160", "1/190", "4/100", "4/900"];
    let at_once = |commands: [String; 6]| {
        let children = commands.map(|command| sandbox.command(&command).stdout(Stdio::null()).spawn().unwrap());
        assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
        sandbox.open("reader").labels().count(Status::Excluded)
    };
    assert_eq!(at_once(clips.map(|clip| format!("exclude data {clip}"))), 6);
    assert!(sandbox.relabel_file("data/relabels").is_file());
    assert_eq!(at_once(clips.map(|_| "undo data".into())), 0);
    sandbox.write("fixes.csv", "video,clip,label,status\n1,100,,excluded\n");
    assert_eq!(at_once(clips.map(|_| "import data fixes.csv".into())), 1);
}

#[test]
fn a_failed_write_takes_back_everything_built_on_it() {
    let sandbox = Sandbox::small();
    let mut workspace = sandbox.open("ana");
    sandbox.write("data/relabels", "a file where the folder should go");
    for clip in 0..3 {
        workspace.record(workspace.decide(vec![Intent::new(clip, Verdict::Exclude)], Origin::Review).unwrap());
    }
    assert_eq!(workspace.labels().count(Status::Excluded), 3);
    assert_eq!(workspace.wait_until_saved().unwrap().actions.len(), 3);
    assert_eq!(workspace.labels().count(Status::Excluded), 0);

    fs::remove_file(sandbox.path("data/relabels")).unwrap();
    answer(&mut workspace, "4/900", "exclude");
    assert_eq!(sandbox.ok("log data").lines().count(), 1);
}

#[test]
fn a_dataset_that_moves_while_open_is_not_made_anew() {
    let sandbox = Sandbox::small();
    let mut workspace = sandbox.open("ana");
    fs::rename(sandbox.path("data"), sandbox.path("moved")).unwrap();
    let error = workspace
        .commit(|workspace| workspace.decide(vec![Intent::new(0, Verdict::Exclude)], Origin::Review))
        .unwrap_err();
    assert!(error.to_string().contains("moved or removed") && !sandbox.path("data").exists());
}

#[test]
fn a_relabel_folder_that_vanishes_is_not_taken_for_an_empty_one() {
    let sandbox = with_two_actions();
    let mut workspace = sandbox.open("ana");
    fs::rename(sandbox.path("data/relabels"), sandbox.path("unmounted")).unwrap();
    assert!(workspace.commit(|workspace| workspace.undo()).is_err());
    assert_eq!(workspace.labels().count(Status::Relabeled), 3);
    assert!(workspace.version("current").unwrap_err().to_string().contains("moved or removed"));
}

#[cfg(unix)]
#[test]
fn a_full_disk_is_a_clear_error_that_leaves_everything_as_it_was() {
    let sandbox = with_two_actions();
    sandbox.ok("export data -o labels.csv");
    sandbox.ok("export data --format annotations -o corrected");
    let kept = |sandbox: &Sandbox| contents(&sandbox.path(""));
    let before = kept(&sandbox);
    // The first limit lets a long note be written in part.
    for (blocks, command) in [
        (4, format!("relabel data 4/100 l_set --annotator ana --note {}", "n".repeat(9000))),
        (0, "export data --at original -o labels.csv".into()),
        (0, "export data --at original --format annotations -o corrected".into()),
        (0, "export data --format release -o release".into()),
        (0, "train data --model formation --epochs 1 --device cpu -o run".into()),
    ] {
        let outcome = sandbox.run_after(&format!("trap '' XFSZ; ulimit -f {blocks}"), &command);
        assert!(
            outcome.code == 1 && outcome.err.contains("could not") && outcome.err.contains("File too large"),
            "{}",
            outcome.err
        );
        assert!(kept(&sandbox) == before, "{command}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_read_only_folder_is_a_clear_error_that_names_the_way_out() {
    let sandbox = Sandbox::small();
    // Not even root can make anything there.
    sandbox.fails("exclude data 1/100 --relabels /sys/relabels", "pass --relabels DIR");
    sandbox.fails("export data -o /sys/labels.csv", "/sys/labels.csv: could not be written");
    sandbox.fails("train data --model formation -o /sys/run", "/sys/run: could not be written");
}

#[test]
fn another_datasets_decisions_are_recognised_and_never_exported() {
    let (sandbox, lines) = (Sandbox::empty(), |label: &dyn Fn(u32) -> &'static str, clips: std::ops::Range<u32>| {
        String::from_iter(clips.map(|clip| format!("{clip}.jpg {}\n", label(clip))))
    });
    sandbox.write("theirs/1/annotations.txt", lines(&|_| "l_set", 0..12));
    sandbox.write("theirs/1/annotations_corrected.txt", lines(&|_| "l-pass", 0..12));
    sandbox.ok("import theirs theirs");
    // The same clip numbers, and by chance the same label on one.
    sandbox.write("data/1/annotations.txt", lines(&|clip| if clip == 0 { "l_set" } else { "r_spike" }, 0..12));
    sandbox.fails("export data --relabels theirs/relabels", "another dataset's: 11 of its 12 decisions");

    sandbox.write("data/1/annotations.txt", lines(&|_| "l_set", 20..32));
    let report = sandbox.ok("check data --relabels theirs/relabels");
    assert!(
        report.contains("may be another's")
            && report.contains("decisions on 12 clips that this dataset lacks are kept"),
        "{report}"
    );
}

#[test]
fn the_names_of_versions_and_runs_cannot_leave_their_folders() {
    let sandbox = Sandbox::small();
    sandbox.ok("tag data ../../v1");
    sandbox.ok("compare data --model formation --epochs 1 --seeds 1 --at ../../v1 --device cpu");
    let mut workspace = sandbox.open("ana");
    let mut request = Request::new(Preset::Formation, workspace.profile());
    request.config.set_epochs(1);
    workspace.start_training("../../run", request, DeviceChoice::Cpu).unwrap();
    assert_eq!(workspace.run_jobs()[0].folder.parent(), Some(&*sandbox.path("home/runs")));
    assert!(contents(&sandbox.path("")).keys().all(|file| file.starts_with("home") || file.starts_with("data")));
    assert!(sandbox.relabel_file("data/relabels").is_file());
}

#[test]
fn a_panic_in_a_job_is_its_error() {
    let waker: Waker = std::sync::Arc::new(|| {});
    let job = Job::<()>::spawn("Training", &waker, |_| panic!("can't allocate buffer of size 1 GiB"));
    assert!(job.wait().unwrap_err().to_string().ends_with("1 GiB; try a smaller micro_batch, or the CPU"));
}

#[test]
fn only_what_a_stopped_export_added_is_cleared_away() {
    let sandbox = Sandbox::small();
    let stop_an_export = || {
        sandbox.write("out/annotations/old-ball.txt", "1 2");
        sandbox
            .write("out/HALF-WRITTEN.txt", "It was adding these:\nannotations/old-ball.txt\nlabels.csv\n../mine.txt\n");
    };
    sandbox.write("mine.txt", "Kept");
    stop_an_export();
    sandbox.ok("export data --format release -o out");
    assert!(!sandbox.path("out/annotations/old-ball.txt").exists() && sandbox.path("mine.txt").exists());

    fs::remove_dir_all(sandbox.path("out")).unwrap();
    stop_an_export();
    sandbox.write("out/README.md", "My own");
    sandbox.fails("export data --format release -o out", "empty");
    sandbox.fails("train data --model formation -o out", "not an empty folder");
    assert_eq!(sandbox.read("out/README.md"), "My own");
}

//! Changes to players and the ball, and all that follows them.

use sideout::dataset::demo::DemoFrames;
use sideout::relabel::{Folder, Status};
use sideout::workspace::Workspace;

use crate::pixels::with_key_frames;
use crate::scoring::{open_run, poll_until};
use crate::support::{Sandbox, TINY, amend, contents, csv_rows, index, state};

const FIRST: &str = "100,300,50,120";
const SECOND: &str = "900,310,60,130";

fn players(sandbox: &Sandbox, options: &str, clip: &str) -> Vec<String> {
    let rows = csv_rows(&sandbox.ok(format!("export data --format players {options}").trim()));
    let own = rows.iter().filter(|row| format!("{}/{}", row["video"], row["clip"]) == clip);
    own.map(|row| ["x", "width", "action", "team", "edited"].map(|column| row[column].as_str()).join(",")).collect()
}

#[test]
fn edits_are_exported_in_the_datasets_own_formats_and_undone_like_any_action() {
    let sandbox = Sandbox::small();
    sandbox.write("data/volleyball_ball_annotation/1/120.txt", "640 200\n".repeat(41));
    let (before, mut ana) = (contents(&sandbox.path("data")), sandbox.open("ana"));
    ana.commit(|ana| ana.tag("before")).unwrap();
    amend(&mut ana, "1/120", &[(&format!("box:{FIRST}"), "110,290,55,125")]);
    amend(&mut ana, "1/120", &[(&format!("action:{FIRST}"), "digging"), (&format!("team:{FIRST}"), "right")]);
    amend(&mut ana, "1/120", &[(&format!("box:{SECOND}"), "none")]);
    amend(&mut ana, "1/120", &[("box:new-1", "700,300,40,100"), ("action:new-1", "blocking")]);
    amend(&mut ana, "1/120", &[("ball:-20", "none"), ("ball:0", "650,180")]);

    assert_eq!(players(&sandbox, "", "1/120"), ["110,55,digging,right,box action team", "700,40,blocking,right,added"]);
    assert_eq!(players(&sandbox, "--at before", "1/120"), ["100,50,standing,left,", "900,60,setting,right,"]);
    sandbox.ok("export data --format annotations -o out");
    assert!(
        sandbox
            .read("out/1/annotations_corrected.txt")
            .contains("120.jpg l_set 110 290 55 125 digging 700 300 40 100 blocking")
    );
    let ball = sandbox.read("out/volleyball_ball_annotation/1/120.txt");
    let ball = Vec::from_iter(ball.lines());
    assert_eq!((ball.len(), ball[0], ball[1], ball[20]), (41, "0 0", "640 200", "650 180"));
    assert!(sandbox.ok("diff data before").contains("Ball in the key frame at 650, 180"));

    ana.commit(Workspace::undo).unwrap();
    sandbox.ok("export data --format annotations -o out");
    assert!(!sandbox.path("out/volleyball_ball_annotation/1/120.txt").exists());
    ana.commit(|ana| ana.go_back_to("before")).unwrap();
    assert_eq!(ana.version("current").unwrap().fingerprint, ana.version("original").unwrap().fingerprint);
    let mut after = contents(&sandbox.path("data"));
    after.retain(|path, _| !path.starts_with("relabels"));
    assert!(before == after);
}

#[test]
fn an_edit_to_one_player_changes_no_others_team() {
    let sandbox = Sandbox::demo(3, 2, DemoFrames::None);
    let mut ana = sandbox.open("ana");
    let teams = |ana: &Workspace| ana.dataset().teams(&ana.dataset().clips()[0])[1..].to_vec();
    let (before, clip) = (teams(&ana), ana.dataset().clips()[0].clone());
    for x in [0, 1230] {
        amend(
            &mut ana,
            &clip.id.to_string(),
            &[(&format!("box:{}", clip.players[0].bounds), &format!("{x},300,50,120"))],
        );
        assert_eq!(teams(&ana), before);
    }
}

#[test]
fn only_edits_of_the_same_part_are_disputed() {
    let sandbox = Sandbox::small();
    let (mut ana, mut bob) = (sandbox.open_apart("ana"), sandbox.open_apart("bob"));
    amend(&mut ana, "1/120", &[(&format!("action:{FIRST}"), "digging"), (&format!("box:{SECOND}"), "905,310,60,130")]);
    amend(&mut bob, "1/120", &[(&format!("action:{FIRST}"), "falling"), (&format!("action:{SECOND}"), "spiking")]);
    for person in ["ana", "bob"] {
        Folder::copy_files(&sandbox.path(person), &sandbox.path("data/relabels")).unwrap();
    }
    let mut cleo = sandbox.open("cleo");
    assert_eq!(state(&cleo, "1/120").status, Status::Disputed);
    assert_eq!(players(&sandbox, "", "1/120"), ["100,50,standing,left,", "905,60,spiking,right,box action"]);
    sandbox.ok("exclude data 1/120 --annotator dan");
    assert_eq!(sandbox.exported("", "1/120", "status,annotator"), "excluded,dan");
    sandbox.ok("undo data --annotator dan");
    let bobs = cleo.positions(index(&cleo, "1/120")).remove(1);
    cleo.commit(|cleo| cleo.settle(&bobs, Vec::new())).unwrap();
    assert_eq!(
        (state(&cleo, "1/120").status, players(&sandbox, "", "1/120")[0].as_str()),
        (Status::Unreviewed, "100,50,falling,left,action")
    );
}

#[test]
fn the_evidence_for_suspects_follows_an_edited_action() {
    let sandbox = Sandbox::rally();
    let score = |options: &str| {
        let rows = csv_rows(&sandbox.ok(format!("suspects data --quick {options}").trim()));
        rows.iter().find(|row| row["clip"] == "250").unwrap()["score"].parse::<f64>().unwrap()
    };
    let mut ana = sandbox.open("ana");
    ana.start_queue();
    amend(&mut ana, "1/250", &[("action:580,300,50,120", "digging")]);
    let (before, after) = (score("--relabels none"), score(""));
    assert!(after > 5.0 * before, "{before} and {after}");
    while ana.is_working() {
        assert!(ana.poll().is_none());
    }
    assert!((ana.queue().unwrap().suspects()[index(&ana, "1/250")].score - after).abs() < 1e-3);
}

/// Moves the box of a clip's first player far away.
fn move_a_player(workspace: &mut Workspace, clip: usize) {
    let clip = workspace.dataset().clips()[clip].clone();
    amend(workspace, &clip.id.to_string(), &[(&format!("box:{}", clip.players[0].bounds), "600,20,90,60")]);
}

#[test]
fn training_and_open_runs_follow_an_edited_box() {
    let sandbox = Sandbox::demo(3, 8, DemoFrames::None);
    let train = |version: &str, run: &str| {
        sandbox.ok(&format!("train data --model decompl-coords --epochs 1 --at {version} -o {run}"));
        std::fs::read(sandbox.path(format!("{run}/weights.safetensors"))).unwrap()
    };
    let (first, mut ana) = (train("current", "first"), sandbox.open("ana"));
    open_run(&mut ana, &sandbox, "first");
    let rows = |ana: &Workspace| Vec::from_iter(ana.runs()[0].run.predictions.rows().map(|row| row.unwrap().to_vec()));
    let (before, clip) = (rows(&ana), ana.dataset().video_range(1).start);
    move_a_player(&mut ana, clip);
    poll_until(&mut ana, |ana| ana.refreshing().is_none());
    let after = rows(&ana);
    let differs = |&clip: &usize| before[clip].iter().zip(&after[clip]).any(|(a, b)| (a - b).abs() > 1e-4);
    assert_eq!(Vec::from_iter((0..before.len()).filter(differs)), [clip]);
    assert!(train("current", "edited") != first && train("original", "again") == first);

    std::fs::remove_dir_all(sandbox.path("first")).unwrap();
    let tested = ana.dataset().video_range(4).start;
    move_a_player(&mut ana, tested);
    while ana.refreshing().is_some() {
        ana.poll();
    }
    assert_eq!(ana.runs()[0].score.outdated, 1);
    let table = sandbox.ok("compare data edited edited");
    assert!(table.contains("The players of 1 clip have been edited") && !table.contains("Seeds"), "{table}");
}

#[test]
fn the_feature_cache_follows_an_edited_box() {
    let sandbox = with_key_frames(4);
    let (fill, mut ana) = (|| sandbox.ok(&format!("features data {TINY}")), sandbox.open("ana"));
    fill();
    move_a_player(&mut ana, 0);
    assert!(fill().contains("12 clips, of which 11 were"));
    ana.commit(Workspace::undo).unwrap();
    assert!(fill().contains("12 clips, of which 12 were"));
}

#[test]
fn a_clips_nearest_is_its_twin() {
    let sandbox = Sandbox::demo(3, 8, DemoFrames::None);
    std::fs::remove_dir_all(sandbox.path("data/volleyball_tracking_annotation")).unwrap();
    let annotations = sandbox.read("data/videos/1/annotations.txt");
    let (frame, rest) = annotations.lines().next().unwrap().split_once(".jpg").unwrap();
    sandbox.write("data/videos/1/annotations.txt", format!("{annotations}99999.jpg{rest}\n"));
    sandbox.ok("train data --model decompl-coords --epochs 2 -o run");
    let rows = csv_rows(&sandbox.ok(&format!("similar data run 1/{frame} --count 3")));
    let similarity = |row: usize| rows[row]["similarity"].parse::<f32>().unwrap();
    assert_eq!((rows.len(), rows[0]["clip"].as_str()), (3, "99999"));
    assert!(similarity(0) > 0.9999 && similarity(1) < 0.9999 && similarity(2) <= similarity(1));
}

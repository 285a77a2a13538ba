//! Reading datasets as people have them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::vec2;
use proptest::prelude::*;
use sideout::dataset::demo::DemoFrames;
use sideout::dataset::{Dataset, Side, Split};
use sideout::workspace::{Loader, Waker, Want};

use crate::support::{BOXES, Sandbox, seeded};

fn open(sandbox: &Sandbox, folder: &str) -> Dataset {
    Dataset::open(&sandbox.path(folder)).unwrap()
}

fn ids(dataset: &Dataset) -> Vec<String> {
    dataset.clips().iter().map(|clip| clip.id.to_string()).collect()
}

#[test]
fn all_three_layouts_open_from_the_root_or_the_videos_folder() {
    for videos in ["", "videos", "volleyball_/videos"] {
        let sandbox = Sandbox::empty();
        sandbox.write(sandbox.path("data").join(videos).join("7/annotations.txt"), format!("50.jpg l_set {BOXES}"));
        sandbox.write("data/volleyball_ball_annotation/7/50.txt", "5 6\n");
        sandbox.write("data/__MACOSX/7/.DS_Store", "");
        for folder in ["data".to_owned(), format!("data/{videos}")] {
            let dataset = open(&sandbox, &folder);
            assert_eq!((ids(&dataset), dataset.problems()), (vec!["7/50".to_owned()], &[][..]));
            assert_eq!(dataset.media(&dataset.clips()[0]).ball.at(-20), Some(vec2(5.0, 6.0)), "{folder}");
        }
    }
}

#[test]
fn a_folder_too_high_or_too_low_gets_directions() {
    let sandbox = Sandbox::small();
    sandbox.fails("check .", "there is one inside it");
    sandbox.fails("check data/1", "open the folder that holds the videos");
    sandbox.fails("check data/1/annotations.txt", "a dataset is a folder");
}

#[test]
fn corrected_files_are_the_dataset_only_where_there_are_no_others() {
    let sandbox = Sandbox::empty();
    let label = |dataset: &Dataset| dataset.profile().class(dataset.clips()[0].label).id.clone();
    sandbox.write("data/3/annotations_corrected.txt", "50.jpg l-pass\n");
    let alone = open(&sandbox, "data");
    assert_eq!((label(&alone).as_str(), alone.has_corrections()), ("l-pass", false));
    sandbox.write("data/3/annotations.txt", "50.jpg l_set\n");
    let beside = open(&sandbox, "data");
    assert_eq!((label(&beside).as_str(), beside.has_corrections()), ("l_set", true));
}

#[test]
fn bad_lines_and_files_are_placed_and_do_not_stop_the_rest() {
    let sandbox = Sandbox::small();
    let lines = [
        "10.jpg l_set 1 2 3 4 standing ",
        "20.jpg l_serve",
        "",
        "30.jpg l_set 1 2 3 standing",
        "40.jpg l_set 1 2 nan 4 standing",
        "10.jpg r_set 1 2 3 4 standing",
        "50.jpg 3",
        "60.jpg r_set",
    ];
    sandbox.write("data/2/annotations.txt", lines.join("\n"));
    sandbox.write("data/9/10/10.jpg", "");
    let dataset = open(&sandbox, "data");
    assert_eq!(ids(&dataset)[4..], ["2/10", "2/60", "4/100", "4/900"]);
    let problems: Vec<_> = dataset.problems().iter().map(ToString::to_string).collect();
    assert_eq!(problems.len(), 6, "{problems:#?}");
    for expected in [
        "annotations.txt:2: \"l_serve\" is not a label",
        "annotations.txt:4: player 1 is cut short",
        "annotations.txt:5: player 1: \"nan\" is not a pixel",
        "annotations.txt:6: line 1 says something else about clip 10",
        "annotations.txt:7: class numbers are ambiguous",
    ] {
        assert!(problems.iter().any(|problem| problem.contains(expected)), "{expected} in {problems:#?}");
    }
    assert!(dataset.problems()[5].file.ends_with("9/annotations.txt"));
}

#[test]
fn annotations_read_the_same_however_they_were_saved() {
    let clean = format!("10.jpg l-pass {BOXES}\n20.jpg r_winpoint {BOXES}\n");
    let read = |bytes: &[u8]| {
        let sandbox = Sandbox::empty();
        sandbox.write("data/1/annotations.txt", bytes);
        let dataset = open(&sandbox, "data");
        assert_eq!(dataset.problems(), []);
        dataset.clips().iter().map(|clip| clip.annotation_line(clip.label, dataset.profile())).collect::<String>()
    };
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(&utf16), clean);
    for variant in [
        clean.replace('\n', " \r\n\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{clean}"),
        clean.replace(' ', "\t"),
        clean.to_uppercase(),
        clean.replace("l-pass", "Left pass").replace("r_winpoint", "Right win point"),
        clean.replace(".jpg", ".0").replace("l-pass", "l_pass"),
    ] {
        assert_eq!(read(variant.as_bytes()), clean, "{variant:?}");
    }
}

#[test]
fn the_ball_is_broken_where_it_is_out_of_sight_and_keeps_time_past_a_bad_line() {
    let sandbox = Sandbox::small();
    sandbox.write("data/volleyball_ball_annotation/1/100.txt", "1 1\n2 2\n0 0\n4 4\noops\n6 6\n");
    let dataset = open(&sandbox, "data");
    let media = dataset.media(&dataset.clips()[0]);
    let offsets: Vec<Vec<_>> =
        media.ball.stretches().iter().map(|stretch| stretch.iter().map(|seen| seen.0).collect()).collect();
    assert_eq!(offsets, [vec![-20, -19], vec![-17], vec![-15]]);
    assert_eq!(media.problems.iter().map(|problem| problem.line).collect::<Vec<_>>(), [Some(5)]);
}

#[test]
fn tracks_are_matched_by_overlap_and_lost_players_are_not_shown_as_current() {
    let sandbox = Sandbox::small();
    let rows = [
        "0 902 310 962 440 100 0 1 0 standing",
        "0 910 310 970 440 101 0 1 0 standing",
        "1 100 300 150 420 100 0 0 0 standing",
        "1 0 0 0 0 101 1 0 0 standing",
        "2 1200 300 1250 420 100 0 0 0 moving",
    ];
    sandbox.write("data/volleyball_tracking_annotation/1/100/100.txt", rows.join("\n"));
    let dataset = open(&sandbox, "data");
    let media = dataset.media(&dataset.clips()[0]);
    assert_eq!(media.tracks.iter().map(|track| track.player).collect::<Vec<_>>(), [Some(1), Some(0), None]);
    let sightings = media.sightings(&dataset.clips()[0], 1);
    let seen: Vec<_> = sightings
        .iter()
        .map(|seen| (seen.bounds.min.x, seen.age, seen.side, dataset.profile().action_name(seen.action)))
        .collect();
    assert_eq!(
        seen,
        [
            (910.0, 0, Some(Side::Right), "setting"),
            (100.0, 1, Some(Side::Left), "standing"),
            (1200.0, 1, Some(Side::Right), "moving")
        ]
    );
}

#[test]
fn frames_decide_the_size_and_cut_ones_are_found() {
    let sandbox = Sandbox::small();
    sandbox.write("data/2/annotations.txt", "5.jpg l_set");
    sandbox.write("data/1/100/101.jpg", "");
    image::RgbImage::new(64, 36).save(sandbox.path("data/1/100/100.jpg")).unwrap();
    let whole = std::fs::read(sandbox.path("data/1/100/100.jpg")).unwrap();
    sandbox.write("data/1/100/102.jpg", &whole[..whole.len() - 9]);
    let dataset = open(&sandbox, "data");
    assert_eq!([1, 2, 4].map(|video| dataset.frame_size(video).x), [64, 1920, 1280]);
    assert!(dataset.frame(dataset.clips()[0].id, 1).is_err());
    let survey = dataset.survey(&Default::default()).unwrap();
    let files: Vec<_> = survey.problems.iter().map(|problem| problem.file.file_name().unwrap()).collect();
    assert_eq!((survey.clips_with_frames, files), (1, vec!["101.jpg".as_ref(), "102.jpg".as_ref()]));
}

#[test]
fn rallies_and_splits_follow_the_profile() {
    let sandbox = Sandbox::small();
    sandbox.write("data/77/annotations.txt", "5.jpg l_set");
    let dataset = open(&sandbox, "data");
    assert_eq!([0, 3, 4, 5].map(|clip| dataset.rally(clip)), [0..4, 0..4, 4..5, 5..6]);
    assert_eq!([0, 4, 6].map(|clip| dataset.split(clip)), [Split::Train, Split::Test, Split::None]);
}

#[test]
fn the_frame_cache_stays_within_its_budget_and_keeps_what_is_most_urgent() {
    const FRAME: usize = 1280 * 720 * 4;
    let sandbox = Sandbox::demo(1, 2, DemoFrames::OnDemand);
    let waker: Waker = Arc::new(|| {});
    let loader = Loader::new(&Arc::new(open(&sandbox, "data")), 5 * FRAME, &waker, |image| image).unwrap();
    for clip in [0, 1, 0] {
        loader.want((-20..=20).map(|offset| Want::Frame(clip, offset)).collect());
        let deadline = Instant::now() + Duration::from_secs(60);
        while !(-20..-15).all(|offset| loader.frame(clip, offset).is_some()) {
            assert!(Instant::now() < deadline && loader.cached_bytes() <= 5 * FRAME);
            std::thread::sleep(Duration::from_millis(2));
        }
        assert_eq!(loader.cached_bytes(), 5 * FRAME);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn every_line_is_a_clip_or_a_problem(
        lines in prop::collection::vec(prop::collection::vec("l_set|standing|-?[0-9]{1,12}|1e40|[a-zé.]{1,4}", 0..12), 1..8),
    ) {
        let sandbox = Sandbox::empty();
        let text: String = lines.iter().enumerate().map(|(clip, words)| format!("{clip}.jpg {}\n", words.join(" "))).collect();
        sandbox.write("data/1/annotations.txt", &text);
        sandbox.write("data/volleyball_tracking_annotation/1/0/0.txt", &text);
        sandbox.write("data/volleyball_ball_annotation/1/0.txt", &text);
        let dataset = open(&sandbox, "data");
        prop_assert_eq!(dataset.clips().len() + dataset.problems().iter().filter(|problem| problem.line.is_some()).count(), lines.len());
        for clip in dataset.clips() {
            prop_assert!(dataset.media(clip).sightings(clip, 0).len() >= clip.players.len());
        }
    }
}

#[test]
fn decisions_made_on_the_videos_folder_stay_in_it_and_are_found_from_the_root() {
    let sandbox = Sandbox::empty();
    sandbox.write("data/videos/7/annotations.txt", "50.jpg l_set");
    sandbox.ok("relabel data/videos 7/50 l-pass");
    assert!(sandbox.relabel_file("data/videos/relabels").is_file());
    assert_eq!(sandbox.exported("", "7/50", "label"), "l-pass");
}

//! The demo match.

use sideout::dataset::demo::{DemoFrames, Recipe};
use sideout::dataset::{Dataset, Split};

use crate::support::{Sandbox, contents, csv_rows};

#[test]
fn a_seed_fixes_the_match() {
    let sandbox = Sandbox::empty();
    for (folder, seed) in [("a", 5), ("b", 5), ("c", 6)] {
        sandbox.ok(&format!("demo {folder} --videos 3 --clips 9 --seed {seed} --no-frames"));
    }
    assert!(contents(&sandbox.path("a")) == contents(&sandbox.path("b")));
    assert_ne!(sandbox.read("a/videos/1/annotations.txt"), sandbox.read("c/videos/1/annotations.txt"));
    sandbox.fails("demo a", "not an empty folder");
}

#[test]
fn three_videos_give_all_three_splits_and_more_than_the_profile_lists_are_fine() {
    let dataset = Dataset::open(&Sandbox::demo(3, 4, DemoFrames::None).path("data")).unwrap();
    assert!([Split::Train, Split::Val, Split::Test].into_iter().all(|split| dataset.has_clips_in(split)));
    let report = Sandbox::demo(57, 1, DemoFrames::None).json("check data --json");
    assert_eq!(
        (&report["clips"], &report["splits"]["none"], &report["clips_with_frames"]),
        (&57.into(), &2.into(), &0.into())
    );
}

#[test]
fn about_one_label_in_ten_is_wrong_mostly_between_pass_and_set() {
    let Recipe { videos, clips, .. } = Recipe::default();
    let sandbox = Sandbox::demo(videos, clips, DemoFrames::None);
    sandbox.ok("import data data");
    let rows = csv_rows(&sandbox.ok("export data"));
    let wrong: Vec<_> = rows.iter().filter(|row| row["status"] != "unreviewed").collect();
    assert!((0.07..0.13).contains(&(wrong.len() as f64 / rows.len() as f64)), "{} of {}", wrong.len(), rows.len());
    let by_pose = wrong.iter().filter(|row| ["first-touch", "feeds-spiker"].contains(&row["rule"].as_str())).count();
    assert!(2 * by_pose > wrong.len(), "{by_pose} of {}", wrong.len());
}

#[test]
fn written_frames_are_those_that_the_window_would_draw_and_the_ball_is_where_its_file_says() {
    let sandbox = Sandbox::empty();
    sandbox.ok("demo data --videos 1 --clips 1");
    let written = Dataset::open(&sandbox.path("data")).unwrap();
    let on_demand = Sandbox::demo(1, 1, DemoFrames::OnDemand);
    let drawn = Dataset::open(&on_demand.path("data")).unwrap();
    let clip = &written.clips()[0];
    let media = written.media(clip);
    assert_eq!((media.frames.len(), media.tracks.len(), &media.problems[..]), (41, 12, &[][..]));

    let (from_file, painted) = (written.frame(clip.id, 7).unwrap(), drawn.frame(clip.id, 7).unwrap());
    let difference: u64 = from_file.iter().zip(painted.iter()).map(|(a, b)| u64::from(a.abs_diff(*b))).sum();
    assert!(difference < 3 * from_file.len() as u64);
    let ball = media.ball.at(7).unwrap().as_uvec2();
    let around = (ball.x - 5..=ball.x + 5).flat_map(|x| (ball.y - 5..=ball.y + 5).map(move |y| (x, y)));
    assert!(around.filter(|&(x, y)| painted.get_pixel(x, y).0 == [0xFF, 0xD8, 0x3D, 0xFF]).count() > 20);
}

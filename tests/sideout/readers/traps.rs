//! Datasets as people have them: `check` says what is wrong, where, and what to do, and the rest still works.

use serde_json::Value;

use crate::support::{BOXES, Sandbox, TINY};

pub fn jpeg(width: u32, height: u32) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    let picture = image::RgbImage::from_fn(width, height, |x, y| [x as u8, y as u8, 0].into());
    picture.write_to(&mut bytes, image::ImageFormat::Jpeg).unwrap();
    bytes.into_inner()
}

#[track_caller]
fn assert_lists(entries: &Value, expected: &[(&str, &str)]) {
    let has = |&(file, message): &(&str, &str)| {
        let says = |entry: &Value, part: &str| entry[part].as_str().unwrap().replace('\\', "/");
        entries
            .as_array()
            .unwrap()
            .iter()
            .any(|entry| says(entry, "file").ends_with(file) && says(entry, "message").contains(message))
    };
    assert!(expected.iter().all(has) && entries.as_array().unwrap().len() == expected.len(), "{entries:#}");
}

/// Nothing in it is unreadable.
pub fn odd_dataset() -> Sandbox {
    let sandbox = Sandbox::small();
    let crowd = String::from_iter((0..30).map(|player| format!(" {} 300 40 {} standing", 40 * player, 100 + player)));
    sandbox.write("data/3/annotations.txt", format!("100.jpg l_set\n200.jpg l_set{crowd}\n300.jpg r_set {BOXES}"));
    for frame in
        ["1/100/100.jpg", "1/100/120/120.jpg", "3/100/100.jpg", "3/200/200.jpg", "4/100/100.jpg", "4/10465/10465.jpg"]
    {
        sandbox.write(format!("data/{frame}"), jpeg(1280, 720));
    }
    sandbox.write("data/3/300/300.jpg", jpeg(640, 360));
    sandbox.write("data/4/900/900.png", "");
    sandbox.write("data/volleyball_ball_annotation/1/100.txt", "0 0\n".repeat(41));
    let tracks = (90..110).map(|frame| format!("0 100 300 150 420 {frame} 0 0 0 standing\n"));
    sandbox.write("data/volleyball_tracking_annotation/1/100/100.txt", String::from_iter(tracks));
    for litter in
        [".DS_Store", "1/.DS_Store", "1/100/._100.jpg", "__MACOSX/1/._annotations.txt", "relabels/._ana.jsonl"]
    {
        sandbox.write(format!("data/{litter}"), [0, 5, 22, 7]);
    }
    sandbox
}

#[test]
fn what_is_only_odd_is_noted_and_can_be_trained_on() {
    let sandbox = odd_dataset();
    let report = sandbox.json("check data --json");
    let expected = [
        ("3/annotations.txt", "3/300 has 1 box wholly outside its 640x360 frame"),
        ("3/300", "640x360, where 1280x720 was expected"),
        ("1/100/120", "move it up one level"),
        ("4/10465", "no line of the annotations gives this clip"),
        ("4/900/900.png", "rename or convert it"),
        ("3/annotations.txt", "3/100 has no players"),
        ("3/annotations.txt", "3/200 has 30 players"),
        ("1/100.txt", "never in sight"),
    ];
    assert_lists(&report["notes"], &expected);
    assert_eq!((&report["clips"], &report["clips_with_tracks"]), (&9.into(), &1.into()));
    assert_eq!(sandbox.ok("suspects data --quick").lines().count(), 10);
    sandbox.ok(&format!("train data {TINY} --epochs 1 -o run"));
    assert_eq!(sandbox.json("eval data run --json --device cpu")["clips"], 1);
}

#[test]
fn what_cannot_be_read_is_a_problem_with_its_place_and_its_remedy() {
    let sandbox = Sandbox::small();
    sandbox.write("data/1/100/100.jpg", &jpeg(1280, 720)[..5000]);
    sandbox.write("data/1/100/101.jpg", "");
    sandbox.write("data/volleyball_ball_annotation/1/120.txt", "5 5\n".repeat(10));
    sandbox.write("data/5/100/100.jpg", jpeg(1280, 720));
    sandbox.write("data/04/annotations.txt", format!("7.jpg l_set {BOXES}"));
    sandbox.write("data/6/annotations.txt", "");
    sandbox.write("data/video7/annotations.txt", "");
    sandbox.write("data/volleyball_tracking_annotation/1/100/100.txt", "0 516 419 93 133 100 0 0 0 standing");
    let outcome = sandbox.run("check data --json");
    let expected = [
        ("100/100.jpg", "cut short; download it again"),
        ("100/101.jpg", "empty or not a JPEG"),
        ("1/120.txt", "10 positions for 41 frames"),
        ("5/annotations.txt", "missing or has no clips"),
        ("6/annotations.txt", "missing or has no clips"),
        ("video7", "named like 7"),
        ("100/100.txt", "two corners"),
        ("04", "is video 4 too; rename one"),
    ];
    assert_lists(&serde_json::from_str::<Value>(&outcome.out).unwrap()["problems"], &expected);
    assert_eq!(outcome.code, 1);
    sandbox.fails("render data 1/100 -o clip.png", "cut short");
    sandbox.fails("check data/1/100", "this lies within one");
}

#[test]
fn a_frame_may_be_stored_as_grey_rgb_or_cmyk() {
    let sandbox = Sandbox::small();
    let dataset = sandbox.open("ana").dataset().clone();
    for colours in ["grey", "rgb", "cmyk"] {
        sandbox.write("data/1/100/100.jpg", std::fs::read(super::seed(&format!("../{colours}.jpg"))).unwrap());
        let frame = dataset.frame(dataset.clips()[0].id, 0).unwrap();
        let is_right =
            |pixel: &image::Rgba<u8>| pixel.0.iter().zip([90, 90, 90, 255]).all(|(got, right)| got.abs_diff(right) < 3);
        assert!(frame.dimensions() == (33, 17) && frame.pixels().all(is_right), "{colours}");
    }
}

#[test]
fn what_is_misnamed_or_in_other_units_is_pointed_out() {
    let sandbox = Sandbox::small();
    sandbox.write("data/3/annotations.txt", "1.jpg r-pass 0.43 0.34 0.05 0.13 standing");
    sandbox.write("data/3/1/2.jpg", jpeg(1280, 720));
    sandbox.write("data/volleyball_ball_annotation/1/100.txt", "7550 2040\n".repeat(41));
    sandbox.write("data/volleyball_ball_annotation/1/120.TXT", "");
    sandbox.write("data/volleyball_tracking_annotation/again/1/100/100.txt", "");
    let mut expected = vec![
        ("3/annotations.txt", "look like fractions"),
        ("3/1/1.jpg", "its key frame"),
        ("1/100.txt", "mostly outside"),
        ("volleyball_tracking_annotation", "no clip has its file here"),
    ];
    let counts_case = !sandbox.path("data/volleyball_ball_annotation/1/120.txt").exists();
    expected.extend(counts_case.then_some(("120.TXT", "rename it")));
    assert_lists(&serde_json::from_str::<Value>(&sandbox.run("check data --json").out).unwrap()["notes"], &expected);
}

#[cfg(unix)]
#[test]
fn links_spaces_and_accents_in_paths_change_nothing() {
    let sandbox = Sandbox::small();
    let expected = sandbox.ok("export data");
    std::fs::create_dir_all(sandbox.path("Équipe d'été/videos")).unwrap();
    for (target, link) in
        [("data/1", "Équipe d'été/videos/1"), ("data/4", "Équipe d'été/videos/4"), ("Équipe d'été", "link")]
    {
        std::os::unix::fs::symlink(sandbox.path(target), sandbox.path(link)).unwrap();
    }
    assert_eq!(sandbox.ok("export Équipe~d'été"), expected);
    sandbox.ok("exclude link 1/100");
    assert!(sandbox.ok("export Équipe~d'été/videos").contains("excluded"));
    sandbox.fails("export link -o data/1/labels.csv", "never written");
}

//! The real Volleyball data, where it lies beside the project.

use sideout::dataset::{Dataset, Side};

use crate::support::{Sandbox, contents, csv_rows, shared};

#[test]
fn the_sample_opens_with_its_frames_tracks_and_ball() {
    let Some(sample) = shared("volleyball/sample") else { return };
    let report = Sandbox::empty().json(&format!("check {} --json", sample.display()));
    assert_eq!([&report["videos"], &report["clips"], &report["clips_with_frames"]], [4, 213, 4]);

    let dataset = Dataset::open(&sample).unwrap();
    let clip = |id: &str| &dataset.clips()[dataset.index_of(id.parse().unwrap()).unwrap()];
    let libero = dataset.media(clip("10/20525"));
    assert_eq!((libero.span(), libero.ball.at(0)), (-20..=20, Some(glam::vec2(604.0, 333.0))));
    let left = clip("10/20525").players.iter().filter(|player| libero.side_of(player.bounds) == Some(Side::Left));
    assert_eq!(left.count(), 6);

    let point = dataset.media(clip("7/38025"));
    assert_eq!((point.tracks.len(), point.tracks.iter().filter_map(|track| track.player).count()), (12, 11));
    assert_eq!(point.ball.stretches().concat().len(), 7);

    let large = dataset.media(clip("39/29885"));
    assert_eq!((large.span(), large.size.y), (-5..=4, 1080.0));
    assert_eq!(dataset.frame(clip("39/29885").id, 4).unwrap().dimensions(), (1920, 1080));
}

#[test]
fn importing_decompls_corrections_reproduces_their_files() {
    let (Some(original), Some(corrected)) = (shared("volleyball/original"), shared("volleyball/corrected")) else {
        return;
    };
    let sandbox = Sandbox::copy_of(&original);
    assert!(sandbox.ok(&format!("import data {}", corrected.display())).contains("110 clips relabeled, 1 excluded"));
    let rows = csv_rows(&sandbox.ok("export data"));
    assert_eq!((rows.len(), rows.iter().filter(|row| row["status"] == "relabeled").count()), (893, 110));
    assert_eq!(sandbox.exported("", "7/52840", "status,rule"), "excluded,camera-change");
    assert_eq!(sandbox.exported("", "10/20525", "label,rule"), "l-pass,first-touch");

    sandbox.ok("export data --format annotations -o out");
    let (mut exported, theirs) = (contents(&sandbox.path("out")), contents(&corrected));
    exported.retain(|file, _| file.ends_with("annotations_corrected.txt"));
    assert_eq!(exported.len(), 10);
    for (file, ours) in exported {
        let clips = |bytes: &[u8]| -> std::collections::BTreeSet<Vec<String>> {
            str::from_utf8(bytes)
                .unwrap()
                .lines()
                .map(|line| line.split_whitespace().map(String::from).collect())
                .collect()
        };
        assert_eq!(clips(&ours), clips(&theirs[&file]), "{}", file.display());
    }
}

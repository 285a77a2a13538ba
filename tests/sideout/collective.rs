//! Collective Activity: a dataset with no sides, and a line for each person.

use crate::support::{Sandbox, TINY, csv_rows, shared};

/// A training and a test sequence. Their last clips have only one frame.
pub fn two_sequences() -> Sandbox {
    let sandbox = Sandbox::empty();
    // Two who cross and two who walk are not four who move, so the three who wait are the most.
    let codes: [&[u8]; 4] = [&[1, 1, 1, 6], &[2, 2, 5, 5, 3, 3, 3], &[4, 5, 5, 4], &[5]];
    for folder in ["seq01", "seq05"] {
        let people = (0..)
            .zip(codes)
            .flat_map(|(clip, codes)| (0..).zip(codes).map(move |(place, code)| (10 * clip + 1, 20 * place, code)));
        let lines = people.map(|(frame, x, code)| format!("{frame:03}\t{x}\t30\t15\t40\t{code}\t2\n"));
        sandbox.write(format!("data/{folder}/annotations.txt"), String::from_iter(lines) + "041\t5\t5\t9\t9\t1\t1\n");
        for frame in 1..=31 {
            let picture = image::RgbImage::from_fn(144, 96, |x, y| image::Rgb([x as u8, y as u8, 8 * frame]));
            picture.save(sandbox.path(format!("data/{folder}/frame{frame:04}.jpg"))).unwrap();
        }
    }
    sandbox
}

#[test]
fn its_labels_follow_from_the_people_and_can_be_fixed_exported_and_imported() {
    let sandbox = two_sequences();
    let labels = Vec::from_iter(
        csv_rows(&sandbox.ok("export data")).iter().map(|row| format!("{} {}", row["split"], row["label"])),
    );
    assert_eq!(labels[..5], ["train talking", "train waiting", "train queueing", "train moving", "test talking"]);
    assert_eq!(csv_rows(&sandbox.ok("suspects data --quick")).len(), 8);

    sandbox.ok("relabel data 5/11 Moving");
    sandbox.ok("exclude data 1/1");
    assert_eq!(sandbox.exported("", "5/11", "original_label,label,rule"), "waiting,moving,majority");
    sandbox.ok("export data --format annotations -o out");
    assert!(sandbox.read("out/seq05/annotations_corrected.txt").contains("11.jpg moving 0 30 15 40 moving"));
    assert!(sandbox.ok("import data out --relabels other").contains("1 clip relabeled, 1 excluded"));
    let volleyball = Sandbox::small();
    volleyball
        .fails(&format!("import data {}", sandbox.path("out").display()), "labels for collective, not volleyball");

    sandbox.write("data/seq02/annotations.txt", "001 1 2 3 4 2 1\n001 1 2 3 4 7 1\n");
    assert!(sandbox.run("check data").out.contains("annotations.txt:2: \"7\" is not an action; use 1 to 6"));
}

#[test]
fn a_file_that_went_through_a_spreadsheet_reads_the_same() {
    let sandbox = two_sequences();
    let (text, clean) = (sandbox.read("data/seq05/annotations.txt"), sandbox.ok("export data"));
    let quoted = String::from_iter(text.lines().map(|line| format!("\"{}\"\r\n", line.replace('\t', "\",\""))));
    for saved in [text.replace('\t', ","), text.replace('\t', ";") + ";;;;;;\n", quoted] {
        sandbox.write("data/seq05/annotations.txt", saved);
        sandbox.ok("check data");
        assert_eq!(sandbox.ok("export data"), clean);
    }
}

#[test]
fn its_decompl_has_one_pool_and_reads_ten_frames() {
    let sandbox = two_sequences();
    sandbox.ok(&format!("train data {TINY} --set test_frames=[0,9] --epochs 2 -o run"));
    let report = sandbox.json("eval data run --json");
    assert_eq!([&report["clips"], &report["clips_without_prediction"]], [3, 1]);
    let rows = csv_rows(&sandbox.ok("attention data run 5/11 --device cpu"));
    assert!(rows.len() == 10 * 2 * 7 && rows.iter().all(|row| row["team"].is_empty() && row["branch"] == "visual"));
    assert_eq!(sandbox.json_file("run/run.json")["request"]["config"]["head"]["grid"], serde_json::json!([57, 87]));

    sandbox.ok("train data --model formation --epochs 1 --device cpu -o boxes");
    sandbox.fails("train data --model decompl-coords --device cpu -o coords", "needs two teams");
    Sandbox::small().fails(&format!("eval data {}", sandbox.path("boxes").display()), "other classes");
}

#[test]
fn the_real_sequence_opens() {
    let Some(real) = shared("collective") else { return };
    let rows = csv_rows(&Sandbox::empty().ok(&format!("export {}", real.display())));
    assert_eq!(
        [&rows[1]["video"], &rows[1]["clip"], &rows[1]["split"], &rows[1]["label"]],
        ["8", "11", "test", "moving"]
    );
}

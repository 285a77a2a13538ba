//! Scores and reports.

use serde::Deserialize;
use sideout::dataset::demo::DemoFrames;
use sideout::metrics::{Predictions, by_class, scores};

use crate::support::{Sandbox, csv_rows};

#[derive(Deserialize)]
struct Case {
    name: String,
    probabilities: Vec<Vec<f32>>,
    answers: Vec<usize>,
    headlines: [f64; 5],
    classes: Vec<[Option<f64>; 4]>,
    curve: Vec<[f64; 2]>,
}

#[test]
fn every_figure_is_scikit_learns_with_ties_and_empty_classes() {
    let stored: serde_json::Value = serde_json::from_str(include_str!("../data/scikit-learn.json")).unwrap();
    for case in Vec::<Case>::deserialize(&stored["cases"]).unwrap() {
        let predictions = Predictions::new(case.classes.len(), case.probabilities.concat());
        let answers = Vec::from_iter(case.answers.iter().copied().enumerate());
        let (scores, classes) = (scores(&predictions, &answers).unwrap(), by_class(&predictions, &answers));
        let headlines = [scores.accuracy, scores.mean_class_accuracy, scores.macro_f1, scores.map, scores.loss];
        let got = headlines
            .into_iter()
            .chain(classes[case.answers[0]].curve.concat())
            .map(Some)
            .chain(classes.iter().flat_map(|class| class.figures()));
        let want = case.headlines.into_iter().chain(case.curve.concat()).map(Some).chain(case.classes.concat());
        let [got, want] = [Vec::from_iter(got), Vec::from_iter(want)]
            .map(|figures| Vec::from_iter(figures.iter().map(|figure| figure.map_or(-1.0, |figure| figure as f32))));
        assert!(
            got.len() == want.len() && got.iter().zip(&want).all(|(got, want)| (got - want).abs() < 1e-5),
            "{}\n{got:?}\n{want:?}",
            case.name
        );
    }
    assert_eq!(scores(&Predictions::new(2, vec![0.5; 2]), &[]), None);
}

#[test]
fn a_report_agrees_with_its_own_probabilities_and_has_four_plots() {
    let sandbox = Sandbox::demo(3, 40, DemoFrames::None);
    sandbox.ok("train data --model formation --set members=1 --epochs 15 --device cpu -o a<b&c");
    sandbox.ok("eval data a<b&c -o report");
    let (report, labels) = (sandbox.json_file("report/scores.json"), csv_rows(&sandbox.ok("export data")));
    let ids =
        Vec::from_iter(report["classes"].as_array().unwrap().iter().map(|class| class["label"].as_str().unwrap()));
    let (mut confusion, mut sides, mut plays) = (vec![vec![0; 8]; 8], 0.0, 0.0);
    for (row, clip) in csv_rows(&sandbox.read("report/probabilities.csv"))
        .iter()
        .zip(&labels)
        .filter(|(_, clip)| clip["split"] == "test")
    {
        let best = sideout::metrics::likeliest(&Vec::from_iter(ids.iter().map(|&id| row[id].parse().unwrap())));
        confusion[ids.iter().position(|&id| id == clip["label"]).unwrap()][best] += 1;
        sides += f64::from(ids[best][..1] == clip["label"][..1]);
        plays += f64::from(ids[best][2..] == clip["label"][2..]);
    }
    assert_eq!(report["confusion"], serde_json::json!(confusion));
    assert_eq!([&report["side_accuracy"], &report["play_accuracy"]], [sides / 40.0, plays / 40.0]);
    assert!(report["players"].as_u64().unwrap() > 400 && report["action_accuracy"].as_f64().unwrap() > 0.4, "{report}");
    for plot in ["confusion-matrix", "classification-report", "precision-recall", "ap-and-f1"] {
        assert!(
            sandbox
                .read(&format!("report/{plot}.svg"))
                .contains("a&lt;b&amp;c on 40 test clips, with the current labels")
        );
        let picture = image::open(sandbox.path(format!("report/{plot}.png"))).unwrap().into_luma8();
        assert!(picture.width() == 1920 && picture.pixels().filter(|pixel| pixel[0] < 100).count() > 5000);
    }
    sandbox.fails("export data -o a<b&c/run.json", "part of a run");
    sandbox.fails("export data -o labels.xlsx", "does not write that kind of file");
}

#[test]
fn a_rendered_clip_has_its_boxes_on_their_pixels() {
    let sandbox = Sandbox::small();
    sandbox.ok("render data 1/120 -o clip.png");
    let picture = image::open(sandbox.path("clip.png")).unwrap().into_rgb8();
    // Just outside the edges of a box at 900 310 60 130, of the right team.
    assert_eq!([picture[(898, 370)].0, picture[(930, 308)].0, picture[(961, 370)].0], [[0xF0, 0xA8, 0x30]; 3]);
    assert_eq!([picture[(890, 370)].0, picture[(970, 370)].0], [[0x24, 0x28, 0x32]; 2]);
    sandbox.ok("relabel data 1/120 l-pass");
    sandbox.ok("render data 1/120 -o fixed.png");
    assert!(image::open(sandbox.path("fixed.png")).unwrap().into_rgb8() != picture);
    sandbox.fails("render data 1/120 -o clip.mp4", "name a .png");

    let sandbox = crate::collective::two_sequences();
    sandbox.ok("render data 5/11 -o clip.gif");
    let gif =
        image::codecs::gif::GifDecoder::new(std::io::Cursor::new(std::fs::read(sandbox.path("clip.gif")).unwrap()))
            .unwrap();
    assert_eq!(image::AnimationDecoder::into_frames(gif).count(), 10);
}

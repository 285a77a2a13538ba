//! However a file was saved, it gives the clean file's result; and where that is in doubt, the line and the likely meaning.

use std::fs;

use sideout::dataset::{Dataset, Profile};
use sideout::metrics::Predicted;
use sideout::relabel::Source;
use sideout::train::Preset;

use super::seed;
use crate::support::{BOXES, Sandbox, csv_rows, has_program};

const TRACKS: &str = "data/volleyball_tracking_annotation/1/100/100.txt";
const BALL: &str = "data/volleyball_ball_annotation/1/100.txt";
const DETECTIONS: &str = "data/volleyball-detections/1/100/action_detections.txt";

fn text(name: &str) -> String {
    fs::read_to_string(seed(name)).unwrap()
}

/// As editors and systems save any text.
fn encodings(text: &str) -> Vec<Vec<u8>> {
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    let lines = [
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        format!("\n\n{}", text.replace('\n', "\n\n")),
        text.trim_end().into(),
    ];
    lines.map(String::into_bytes).into_iter().chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]).collect()
}

/// `read` says what it makes of the sandbox, in which `file` has been written.
#[track_caller]
fn assert_all_read_alike(file: &str, clean: &str, others: &[String], read: impl Fn(&Sandbox) -> String) {
    let of = |bytes: &[u8]| {
        let sandbox = Sandbox::small();
        sandbox.write(file, bytes);
        read(&sandbox)
    };
    let expected = of(clean.as_bytes());
    for other in others.iter().map(String::as_str).chain([clean]) {
        for bytes in encodings(other) {
            assert_eq!(of(&bytes), expected, "{file}:\n{other}");
        }
    }
}

fn open(sandbox: &Sandbox) -> Dataset {
    Dataset::open(&sandbox.path("data")).unwrap()
}

#[test]
fn annotations_tracks_ball_and_detections_read_the_same_however_they_were_saved() {
    let annotations = format!("100.jpg l-pass {BOXES}\n120.jpg r_set {BOXES}\n");
    let files = [
        ("data/1/annotations.txt", annotations, "Player"),
        (TRACKS, text("lines/tracks.txt"), "takes_part: true"),
        (BALL, text("lines/ball.txt"), "930.0"),
        (DETECTIONS, text("lines/detections.txt").replace('\t', " "), "104.0"),
    ];
    for (file, clean, sign) in files {
        let others = [
            clean.replace(' ', "\t"),
            clean.replace(' ', ";"),
            clean.to_uppercase(),
            clean.replace("l-pass", "l_pass").replace(".jpg", ".0"),
            clean.replace("l-pass", "Left pass").replace(".jpg", ""),
        ];
        assert_all_read_alike(file, &clean, &others, |sandbox| {
            let dataset = open(sandbox);
            let clips = Vec::from_iter(dataset.clips().iter().map(|clip| (clip.id, clip.label, clip.players.clone())));
            let media = [dataset.media(&dataset.clips()[0]), dataset.detected_media(&dataset.clips()[0])];
            assert!(dataset.problems().is_empty() && media.iter().all(|media| media.problems.is_empty()), "{media:?}");
            Some(format!("{clips:?} {media:?}")).filter(|read| read.contains(sign)).unwrap()
        });
    }
}

/// As spreadsheets and people lay a table out.
fn layouts(clean: &str) -> Vec<String> {
    let each_line = |change: &dyn Fn(&str) -> String| String::from_iter(clean.lines().map(|line| change(line) + "\n"));
    vec![
        clean.replace(',', ";").replace('.', ","),
        clean.replace(',', "\t"),
        clean.to_uppercase(),
        clean
            .replace("l-pass", "Left pass")
            .replace("l_set", "l-set")
            .replace(",100,", ",100.jpg,")
            .replace(",120,", ",120.0,"),
        format!("Second round,,\n,,\n{}", each_line(&|line| format!("{line}\n,,,"))),
        each_line(&|line| format!("extra,{}", Vec::from_iter(line.rsplit(',')).join(","))),
    ]
}

#[test]
fn imports_and_predictions_read_the_same_however_they_were_saved() {
    let fixes = "video,clip,label,status\n1,100,l-pass,relabeled\n1,120,l_set,unsure\n";
    assert_all_read_alike("sheet.csv", fixes, &layouts(fixes), |sandbox| {
        let claims = Source::read(&sandbox.path("sheet.csv"), &open(sandbox)).unwrap().claims;
        assert_eq!(claims.len(), 2);
        format!("{claims:?}")
    });
    let predictions = text("sheets/predictions.csv");
    assert_all_read_alike("sheet.csv", &predictions, &layouts(&predictions), |sandbox| {
        let rows =
            Vec::from_iter(Predicted::read(&sandbox.path("sheet.csv"), &Profile::volleyball()).unwrap().into_values());
        assert_eq!((rows[1].probabilities.as_ref().unwrap()[6], rows[1].is_seen), (0.875, Some(true)));
        format!("{rows:?}")
    });
}

#[test]
fn configurations_and_profiles_read_the_same_however_they_were_saved() {
    let recipe = "epochs: 7\nhead:\n  pooling: max\nbackbone:\n  name: resnet18\n";
    let others = [recipe.to_uppercase(), recipe.replace("  ", "\t").replace(": ", ":\t")];
    assert_all_read_alike("recipe.yaml", recipe, &others, |sandbox| {
        let config =
            Preset::Decompl.config(&Profile::volleyball()).overridden_by(&sandbox.path("recipe.yaml")).unwrap();
        assert_eq!(config.epochs, Some(7));
        format!("{config:?}")
    });
    let profile = "name: tennis\nteam_size: 1\nclasses:\n  - { id: a, side: left, play: serve }\n  - { id: b, side: right, play: serve }\n";
    let others = [
        profile.replace("  ", "\t"),
        profile.replace("side: left, play: serve", "Side: LEFT, Play: Serve").replace("name", "NAME"),
    ];
    assert_all_read_alike("profile.yaml", profile, &others, |sandbox| {
        format!("{:?}", Profile::read(&sandbox.path("profile.yaml")).unwrap())
    });
}

#[test]
fn a_pickle_of_any_protocol_gives_the_same_tracks() {
    for protocol in 2..=5 {
        let sandbox = Sandbox::small();
        fs::copy(seed(&format!("pickles/protocol-{protocol}.pkl")), sandbox.path("data/tracks_normalized.pkl"))
            .unwrap();
        let dataset = open(&sandbox);
        let media = dataset.media(&dataset.clips()[0]);
        let track = media.tracks.iter().find(|track| track.player == Some(0)).unwrap();
        let lefts = Vec::from_iter(track.boxes.iter().map(|(&offset, bounds)| (offset, bounds.min.x.round())));
        assert_eq!(lefts, [(-1, 92.0), (0, 100.0), (1, 108.0)], "{protocol}");
    }
}

#[test]
fn contradictions_unknown_labels_and_class_numbers_get_their_line_and_likely_meaning() {
    let sandbox = Sandbox::small();
    for (rows, expected) in [
        ("1,100,l-pass\n1,120,l_set\n1,100.jpg,r-pass", "fixes.csv:4: line 2 says something else about 1/100"),
        ("1,100,l-pas", "fixes.csv:2: \"l-pas\" is not a label; did you mean l-pass?"),
        ("1,100,spike", "did you mean l-spike or r_spike?"),
        ("1,100,serve", "use one of l-pass, l_set"),
        ("1,100,2.0", "(from 0, 2 is l-spike in Sideout's, r-pass in DECOMPL's, l-spike in the baselines')"),
    ] {
        sandbox.write("fixes.csv", format!("video,clip,label\n{rows}\n"));
        sandbox.fails("import data fixes.csv", expected);
    }
    for (sheet, expected) in [
        ("note\n1,100,l-pass,wrong side, see ball", "fixes.csv:2: this row has more cells than the header"),
        ("New label\n1,100,r_spike,l-pass", "fixes.csv:2: the column new label has another label"),
        ("original_label\n1,100,l-pass,l-spike", "seems to be another's"),
    ] {
        sandbox.write("fixes.csv", format!("video,clip,label,{sheet}\n"));
        sandbox.fails("import data fixes.csv", expected);
    }
    sandbox.write("fixes.csv", "video,clip,label\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    sandbox.fails("import data fixes.csv", "fixes.csv:1: this is not UTF-8 text");

    sandbox.write(TRACKS, text("lines/tracks.txt") + "0 1 1 9 9 100 0 1 0 standing\n");
    sandbox.write(DETECTIONS, text("lines/detections.txt") + "101.jpg 0\n");
    let report = sandbox.run("check data").out;
    assert!(report.contains("100.txt:5: line 2 says something else about track 0"), "{report}");
    assert!(report.contains("action_detections.txt:3: line 2 says something else about this frame"), "{report}");
}

#[test]
fn an_export_that_went_through_libreoffice_comes_back_the_same() {
    if !has_program("soffice") {
        return;
    }
    let (sandbox, clips) = (Sandbox::small(), ["1/100", "1/120", "1/160", "1/190", "4/100", "4/900"]);
    for (clip, note) in clips.iter().zip(["=1+1", "007", "1e5", "true", "2027-01-02", "Zoë's~\"block\",~again"]) {
        sandbox.ok(&format!("relabel data {clip} l-spike --note {note}"));
    }
    sandbox.ok("export data -o labels.csv");
    for (format, file) in [("xlsx", "labels.csv"), ("csv", "calc/labels.xlsx")] {
        let mut office = std::process::Command::new("soffice");
        office.arg(format!("-env:UserInstallation=file://{}", sandbox.path("office").display()));
        office.args(["--headless", "--convert-to", format, "--outdir", "calc", file]).current_dir(sandbox.path(""));
        assert!(office.env("LC_ALL", "C.UTF-8").output().unwrap().status.success());
    }
    sandbox.ok("import data calc/labels.csv --relabels elsewhere");
    let [before, after] = ["export data", "export data --relabels elsewhere"].map(|export| {
        let rows = csv_rows(&sandbox.ok(export));
        Vec::from_iter(rows.iter().map(|row| ["label", "status", "rule", "note"].map(|column| row[column].clone())))
    });
    assert_eq!(before, after);
}

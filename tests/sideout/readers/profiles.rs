//! A dataset of another sport, with a profile of its own.

use std::collections::BTreeSet;
use std::fs;

use glam::Vec2;
use sideout::dataset::{BoundingBox, Profile};
use sideout::train::{Branches, Preset};

use super::seed;
use crate::support::{Sandbox, csv_rows};

fn basketball() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write("data/profile.yaml", fs::read(seed("profiles/basketball.yaml")).unwrap());
    for video in [1, 4] {
        // A layup is made on the left, and a steal on the right.
        let line = |clip: usize| {
            let (label, x) = [("layup", 200), ("Steal", 1500)][clip % 2];
            format!("{}.jpg {label} {x} 500 80 {} shooting 900 500 80 200 standing\n", 300 * clip, 150 + clip + video)
        };
        sandbox.write(format!("data/videos/{video}/annotations.txt"), String::from_iter((1..=20).map(line)));
    }
    sandbox
}

#[test]
fn another_sport_is_reviewed_exported_and_trained_on() {
    let sandbox = basketball();
    assert_eq!(sandbox.json("check data/videos --json")["labels"]["steal"], 20);
    assert_eq!(sandbox.ok("relabel data 1/300 free~throw").trim(), "1/300: Steal → Free throw (Wrong label)");
    sandbox.ok("export data --format annotations -o corrected");
    assert!(sandbox.ok("import data corrected --relabels elsewhere").contains("1 clip relabeled"));
    assert_eq!(sandbox.json("check corrected --json")["labels"]["free-throw"], 1);
    assert!(sandbox.ok("suspects data --quick").contains("4,300,steal,"));
    sandbox.ok("train data --model formation --set members=1 --epochs 30 -o run");
    assert_eq!(sandbox.json("eval data run --json")["accuracy"], 1.0);
    sandbox.fails("export data -o data/profile.yaml", "never written");
}

#[test]
fn without_teams_every_offered_preset_suits_and_only_a_symmetric_sport_is_mirrored() {
    let sandbox = basketball();
    let clean = sandbox.read("data/profile.yaml");
    for symmetric in [false, true] {
        sandbox.write("data/profile.yaml", format!("{clean}symmetric: {symmetric}\n"));
        let profile = Profile::read(&sandbox.path("data/profile.yaml")).unwrap();
        for preset in Preset::offered(&profile) {
            let config = preset.config(&profile);
            assert_eq!(config.with_yaml(&preset.text_for(&profile), "".as_ref()).unwrap(), config, "{preset}");
            assert!(config.head.is_none_or(|head| head.branches == Branches::Visual), "{preset}");
            assert!(config.mirror.is_none_or(|mirror| mirror == symmetric), "{preset}");
            assert!(symmetric || config.mirror_at_test != Some(true), "{preset}");
        }
    }
}

#[test]
fn a_mislabel_in_another_sport_comes_first_with_the_right_suggestion() {
    let sandbox = basketball();
    let path = "data/videos/4/annotations.txt";
    sandbox.write(path, sandbox.read(path).replacen("600.jpg layup", "600.jpg steal", 1));
    let first = &csv_rows(&sandbox.ok("suspects data"))[0];
    assert_eq!([&first["video"], &first["clip"], &first["suggested"]], ["4", "600", "layup"]);
}

#[test]
fn long_names_stay_within_a_reports_figures_and_columns() {
    let sandbox = Sandbox::with_long_names();
    sandbox.ok("train data --model formation --epochs 1 --device cpu -o run");
    let printed = sandbox.ok("eval data run -o report");
    let rows = printed.lines().skip_while(|line| !line.contains("Precision"));
    assert_eq!(BTreeSet::from_iter(rows.take(13).map(|line| line.chars().count())).len(), 1, "{printed}");
    for plot in ["confusion-matrix", "classification-report", "precision-recall", "ap-and-f1"] {
        let (page, texts) = sideout::svg::places_of_texts(&sandbox.read(&format!("report/{plot}.svg"))).unwrap();
        assert!(texts.len() > 24);
        for (place, text) in texts.iter().enumerate() {
            assert!(text.min.cmpge(Vec2::ZERO).all() && text.max().cmple(page).all(), "{plot}: {text:?}");
            let overlaps = |other: &BoundingBox| text.min.max(other.min).cmplt(text.max().min(other.max()) - 2.0).all();
            assert!(!texts[..place].iter().any(overlaps), "{plot}: {text:?}");
        }
    }
}

#[test]
fn the_built_in_profiles_pass_the_same_checks_and_read_the_same() {
    for built_in in Profile::built_in() {
        let file = format!("{}/datasets/{}.yaml", env!("CARGO_MANIFEST_DIR"), built_in.name);
        let read = Profile::read(file.as_ref()).unwrap();
        let described =
            |profile: &Profile| format!("{:?} {:?} {:?}", profile.rally, profile.plays(), profile.cues.poses);
        assert_eq!(described(&read), described(built_in));
    }
}

#[test]
fn a_mistake_in_a_profile_is_placed_and_explained() {
    let sandbox = basketball();
    let clean = sandbox.read("data/profile.yaml");
    for (from, to, expected) in [
        ("idle_actions", "idle", "profile.yaml:4: idle: unknown field `idle`"),
        ("[standing]", "[sitting]", "profile.yaml:4: idle_actions: \"sitting\" is none of standing, setting, shooting"),
        ("steal]", "Lay-up]", "classes[3]: an earlier one is spelt the same"),
        ("layup", "lay up", "classes[1]: must be one word"),
        ("val: []", "val: [04]", "profile.yaml:5: splits: video 4 is in two of them"),
        ("reach: 10", "reach: ten", "profile.yaml:6: frames.reach: invalid type"),
        ("name: basketball", "name: basketball\nteam_size: 5", "every class needs a side"),
        ("name: basketball", "", "missing field `name`"),
    ] {
        sandbox.write("data/profile.yaml", clean.replace(from, to));
        sandbox.fails("check data", expected);
    }
    fs::rename(sandbox.path("data/profile.yaml"), sandbox.path("data/profile.yml")).unwrap();
    assert!(sandbox.run("check data").out.contains("another sport lists its own in a profile.yaml"));
}

#[test]
fn a_class_name_stays_text_in_figures() {
    let sandbox = basketball();
    let named = "{ id: layup, name: Pick & <roll> }";
    let profile =
        sandbox.read("data/profile.yaml").replace("layup", named).replace("steal]", "{ id: steal, name: A & B }]");
    sandbox.write("data/profile.yaml", profile);
    sandbox.ok("train data --model formation --set members=1 --epochs 10 -o run");
    sandbox.ok("attention data run 4/300 -o figure.png");
    sandbox.ok("attention data run 4/300 -o figure.svg");
    assert!(sandbox.read("figure.svg").contains(" &amp; "));
    sandbox.ok("eval data run -o report");
}

//! Attention, and leaving players out.

use std::collections::BTreeMap;

use sideout::dataset::Dataset;
use sideout::dataset::demo::DemoFrames;

use crate::support::{Sandbox, TINY, csv_rows};

fn clip_with_twelve(sandbox: &Sandbox) -> String {
    let dataset = Dataset::open(&sandbox.path("data")).unwrap();
    dataset.clips().iter().find(|clip| clip.players.len() == 12).unwrap().id.to_string()
}

#[test]
fn each_pools_weights_sum_to_one_in_every_frame_that_the_model_reads() {
    let sandbox = Sandbox::demo(3, 3, DemoFrames::OnDemand);
    sandbox.ok(&format!("train data {TINY} --set test_frames=[-1,1] --set head.heads=3 --epochs 2 -o run"));
    let csv = sandbox.ok("attention data run --device cpu");
    assert!(csv.starts_with("video,clip,frame,player,team,branch,head,weight\n"));
    let mut sums = BTreeMap::<_, f32>::new();
    for row in csv_rows(&csv) {
        let team = if row["branch"] == "visual" { &row["team"] } else { "" };
        let pool =
            format!("{} {} {} {} {} {team}", row["video"], row["clip"], row["frame"], row["branch"], row["head"]);
        *sums.entry(pool).or_default() += row["weight"].parse::<f32>().unwrap();
    }
    assert_eq!(sums.len(), 9 * 3 * (3 * 2 + 1));
    assert!(sums.values().all(|sum| (sum - 1.0).abs() < 1e-4), "{sums:?}");

    let clip = clip_with_twelve(&sandbox);
    assert_eq!(
        csv_rows(&sandbox.ok(&format!("attention data run {clip} --branch visual --head 2 --device cpu"))).len(),
        3 * 12
    );
    sandbox.fails(&format!("attention data run {clip} --head 4 --device cpu"), "no such branch or head");
    sandbox.ok(&format!("attention data run {clip} --device cpu -o figure.png"));
    assert_eq!(image::image_dimensions(sandbox.path("figure.png")).unwrap(), (1920, 1206));
    sandbox.ok(&format!("attention data run {clip} --left-out --device cpu -o figure.svg"));
    assert_eq!(sandbox.read("figure.svg").matches("<ellipse").count(), 12);
    sandbox.fails("attention data run -o figure.png", "a picture is of one clip");
}

#[test]
fn leaving_a_player_out_gives_what_eval_says_of_the_clip_without_them() {
    let sandbox = Sandbox::demo(3, 20, DemoFrames::None);
    sandbox.ok("train data --model formation --set members=2 --epochs 20 --device cpu -o run");
    let clip = clip_with_twelve(&sandbox);
    let (video, frame) = clip.split_once('/').unwrap();
    let annotations = sandbox.read(&format!("data/videos/{video}/annotations.txt"));
    let words =
        Vec::from_iter(annotations.lines().find(|line| line.starts_with(&format!("{frame}."))).unwrap().split(' '));
    // Clip 0 has everyone, and clip n lacks player n.
    let line = |lacking: usize| {
        let players =
            words[2..].chunks(5).zip(1..).filter(|&(_, number)| number != lacking).map(|(player, _)| player.join(" "));
        format!("{lacking}.jpg l_set {}\n", Vec::from_iter(players).join(" "))
    };
    sandbox.write("fewer/4/annotations.txt", String::from_iter((0..=12).map(line)));
    sandbox.ok("eval fewer run --device cpu -o report");
    let probabilities = sandbox.probabilities("report/probabilities.csv");
    let best = sideout::metrics::likeliest(&probabilities[..8]);

    let rows = csv_rows(&sandbox.ok("attention fewer run 4/0 --left-out"));
    assert!(rows.len() == 12 && rows.iter().any(|row| row["weight"].parse::<f32>().unwrap().abs() > 0.001));
    for row in rows {
        let fall = probabilities[best] - probabilities[8 * row["player"].parse::<usize>().unwrap() + best];
        assert!((fall - row["weight"].parse::<f32>().unwrap()).abs() < 1e-5, "{row:?}: {fall}");
    }
}

#[test]
fn a_player_who_is_left_out_moves_nobody_to_the_other_team() {
    use sideout::model::{Model, Pooling};
    let sandbox = Sandbox::demo(3, 3, DemoFrames::None);
    let dataset = Dataset::open(&sandbox.path("data")).unwrap();
    let config = sideout::train::Preset::DecomplCoords.config(dataset.profile());
    for (take, pooling) in
        sideout::train::Take::key_frames(&dataset).iter().zip([Pooling::Softmax, Pooling::Sum].into_iter().cycle())
    {
        let sizes = sideout::train::decompl_sizes(&config, dataset.profile(), None).unwrap();
        let (model, scene) = (
            sideout::model::DecomplConfig { pooling, ..sizes }.init(&burn::tensor::Device::flex()),
            &take.shots[0].scene,
        );
        for absent in 0..scene.players.len() {
            let mut without = scene.clone();
            without.players[absent].is_left_out = true;
            for (before, after) in model.encode(scene).slots.into_iter().zip(model.encode(&without).slots) {
                assert_eq!(after.player(), before.player().filter(|&player| player != absent));
                assert_ne!(after.shows, Some(absent));
            }
        }
    }
}

#[test]
fn the_summary_holds_attention_against_chance() {
    let sandbox = Sandbox::demo(3, 20, DemoFrames::None);
    sandbox.ok("train data --model formation --set members=1 --epochs 2 --device cpu -o run");
    let (dataset, rows) =
        (Dataset::open(&sandbox.path("data")).unwrap(), csv_rows(&sandbox.ok("attention data run --split test")));
    let (mut attention, mut chance, mut cases) = (0.0, 0.0, 0.0);
    for clip in &dataset.clips()[dataset.video_range(4)] {
        let marked = Vec::from_iter(
            dataset.media(clip).tracks.iter().filter(|track| track.takes_part).filter_map(|track| track.player),
        );
        let own = rows.iter().filter(|row| row["clip"] == clip.id.frame.to_string());
        let on_marked = own.filter(|row| marked.contains(&(row["player"].parse::<usize>().unwrap() - 1)));
        attention += on_marked.map(|row| row["weight"].parse::<f64>().unwrap()).sum::<f64>();
        chance += marked.len() as f64 / clip.players.len() as f64;
        cases += f64::from(!marked.is_empty());
    }
    let summary = sandbox.json("attention data run --summary --json");
    let share = &summary["attention"][0]["taking_part"];
    assert!((share["attention"].as_f64().unwrap() - attention / cases).abs() < 1e-4, "{share}");
    assert!((share["chance"].as_f64().unwrap() - chance / cases).abs() < 1e-4, "{share}");
    assert!(summary["attention"][0]["by_class"]["l_set"]["standing"]["cases"].as_u64().unwrap() > 0);
    assert!(sandbox.ok("attention data run --summary").contains("On the player who touches the ball"));
}

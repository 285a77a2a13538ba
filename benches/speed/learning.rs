//! Training and computing features, beside PyTorch.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use sideout::dataset::{Dataset, Profile, Split};
use sideout::metrics::accuracy;
use sideout::progress::Progress;
use sideout::train::{Config, DeviceChoice, Predictor, Preset, Run, Take};
use sideout::words::{number, percent};

use crate::ground::{Ground, recipe};
use crate::{compare, peer, quantile, timed};

/// The heads' work is the same whatever the backbone has looked at, so for them it looks at little.
const GLIMPSE: &str = "backbone.input=[32,32]";
const KEY_FRAME: [&str; 2] = ["train_frames=[0,0]", "test_frames=[0,0]"];

pub fn formation(ground: &Ground) -> Result<()> {
    head(ground, "formation", &ground.data.join("corrected"), recipe(Preset::Formation, &["epochs=8"])?, 0)
}

pub fn decompl_head(ground: &Ground) -> Result<()> {
    let config = recipe(Preset::DecomplHeads, &["epochs=8", GLIMPSE, KEY_FRAME[0], KEY_FRAME[1]])?;
    head(ground, "DECOMPL's head", &ground.subset([544, 335, 335])?, config, 512)
}

pub fn b8_head(ground: &Ground) -> Result<()> {
    let mut config = b8(&[GLIMPSE])?;
    config.set_epochs(3);
    head(ground, "B8's three stages", &ground.subset([48, 30, 30])?, config, 2048)
}

/// On ImageNet's ResNet-50, as if B3 had trained it, and with no early stop.
fn b8(settings: &[&str]) -> Result<Config> {
    let mut config = recipe(Preset::B8, settings)?;
    config.backbone_from = Some(peer::weights("resnet50")?.to_string_lossy().into());
    config.stages.iter_mut().flatten().for_each(|stage| stage.patience = None);
    Ok(config)
}

/// The sum of each stage's median epoch, but for its first, in which a GPU compiles its kernels.
fn usual_epochs(epochs: &[Duration], config: &Config) -> Duration {
    epochs.chunks(epochs.len() / config.stages().len()).map(|stage| quantile(&stage[1..], 0.5)).sum()
}

/// The first is unknown, and given as 0.
fn epochs_of(run: &Run) -> Vec<Duration> {
    let gaps = run.history.epochs.windows(2).map(|pair| pair[1].ended.duration_since(pair[0].ended).unsigned_abs());
    [Duration::ZERO].into_iter().chain(gaps).collect()
}

fn peers_epochs(answer: &Value) -> Result<Vec<Duration>> {
    answer["epochs"].as_array().context("the peer gave no epochs")?.iter().map(peer::seconds).collect()
}

/// A run's predictor with other settings, and its takes with their features; and how long those took.
fn prepared(
    ground: &Ground,
    dataset: &Dataset,
    run: &Run,
    config: &Config,
) -> Result<(Duration, Predictor, Vec<Take>)> {
    let (mut info, options, progress) = (run.info.clone(), ground.options(), Progress::default());
    info.request.iter_mut().for_each(|request| request.config = config.clone());
    let predictor = Predictor::load(&run.folder, &info, dataset.profile(), options.home.cache())?;
    let (mut takes, compute) = (Take::all(dataset, config, &progress)?, options.compute_for(config, &progress)?);
    let (time, ()) = timed(|| predictor.prepare(dataset, &mut takes, &compute, &progress))?;
    Ok((time, predictor, takes))
}

fn head(ground: &Ground, name: &str, folder: &Path, config: Config, channels: usize) -> Result<()> {
    let (dataset, (whole, run)) = (Dataset::open(folder)?, timed(|| ground.train(folder, config.clone()))?);
    let mut job = peer::job(ground, &dataset, &config, Some(&run))?;
    let (_, predictor, takes) =
        prepared(ground, &dataset, &run, &Config { mirror_at_test: config.mirror, ..config.clone() })?;
    (job["features"], job["channels"]) = (peer::share_features(ground, &predictor, &takes)?, json!(channels));
    let answer = peer::ask(ground, "training.py", &job)?;

    let difference = peer::number(&answer["difference"])?;
    ensure!(difference < 0.01, "with the same weights, PyTorch's probabilities differ by {difference}");
    let test = Vec::from_iter(dataset.clips_in(Split::Test).map(|clip| (clip, dataset.clips()[clip].label.index())));
    let check = format!(
        "with the same weights, probabilities within {difference:.1e}; test accuracy {} and {}; Sideout's whole run {whole:.1?}",
        percent(accuracy(&run.predictions, &test).unwrap_or(0.0)),
        percent(peer::number(&answer["accuracy"])?),
    );
    let work = format!("An epoch of {name}, {} training clips, on {}", number(run.info.trained_clips), run.info.device);
    compare(
        &work,
        usual_epochs(&epochs_of(&run), &config),
        "PyTorch",
        usual_epochs(&peers_epochs(&answer)?, &config),
        &check,
    );
    Ok(())
}

pub fn features(ground: &Ground) -> Result<()> {
    let dataset = Dataset::open(&ground.of_both_sizes(if ground.is_on_gpu { 100 } else { 2 })?)?;
    // With the multiply-adds for each picture, convolved the plain way.
    let recipes = [("VGG16", recipe(Preset::DecomplHeads, &[])?, 70.5e9), ("ResNet-50", b8(&[])?, 4.09e9)];
    for (name, config, multiply_adds) in recipes {
        let mut brief = config.with_setting(GLIMPSE).map_err(anyhow::Error::msg)?;
        brief.set_epochs(1);
        let run = ground.train(&ground.subset([2, 0, 0])?, brief)?;
        let afresh = || {
            ground.clear_features()?;
            let (time, predictor, takes) = prepared(ground, &dataset, &run, &config)?;
            anyhow::Ok((time, peer::share_features(ground, &predictor, &takes)?, takes))
        };
        let first = ground.is_on_gpu.then(afresh).transpose()?;
        let ((time, features, takes), mut job) = (afresh()?, peer::job(ground, &dataset, &config, None)?);
        job["features"] = features;
        let answer = peer::ask(ground, "features.py", &job)?;
        let difference = peer::number(&answer["difference"])?;
        ensure!(difference < 0.03, "PyTorch's features differ by {difference}");

        let shots = takes.iter().flat_map(|take| &take.shots);
        let pictures: usize = shots.map(|shot| if config.head.is_some() { 1 } else { shot.scene.players.len() }).sum();
        let speed = 2.0 * multiply_adds * pictures as f64 / time.as_secs_f64() / 1e12;
        let first = first.map(|(time, ..)| format!("; the first run {time:.2?}")).unwrap_or_default();
        let check = format!("features within {difference:.1e} of their length; as good as {speed:.3} TFLOP/s{first}");
        let work = format!("JPEG files to features, {name} on {} pictures", number(pictures));
        compare(&work, time, "PyTorch", peer::seconds(&answer["seconds"])?, &check);
    }
    Ok(())
}

/// PyTorch takes one epoch of the last stage, which then counts for each of the schedule's.
pub fn b8_schedule(ground: &Ground) -> Result<()> {
    let (folder, config) = (ground.subset(if ground.is_on_gpu { [216, 134, 134] } else { [8, 2, 1] })?, b8(&[])?);
    ground.clear_features()?;
    let (time, run) = timed(|| ground.train(&folder, config.clone()))?;
    let mut job = peer::job(ground, &Dataset::open(&folder)?, &config, None)?;
    let last =
        config.stages().pop().map(|stage| sideout::train::Stage { epochs: 1 + usize::from(ground.is_on_gpu), ..stage });
    (job["stages"], job["pictures"], job["channels"]) = (json!([last]), json!(true), json!(2048));
    let epoch = peers_epochs(&peer::ask(ground, "training.py", &job)?)?.pop().unwrap_or_default();
    let (epochs, clips) = (run.history.epochs.len(), run.info.trained_clips);
    let work = format!("B8's {epochs} epochs from JPEG files, {clips} training clips");
    compare(
        &work,
        time,
        "PyTorch",
        epoch * epochs as u32,
        &format!("PyTorch's is {epochs} times one epoch of {epoch:.1?}"),
    );
    Ok(())
}

pub fn end_to_end(ground: &Ground) -> Result<()> {
    let (counts, input) = if ground.is_on_gpu { ([544, 64, 1], "[360,640]") } else { ([4, 2, 1], "[90,160]") };
    let input = format!("backbone.input={input}");
    let (folder, config) =
        (ground.subset(counts)?, recipe(Preset::Decompl, &["epochs=3", &input, KEY_FRAME[0], KEY_FRAME[1]])?);
    let (whole, run) = timed(|| ground.train(&folder, config.clone()))?;
    let mut job = peer::job(ground, &Dataset::open(&folder)?, &config, None)?;
    (job["pictures"], job["channels"]) = (json!(true), json!(512));
    let peers = [
        (json!(1), false, "PyTorch with one worker"),
        (Value::Null, false, "PyTorch on all cores"),
        (Value::Null, true, "PyTorch in mixed precision on all cores"),
    ];
    for (workers, is_mixed, peer) in peers.into_iter().filter(|(_, is_mixed, _)| ground.is_on_gpu || !is_mixed) {
        job["workers"] = workers;
        job["mixed_precision"] = json!(is_mixed);
        let theirs = usual_epochs(&peers_epochs(&peer::ask(ground, "training.py", &job)?)?, &config);
        let work = format!("An epoch of DECOMPL end to end, {} training clips", counts[0]);
        let check = format!("Sideout's whole run of three epochs, with loading its frames and compiling, {whole:.1?}");
        compare(&work, usual_epochs(&epochs_of(&run), &config), peer, theirs, &check);
    }
    Ok(())
}

/// burn's pools do not shrink by themselves, so what they hold at the end is the most that they held.
pub fn gpu_memory(ground: &Ground) -> Result<()> {
    for preset in Preset::offered(&Profile::volleyball()) {
        let mut config = recipe(preset, &[])?;
        config.set_epochs(1);
        let compute = ground.options().compute_for(&recipe(Preset::Decompl, &[])?, &Progress::default())?;
        ensure!(compute.is_gpu(), "no GPU is in use");
        compute.device().memory_cleanup();
        ground.train_on(&ground.subset([64, 8, 1])?, config, DeviceChoice::Gpu)?;
        let usage = compute.device().memory_pool_usage().context("this device does not tell")?;
        println!("GPU memory, {preset}: {:.2} GB", usage.bytes_reserved as f64 / 1e9);
    }
    Ok(())
}

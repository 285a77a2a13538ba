//! `train`, `retrain`, `features`, `cache` and `cost`.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Error, Result, ensure};
use burn::tensor::Device;
use indicatif::DecimalBytes;

use super::args;
use super::common::open_run;
use super::terminal::{warn, with_news, with_progress};
use crate::dataset::Profile;
use crate::model::Goal;
use crate::train::{
    Epoch, FeatureCache, Filled, ModelKind, Monitor, Preset, Request, Stage, Unfinished, decompl_sizes,
};
use crate::words::{count, number, percent};
use crate::workspace::Workspace;

impl args::Recipe {
    fn request(&self, epochs: Option<u32>, profile: &Profile) -> Result<Request> {
        let preset = self.preset.or(self.model.map(|model| model.preset())).context("name a --model")?;
        ensure!(
            self.model.is_none_or(|model| model == preset.model()),
            "the preset {preset} is for the model {}",
            preset.model()
        );
        let mut request = Request { seed: self.seed, ..Request::new(preset, profile) };
        if let Some(file) = &self.config {
            request.config = request.config.overridden_by(file)?;
        }
        if let Some(run) = &self.backbone {
            request.config = request.config.borrowing(run, profile)?;
        }
        epochs.into_iter().for_each(|epochs| request.config.set_epochs(epochs as usize));
        request.config = self
            .set
            .iter()
            .try_fold(request.config, |config, setting| config.with_setting(setting))
            .map_err(Error::msg)?;
        Ok(request)
    }
}

pub fn train(workspace: &Workspace, args: &args::Train, out: &mut impl Write) -> Result<()> {
    let request = Request {
        with_val: args.with_val,
        labels: args.at.version.clone(),
        ..args.recipe.request(args.epochs, workspace.profile())?
    };
    let (stages, model) = (request.config.stages(), request.config.model);
    let earlier =
        Unfinished::find(&args.output)?.filter(|earlier| earlier.plan.request.differences(&request).is_empty());
    let (mut printed, mut noticed) = (earlier.as_ref().map_or(0, Unfinished::epochs_done), 0);
    if earlier.is_some() {
        eprintln!("Going on after epoch {printed}, with the labels that this run began with");
    } else if model == ModelKind::Decompl && stages.iter().any(Stage::trains_backbone) {
        eprintln!(
            "This trains the backbone too, which is slow without a GPU; --preset {} does not",
            Preset::DecomplLight
        );
    }

    let (work, monitor) = (workspace.training(&args.output, request, workspace.options().device)?, Monitor::default());
    let news = || {
        let notices = Vec::from_iter(monitor.notices().iter().skip(noticed).map(|notice| format!("note: {notice}")));
        let history = monitor.history();
        let epochs = history.stages().flat_map(|epochs| epochs.iter().zip(1..)).skip(printed);
        let lines = Vec::from_iter(epochs.map(|(epoch, number)| describe(epoch, number, &stages)));
        (noticed, printed) = (noticed + notices.len(), printed + lines.len());
        [notices, lines].concat()
    };
    let (run, _) = with_news(&monitor.progress, news, || work(&monitor))?;
    warn(run.caveats().iter().filter(|caveat| !monitor.notices().contains(caveat)));
    writeln!(out, "Trained {model} on {} ({})", count(run.info.trained_clips, "clip"), run.info.device)?;
    writeln!(out, "{}", run.describe_kept_epoch())?;
    Ok(writeln!(out, "Saved the run in {}", args.output.display())?)
}

pub fn retrain(workspace: &Workspace, args: &args::Retrain, out: &mut impl Write) -> Result<()> {
    let version = workspace.version(&args.at.version)?;
    let run = open_run(workspace, &args.run, &version.dataset, [])?;
    run.info.retrainable()?;
    let fixes = run.fixes_since(&version.dataset, &version.labels.usable()).len();
    ensure!(fixes > 0, "{} has already learnt these labels of its training clips", args.run.display());
    with_progress(|progress| {
        let (retrainer, first) = workspace.preparing(run, version.dataset.clone())(progress)?;
        retrainer.save(&retrainer.retrain(&first, &version, progress)?, &args.output, progress)
    })?;
    Ok(writeln!(out, "Retrained on {}, and saved the run in {}", count(fixes, "fix"), args.output.display())?)
}

fn describe(epoch: &Epoch, number: usize, stages: &[Stage]) -> String {
    let stage = stages.iter().find(|stage| stage.name == epoch.stage);
    let (most, about) = stage
        .map_or((0, ""), |stage| (stage.epochs, if stage.goal == Some(Goal::Actions) { " on actions" } else { "" }));
    let start = if stages.len() > 1 { format!("Stage {}, epoch", epoch.stage) } else { "Epoch".into() };
    let validation = epoch.val_accuracy.zip(epoch.val_macro_f1);
    let validation = validation
        .map(|(accuracy, f1)| format!(", validation accuracy{about} {}, macro F1 {}", percent(accuracy), percent(f1)));
    format!("{start} {number} of {most}: loss {:.4}{}", epoch.loss, validation.unwrap_or_default())
}

pub fn features(workspace: &Workspace, args: &args::Features, out: &mut impl Write) -> Result<()> {
    let request = args.recipe.request(None, workspace.profile())?;
    if request.config.model == ModelKind::Decompl && request.config.stages().iter().any(Stage::trains_backbone) {
        eprintln!(
            "note: these features serve --preset {}; training end to end does not use them",
            Preset::DecomplHeads
        );
    }
    let (Filled { clips, computed, without_frames }, warning) =
        with_progress(|progress| workspace.fill_features(&request, args.shard, progress))?;
    warn(warning);
    warn((without_frames > 0).then(|| format!("left out for want of frames: {}", count(without_frames, "clip"))));
    writeln!(
        out,
        "Cached the features of {}, of which {} were there already",
        count(clips, "clip"),
        number(clips - computed)
    )?;
    cache(workspace.options().home.cache(), false, out)
}

pub fn cache(cache: &Path, clear: bool, out: &mut impl Write) -> Result<()> {
    let (size, root) = (DecimalBytes(FeatureCache::size(cache)), FeatureCache::root(cache));
    if clear {
        FeatureCache::clear(cache)?;
        return Ok(writeln!(out, "Cleared {size} of features from {}", root.display())?);
    }
    Ok(writeln!(out, "The feature cache holds {size}, in {}", root.display())?)
}

pub fn cost(settings: &[String], out: &mut impl Write) -> Result<()> {
    /// The embedding is not counted, so any backbone gives the same.
    const FEATURES: usize = 512;
    let profile = Profile::volleyball();
    let config =
        settings.iter().try_fold(Preset::Decompl.config(&profile), |config, setting| config.with_setting(setting));
    let config = config.and_then(|config| config.check().map(|()| config)).map_err(Error::msg)?;
    let cost = decompl_sizes(&config, &profile, config.pixels().map(|_| FEATURES))?.init(&Device::flex()).head_cost();
    writeln!(out, "DECOMPL's head, without the backbone and the embedding")?;
    writeln!(out, "Parameters             {}", number(cost.parameters))?;
    writeln!(out, "Multiply-adds a frame  {}", number(cost.multiply_adds))?;
    Ok(writeln!(out, "FLOPs a frame          {}", number(2 * cost.multiply_adds))?)
}

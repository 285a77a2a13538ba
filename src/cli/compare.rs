//! `compare`, `disagreements`, `curve` and `audit`.

use std::io::Write;

use anyhow::{Context, Result, ensure};

use super::args::{self, Suite};
use super::common::{deliver, open_run, report_on};
use super::terminal::{warn, with_progress};
use crate::dataset::{Profile, Split};
use crate::relabel::CURRENT;
use crate::report::{Audit, Comparison, Course, Disagreement, Entrant, TableFormat};
use crate::train::{Preset, Study, Variant};
use crate::words::count;
use crate::workspace::Workspace;

impl args::Compare {
    fn variants(&self, profile: &Profile) -> Result<Vec<Variant>> {
        let mut variants = Vec::from_iter(self.model.iter().map(|&preset| Variant::of(preset, profile)));
        match self.suite {
            Some(Suite::Ladder) => variants.extend(Variant::ladder(profile)),
            Some(Suite::Ablations) if variants.is_empty() => variants.push(Variant::of(Preset::Decompl, profile)),
            _ => {}
        }
        for Variant { config, .. } in &mut variants {
            self.epochs.into_iter().for_each(|epochs| config.set_epochs(epochs as usize));
        }
        // A setting is for the models that have it, and an error only if none does.
        for setting in &self.set {
            let results = variants
                .iter_mut()
                .map(|variant| variant.config.with_setting(setting).map(|config| variant.config = config));
            Vec::from_iter(results).into_iter().reduce(Result::or).transpose().map_err(anyhow::Error::msg)?;
        }
        if self.suite == Some(Suite::Ablations) {
            ensure!(variants.len() == 1, "the ablations are of one recipe; name one --model");
            return variants.remove(0).ablations(profile);
        }
        Ok(variants)
    }
}

pub fn compare(workspace: &Workspace, args: &args::Compare, out: &mut impl Write) -> Result<()> {
    let dataset = workspace.dataset();
    let (versions, split) = (workspace.versions(&args.at)?, args.folds.is_none().then_some(Split::Test));
    let format = args.format.or(args.output.as_deref().and_then(TableFormat::of_file)).unwrap_or(TableFormat::Markdown);
    let test_clips =
        || (0..dataset.clips().len()).filter(|&clip| split.is_none_or(|split| dataset.split(clip) == split));
    let runs =
        args.runs.iter().map(|run| open_run(workspace, run, dataset, test_clips())).collect::<Result<Vec<_>>>()?;
    let mut entrants = Entrant::of_runs(&Vec::from_iter(&runs), &versions);

    let study = Study {
        variants: args.variants(workspace.profile())?,
        seeds: args.seeds.into(),
        with_val: args.with_val,
        folds: args.folds.map(usize::from),
    };
    let mut trials = Vec::new();
    if !study.variants.is_empty() {
        eprintln!("The runs are kept in {}, and are not trained twice", workspace.options().home.studies().display());
        let warning;
        (trials, warning) = with_progress(workspace.studying(study, versions.clone()))?;
        warn(warning);
    }
    entrants.splice(..0, Entrant::of_trials(&trials, &versions));
    let comparison = Comparison::new(dataset, &entrants, &versions, split)
        .context("no clip to score has a label in every version and a prediction from every run")?;
    if format == TableFormat::Csv || args.output.is_some() {
        warn(&comparison.caveats);
    }
    deliver(workspace, comparison.to_text(format)?.as_bytes(), args.output.as_deref(), out)
}

pub fn disagreements(workspace: &Workspace, args: &args::Disagreements, out: &mut impl Write) -> Result<()> {
    let (dataset, labels) = (workspace.dataset(), workspace.visible_version(CURRENT)?.labels);
    let open = |place: usize| open_run(workspace, &args.runs[place], dataset, dataset.clips_in(args.split));
    let disagreement = Disagreement::new(dataset, &labels, [&open(0)?, &open(1)?], args.split);
    ensure!(disagreement.compared > 0, "no clip of the {} split has a prediction from both runs", args.split);
    warn(disagreement.caveats());
    eprintln!("{}", disagreement.summary());
    deliver(workspace, &disagreement.to_csv(dataset)?, args.output.as_deref(), out)
}

pub fn curve(workspace: &Workspace, args: &args::Curve, out: &mut impl Write) -> Result<()> {
    let (dataset, split) = (workspace.dataset(), args.split);
    let run = open_run(workspace, &args.run, dataset, dataset.clips_in(split))?;
    report_on(&run, None, split, &workspace.version(CURRENT)?)?;
    let course = Course::new(dataset, workspace.journal(), &run.predictions, split);
    deliver(workspace, &course.to_csv(dataset)?, args.output.as_deref(), out)
}

pub fn audit(workspace: &Workspace, args: &args::Audit, out: &mut impl Write) -> Result<()> {
    let (dataset, journal, labels) =
        (workspace.dataset(), workspace.journal(), workspace.visible_version(CURRENT)?.labels);
    let number = args.number.or(Audit::latest(journal)).unwrap_or(1);
    let audit = Audit::new(number, dataset, journal, &labels);
    let next =
        Vec::from_iter(audit.rest().iter().take(args.next).map(|&clip| (dataset.clips()[clip].id, labels[clip].label)));
    if args.json {
        let mut json = serde_json::to_value(&audit)?;
        json["next"] = next.iter().map(|(clip, _)| clip.to_string()).collect();
        return Ok(writeln!(out, "{json:#}")?);
    }
    writeln!(out, "{}", audit.describe().join("\n"))?;
    if !next.is_empty() {
        writeln!(
            out,
            "\nThe next {}; answer them in turn, with relabel, exclude or unsure and --audit {number}:",
            count(next.len(), "clip")
        )?;
    }
    next.iter().try_for_each(|(clip, label)| Ok(writeln!(out, "{clip:<10} {}", dataset.profile().class(*label).id)?))
}

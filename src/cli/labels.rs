//! The commands that read and change labels.

use std::io::Write;

use anyhow::{Error, Result, ensure};

use super::args::{self, Format};
use super::common::find_clip;
use crate::relabel::{self, Deed, ImportPlan, Intent, Origin, Source, Verdict};
use crate::report::write_release;
use crate::words::count;
use crate::workspace::{NothingToChange, Workspace};

/// Carries out a plan, and says what was recorded.
pub fn commit(mut workspace: Workspace, plan: impl Fn(&Workspace) -> Result<Deed>, out: &mut impl Write) -> Result<()> {
    let action = workspace.commit(plan)?;
    Ok(writeln!(out, "{}", workspace.outcome(&action))?)
}

fn intent(workspace: &Workspace, args: &args::OneClip, verdict: Verdict) -> Result<Intent> {
    let clip = find_clip(workspace.dataset(), args.clip)?;
    Ok(Intent { note: args.note.clone(), audit: args.audit, ..Intent::new(clip, verdict) })
}

pub fn relabel(workspace: Workspace, args: &args::Relabel, out: &mut impl Write) -> Result<()> {
    let profile = workspace.profile();
    let intent = Intent {
        label: Some(profile.parse_label(&args.label).map_err(Error::msg)?),
        rule: args.rule.as_deref().map(|rule| profile.parse_rule(rule)).transpose().map_err(Error::msg)?,
        ..intent(&workspace, &args.clip, Verdict::Label)?
    };
    ensure!(
        intent.rule.is_none_or(|rule| !profile.rule_excludes(rule)),
        "that rule excludes a clip; use the exclude command"
    );
    commit(workspace, |workspace| workspace.decide(vec![intent.clone()], Origin::Review), out)
}

pub fn mark(workspace: Workspace, args: &args::OneClip, verdict: Verdict, out: &mut impl Write) -> Result<()> {
    commit(workspace, |workspace| workspace.decide(vec![intent(workspace, args, verdict)?], Origin::Review), out)
}

pub fn log(workspace: &Workspace, out: &mut impl Write) -> Result<()> {
    let journal = workspace.journal();
    for action in journal.history() {
        write!(
            out,
            "{}  {}  {}  {}",
            action.id,
            action.time,
            action.by.escape_debug(),
            journal.describe(action, workspace.profile())
        )?;
        match action.decisions() {
            [only] if !only.note.is_empty() && !journal.hides(action, only) => write!(out, "  {:?}", only.note)?,
            _ => {}
        }
        writeln!(
            out,
            "{}",
            if journal.is_undone(action.id) && action.clips().next().is_some() { "  [undone]" } else { "" }
        )?;
    }
    Ok(())
}

pub fn import(mut workspace: Workspace, args: &args::Import, out: &mut impl Write) -> Result<()> {
    let source = Source::read(&args.source, workspace.dataset())?;
    let plan_for =
        |workspace: &Workspace| ImportPlan::new(&source, workspace.dataset(), workspace.labels(), args.overwrite);
    let plan = plan_for(&workspace);
    let summary = plan.summary(workspace.labels());
    let conflicts = workspace.describe_conflicts(&plan);

    // Recorded before anything is printed, so that a closed pipe cannot stop it unnoticed.
    if !args.dry_run && !plan.changes.is_empty() {
        match workspace.commit(|workspace| workspace.decide(plan_for(workspace).changes, Origin::Import)) {
            // Another process has just made the same changes.
            Err(error) if error.is::<NothingToChange>() => return import(workspace, args, out),
            committed => committed?,
        };
    }
    if args.dry_run {
        for decision in workspace.decisions(plan.changes, Origin::Import)? {
            writeln!(out, "{}: {}", decision.clip, decision.describe(workspace.profile()))?;
        }
    }
    conflicts.iter().try_for_each(|(clip, why)| writeln!(out, "Skipped {clip}: {why}"))?;
    writeln!(out, "{}: {summary}", if args.dry_run { "Dry run, nothing recorded" } else { "Imported" })?;
    if !conflicts.is_empty() {
        writeln!(out, "To take the skipped rows too, pass --overwrite.")?;
    }
    Ok(())
}

pub fn export(workspace: &Workspace, args: &args::Export, out: &mut impl Write) -> Result<()> {
    let version = workspace.version(&args.at.version)?;
    let Some(path) = &args.output else {
        let csv =
            if args.format == Format::Players { relabel::players_csv(&version) } else { relabel::to_csv(&version) };
        return Ok(out.write_all(&csv?)?);
    };
    let clips = match args.format {
        Format::Csv => relabel::write_csv(&version, path)?,
        Format::Players => relabel::write_players(&version, path)?,
        Format::Annotations => relabel::write_annotations(&version, path)?,
        Format::Release => write_release(&version, path)?,
    };
    Ok(writeln!(out, "Wrote {} to {} (labels {})", count(clips, "clip"), path.display(), version.fingerprint)?)
}

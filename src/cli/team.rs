//! `diff`, `revert`, `assign` and `agreement`.

use std::io::Write;

use anyhow::{Result, bail};

use super::args;
use super::labels::commit;
use super::suspects::quick_evidence;
use super::terminal::warn;
use crate::relabel::Diff;
use crate::report::Table;
use crate::suspect::Queue;
use crate::words::number;
use crate::workspace::{Sharing, Workspace};

pub fn diff(workspace: &Workspace, args: &args::Diff, out: &mut impl Write) -> Result<()> {
    let (from, to, profile) =
        (workspace.visible_version(&args.from)?, workspace.visible_version(&args.to)?, workspace.profile());
    let diff = Diff::new(&from, &to);
    warn(diff.hides_some.then_some("answers that are hidden from you are left out"));
    if args.csv {
        return Ok(out.write_all(&diff.to_csv(&to)?)?);
    }
    let answers = profile.answers();
    let name = |answer| profile.answer_id(answer);
    if args.matrix {
        let row = |(&from, counts): (&_, Vec<usize>)| {
            [name(from).into()].into_iter().chain(counts.into_iter().map(number)).collect()
        };
        let titles = Vec::from_iter(answers.iter().map(|&label| name(label)));
        writeln!(
            out,
            "{}",
            Table::new("", &["From, to"], &titles, answers.iter().zip(diff.matrix(&answers)).map(row)).plain()
        )?;
    } else {
        for changed in &diff.clips {
            writeln!(out, "{:<10} {}", to.dataset.clips()[changed.clip].id, changed.describe(name))?;
        }
    }
    Ok(writeln!(
        out,
        "{} from {} ({}) to {} ({})",
        diff.summary(),
        from.name,
        from.fingerprint,
        to.name,
        to.fingerprint
    )?)
}

pub fn revert(mut workspace: Workspace, args: &args::Revert, out: &mut impl Write) -> Result<()> {
    match (args.action, &args.to) {
        (Some(action), _) => {
            let mut redos = workspace.restore(action);
            let Some(last) = redos.pop() else { return commit(workspace, |workspace| workspace.revert(action), out) };
            redos.into_iter().try_for_each(|redo| workspace.commit(|_| Ok(redo.clone())).map(drop))?;
            commit(workspace, |_| Ok(last.clone()), out)
        }
        (_, Some(version)) => commit(workspace, |workspace| workspace.go_back_to(version), out),
        _ => bail!("name an action, or a version with --to"),
    }
}

pub fn assign(workspace: Workspace, args: &args::Assign, out: &mut impl Write) -> Result<()> {
    if args.end {
        return commit(workspace, Workspace::end_assignment, out);
    }
    let queue = Queue::new(workspace.dataset(), workspace.labels(), quick_evidence(&workspace)?);
    let sharing = Sharing { people: args.people.clone(), overlap: args.overlap / 100.0, top: args.top };
    commit(workspace, |workspace| workspace.assign(&queue, &sharing), out)
}

pub fn agreement(workspace: &Workspace, json: bool, out: &mut impl Write) -> Result<()> {
    workspace.ensure_journal_is_whole()?;
    let teamwork = workspace.teamwork();
    if json {
        return Ok(writeln!(out, "{}", serde_json::to_string_pretty(&teamwork)?)?);
    }
    teamwork.tables().iter().try_for_each(|table| writeln!(out, "{}", table.plain()))?;
    Ok(writeln!(out, "{}", teamwork.summary())?)
}

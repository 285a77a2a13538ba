//! The commands: a thin face on [`Workspace`] that needs no display.
//!
//! Results go to standard output; progress and warnings go to standard error.

mod args;
mod attention;
mod common;
mod compare;
mod datasets;
mod eval;
mod labels;
mod selftest;
mod setup;
mod suspects;
mod team;
mod terminal;
mod training;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use self::args::{Cli, Command, Target};
use crate::relabel::{AppendError, Verdict, check_not_input};
use crate::train::answer_probe;
use crate::workspace::{Home, Options, Workspace, without_panic};

/// Runs the program. With no command, it calls `window` with the dataset to open, if one was named.
pub fn main(window: impl FnOnce(Option<PathBuf>, Options) -> Result<()>) -> ExitCode {
    let cli = Cli::read();
    match without_panic(|| run(cli, window)) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever was reading, such as `head`, has all that they wanted.
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            if let Some(AppendError::Unwritable { .. }) = error.downcast_ref() {
                eprintln!("Nothing was recorded. To keep the relabel files in another folder, pass --relabels DIR.");
            }
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli, window: impl FnOnce(Option<PathBuf>, Options) -> Result<()>) -> Result<()> {
    let mut options = Options::new(Home::of_user()?);
    (options.relabels, options.annotator, options.device) = (cli.relabels, cli.annotator, cli.device);
    options.gpus = cli.gpus.into();
    options.precision = cli.precision;
    options.program = std::env::current_exe().unwrap_or(options.program);
    let Some(command) = cli.command else { return window(cli.dataset, options) };
    command.output_and_runs().map_or(Ok(()), |(output, runs)| check_not_input(output, runs))?;

    let open = |target: &Target| -> Result<Workspace> {
        let workspace = Workspace::open(&target.dataset, &options)?;
        terminal::warn_of(&workspace.problems());
        Ok(workspace)
    };
    let read = |target: &Target| -> Result<Workspace> {
        let absent = options.relabels.as_ref().filter(|folder| !folder.exists());
        terminal::warn(
            absent.map(|folder| format!("there is no folder {}, so there are no decisions", folder.display())),
        );
        open(target)
    };
    let out = &mut io::BufWriter::new(io::stdout());
    let result = match command {
        Command::Demo(args) => datasets::demo(&args, out),
        Command::Check(args) => datasets::check(&Workspace::open(&args.target.dataset, &options)?, args.json, out),
        Command::Relabel(args) => labels::relabel(open(&args.clip.target)?, &args, out),
        Command::Exclude(args) => labels::mark(open(&args.target)?, &args, Verdict::Exclude, out),
        Command::Unsure(args) => labels::mark(open(&args.target)?, &args, Verdict::Unsure, out),
        Command::Undo(target) => labels::commit(open(&target)?, Workspace::undo, out),
        Command::Redo(target) => labels::commit(open(&target)?, Workspace::redo, out),
        Command::Tag(args) => labels::commit(open(&args.target)?, |workspace| workspace.tag(&args.name), out),
        Command::Log(target) => labels::log(&read(&target)?, out),
        Command::Diff(args) => team::diff(&read(&args.target)?, &args, out),
        Command::Revert(args) => team::revert(open(&args.target)?, &args, out),
        Command::Assign(args) => team::assign(open(&args.target)?, &args, out),
        Command::Agreement(args) => team::agreement(&read(&args.target)?, args.json, out),
        Command::Similar(args) => eval::similar(&read(&args.target)?, &args, out),
        Command::Import(args) => labels::import(open(&args.target)?, &args, out),
        Command::Export(args) => labels::export(&read(&args.target)?, &args, out),
        Command::Suspects(args) => suspects::suspects(&read(&args.target)?, &args, out),
        Command::Train(args) => training::train(&read(&args.target)?, &args, out),
        Command::Eval(args) => eval::eval(&read(&args.target)?, &args, out),
        Command::Retrain(args) => training::retrain(&read(&args.target)?, &args, out),
        Command::Compare(args) => compare::compare(&read(&args.target)?, &args, out),
        Command::Disagreements(args) => compare::disagreements(&read(&args.target)?, &args, out),
        Command::Curve(args) => compare::curve(&read(&args.target)?, &args, out),
        Command::Audit(args) => compare::audit(&read(&args.target)?, &args, out),
        Command::Attention(args) => attention::attention(&read(&args.target)?, &args, out),
        Command::Render(args) => eval::render(&read(&args.target)?, &args, out),
        Command::Features(args) => training::features(&read(&args.target)?, &args, out),
        Command::Cache { clear } => training::cache(options.home.cache(), clear, out),
        Command::Cost { set } => training::cost(&set, out),
        Command::Preset { name } => Ok(write!(out, "{}", name.text())?),
        Command::Completions { shell } => setup::completions(shell, out),
        Command::DesktopEntry => setup::desktop_entry(&options.program, out),
        Command::Selftest { json } => selftest::selftest(&options, json, out),
        Command::Probe { request, cache_directory } => answer_probe(request.zip(cache_directory), out),
    };
    result.and(Ok(out.flush()?))
}

//! The examples in `--help`. The tests run those of `examples.txt`, in its order.

use clap::Command;

const EXAMPLES: &str = include_str!("examples.txt");
/// The first example of each of these is in the program's own help.
const FIRST_STEPS: [&str; 7] = ["", "volleyball", "check", "suspects", "relabel", "export", "train"];

/// The grammar, with each command's examples beneath its options.
pub fn with_examples(program: Command) -> Command {
    let first_steps = help(FIRST_STEPS.iter().filter_map(|&name| of(name).next()));
    let program = program.after_help(first_steps + "\n\nEach command's --help has more.");
    program.mut_subcommands(|command| {
        let examples = help(of(command.get_name()));
        command.after_help(examples)
    })
}

/// A command's examples, each with what it does.
fn of(name: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let examples = EXAMPLES.lines().filter_map(|line| line.split_once("  # "));
    examples.filter(move |(line, _)| line.split(' ').nth(1).unwrap_or_default() == name)
}

fn help(examples: impl Iterator<Item = (&'static str, &'static str)>) -> String {
    let examples = Vec::from_iter(examples);
    let width = examples.iter().map(|(line, _)| line.len()).max().unwrap_or(0);
    examples.iter().fold("Examples:".into(), |text, (line, about)| format!("{text}\n  {line:<width$}  # {about}"))
}

//! `completions` and `desktop-entry`: fitting the installed program into a shell and a desktop.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap_complete::Shell;

use super::args::Cli;
use crate::files::write_whole;
use crate::look::pictures::ICON;

const DESKTOP_ENTRY: &str = include_str!("../../assets/sideout.desktop");

pub fn completions(shell: Shell, out: &mut impl Write) -> Result<()> {
    // Not straight to `out`: this panics if the reader has gone.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::grammar(), env!("CARGO_PKG_NAME"), &mut script);
    Ok(out.write_all(&script)?)
}

/// Writes the entry and the icon where freedesktop.org's desktops look for a user's own.
pub fn desktop_entry(program: &Path, out: &mut impl Write) -> Result<()> {
    ensure!(!cfg!(any(windows, target_os = "macos")), "this system's desktop has no such entries");
    let folders = directories::BaseDirs::new().context("found no home folder")?;
    // A desktop's own PATH seldom has Cargo's folder.
    let program = program.to_str().context("the program's path is not UTF-8, which an entry must be")?;
    let entry = DESKTOP_ENTRY.replace("Exec=sideout", &format!("Exec={}", quoted(program)));
    for (name, text) in [("applications/sideout.desktop", &*entry), ("icons/hicolor/scalable/apps/sideout.svg", ICON)] {
        let path = folders.data_dir().join(name);
        write_whole(&path, text.as_bytes())?;
        writeln!(out, "Wrote {}", path.display())?;
    }
    Ok(())
}

/// An argument of `Exec`. The Desktop Entry Specification escapes it once as an argument, and again as a value.
fn quoted(argument: &str) -> String {
    let escape = |letter: char| match letter {
        '\\' => r"\\\\".into(),
        '"' | '`' | '$' => format!(r"\\{letter}"),
        '%' => "%%".into(),
        '\n' | '\r' | '\t' => letter.escape_default().to_string(),
        _ => letter.to_string(),
    };
    format!("\"{}\"", String::from_iter(argument.chars().map(escape)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_stays_one_argument_and_one_line() {
        assert_eq!(super::quoted("/a b/100%/$x\"\\\nIcon=y"), r#""/a b/100%%/\\$x\\"\\\\\nIcon=y""#);
    }
}

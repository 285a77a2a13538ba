//! The installed program among the rest of a Linux system: its real window, its menu entry, and its completions.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{Sandbox, has_program, is_required, skip};

/// A process that ends with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// An X server of the test's own, and its display's name.
fn screen() -> Option<(Running, String)> {
    (has_program("Xvfb") && has_program("xdotool")).then_some(())?;
    let mut server = Command::new("Xvfb");
    server.args(["-displayfd", "1", "-screen", "0", "1440x900x24", "-nolisten", "tcp"]);
    let mut server = Running(server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let number = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    Some((server, format!(":{number}")))
}

#[track_caller]
fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

#[test]
fn the_real_window_opens_and_a_key_in_it_reaches_the_disk() {
    let Some((_server, display)) = screen() else { return };
    if !is_required("gpu") {
        return skip("gpu");
    }
    let xdotool = |arguments: &str| {
        assert!(Command::new("xdotool").args(arguments.split(' ')).env("DISPLAY", &display).status().unwrap().success())
    };
    for (arguments, dataset) in [("--device cpu", "home/demo"), ("data", "data")] {
        let sandbox = Sandbox::small();
        let _window = Running(sandbox.command(arguments).env("DISPLAY", &display).spawn().unwrap());
        let settings = || std::fs::read_to_string(sandbox.path("home/settings.json")).unwrap_or_default();
        wait_until("a clip is on screen", || settings().contains("\"clip\": \""));
        xdotool("search --sync --onlyvisible --name Sideout windowfocus --sync");
        xdotool("key x");
        wait_until("the decision is saved", || sandbox.ok(&format!("export {dataset}")).contains(",excluded,"));
    }
}

#[test]
fn with_no_display_or_no_driver_the_window_says_what_to_do_and_the_commands_work() {
    let sandbox = Sandbox::small();
    sandbox.fails("data", "DISPLAY or WAYLAND_DISPLAY");
    let Some((_server, display)) = screen() else { return };
    let without_driver = |arguments: &str| {
        let settings = [("DISPLAY", &*display), ("WGPU_BACKEND", "vulkan"), ("VK_DRIVER_FILES", "none.json")];
        sandbox.command(arguments).envs(settings).env("VK_ICD_FILENAMES", "none.json").output().unwrap()
    };
    let window = without_driver("data");
    assert_eq!(window.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&window.stderr).contains("mesa-vulkan-drivers"), "{window:?}");
    assert!(without_driver("train data --model formation --epochs 1 -o run").status.success());
    assert!(without_driver("eval data run").status.success());
}

#[test]
fn the_menu_entry_starts_this_very_program_and_has_its_icon() {
    let sandbox = Sandbox::empty();
    sandbox.ok("desktop-entry");
    let (entry, program) =
        (sandbox.read("share/applications/sideout.desktop"), sandbox.command("").get_program().to_owned());
    assert!(
        entry.contains(&format!("\nExec=\"{}\" %f\nIcon=sideout\n", std::fs::canonicalize(program).unwrap().display()))
    );
    assert!(sandbox.read("share/icons/hicolor/scalable/apps/sideout.svg").starts_with("<svg"));
}

#[test]
fn bash_completes_commands_and_their_values() {
    let sandbox = Sandbox::empty();
    sandbox.write("completions", sandbox.ok("completions bash"));
    let complete = |before: &str, word: &str| {
        let previous = before.rsplit(' ').next().unwrap();
        let script = format!(
            ". ./completions; COMP_WORDS=({before} {word}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _sideout sideout {word} {previous}; echo ${{COMPREPLY[*]}}"
        );
        String::from_utf8(sandbox.within(Command::new("bash")).args(["-c", &script]).output().unwrap().stdout).unwrap()
    };
    assert_eq!(complete("sideout", "sus"), "suspects\n");
    assert_eq!(complete("sideout train --model", "decompl-"), "decompl-coords\n");
}

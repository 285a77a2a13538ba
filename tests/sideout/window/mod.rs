//! The window, driven by keyboard and by mouse.

mod attention;
mod comforts;
mod editor;
mod history;
mod looks;
mod mishaps;
mod results;
mod review;
mod scoring;
mod suspects;
mod tour;

use std::time::{Duration, Instant};

use egui::{Key, Modifiers};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use sideout::app::App;
use sideout::train::DeviceChoice;
use sideout::workspace::{Options, Workspace};

use crate::support::{Sandbox, standing};

pub struct Window(Harness<'static, App>);

impl std::ops::Deref for Window {
    type Target = Harness<'static, App>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Window {
    fn start(sandbox: &Sandbox, dataset: Option<&str>) -> Self {
        let options = Options { device: DeviceChoice::Cpu, ..sandbox.options("ana") };
        let (settings, dataset) = (options.home.settings().unwrap(), dataset.map(|name| sandbox.path(name)));
        let builder = Harness::builder().with_size([1280.0, 720.0]).with_step_dt(0.04);
        Self(
            builder
                .build_eframe(|context| App::new(&context.egui_ctx, dataset, options, settings).without_file_dialogs()),
        )
    }

    fn open(sandbox: &Sandbox, dataset: Option<&str>) -> Self {
        let mut window = Self::start(sandbox, dataset);
        window.wait_until("a dataset is open", |window| window.state().workspace().is_some());
        window
    }

    /// Opens `data` on its first clip, with the clips in the order of time.
    fn in_time_order(sandbox: &Sandbox) -> Self {
        let mut window = Self::open(sandbox, Some("data"));
        window.run_command("order time");
        (0..6).for_each(|_| window.press(Key::ArrowUp));
        window
    }

    #[track_caller]
    fn wait_until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(400);
        while !holds(self) {
            assert!(Instant::now() < deadline, "never happened: {what}");
            std::thread::sleep(Duration::from_millis(5));
            self.0.step();
        }
        self.0.run_steps(2);
    }

    fn shows(&self, text: &str) -> bool {
        self.query_all_by_label_contains(text).next().is_some()
    }

    #[track_caller]
    fn wait_for(&mut self, text: &str) {
        self.wait_until(text, |window| window.shows(text));
    }

    fn saved(&mut self) {
        self.wait_until("all is saved", |window| !window.workspace().is_saving());
    }

    fn press(&mut self, key: Key) {
        self.press_with(Modifiers::NONE, key);
    }

    fn press_with(&mut self, modifiers: Modifiers, key: Key) {
        self.key_press_modifiers(modifiers, key);
        self.0.run_steps(3);
    }

    /// Types as a keyboard does, with a key and its text for each character, all within one frame.
    fn type_text(&mut self, text: &str) {
        for character in text.chars().map(String::from) {
            let key = |pressed| {
                Key::from_name(&character).map(|key| egui::Event::Key {
                    key,
                    physical_key: None,
                    pressed,
                    repeat: false,
                    modifiers: Modifiers::NONE,
                })
            };
            self.0
                .input_mut()
                .events
                .extend([key(true), Some(egui::Event::Text(character.clone())), key(false)].into_iter().flatten());
        }
        self.0.run_steps(3);
    }

    #[track_caller]
    fn click(&mut self, name: &str) {
        // Where a name occurs twice, an open menu's is the one nearer the left.
        self.get_all_by_label(name).min_by_key(|node| node.rect().left() as i32).unwrap().click();
        self.0.run_steps(3);
    }

    fn enter(&mut self, text: &str) {
        self.type_text(text);
        self.press(Key::Enter);
    }

    fn run_command(&mut self, name: &str) {
        self.press_with(Modifiers::COMMAND, Key::K);
        self.enter(name);
    }

    fn find(&mut self, clip: &str) {
        self.enter(&format!("/{clip}"));
        assert_eq!(self.clip(), clip);
    }

    fn workspace(&self) -> &Workspace {
        self.state().workspace().unwrap()
    }

    fn clip(&self) -> String {
        self.state().on_screen().unwrap().0.to_string()
    }

    fn frame(&self) -> Option<i32> {
        self.state().on_screen().unwrap().1
    }

    fn standing(&self, clip: &str) -> String {
        standing(self.workspace(), clip)
    }
}

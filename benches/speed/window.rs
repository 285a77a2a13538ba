//! The window with no screen: each frame is laid out and tessellated, and only the rasteriser is left out.

use std::path::Path;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use eframe::App as _;
use egui::{Context, Event, Key, Modifiers, PointerButton, Pos2, RawInput, Rect, Shape, vec2};
use sideout::app::App;
use sideout::workspace::{Bookmark, Workspace, put_window_first};

use crate::ground::Ground;

pub const FRAME: Duration = Duration::from_micros(16_667);
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Window {
    pub app: App,
    ctx: Context,
    born: Instant,
    /// The moments for which repaints have been asked.
    wishes: Receiver<Instant>,
    due: Option<Instant>,
    last_frame: Instant,
    /// All text in the last frame, with where it was.
    texts: Vec<(String, Pos2)>,
    /// How long each frame has taken.
    pub frames: Vec<Duration>,
}

impl Window {
    /// Waits for the first clip's picture. The `run` is kept up to date with the fixes.
    pub fn open(ground: &Ground, dataset: &Path, run: Option<&Path>) -> Result<Self> {
        put_window_first();
        let (ctx, options, (wisher, wishes)) = (Context::default(), ground.options(), channel());
        ctx.set_request_repaint_callback(move |wish| {
            _ = Instant::now().checked_add(wish.delay).map(|due| wisher.send(due))
        });
        let bookmark = Bookmark {
            runs: Vec::from_iter(run.map(Path::to_owned)),
            keeps_up_to_date: Some(true),
            ..Bookmark::default()
        };
        let settings = options.home.change_settings(|settings| {
            settings.remember(&dunce::canonicalize(dataset).unwrap_or_default(), bookmark)
        })?;
        let (app, born) =
            (App::new(&ctx, Some(dataset.into()), options, settings).without_file_dialogs(), Instant::now());
        let mut window =
            Self { app, ctx, born, wishes, due: None, last_frame: born, texts: Vec::new(), frames: Vec::new() };
        window.draw(Vec::new());
        window.until(Self::shows_a_frame)?;
        Ok(window)
    }

    pub fn workspace(&self) -> Result<&Workspace> {
        self.app.workspace().context("no dataset is open")
    }

    pub fn shows_a_frame(&self) -> bool {
        self.app.on_screen().is_some_and(|(_, frame)| frame.is_some())
    }

    pub fn shows(&self, text: &str) -> bool {
        self.texts.iter().any(|(other, _)| other.contains(text))
    }

    /// Whether nothing goes on in the background.
    pub fn is_at_rest(&self) -> bool {
        self.app.workspace().is_some_and(|workspace| !workspace.is_working())
    }

    fn draw(&mut self, events: Vec<Event>) {
        (self.last_frame, self.due) = (Instant::now(), None);
        let input = RawInput {
            screen_rect: Some(Rect::from_min_size(Default::default(), vec2(1920.0, 1080.0))),
            time: Some(self.born.elapsed().as_secs_f64()),
            max_texture_side: Some(8192),
            events,
            ..RawInput::default()
        };
        let mut output = self.ctx.run_ui(input, |ui| self.app.ui(ui, &mut eframe::Frame::_new_kittest()));
        let texts = output.shapes.iter().filter_map(|shape| match &shape.shape {
            Shape::Text(text) => Some((text.galley.text().to_owned(), text.visual_bounding_rect().center())),
            _ => None,
        });
        self.texts = texts.collect();
        std::hint::black_box(self.ctx.tessellate(output.shapes, output.pixels_per_point));
        output.textures_delta.clear();
        self.frames.push(self.last_frame.elapsed());
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        let event = |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers };
        self.draw(vec![event(true), event(false)]);
    }

    pub fn click(&mut self, text: &str) -> Result<()> {
        let &(_, pos) =
            self.texts.iter().find(|(other, _)| other == text).with_context(|| format!("no {text} to click"))?;
        let event =
            |pressed| Event::PointerButton { pos, button: PointerButton::Primary, pressed, modifiers: Modifiers::NONE };
        self.draw(vec![Event::PointerMoved(pos), event(true), event(false), Event::PointerGone]);
        Ok(())
    }

    /// Types a line into the dialog that has just been asked for.
    pub fn enter(&mut self, text: &str) {
        self.draw(Vec::new());
        self.draw(vec![Event::Text(text.into())]);
        self.press(Modifiers::NONE, Key::Enter);
    }

    /// Draws the next frame that is asked for, as a display at 60 Hz would, unless the `deadline` comes first.
    pub fn next_frame(&mut self, deadline: Instant) -> bool {
        loop {
            let wake = self.due.map_or(deadline, |due| due.max(self.last_frame + FRAME).min(deadline));
            match self.wishes.recv_timeout(wake.saturating_duration_since(Instant::now())) {
                Ok(wish) => self.due = Some(self.due.map_or(wish, |due| due.min(wish))),
                Err(_) if wake == deadline => return false,
                Err(_) => break,
            }
        }
        self.draw(Vec::new());
        true
    }

    pub fn wait(&mut self, time: Duration) {
        let deadline = Instant::now() + time;
        while self.next_frame(deadline) {}
    }

    pub fn until(&mut self, holds: impl Fn(&Self) -> bool) -> Result<()> {
        let deadline = Instant::now() + PATIENCE;
        while !holds(self) {
            ensure!(self.next_frame(deadline), "the window never got there; it shows {:?}", self.texts);
        }
        Ok(())
    }
}

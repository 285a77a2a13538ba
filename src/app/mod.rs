//! The window: a thin face on [`Workspace`].
//!
//! Each frame takes in background work, carries out key presses, draws from the workspace, and
//! then carries out the commands that drawing collected. Nothing here waits for a disk or a model.

mod command;
mod dialogs;
mod history;
mod keyboard;
mod keymap;
mod memo;
mod memory;
mod models;
mod native;
mod notice;
mod pick;
mod results;
mod review;
mod session;
mod status_bar;
mod top_bar;
mod tour;
mod welcome;
mod widgets;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use egui::{Context, ThemePreference, Ui, ViewportCommand};

use self::command::{Command, Editing, Mode, Tab, Touring};
use self::dialogs::{Dialog, Sheet};
use self::keymap::Keymap;
use self::memory::{Memory, Snapshot};
use self::native::Fit;
pub use self::native::run;
use self::notice::Notice;
use self::pick::{Picked, Purpose};
use self::session::{Messages, Session};
use self::tour::Tour;
use self::widgets::{Controls, sentence};
use crate::dataset::{ClipId, Profile};
use crate::files::has_extension;
use crate::look::{icons, theme};
use crate::progress::Cancelled;
use crate::workspace::{Job, Options, Settings, Theme, Urgency, Workspace};

/// The whole window.
pub struct App {
    options: Options,
    theme: Theme,
    keymap: Keymap,
    /// The name that was typed in the window, as opposed to one given for this start only.
    saved_name: Option<String>,
    memory: Memory,
    session: Option<Session>,
    messages: Messages,
    opening: Option<Job<Workspace>>,
    picking: Option<Job<Picked>>,
    has_file_dialogs: bool,
    /// It waits for the demo match. With none, it has been taken or ended.
    tour: Option<Tour>,
    fit: Fit,
}

impl App {
    /// Starts opening `dataset`, else the last one used, else the demo match.
    pub fn new(ctx: &Context, dataset: Option<PathBuf>, options: Options, settings: Settings) -> Self {
        theme::install(ctx);
        ctx.set_theme(preference(settings.theme));
        let repainted = ctx.clone();
        let last = settings.recent.first().filter(|last| dataset.is_none() && last.exists()).cloned();
        let relabels = options.relabels.clone().or_else(|| settings.bookmark(last.as_ref()?).named_relabels);
        let mut app = Self {
            options: Options { waker: Arc::new(move || repainted.request_repaint()), ..options },
            theme: settings.theme,
            keymap: Keymap(settings.keys.clone()),
            saved_name: settings.annotator.clone(),
            tour: (!settings.has_toured).then(Tour::default),
            fit: Fit::default(),
            memory: Memory::new(settings),
            session: None,
            messages: Messages::default(),
            opening: None,
            picking: None,
            has_file_dialogs: true,
        };
        app.open(dataset.or(last), relabels);
        app
    }

    /// Asks for paths in a text field, as on a desktop that has no file dialog.
    pub fn without_file_dialogs(mut self) -> Self {
        self.has_file_dialogs = false;
        self
    }

    /// The open dataset's workspace, once there is one.
    pub fn workspace(&self) -> Option<&Workspace> {
        self.session.as_ref().map(|session| &session.workspace)
    }

    /// The clip under review, and the frame of it that is on screen, as an offset from its key frame.
    pub fn on_screen(&self) -> Option<(ClipId, Option<i32>)> {
        let session = self.session.as_ref()?;
        Some((session.workspace.dataset().clips()[session.review.clip()?].id, session.review.frame_on_screen()))
    }

    /// Opens a dataset, or the demo match, in the background. The one that is open stays until then.
    fn open(&mut self, dataset: Option<PathBuf>, relabels: Option<PathBuf>) {
        let options = Options { relabels, ..self.options.clone() };
        self.opening =
            Some(Job::spawn_for(Urgency::Now, "Opening", Arc::default(), &self.options.waker, move |progress| {
                let folder = dataset.map_or_else(|| options.home.demo(progress), Ok)?;
                let mut workspace = Workspace::open(&folder, &options)?;
                workspace.start_queue();
                progress.check()?;
                Ok(workspace)
            }));
    }

    fn enter(&mut self, ctx: &Context, workspace: Workspace) -> Result<()> {
        self.finish()?;
        let remembered = self.memory.flush(self.snapshot(), &self.options);
        let dataset = workspace.dataset().clone();
        ctx.send_viewport_cmd(ViewportCommand::Title(format!("{} – Sideout", dataset.name())));
        let is_untouched = workspace.journal().clips().next().is_none();
        self.session = Some(Session::new(workspace, self.memory.settings.bookmark(dataset.root()))?);
        self.messages = Messages::default();
        if dataset.has_corrections() && is_untouched && !dataset.is_demo() {
            self.messages.notice =
                Some(Notice::new("This dataset comes with corrected labels.", vec![Command::ImportCorrections]));
        }
        remembered
    }

    fn finish(&mut self) -> Result<()> {
        self.session.as_mut().map_or(Ok(()), |session| session.finish(&mut self.messages))
    }

    fn snapshot(&self) -> Snapshot {
        let dataset =
            self.session.as_ref().map(|session| (session.workspace.dataset().root().to_owned(), session.bookmark()));
        Snapshot {
            theme: self.theme,
            keys: self.keymap.0.clone(),
            annotator: self.saved_name.clone(),
            has_toured: self.tour.is_none(),
            dataset,
        }
    }

    fn poll(&mut self, ctx: &Context) -> Result<()> {
        if let Some(session) = &mut self.session {
            session.poll(&mut self.messages);
        }
        if let Some(workspace) = Job::take_finished(&mut self.opening) {
            self.enter(ctx, workspace?)?;
        }
        match Job::take_finished(&mut self.picking).transpose()? {
            Some(Picked::Path(purpose, path)) => self.run(ctx, Command::UsePath(purpose, path))?,
            Some(Picked::NoDialog(purpose)) => self.messages.dialog = Some(Dialog::TypePath(purpose, String::new())),
            Some(Picked::Cancelled) | None => {}
        }
        let dropped = ctx.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()));
        if let Some(path) = dropped {
            self.run(ctx, Command::UsePath(self.purpose_of_dropped(&path), path))?;
        }
        Ok(())
    }

    fn purpose_of_dropped(&self, path: &Path) -> Purpose {
        match path {
            _ if !path.is_file() || self.session.is_none() => Purpose::OpenDataset,
            _ if has_extension(path, &["pth", "pt", "safetensors"]) => Purpose::OpenCheckpoint,
            _ => Purpose::ImportCsv,
        }
    }

    fn tour_on_view(&self) -> Option<Tour> {
        let suits =
            |session: &Session| session.is_demo && session.tab == Tab::Review && session.review.mode() == Mode::Viewer;
        self.tour.filter(|_| self.session.as_ref().is_some_and(suits))
    }

    fn allows(&self, command: &Command) -> bool {
        match (&self.session, command) {
            (_, Command::Tour(control)) => *control == Touring::Start || self.tour_on_view().is_some(),
            (Some(session), _) => session.allows(command),
            (None, Command::Pick(purpose) | Command::UsePath(purpose, _)) => *purpose == Purpose::OpenDataset,
            (None, Command::Show(sheet)) => {
                matches!(sheet, Sheet::Palette | Sheet::Keys | Sheet::Rebind | Sheet::Rules)
            }
            (None, _) => {
                matches!(command, Command::OpenDemo | Command::Quit | Command::SetTheme(_) | Command::Rebind(_))
            }
        }
    }

    fn run(&mut self, ctx: &Context, command: Command) -> Result<()> {
        if let Some(session) = &mut self.session {
            session.save_drafts(&mut self.messages)?;
        }
        match (command, &mut self.session) {
            (Command::Pick(purpose), _) => self.pick(purpose, None),
            (Command::PickAt(purpose, version), _) => self.pick(purpose, Some(version)),
            (Command::UsePath(Purpose::OpenDataset, _) | Command::OpenDemo, Some(session)) if session.is_busy() => {
                bail!("a model is being trained on this dataset; wait for it or cancel it, and then open the other")
            }
            (Command::UsePath(Purpose::OpenDataset, path), _) => {
                let relabels = self.memory.settings.bookmark(&path).named_relabels;
                self.open(Some(path), relabels);
            }
            (Command::OpenDemo, _) => self.open(None, None),
            (Command::Tour(Touring::Start), session) => {
                match session.as_mut().filter(|session| session.is_demo) {
                    Some(session) => {
                        session.tab = Tab::Review;
                        session.review.show_viewer();
                    }
                    None => self.run(ctx, Command::OpenDemo)?,
                }
                self.tour = Some(Tour::default());
            }
            (Command::Quit, _) => ctx.send_viewport_cmd(ViewportCommand::Close),
            (Command::Show(sheet), session) => self.messages.dialog = Some(Dialog::new(sheet, session.as_ref())),
            (Command::SetTheme(theme), _) => {
                self.theme = theme;
                ctx.set_theme(preference(theme));
            }
            (Command::Rebind(keymap), _) => self.keymap = keymap,
            (Command::Rename(name), Some(session)) => {
                session.workspace.rename_annotator(&name)?;
                (self.saved_name, self.options.annotator) = (Some(name.clone()), Some(name));
            }
            (command, Some(session)) => session.run(command, ctx, &mut self.messages)?,
            (_, None) => {}
        }
        Ok(())
    }

    /// Asks for a path. An export is of `version`, or else of the one that is on view now.
    fn pick(&mut self, purpose: Purpose, version: Option<String>) {
        if self.picking.is_some() {
            return;
        }
        if let Some(session) = &mut self.session {
            session.version_to_export = version.unwrap_or(session.workspace.browsed().into());
        }
        if self.has_file_dialogs {
            self.picking = Some(purpose.ask(&self.options.waker));
        } else {
            self.messages.dialog = Some(Dialog::TypePath(purpose, String::new()));
        }
    }

    fn run_if_allowed(&mut self, ctx: &Context, command: Command) {
        if self.allows(&command) {
            let (tour, result) = (self.tour_on_view(), self.run(ctx, command.clone()));
            if let Some(tour) = tour.filter(|_| result.is_ok() && command != Command::Tour(Touring::Start)) {
                self.tour = tour.after(&command);
            }
            let again = result.as_ref().err().and_then(|error| Dialog::asking_again(command, sentence(error)));
            match again.filter(|_| self.messages.dialog.is_none()) {
                Some(dialog) => self.messages.dialog = Some(dialog),
                None => self.report(result),
            }
            ctx.request_repaint();
        }
    }

    fn report(&mut self, result: Result<()>) {
        if let Some(error) = result.err().filter(|error| !error.is::<Cancelled>()) {
            self.messages.notice = Some(Notice::error(sentence(&error)));
        }
    }

    fn draw(&mut self, ui: &mut Ui, controls: &mut Controls) {
        let (opening, tour) = (self.opening.as_ref().map(Job::progress), self.tour_on_view());
        top_bar::show(ui, self.session.as_ref(), &self.memory.settings.recent, controls);
        let for_notices = match &mut self.session {
            Some(session) => {
                status_bar::show(ui, &session.workspace, opening.or(session.progress()), controls);
                if session.workspace.is_browsing() {
                    history::banner(ui, &session.workspace, controls);
                }
                tour.inspect(|tour| tour.show(ui, controls));
                match session.tab {
                    Tab::Review => session.review.show(ui, &session.workspace, controls),
                    Tab::Results => session.results.show(ui, &session.workspace, controls),
                    Tab::History => session.history.show(ui, &session.workspace, controls),
                    Tab::Models => session.models.show(ui, &session.workspace, controls),
                }
            }
            None => welcome::show(ui, opening, &self.memory.settings.recent, controls),
        };
        tour.inspect(|tour| tour.point(ui, &controls.landmarks));
        self.messages.notice.take_if(|notice| !notice.show(ui, for_notices.shrink(theme::PAD).center_top(), controls));
        self.messages.dialog.take_if(|dialog| !dialog.show(ui, self.session.as_ref(), controls));
    }
}

fn preference(theme: Theme) -> ThemePreference {
    match theme {
        Theme::System => ThemePreference::System,
        Theme::Dark => ThemePreference::Dark,
        Theme::Light => ThemePreference::Light,
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        let ctx = &ui.ctx().clone();
        self.fit.follow(ctx);
        let polled = self.poll(ctx);
        self.report(polled);

        let profile =
            self.workspace().map_or_else(Profile::volleyball, |workspace| workspace.dataset().profile().clone());
        let listed = Command::all(&profile);
        while self.messages.dialog.is_none()
            && let Some(command) = keyboard::take_command(ctx, |key| {
                let is_bound =
                    |command: &&Command| self.keymap.keys(command, &profile).contains(&key) && self.allows(command);
                listed.iter().filter(is_bound).cloned().collect()
            })
        {
            // Its field gets the keyboard only when it is drawn, and the digits that follow are for that.
            let starts_typing = command == Command::Edit(Editing::Type);
            self.run_if_allowed(ctx, command);
            if starts_typing {
                break;
            }
        }

        let unavailable = listed.into_iter().filter(|command| !self.allows(command)).collect();
        let switched_on = self.session.as_ref().map(Session::switched_on).unwrap_or_default();
        let keymap = self.keymap.clone();
        let mut controls = Controls {
            profile: &profile,
            keymap: &keymap,
            unavailable,
            switched_on,
            commands: Vec::new(),
            landmarks: Vec::new(),
        };
        self.draw(ui, &mut controls);
        for command in controls.commands {
            self.run_if_allowed(ctx, command);
        }
        if let Some(session) = self.session.as_mut().filter(|session| !session.review.is_typing_note(ctx)) {
            let saved = session.save_note(&mut self.messages);
            self.report(saved);
        }
        if ctx.input(|input| input.viewport().close_requested()) {
            let finished = self.finish();
            if finished.is_err() {
                ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            }
            self.report(finished);
        }
        let remembered = self.memory.keep(self.snapshot(), &self.options);
        self.report(remembered);
    }

    fn on_exit(&mut self) {
        if let Err(error) = self.finish().and(self.memory.flush(self.snapshot(), &self.options)) {
            eprintln!("error: {error:#}");
        }
    }
}

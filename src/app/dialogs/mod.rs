//! Whatever is shown over the window until it is answered. None stands in the review loop.

mod keys;
mod palette;
mod preview;
mod problems;
mod rebind;
mod rules;

use egui::{Align, Button, Id, Key, Layout, Modal, RichText, Ui};

use self::palette::CommandPalette;
pub use self::preview::Preview;
use self::problems::Problems;
use self::rebind::Rebind;
pub use self::rules::Rules;
use super::command::Command;
use super::pick::Purpose;
use super::session::Session;
use super::theme::{PAD, Palette, TIGHT, WIDE};
use super::widgets::{Controls, primary, text_field, tip};
use crate::words;

/// The dialogs that a user can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sheet {
    Palette,
    Keys,
    Rules,
    Problems,
    Annotator,
    Rebind,
    NameVersion,
    SaveFilter,
}

impl Sheet {
    pub fn title(self) -> &'static str {
        match self {
            Self::Palette => "Find a command",
            Self::Keys => "Keys",
            Self::Rules => "The relabeling rules",
            Self::Problems => "Problems",
            Self::Annotator => "Your name",
            Self::Rebind => "Change keys…",
            Self::NameVersion => "Name a version…",
            Self::SaveFilter => "Save the filter…",
        }
    }
}

pub enum Dialog {
    Palette(CommandPalette),
    Keys,
    Rules(Rules),
    Problems(Option<Problems>),
    Rebind(Rebind),
    Name(Naming),
    /// The version's name, and what going back to it changes.
    GoBack(String, String),
    TypePath(Purpose, String),
    Preview(Preview),
    Unsaved {
        cause: String,
        lost: Vec<String>,
    },
}

/// A question whose answer is a name.
pub struct Naming {
    sheet: Sheet,
    about: &'static str,
    name: String,
    /// Why the last name would not do.
    refusal: Option<String>,
    command: fn(String) -> Command,
}

/// Whether a dialog stays after this frame.
type Stays = bool;

impl Dialog {
    pub fn new(sheet: Sheet, session: Option<&Session>) -> Self {
        let naming = |about, name, command| Self::Name(Naming { sheet, about, name, refusal: None, command });
        match sheet {
            Sheet::Palette => Self::Palette(CommandPalette::default()),
            Sheet::Keys => Self::Keys,
            Sheet::Rules => Self::Rules(Rules::new(None)),
            Sheet::Problems => Self::Problems(session.map(Problems::new)),
            Sheet::Rebind => Self::Rebind(Rebind::default()),
            Sheet::Annotator => {
                let name = session.map(|session| session.workspace.annotator().into()).unwrap_or_default();
                naming("Decisions are recorded under this name, in a file of their own.", name, Command::Rename)
            }
            Sheet::NameVersion => {
                let about = "The labels as they are now get this name for good, whatever is decided or merged later.";
                naming(about, String::new(), Command::Tag)
            }
            Sheet::SaveFilter => {
                let about = "The list's search, filters and order are kept under this name, for this dataset.";
                naming(about, String::new(), Command::SaveFilter)
            }
        }
    }

    /// The question behind a command again, if it asked for a name, so that what is typed next fires no shortcut.
    pub fn asking_again(command: Command, why: String) -> Option<Self> {
        let (sheet, name) = match command {
            Command::Tag(name) => (Sheet::NameVersion, name),
            Command::Rename(name) => (Sheet::Annotator, name),
            _ => return None,
        };
        let Self::Name(naming) = Self::new(sheet, None) else { return None };
        Some(Self::Name(Naming { name, refusal: Some(why), ..naming }))
    }

    pub fn show(&mut self, ui: &Ui, session: Option<&Session>, controls: &mut Controls) -> Stays {
        let width = match self {
            Self::Keys => 1128.0,
            Self::Preview(_) | Self::Problems(_) | Self::Rebind(_) => 620.0,
            Self::Rules(_) => 900.0,
            _ => 480.0,
        };
        let margin = if matches!(self, Self::Palette(_)) { PAD } else { WIDE };
        let frame = Palette::of(ui).card_frame().inner_margin(margin).shadow(ui.visuals().window_shadow);
        let id = Id::unique(("dialog", std::mem::discriminant(self)));
        let modal =
            Modal::new(id).frame(frame).backdrop_color(egui::Color32::from_black_alpha(140)).show(ui.ctx(), |ui| {
                ui.set_width(width);
                match (self, session) {
                    (Self::Palette(palette), _) => palette.show(ui, controls),
                    (Self::Keys, _) => keys::show(ui, controls),
                    (Self::Rules(rules), _) => rules.show(ui, session.map(|session| &session.workspace), controls),
                    (Self::Problems(problems), _) => problems.as_mut().is_some_and(|problems| problems.show(ui)),
                    (Self::Rebind(rebind), _) => rebind.show(ui, controls),
                    (Self::Name(Naming { sheet, about, name, refusal, command }), _) => {
                        let about = match refusal {
                            Some(refusal) => RichText::new(&*refusal).color(Palette::of(ui).bad),
                            None => RichText::new(*about).weak(),
                        };
                        ask(ui, sheet.title().trim_end_matches('…'), about, name, |name| {
                            controls.send(command(name.into()))
                        })
                    }
                    (Self::GoBack(name, changes), _) => go_back(ui, name, changes, controls),
                    (Self::TypePath(purpose, path), _) => {
                        ask(ui, purpose.title(), RichText::new(purpose.explanation()).weak(), path, |path| {
                            controls.send(Command::UsePath(*purpose, path.into()))
                        })
                    }
                    (Self::Preview(preview), Some(session)) => preview.show(ui, &session.workspace, controls),
                    (Self::Preview(_), None) => false,
                    (Self::Unsaved { cause, lost }, _) => unsaved(ui, cause, lost, controls),
                }
            });
        modal.inner && !modal.should_close()
    }
}

/// A dialog's last row: its own buttons at the right, then one that only closes it.
fn footer(ui: &mut Ui, close: &str, buttons: impl FnOnce(&mut Ui)) -> Stays {
    ui.add_space(TIGHT);
    let row = |ui: &mut Ui| {
        buttons(ui);
        !tip(ui.add(Button::new(close)), close, "Esc").clicked()
    };
    ui.horizontal(|ui| ui.with_layout(Layout::right_to_left(Align::Center), row).inner).inner
}

fn ask(ui: &mut Ui, title: &str, explanation: RichText, text: &mut String, answer: impl FnOnce(&str)) -> Stays {
    let heading = ui.heading(title);
    ui.label(explanation);
    let id = Id::unique(title);
    if ui.memory(|memory| memory.focused().is_none()) {
        ui.memory_mut(|memory| memory.request_focus(id));
    }
    let field = ui.add(text_field(text, "").id(id)).labelled_by(heading.id);
    let text = text.trim();
    let mut answered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) && !text.is_empty();
    let stays = footer(ui, "Cancel", |ui| {
        answered |= tip(ui.add_enabled(!text.is_empty(), primary(ui, "OK")), title, "Enter").clicked()
    });
    if answered {
        answer(text);
    }
    stays && !answered
}

fn go_back(ui: &mut Ui, name: &str, changes: &str, controls: &mut Controls) -> Stays {
    ui.heading(format!("Go back to version {name}?"));
    ui.label(format!("{changes}."));
    ui.weak("Statuses and notes go back too, whoever made them. It is one new action, so one Undo takes it back.");
    let mut chosen = false;
    let confirm =
        |ui: &mut Ui| chosen = controls.add(ui, primary(ui, "Go back"), Command::ConfirmGoBack(name.into())).clicked();
    footer(ui, "Cancel", confirm) && !chosen
}

fn unsaved(ui: &mut Ui, cause: &str, lost: &[String], controls: &mut Controls) -> Stays {
    ui.heading("Not saved");
    ui.colored_label(Palette::of(ui).bad, cause);
    ui.label(format!("This has been taken back:\n{}", words::list(lost)));
    ui.weak("Mend the cause, or choose a folder that can be written. Then decide again.");
    let mut chosen = false;
    let choose = |ui: &mut Ui| {
        chosen =
            controls.add(ui, primary(ui, "Choose another folder…"), Command::Pick(Purpose::RelabelFolder)).clicked()
    };
    footer(ui, "Close", choose) && !chosen
}

//! Which commands are in which menu. The palette and the key sheet list the same.

use super::{Choice, Command, Editing, Move, Switch, Tab, Tool, Touring};
use crate::app::dialogs::Sheet;
use crate::app::pick::Purpose;
use crate::app::review::Order;
use crate::dataset::Profile;
use crate::relabel::CURRENT;
use crate::words::Search;
use crate::workspace::Theme;

/// The menus, which are also the key sheet's sections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum Menu {
    File,
    Label,
    Players,
    Go,
    View,
    Model,
    Help,
}

impl Command {
    /// A menu's commands, in groups.
    pub fn listed(menu: Menu, profile: &Profile) -> Vec<Vec<Self>> {
        use Command::*;
        let choices = |choices: &[Choice]| choices.iter().copied().map(Decide).collect();
        let controls = |controls: &[super::Watch]| controls.iter().copied().map(Watch).collect();
        let mut groups: Vec<Vec<_>> = match menu {
            Menu::File => vec![
                vec![Pick(Purpose::OpenDataset), OpenDemo],
                vec![Pick(Purpose::ImportFolder), Pick(Purpose::ImportCsv), ImportCorrections],
                vec![Show(Sheet::NameVersion), Browse(CURRENT.into())],
                Purpose::EXPORTS_OF_LABELS.map(Pick).into(),
                [Purpose::ExportPicture, Purpose::ExportReport, Purpose::ExportTable].map(Pick).into(),
                vec![Show(Sheet::Annotator), Pick(Purpose::RelabelFolder), Quit],
            ],
            Menu::Label => vec![
                profile.labels().map(|label| Decide(Choice::Label(label))).collect(),
                choices(&[Choice::Accept, Choice::Confirm, Choice::FlipSide, Choice::Unsure, Choice::Exclude]),
                vec![Settle(0), Settle(1)],
                vec![EditNote, ChangeRule, Undo, Redo],
                vec![Toggle(Switch::Blind), Audit(false), Audit(true)],
            ],
            Menu::Players => {
                use Editing::*;
                vec![
                    vec![Toggle(Switch::Editor), Edit(Done)],
                    [Use(Tool::Select), Use(Tool::Add), Use(Tool::Ball), Previous, Next].map(Edit).into(),
                    profile.player_actions().map(Action).map(Edit).collect(),
                    [Place, Type, FlipTeam, Remove, Reset].map(Edit).into(),
                ]
            }
            Menu::Go => vec![
                [Move::Next, Move::Previous, Move::NextUnreviewed, Move::NextTouch, Move::PreviousTouch].map(Go).into(),
                vec![Search, OrderBy(Order::Suspicion), OrderBy(Order::Time), Show(Sheet::SaveFilter)],
                vec![Toggle(Switch::MyShare), ShowDisputes, ShowFilmed],
                vec![ToggleGrid, FindLike(None), CloseGrid, SelectGroup, PreviewFix],
                [Tab::Review, Tab::Models, Tab::Results, Tab::History].map(ShowTab).into(),
            ],
            Menu::View => {
                use super::Watch::*;
                vec![
                    controls(&[PlayOrPause, StepBack, StepForward, KeyFrame, Speed, Loop]),
                    controls(&[ZoomIn, ZoomOut, Fit, Boxes, Ball]),
                    vec![ToggleAttention],
                    [Theme::Dark, Theme::Light, Theme::System].map(SetTheme).into(),
                ]
            }
            Menu::Model => vec![
                vec![Train, CancelTraining],
                vec![Toggle(Switch::UpToDate), KeepRetrained, ShowDisagreements(None)],
                [Purpose::OpenRun, Purpose::OpenCheckpoint, Purpose::ImportPredictions].map(Pick).into(),
            ],
            Menu::Help => vec![
                [Sheet::Palette, Sheet::Keys, Sheet::Rebind, Sheet::Rules, Sheet::Problems].map(Show).into(),
                [Touring::Start, Touring::End].map(Tour).into(),
            ],
        };
        if profile.team_size.is_none() {
            let needs_teams = [Decide(Choice::FlipSide), Edit(Editing::FlipTeam)];
            groups.iter_mut().for_each(|group| group.retain(|command| !needs_teams.contains(command)));
        }
        groups
    }

    /// Every command that is in a menu.
    pub fn all(profile: &Profile) -> Vec<Self> {
        <Menu as strum::VariantArray>::VARIANTS.iter().flat_map(|&menu| Self::listed(menu, profile).concat()).collect()
    }

    /// Those whose names have all the words that were typed, with the ones that start so first.
    pub fn matching(typed: &str, profile: &Profile) -> Vec<Self> {
        let (search, start, mut found) = (Search::new(typed), typed.trim().to_lowercase(), Self::all(profile));
        found.retain(|command| search.finds(|| command.name(profile)));
        found.sort_by_key(|command| !command.name(profile).to_lowercase().starts_with(&start));
        found
    }
}

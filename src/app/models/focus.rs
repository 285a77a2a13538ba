//! Where a run's attention falls on the test clips, against chance.

use egui::{Align2, RichText, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2};

use crate::app::theme::{self, GAP, Palette, ROW, TIGHT, WIDE};
use crate::app::widgets::{self, caption, drop_down, empty_state, paint_line, section, widest};
use crate::attention::{Focus, Lens, Summary};
use crate::dataset::{Profile, Split};
use crate::train::Run;
use crate::words::{count, percent};
use crate::workspace::{Computed, Job, Pending, Workspace};

/// It is measured when it is first shown.
pub struct FocusPage {
    /// The id of the run, and the number of decisions, that it was measured for.
    made_for: (String, usize),
    split: Split,
    summary: Pending<Computed<Summary>>,
    lens: Option<Lens>,
}

impl FocusPage {
    pub fn new(run: &Run, workspace: &Workspace) -> Self {
        let dataset = workspace.dataset();
        let can_read = |&split: &Split| {
            (0..dataset.clips().len()).any(|clip| dataset.split(clip) == split && run.predictions.row(clip).is_some())
        };
        let split = [Split::Test, Split::Val].into_iter().find(can_read).unwrap_or(Split::Train);
        let job =
            Job::spawn("Weighing the players", &workspace.options().waker, workspace.summarising(&run.folder, split));
        Self { made_for: Self::key(run, workspace), split, summary: job.into(), lens: None }
    }

    fn key(run: &Run, workspace: &Workspace) -> (String, usize) {
        (run.info.id.clone(), workspace.journal().history().len())
    }

    pub fn is_for(&self, run: &Run, workspace: &Workspace) -> bool {
        self.made_for == Self::key(run, workspace)
    }

    pub fn show(&mut self, ui: &mut Ui, profile: &Profile) {
        let summary = match self.summary.look() {
            Ok(Ok((summary, _))) => summary,
            Ok(Err(error)) => return widgets::failure(ui, "Nothing to measure", error),
            Err(progress) => return ui.horizontal(|ui| widgets::progress(ui, progress, 240.0)).inner,
        };
        let Some(&first) = summary.lenses.keys().next() else {
            return empty_state(ui, "Nothing to measure", "This run can read none of the dataset's clips.", |_| {});
        };
        let lens = self.lens.get_or_insert(first);
        ui.horizontal(|ui| {
            let lenses = summary.lenses.keys().map(|&lens| (lens, lens.to_string())).collect();
            ui.allocate_ui(vec2(220.0, ROW), |ui| drop_down(ui, "Which attention", lens, lenses));
            ui.weak(format!("on {}", count(summary.clips, &format!("{} clip", self.split))));
        });
        ScrollArea::vertical().show(ui, |ui| {
            shares(ui, &summary.lenses[lens]);
            Palette::of(ui).card_frame().show(ui, |ui| table(ui, &summary.lenses[lens], profile));
        });
    }
}

fn shares(ui: &mut Ui, focus: &Focus) {
    let shares =
        [("On those who take part", focus.taking_part), ("On the player who touches the ball", focus.touching_ball)];
    ui.horizontal(|ui| {
        for (whom, [attention, chance]) in shares.into_iter().filter_map(|(whom, share)| Some((whom, share.means()?))) {
            Palette::of(ui).card_frame().show(ui, |ui| {
                ui.vertical(|ui| {
                    ui.set_min_width(220.0);
                    ui.spacing_mut().item_spacing.y = TIGHT / 2.0;
                    caption(ui, whom);
                    ui.heading(percent(attention));
                    ui.weak(format!("against {} by chance", percent(chance)));
                });
            });
        }
    });
}

fn table(ui: &mut Ui, focus: &Focus, profile: &Profile) {
    let names = widest(ui, profile.labels().map(|label| &*profile.class(label).name), theme::SMALL);
    let name_width = (names + GAP).min(ui.available_width() / 3.0).max(110.0);
    let palette = Palette::of(ui);
    ui.label(RichText::new("Mean attention by action and by class").font(theme::strong()));
    section(ui, "As a multiple of chance, for one player with that action");
    let size =
        vec2(((ui.available_width() - name_width) / profile.actions().len() as f32).min(4.0 * WIDE).floor(), WIDE);
    ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
    ui.spacing_mut().interact_size.y = size.y;
    let cell = |ui: &mut Ui, width: f32, anchor: Align2, text: &str, colour, tint: f32| {
        let (rect, response) = ui.allocate_exact_size(vec2(width, size.y), Sense::hover());
        response.widget_info(|| WidgetInfo::labeled(Role::Label, true, text));
        ui.painter().rect_filled(rect.shrink(1.0), TIGHT, palette.accent.gamma_multiply(tint));
        paint_line(ui, rect, anchor, text, theme::SMALL, colour);
    };
    ui.add_space(GAP);
    ui.horizontal(|ui| {
        ui.add_space(name_width);
        profile.actions().iter().for_each(|action| cell(ui, size.x, Align2::CENTER_CENTER, action, palette.weak, 0.0));
    });
    for label in [None].into_iter().chain(profile.labels().map(Some)) {
        ui.horizontal(|ui| {
            let class = label.map(|label| profile.class(label));
            let (name, colour) =
                class.map_or(("All clips", palette.text), |class| (&class.name, palette.team(class.side)));
            cell(ui, name_width, Align2::LEFT_CENTER, name, colour, 0.0);
            for times in profile.player_actions().map(|action| focus.on(action, label).times_chance()) {
                let text = times.map_or("–".into(), |times| format!("{times:.1}"));
                let above = times.map_or(0.0, |times| (times as f32 - 1.0).clamp(0.0, 3.0));
                cell(
                    ui,
                    size.x,
                    Align2::CENTER_CENTER,
                    &text,
                    if above > 0.0 { palette.text } else { palette.weak },
                    0.15 * above,
                );
            }
        });
    }
}

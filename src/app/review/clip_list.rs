//! The list of clips, with its search, filters and order.

use egui::{Align2, Button, Color32, Rect, RichText, ScrollArea, Sides, Ui, vec2};
use strum::VariantArray;

use super::listing::{Filter, Listing, Order};
use super::search_id;
use crate::app::command::{Command, Move, Switch};
use crate::app::dialogs::Sheet;
use crate::app::icons;
use crate::app::theme::{self, GAP, Palette, ROW, TIGHT};
use crate::app::widgets::{
    Controls, caption, chance, drop_down, empty_state, icon_button, optional, paint_beside_clip, text_field, tile, tip,
};
use crate::dataset::Split;
use crate::relabel::Status;
use crate::suspect::WORTH_A_LOOK;
use crate::words::{capitalised, count, number};
use crate::workspace::Workspace;

/// Says whether the filter or the order has changed.
pub fn show(
    ui: &mut Ui,
    listing: &mut Listing,
    (on_screen, shows_grid): (Option<usize>, bool),
    workspace: &Workspace,
    controls: &mut Controls,
) -> bool {
    if let Some(audit) = &listing.audit {
        let is_over = dismissible(ui, &format!("Audit {}: a random sample", audit.number));
        rows(ui, listing, on_screen, workspace, controls);
        return listing.audit.take_if(|_| is_over).is_some();
    }
    let before = (listing.filter.clone(), listing.order);
    let search = text_field(&mut listing.filter.search, &format!("{}  Search", icons::SEARCH)).id(search_id());
    let search = ui.add(search).accessible_name("Search clips");
    let is_escaped = search.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Escape));
    let corner = Rect::from_min_max(search.rect.right_top() - vec2(ROW, 0.0), search.rect.max);
    search.on_hover_text(format!(
        "By clip, label, status, annotator or note. Key: {}",
        controls.key_text(ui, &Command::Search)
    ));
    let mut clear = || {
        let button = ui.place(corner, icon_button(icons::CLOSE)).accessible_name("Clear the search");
        tip(button, "Clear the search", "Esc").clicked()
    };
    if !listing.filter.search.is_empty() && (clear() || is_escaped) {
        listing.filter.search.clear();
    }

    let unfolded_id = ui.scope_id().with("filters unfolded");
    let mut unfolded = ui.data(|data| data.get_temp(unfolded_id)).unwrap_or(false);
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = TIGHT;
        ui.spacing_mut().button_padding.x = GAP;
        let parts = listing.filter.parts_set();
        let text = if parts == 0 { icons::FILTER.into() } else { format!("{} {parts}", icons::FILTER) };
        unfolded ^= ui
            .add(Button::new(text).selected(unfolded || parts > 0))
            .accessible_name("Filters")
            .on_hover_text("Filters")
            .clicked();
        let orders = Order::VARIANTS.iter().map(|&order| (order, order.to_string()));
        ui.allocate_ui(vec2(ui.available_width() - ROW - TIGHT, ROW), |ui| {
            drop_down(ui, "Order", &mut listing.order, orders.collect())
        });
        ui.spacing_mut().button_padding.x = TIGHT;
        controls.icon(ui, icons::GRID, shows_grid, Command::ToggleGrid);
    });
    ui.data_mut(|data| data.insert_temp(unfolded_id, unfolded));
    if unfolded {
        ui.scope(|ui| filters(ui, listing, workspace, controls));
    }

    listing.filter.only.take_if(|(title, _)| dismissible(ui, title));
    let (listed, all) = (listing.rows().len(), workspace.labels().len());
    summary(ui, listed, workspace, controls);
    if listed == 0 && all > 0 {
        empty_state(ui, "No clip fits", "Try other words, or fewer filters.", |ui| {
            if ui.button("Show all clips").on_hover_text("Clear the search and the filters").clicked() {
                listing.filter = Filter::default();
            }
        });
    } else {
        rows(ui, listing, on_screen, workspace, controls);
    }
    before != (listing.filter.clone(), listing.order)
}

/// Says what the list is cut down to, and whether the user has had enough of that.
fn dismissible(ui: &mut Ui, title: &str) -> bool {
    let button = Button::new(RichText::new(title).small()).right_text(icons::CLOSE).selected(true).truncate();
    let response = ui.add_sized([ui.available_width(), ROW], button).accessible_name(title);
    response.on_hover_text(format!("{title}. Click to list all clips again.")).clicked()
}

/// How many clips are listed, and the ways to the annotator's share and to the disputes.
fn summary(ui: &mut Ui, listed: usize, workspace: &Workspace, controls: &mut Controls) {
    let (palette, labels) = (Palette::of(ui), workspace.labels());
    let (all, disputed) = (count(labels.len(), "clip"), labels.count(Status::Disputed));
    if workspace.has_share() {
        controls.checkbox(ui, "Only my share", Switch::MyShare);
    }
    let text = if listed == labels.len() { all } else { format!("{} of {all}", number(listed)) };
    Sides::new().height(16.0).show(
        ui,
        |ui| caption(ui, text),
        |ui| {
            if disputed > 0 {
                ui.spacing_mut().interact_size.y = 16.0;
                let text = RichText::new(format!("{} disputed", number(disputed))).small().color(palette.bad);
                controls.add(ui, Button::new(text).frame(false), Command::ShowDisputes);
            }
        },
    );
}

fn filters(ui: &mut Ui, listing: &mut Listing, workspace: &Workspace, controls: &mut Controls) {
    let (profile, Filter { video, split, label, status, rule, .. }) = (workspace.profile(), &mut listing.filter);
    let videos = workspace.dataset().layout().videos().map(|(video, _)| (video, format!("Video {video}")));
    ui.spacing_mut().item_spacing = vec2(TIGHT, TIGHT);
    optional(ui, "video", video, videos);
    optional(ui, "split", split, Split::VARIANTS.iter().map(|&split| (split, split.name().into())));
    optional(ui, "label", label, profile.labels().map(|label| (label, profile.class(label).name.clone())));
    optional(ui, "status", status, Status::VARIANTS.iter().map(|&status| (status, capitalised(status))));
    optional(ui, "rule", rule, profile.rules().map(|rule| (rule, profile.rule(rule).name.clone())));

    let now = listing.to_saved(profile);
    for (name, saved) in listing.saved.clone() {
        ui.horizontal(|ui| {
            let button = Button::selectable(saved == now, &name).truncate().right_text("");
            if ui
                .add_sized([ui.available_width() - ROW - TIGHT, ROW], button)
                .accessible_name(&name)
                .on_hover_text("Use this filter")
                .clicked()
            {
                listing.restore(saved, profile);
            }
            ui.spacing_mut().button_padding.x = TIGHT;
            let forget = format!("Forget the filter {name}");
            if ui.add(icon_button(icons::CLOSE)).accessible_name(&forget).on_hover_text(forget).clicked() {
                listing.saved.remove(&name);
            }
        });
    }
    controls.button(ui, Command::Show(Sheet::SaveFilter));
}

fn rows(ui: &mut Ui, listing: &mut Listing, on_screen: Option<usize>, workspace: &Workspace, controls: &mut Controls) {
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical().auto_shrink(false).animated(false).show_rows(ui, ROW, listing.rows().len(), |ui, shown| {
        if std::mem::take(&mut listing.needs_scroll) {
            // The cursor's row may not be drawn, so its place is worked out. Some rows around it show too.
            let top = ui.max_rect().top() + (listing.cursor() as f32 - shown.start as f32) * ROW;
            ui.scroll_to_rect(Rect::from_x_y_ranges(ui.max_rect().x_range(), top - 2.0 * ROW..=top + 5.0 * ROW), None);
        }
        for row in shown {
            let clip = listing.rows()[row];
            if ui.push_id(clip, |ui| draw_row(ui, clip, Some(clip) == on_screen, workspace)).inner {
                controls.send(Command::Go(Move::Row(row)));
            }
        }
    });
}

/// Says whether it was clicked.
fn draw_row(ui: &mut Ui, clip: usize, selected: bool, workspace: &Workspace) -> bool {
    let palette = Palette::of(ui);
    let (id, state) = (workspace.dataset().clips()[clip].id, &workspace.labels()[clip]);
    let class = workspace.profile().class(state.label);
    let name = format!("{id}, {}, {}", class.name, state.status);
    let row = tile(ui, vec2(ui.available_width(), ROW), &name, selected, Color32::TRANSPARENT);
    let (inside, painter) = (row.rect.shrink2(vec2(GAP, 0.0)), ui.painter());
    let fade = if state.status == Status::Excluded { 0.5 } else { 1.0 };
    let (icon, colour) = palette.status(state.status);
    let mut taken = painter.text(inside.right_center(), Align2::RIGHT_CENTER, icon, theme::BODY, colour);
    if let Some(score) =
        workspace.visible_queue().map(|queue| queue.suspects()[clip].score).filter(|&score| score >= WORTH_A_LOOK)
    {
        let colour = if score >= 0.5 { palette.text } else { palette.weak };
        let end = taken.left_center() - vec2(taken.width().min(TIGHT), 0.0);
        taken = painter.text(end, Align2::RIGHT_CENTER, chance(score), theme::SMALL, colour);
    }
    let (room, id_colour) =
        (inside.with_max_x(taken.left() - TIGHT), if selected { palette.text } else { palette.weak });
    paint_beside_clip(ui, room, (id, id_colour), &class.name, palette.team(class.side).gamma_multiply(fade));
    row.clicked()
}

//! How the audit that is under way stands.

use egui::{RichText, Ui};

use crate::app::theme::{self, TIGHT};
use crate::app::widgets::caption;
use crate::report::Audit;

pub fn show(ui: &mut Ui, audit: &Audit) {
    ui.spacing_mut().item_spacing.y = TIGHT;
    if let [headline, rest @ ..] = &audit.describe()[..] {
        ui.label(RichText::new(headline).font(theme::strong()));
        rest.iter().for_each(|line| _ = caption(ui, line));
    }
    caption(ui, "Answer the clips in turn. Those after one that you skip do not count.");
}

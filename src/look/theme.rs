//! The one type scale, spacing scale and palette.

use egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Frame, Margin, Stroke, Style,
    TextStyle, Ui, vec2,
};

use super::icons;
use crate::dataset::Side;
use crate::relabel::Status;

pub const TIGHT: f32 = 4.0;
pub const GAP: f32 = 8.0;
pub const PAD: f32 = 12.0;
pub const WIDE: f32 = 24.0;
/// The height of a button or a row of a list.
pub const ROW: f32 = 28.0;
pub const RADIUS: u8 = 6;

pub const SMALL: FontId = FontId::proportional(11.5);
pub const BODY: FontId = FontId::proportional(13.0);

fn semibold(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("semibold".into()))
}

pub fn small_strong() -> FontId {
    semibold(SMALL.size)
}

pub fn strong() -> FontId {
    semibold(BODY.size)
}

pub fn heading() -> FontId {
    semibold(18.0)
}

const fn rgb(hex: u32) -> Color32 {
    let [_, red, green, blue] = hex.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

/// Teams are Okabe and Ito's sky blue and orange, which stay apart in every kind of colour
/// blindness. No status is told by colour alone.
pub struct Palette {
    pub backdrop: Color32,
    pub panel: Color32,
    pub raised: Color32,
    pub hovered: Color32,
    pub line: Color32,
    pub text: Color32,
    pub weak: Color32,
    pub accent: Color32,
    pub on_accent: Color32,
    pub selected: Color32,
    pub good: Color32,
    pub caution: Color32,
    pub bad: Color32,
    teams: [Color32; 2],
}

/// Also the palette of whatever is drawn over footage, in either theme.
pub const DARK: Palette = Palette {
    backdrop: rgb(0x0E1014),
    panel: rgb(0x171A20),
    raised: rgb(0x242832),
    hovered: rgb(0x313644),
    line: rgb(0x2B303B),
    text: rgb(0xE7E9EE),
    weak: rgb(0x9AA2B1),
    accent: rgb(0xA9A4FF),
    on_accent: rgb(0x14122B),
    selected: rgb(0x302F55),
    good: rgb(0x4CC9A0),
    caution: rgb(0xE8D25A),
    bad: rgb(0xFF8A7A),
    teams: [rgb(0x56B4E9), rgb(0xF0A830)],
};

const LIGHT: Palette = Palette {
    backdrop: rgb(0xF2F3F7),
    panel: rgb(0xFFFFFF),
    raised: rgb(0xE6E8EF),
    hovered: rgb(0xD7DAE4),
    line: rgb(0xD6D9E1),
    text: rgb(0x1B1E26),
    weak: rgb(0x5C6474),
    accent: rgb(0x5148D4),
    on_accent: rgb(0xFFFFFF),
    selected: rgb(0xE0DEFB),
    good: rgb(0x00775A),
    caution: rgb(0x7D6400),
    bad: rgb(0xBE3A26),
    teams: [rgb(0x0A66A1), rgb(0x975500)],
};

impl Palette {
    pub fn of(ui: &Ui) -> &'static Self {
        if ui.visuals().dark_mode { &DARK } else { &LIGHT }
    }

    /// A team's colour, or that of people and labels where there are no teams.
    pub fn team(&self, side: impl Into<Option<Side>>) -> Color32 {
        self.teams[side.into().map_or(0, |side| side as usize)]
    }

    /// A status's icon and colour.
    pub fn status(&self, status: Status) -> (&'static str, Color32) {
        match status {
            Status::Unreviewed => ("", self.weak),
            Status::Confirmed => (icons::CHECK, self.good),
            Status::Relabeled => (icons::PENCIL, self.accent),
            Status::Unsure => (icons::QUESTION, self.caution),
            Status::Disputed => (icons::DISPUTE, self.bad),
            Status::Excluded => (icons::EXCLUDE, self.weak),
        }
    }

    pub fn panel_frame(&self) -> Frame {
        Frame::new().fill(self.panel).inner_margin(PAD)
    }

    pub fn bar_frame(&self) -> Frame {
        Frame::new().fill(self.panel).inner_margin(Margin::symmetric(PAD as i8, 0))
    }

    pub fn card_frame(&self) -> Frame {
        self.panel_frame().stroke(Stroke::new(1.0, self.line)).corner_radius(RADIUS)
    }

    fn apply(&self, style: &mut Style) {
        style.text_styles.extend([
            (TextStyle::Small, SMALL),
            (TextStyle::Body, BODY),
            (TextStyle::Button, BODY),
            (TextStyle::Heading, heading()),
        ]);
        style.interaction.selectable_labels = false;
        let spacing = &mut style.spacing;
        spacing.item_spacing = vec2(GAP, GAP);
        spacing.button_padding = vec2(GAP + 2.0, TIGHT);
        spacing.interact_size = vec2(ROW, ROW);
        spacing.menu_margin = GAP.into();
        spacing.tooltip_width = 320.0;
        spacing.combo_height = 400.0;

        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) = (self.panel, self.panel, self.backdrop);
        (visuals.error_fg_color, visuals.warn_fg_color, visuals.hyperlink_color) =
            (self.bad, self.caution, self.accent);
        visuals.weak_text_color = Some(self.weak);
        visuals.window_stroke = Stroke::new(1.0, self.hovered);
        visuals.menu_corner_radius = RADIUS.into();
        visuals.selection.bg_fill = self.selected;
        visuals.selection.stroke = Stroke::new(1.0, self.accent);
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke = Stroke::new(1.0, self.line);
        widgets.noninteractive.fg_stroke.color = self.text;
        for (widget, fill, outline) in [
            (&mut widgets.inactive, self.raised, Color32::TRANSPARENT),
            (&mut widgets.hovered, self.hovered, Color32::TRANSPARENT),
            (&mut widgets.open, self.hovered, Color32::TRANSPARENT),
            (&mut widgets.active, self.hovered, self.accent),
        ] {
            (widget.bg_fill, widget.weak_bg_fill, widget.expansion) = (fill, fill, 0.0);
            (widget.bg_stroke, widget.fg_stroke.color) = (Stroke::new(1.0, outline), self.text);
            widget.corner_radius = CornerRadius::same(RADIUS);
        }
    }
}

pub fn install(ctx: &Context) {
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts.families[&FontFamily::Proportional].clone();
    let mut add = |name: &str, bytes, y_offset_factor| {
        let font = FontData::from_static(bytes).tweak(egui::FontTweak { y_offset_factor, ..Default::default() });
        fonts.font_data.insert(name.into(), font.into());
    };
    add("regular", crate::fonts::REGULAR, 0.0);
    add("semibold", crate::fonts::SEMIBOLD, 0.0);
    add("icons", include_bytes!("../../assets/fonts/Phosphor.ttf"), 0.07);
    for (family, face) in [(FontFamily::Proportional, "regular"), (strong().family, "semibold")] {
        fonts.families.insert(family, [vec![face.into(), "icons".into()], fallbacks.clone()].concat());
    }
    ctx.set_fonts(fonts);
    ctx.style_mut_of(egui::Theme::Dark, |style| DARK.apply(style));
    ctx.style_mut_of(egui::Theme::Light, |style| LIGHT.apply(style));
}

//! What holds for every control in every view: it has a name, fits the window, and explains itself.

use std::collections::BTreeSet;

use egui::accesskit::Role;
use egui::{Key, Modifiers, Order};
use egui_kittest::kittest::{NodeT, Queryable, by};
use sideout::dataset::demo::DemoFrames;

use super::Window;
use crate::support::Sandbox;

const CLICKED: [Role; 4] = [Role::Button, Role::CheckBox, Role::ComboBox, Role::SpinButton];
const OTHERS: [Role; 5] =
    [Role::TextInput, Role::MultilineTextInput, Role::Slider, Role::Image, Role::ProgressIndicator];
const MENUS: [&str; 7] = ["File", "Label", "Players", "Go", "View", "Model", "Help"];

#[derive(Default)]
struct Findings {
    hovered: BTreeSet<String>,
    /// The controls of the last view that no dialog covered.
    beneath: Vec<egui::Rect>,
    faults: BTreeSet<String>,
}

impl Window {
    fn inspect(&mut self, view: &str, findings: &mut Findings) {
        self.0.run_steps(3);
        let dialog = self.ctx.memory(|memory| memory.area_rect(memory.top_modal_layer()?.id));
        let controls =
            self.query_all(by().predicate(|node| CLICKED.contains(&node.role()) || OTHERS.contains(&node.role())));
        let mut controls = Vec::from_iter(controls.map(|control| {
            let node = control.accesskit_node();
            let name = node.label().or(node.labelled_by().next().and_then(|label| label.value())).unwrap_or_default();
            (name, control.rect(), CLICKED.contains(&node.role()) && !node.is_disabled())
        }));
        let screen = self.ctx.content_rect();
        match dialog {
            Some(dialog) => {
                assert!(screen.contains_rect(dialog), "{view} is at {dialog}");
                controls.retain(|(_, rect, _)| !findings.beneath.contains(rect) && dialog.contains_rect(*rect));
            }
            None => findings.beneath = controls.iter().map(|(_, rect, _)| *rect).collect(),
        }
        // Their rows scroll out from under the buttons.
        let is_a_list = ["find a command", "change keys"].contains(&view);
        for &(ref name, rect, is_clicked) in &controls {
            let mut fault = |what: &str| _ = findings.faults.insert(format!("{view}: {name:?} at {rect} {what}"));
            if !name.contains(char::is_alphanumeric) {
                fault("has no name");
            }
            if rect.left() < screen.left() || rect.right() > screen.right() {
                fault("is cut off");
            }
            let is_on_page = |rect: egui::Rect| !is_a_list && rect.bottom() < screen.bottom() - 32.0;
            // A notice floats over thumbnails as it does over the frame.
            let is_picture = |name: &str| name.starts_with("Suspect ");
            let overlaps = |&&(ref other_name, other, is_clicked): &&(String, egui::Rect, bool)| {
                let is_alike = is_clicked && is_picture(name) == is_picture(other_name);
                is_alike && other != rect && is_on_page(other) && other.intersects(rect.shrink(1.0))
            };
            if let Some((other, ..)) = controls.iter().find(overlaps).filter(|_| is_clicked && is_on_page(rect)) {
                fault(&format!("overlaps {other:?}"));
            }
            // A menu, and a row of a list of clips or commands, is its own explanation.
            let is_plain = MENUS.contains(&name.as_str()) || name.contains('/');
            if is_clicked && !is_plain && is_on_page(rect) && findings.hovered.insert(name.clone()) {
                self.hover_at(rect.center());
                self.0.run_steps(4);
                let layers = self.ctx.memory(|memory| memory.areas().visible_layer_ids());
                // A notice may have run out meanwhile.
                if !layers.iter().any(|layer| layer.order == Order::Tooltip) && self.shows(name) {
                    fault("has no tooltip");
                }
                self.remove_cursor();
                self.0.run_steps(3);
            }
        }
    }
}

#[test]
fn every_control_has_a_name_and_a_tooltip_and_fits_the_window() {
    let sandbox = Sandbox::demo(3, 30, DemoFrames::None);
    sandbox.ok("train data --model decompl-coords --epochs 1 --device cpu -o one");
    sandbox.ok("train data --model formation --epochs 1 --device cpu -o two");
    let (mut window, mut findings) = (Window::open(&sandbox, Some("data")), Findings::default());
    window.0.set_size([1200.0, 640.0].into());
    window.ctx.all_styles_mut(|style| {
        (style.interaction.tooltip_delay, style.interaction.show_tooltips_only_when_still) = (0.0, false)
    });
    ["one", "two"].into_iter().for_each(|run| window.open_run(&sandbox, run));
    window.press(Key::F);
    window.wait_until("all is quiet", |window| !window.workspace().is_working());

    for (view, key) in [("Attention", Key::H), ("Grid", Key::G), ("Editor", Key::E)] {
        window.press(key);
        window.inspect(view, &mut findings);
        window.press(key);
    }
    window.wait_until("the notice has gone", |window| !window.shows("Clips like it"));
    window.click("Filters");
    window.inspect("Review", &mut findings);
    window.click("Filters");
    window.inspect("Review", &mut findings);
    for dialog in
        ["find a command", "keys", "the relabeling rules", "change the rule", "problems", "change keys", "your name"]
    {
        window.run_command(dialog);
        window.inspect(dialog, &mut findings);
        (0..2).for_each(|_| window.press(Key::Escape));
    }
    let tabs: [(Key, &[&str]); 3] = [
        (Key::Num2, &["Training", "Attention", "All settings"]),
        (Key::Num3, &["Scores", "Fixes", "Compare", "Dataset"]),
        (Key::Num4, &["Actions", "Versions", "Team"]),
    ];
    for (tab, pages) in tabs {
        window.press_with(Modifiers::COMMAND, tab);
        for page in pages {
            window.click(page);
            window.inspect(page, &mut findings);
        }
    }
    assert!(findings.hovered.len() > 80, "{:?}", findings.hovered);
    assert!(findings.faults.is_empty(), "{:#?}", findings.faults);
}

impl Window {
    /// Each text that is painted, with as much of its place as can be seen.
    fn texts(&self) -> Vec<(String, egui::Rect)> {
        let texts = self.0.output().shapes.iter().filter_map(|clipped| match &clipped.shape {
            egui::Shape::Text(text) => {
                Some((text.galley.text().to_owned(), text.visual_bounding_rect().intersect(clipped.clip_rect)))
            }
            _ => None,
        });
        texts.filter(|(text, place)| !text.is_empty() && place.is_positive()).collect()
    }

    /// The frame, whose captions follow the players, and any notice.
    fn floating(&self) -> [egui::Rect; 2] {
        let picture = self.query_by(|node| node.role() == Role::Image).map(|picture| picture.rect());
        let notice = self.ctx.memory(|memory| {
            let mut layers = memory.areas().visible_layer_ids().into_iter();
            layers.find(|layer| layer.order == Order::Middle).and_then(|layer| memory.area_rect(layer.id))
        });
        [picture, notice].map(|place| place.unwrap_or(egui::Rect::NOTHING))
    }
}

#[test]
fn long_names_of_many_classes_run_into_nothing_and_hide_no_answer() {
    let sandbox = Sandbox::with_long_names();
    sandbox.ok("train data --model formation --epochs 1 --device cpu -o run");
    let (mut window, mut faults) = (Window::open(&sandbox, Some("data")), Vec::new());
    window.0.set_size([1280.0, 720.0].into());
    window.open_run(&sandbox, "run");
    let mut inspect = |window: &mut Window, awaited: &str| {
        window.wait_until(awaited, |window| window.texts().iter().any(|(text, _)| text.contains(awaited)));
        let ([picture, notice], mut texts) = (window.floating(), window.texts());
        texts.retain(|(_, place)| !picture.intersects(*place) && !notice.intersects(*place));
        for (index, (text, place)) in texts.iter().enumerate() {
            let others = texts[..index].iter().filter(|(_, other)| other.intersects(place.shrink(1.0)));
            faults.extend(others.map(|(other, _)| format!("{awaited}: {text:?} runs into {other:?}")));
        }
    };
    inspect(&mut window, "Exclude");
    window.press(Key::N);
    inspect(&mut window, "to write");
    window.press(Key::Escape);
    inspect(&mut window, "split");
    for (key, awaited) in [(Key::H, "Probability"), (Key::M, "Labelled")] {
        window.press(key);
        inspect(&mut window, awaited);
    }
    window.press_with(Modifiers::COMMAND, Key::Num2);
    window.click("Attention");
    inspect(&mut window, "All clips");
    window.press_with(Modifiers::COMMAND, Key::Num3);
    inspect(&mut window, "Precision");
    window.click("Dataset");
    inspect(&mut window, "Clips by class");
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_small_window_is_drawn_smaller_and_the_frame_stays_its_largest_part() {
    let sandbox = Sandbox::small();
    let mut window = Window::open(&sandbox, Some("data"));
    for (size, zoom) in [([960.0, 540.0], 0.8), ([1920.0, 1080.0], 1.0), ([1280.0, 720.0], 1.0)] {
        // A real window keeps its size in pixels, whatever the zoom.
        for _ in 0..4 {
            let points = egui::Vec2::from(size) / window.ctx.zoom_factor();
            window.0.set_size(points).step();
        }
        assert_eq!(window.ctx.zoom_factor(), zoom);
        let frame = window.get_by(|node| node.role() == Role::Image).rect();
        assert!(frame.width() > size[0] / 2.0 && frame.height() > size[1] * 0.6, "{frame} of {size:?}");
    }
}

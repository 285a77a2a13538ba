//! A report's four plots, as SVG.

use super::{Report, class_colour};
use crate::svg::{FONT, escaped, widest};
use crate::words::{number, percent};

const FONT_SIZE: f32 = 14.0;
/// Beneath the title.
const TOP: f32 = 84.0;
/// At least, for the classes' names.
const NAMES: f32 = 102.0;
const WEAK: &str = "#5C6474";
const INK: &str = "#1B1E26";
const BLUE: &str = "#0072B2";

/// Each with the name of its file.
pub fn all(report: &Report) -> [(&'static str, String); 4] {
    let names = widest(report.classes.iter().map(|class| &*class.name), FONT_SIZE).ceil().max(NAMES);
    [
        ("confusion-matrix", confusion(report, names)),
        ("classification-report", table(report, names)),
        ("precision-recall", curves(report, names)),
        ("ap-and-f1", bars(report, names)),
    ]
}

fn page(report: &Report, title: &str, [width, height]: [f32; 2], body: &[String]) -> String {
    let seen = if report.trained_on_these { "The run has seen these videos. " } else { "" };
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="{FONT}" font-size="{FONT_SIZE}">
<rect width="{width}" height="{height}" fill="white"/><text x="24" y="36" font-size="19" font-weight="600" fill="{INK}">{title}</text>
<g font-size="13">{}</g>
{}</svg>
"#,
        text([24.0, 54.0], "start", WEAK, &report.scope())
            + &text([width - 24.0, 18.0], "end", WEAK, &format!("{seen}Labels {}", report.fingerprint)),
        body.join("\n")
    )
}

/// Centred on `y`.
fn text([x, y]: [f32; 2], anchor: &str, colour: &str, text: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{:.1}" text-anchor="{anchor}" fill="{colour}">{}</text>"#, y + 5.0, escaped(text))
}

fn upright([x, y]: [f32; 2], anchor: &str, colour: &str, title: &str) -> String {
    format!(r#"<g transform="translate({x} {y}) rotate(-90)">{}</g>"#, text([0.0; 2], anchor, colour, title))
}

fn rect([x, y]: [f32; 2], [width, height]: [f32; 2], colour: &str, opacity: f64) -> String {
    format!(
        r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" fill="{colour}" opacity="{opacity:.2}"/>"#
    )
}

/// A figure that a class with no clips does not have.
fn or_dash(figure: Option<f64>) -> String {
    figure.map_or("–".into(), percent)
}

fn confusion(report: &Report, names: f32) -> String {
    let (count, mut body) = (report.classes.len() as f32, Vec::new());
    let (left, cell) = (names + 58.0, [(576.0 / count).max(44.0), (400.0 / count).max(24.0)]);
    let (width, bottom) = (left + count * cell[0] + 24.0, TOP + count * cell[1]);
    let halves = report.classes.iter().flat_map(|class| class.name.splitn(2, ' '));
    let are_upright = widest(halves, FONT_SIZE) > cell[0] - 4.0;
    let foot = bottom + 28.0 + if are_upright { names + 10.0 } else { 34.0 };
    for (row, (class, counts)) in report.classes.iter().zip(&report.confusion).enumerate() {
        let (y, centre) = (TOP + row as f32 * cell[1], left + (row as f32 + 0.5) * cell[0]);
        body.push(text([left - 10.0, y + cell[1] / 2.0], "end", INK, &class.name));
        if are_upright {
            body.push(upright([centre, bottom + 10.0], "end", INK, &class.name));
        } else {
            let lines = class.name.splitn(2, ' ').zip([16.0, 33.0]);
            body.extend(lines.map(|(words, down)| text([centre, bottom + down], "middle", INK, words)));
        }
        for (column, &clips) in counts.iter().enumerate() {
            let (x, share) = (left + column as f32 * cell[0], clips as f64 / class.scores.clips.max(1) as f64);
            body.push(rect([x + 1.0, y + 1.0], cell.map(|side| side - 2.0), BLUE, 0.04 + 0.96 * share));
            let colour = match clips {
                0 => WEAK,
                _ if share > 0.6 => "white",
                _ => INK,
            };
            body.push(text([x + cell[0] / 2.0, y + cell[1] / 2.0], "middle", colour, &number(clips)));
        }
    }
    body.push(upright([24.0, TOP.midpoint(bottom)], "middle", WEAK, "Label"));
    body.push(text(
        [left.midpoint(width - 24.0), foot],
        "middle",
        WEAK,
        "Prediction. Each cell is shaded by its share of the row.",
    ));
    page(
        report,
        &format!("Confusion matrix, accuracy {}", percent(report.scores.accuracy)),
        [width, foot + 26.0],
        &body,
    )
}

fn table(report: &Report, names: f32) -> String {
    const ROW: f32 = 30.0;
    let width = (names + 588.0).max(760.0);
    let titles = ["", "Precision", "Recall", "F1", "AP", "Clips"].map(String::from);
    let classes = report.classes.iter().map(|class| {
        let [precision, recall, f1, ap] = class.scores.figures().map(or_dash);
        [class.name.clone(), precision, recall, f1, ap, number(class.scores.clips)]
    });
    let scores = report.scores;
    let means = [
        "All classes".into(),
        String::new(),
        percent(scores.mean_class_accuracy),
        percent(scores.macro_f1),
        percent(scores.map),
        number(scores.clips),
    ];
    let (rows, mut body) = (Vec::from_iter([titles].into_iter().chain(classes).chain([means])), Vec::new());
    for (line, cells) in rows.iter().enumerate() {
        let y = TOP + ROW * (line as f32 + 0.5);
        body.push(text([24.0, y], "start", INK, &cells[0]));
        body.extend((1..cells.len()).map(|column| {
            text([width - 24.0 - 108.0 * (cells.len() - 1 - column) as f32, y], "end", INK, &cells[column])
        }));
    }
    body.extend(
        [0, 1, rows.len() - 1, rows.len()]
            .map(|line| rect([24.0, TOP + ROW * line as f32], [width - 48.0, 1.0], INK, 0.6)),
    );
    page(report, "Classification report", [width, TOP + ROW * rows.len() as f32 + 24.0], &body)
}

fn curves(report: &Report, names: f32) -> String {
    const SIDE: f32 = 440.0;
    const AXIS: f32 = 76.0;
    let place = |[recall, precision]: [f64; 2]| [AXIS + SIDE * recall as f32, TOP + SIDE * (1.0 - precision as f32)];
    let (width, mut body) = (AXIS + SIDE + names + 142.0, Vec::new());
    let height = TOP + (SIDE + 40.0).max(26.0 * report.classes.len() as f32) + 24.0;
    for tick in (0..=5).map(|step| f64::from(step) / 5.0) {
        let ([x, y], name) = (place([tick, tick]), format!("{tick:.1}"));
        body.extend([rect([x, TOP], [1.0, SIDE], INK, 0.1), rect([AXIS, y], [SIDE, 1.0], INK, 0.1)]);
        body.extend([text([x, TOP + SIDE + 14.0], "middle", WEAK, &name), text([AXIS - 12.0, y], "end", WEAK, &name)]);
    }
    for (index, class) in report.classes.iter().enumerate() {
        let (colour, y) = (format!("#{}", hex::encode(class_colour(index))), TOP + 10.0 + 26.0 * index as f32);
        let points =
            Vec::from_iter(class.scores.curve.iter().map(|&point| place(point)).map(|[x, y]| format!("{x:.1},{y:.1}")));
        body.push(format!(
            r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="2" stroke-linejoin="round"/>"#,
            points.join(" ")
        ));
        body.extend([
            rect([AXIS + SIDE + 24.0, y - 2.0], [16.0, 4.0], &colour, 1.0),
            text([AXIS + SIDE + 48.0, y], "start", INK, &class.name),
        ]);
        body.push(text([width - 24.0, y], "end", WEAK, &or_dash(class.scores.ap)));
    }
    body.extend([
        upright([28.0, TOP + SIDE / 2.0], "middle", WEAK, "Precision"),
        text([AXIS + SIDE / 2.0, TOP + SIDE + 40.0], "middle", WEAK, "Recall"),
    ]);
    page(report, &format!("Precision and recall, mAP {}", percent(report.scores.map)), [width, height], &body)
}

fn bars(report: &Report, names: f32) -> String {
    const ROW: f32 = 44.0;
    let (left, length, mut body) = (names + 58.0, 490.0, Vec::new());
    let width = left + length + 110.0;
    for (index, class) in report.classes.iter().enumerate() {
        let y = TOP + ROW * index as f32;
        body.push(text([left - 10.0, y + 17.0], "end", INK, &class.name));
        for (name, figure, colour, y) in
            [("AP", class.scores.ap, BLUE, y), ("F1", class.scores.f1, "#E69F00", y + 18.0)]
        {
            let bar = length * figure.unwrap_or(0.0) as f32;
            body.extend([rect([left, y], [length, 16.0], INK, 0.04), rect([left, y], [bar, 16.0], colour, 1.0)]);
            body.extend([
                text([left + length + 10.0, y + 8.0], "start", WEAK, name),
                text([width - 24.0, y + 8.0], "end", INK, &or_dash(figure)),
            ]);
        }
    }
    let title =
        format!("AP and F1 by class: mAP {}, macro F1 {}", percent(report.scores.map), percent(report.scores.macro_f1));
    page(report, &title, [width, TOP + ROW * report.classes.len() as f32 + 14.0], &body)
}

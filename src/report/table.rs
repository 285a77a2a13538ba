//! A table of text, for a terminal, a page or a paper.

/// Text in rows and columns.
#[derive(Clone, Debug)]
pub struct Table {
    /// What it shows.
    pub title: &'static str,
    /// The columns' names, and then the rows.
    pub lines: Vec<Vec<String>>,
    /// How many columns of words come before those of figures.
    pub words: usize,
}

impl Table {
    /// With the names of its columns of words, and then of figures.
    pub fn new(title: &'static str, words: &[&str], figures: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Self {
        let header = words.iter().chain(figures).map(|&name| name.into()).collect();
        Self { title, lines: [header].into_iter().chain(rows).collect(), words: words.len() }
    }

    /// For a terminal.
    pub fn plain(&self) -> String {
        self.padded(|text| text.replace(char::is_control, " ")).iter().map(|line| line.join("  ") + "\n").collect()
    }

    /// Each line's cells, escaped, and padded to their column's width.
    fn padded(&self, escape: fn(&str) -> String) -> Vec<Vec<String>> {
        let lines = Vec::from_iter(self.lines.iter().map(|line| Vec::from_iter(line.iter().map(|cell| escape(cell)))));
        let pad = |(column, cell): (usize, &String)| {
            let width = lines.iter().map(|line| line[column].chars().count()).fold(3, usize::max);
            if column < self.words { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        };
        lines.iter().map(|line| line.iter().enumerate().map(pad).collect()).collect()
    }

    /// As a table in Markdown.
    pub fn markdown(&self) -> String {
        let mut lines = self.padded(markdown);
        let rule = |(column, title): (usize, &String)| {
            "-".repeat(title.chars().count() - 1) + if column < self.words { "-" } else { ":" }
        };
        lines.insert(1, lines[0].iter().enumerate().map(rule).collect());
        lines.iter().map(|line| format!("| {} |\n", line.join(" | "))).collect()
    }

    pub(super) fn latex(&self, caption: &str) -> String {
        let lines = Vec::from_iter(self.padded(latex).iter().map(|line| format!("    {} \\\\\n", line.join(" & "))));
        let columns =
            String::from_iter((0..self.lines[0].len()).map(|column| if column < self.words { 'l' } else { 'r' }));
        format!(
            "\\begin{{table*}}\n  \\centering\\footnotesize\n  \\caption{{{}}}\n  \\begin{{tabular}}{{{columns}}}\n    \\toprule\n{}    \\midrule\n{}    \\bottomrule\n  \\end{{tabular}}\n\\end{{table*}}\n",
            latex(caption),
            lines[0],
            lines[1..].concat()
        )
    }
}

/// Names are users' text, and must stay text on a page. A bracket is harmless unless a parenthesis follows it.
pub fn markdown(text: &str) -> String {
    let escape = |(place, letter): (usize, char)| match letter {
        '\\' | '|' | '*' | '_' | '`' | '$' | '&' | '~' => format!("\\{letter}"),
        '<' if !text[place + 1..].starts_with('0') => "\\<".into(),
        '(' if text[..place].ends_with(']') => "\\(".into(),
        _ if letter.is_control() => " ".into(),
        _ => letter.into(),
    };
    text.char_indices().map(escape).collect()
}

fn latex(text: &str) -> String {
    let escape = |(place, letter): (usize, char)| match letter {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{letter}"),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '→' => "$\\to$".into(),
        '<' | '>' | '|' => format!("${letter}$"),
        '−' => "$-$".into(),
        // After the end of a line, these would be read as part of its command.
        '[' | '*' if place == 0 => format!("{{{letter}}}"),
        _ if letter.is_control() => " ".into(),
        _ => letter.into(),
    };
    text.char_indices().map(escape).collect()
}

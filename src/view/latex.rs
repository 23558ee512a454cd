//! Tables for a manuscript. They need no package.

use super::Table;

/// Characters that LaTeX has only as commands in formulas.
const SYMBOLS: &str = "α alpha β beta γ gamma δ delta ε varepsilon ζ zeta η eta θ theta ϑ vartheta ι iota κ kappa λ lambda \
    μ mu ν nu ξ xi π pi ρ rho σ sigma τ tau υ upsilon φ varphi χ chi ψ psi ω omega Γ Gamma Δ Delta Θ Theta Λ Lambda Ξ Xi \
    Π Pi Σ Sigma Φ Phi Ψ Psi Ω Omega ± pm × times ≤ leq ≥ geq ≈ approx ∞ infty · cdot → to";
const SUPERSCRIPTS: &str = "⁰0¹1²2³3⁴4⁵5⁶6⁷7⁸8⁹9⁻-";
const SUBSCRIPTS: &str = "₀0₁1₂2₃3₄4₅5₆6₇7₈8₉9ⱼj";

impl Table {
    /// The table as a `tabular`, with the digits that the page shows.
    pub fn latex(&self) -> String {
        // The braces keep a `[` or a `*` at the start of a row from belonging to the `\\` before it.
        let line = |cells: Vec<String>| {
            let row = Vec::from_iter(cells.iter().map(|cell| escape_latex(cell))).join(" & ");
            format!("{}{row} \\\\\n", if row.trim_start().starts_with(['[', '*']) { "{}" } else { "" })
        };
        let (mut lines, sides) = (self.lines().map(line), 0..self.columns.len());
        let sides: String = sides.map(|column| if self.is_numeric(column) { 'r' } else { 'l' }).collect();
        let (header, rows) = (lines.next().unwrap_or_default(), lines.collect::<String>());
        format!("\\begin{{tabular}}{{{sides}}}\n\\hline\n{header}\\hline\n{rows}\\hline\n\\end{{tabular}}\n")
    }
}

/// The character that follows `c` in a list of pairs.
fn partner(pairs: &str, c: char) -> Option<char> {
    pairs.split_once(c).filter(|_| !c.is_ascii()).and_then(|(_, rest)| rest.chars().next())
}

/// Text that LaTeX shows as it is.
fn escape_latex(text: &str) -> String {
    let (mut escaped, mut characters) = (String::new(), text.chars().peekable());
    while let Some(c) = characters.next() {
        let script = [('^', SUPERSCRIPTS), ('_', SUBSCRIPTS)]
            .into_iter()
            .find(|(_, pairs)| partner(pairs, c).is_some());
        let symbol = SYMBOLS
            .split_once(c)
            .filter(|_| !c.is_ascii())
            .and_then(|(_, rest)| rest.split_whitespace().next());
        let formula = match (c, script, symbol) {
            (_, Some((mark, pairs)), _) => {
                let run = std::iter::once(c)
                    .chain(std::iter::from_fn(|| characters.next_if(|&next| partner(pairs, next).is_some())));
                format!("{{}}{mark}{{{}}}", String::from_iter(run.filter_map(|own| partner(pairs, own))))
            }
            (_, _, Some(name)) if characters.next_if_eq(&'\u{303}').is_some() => format!("\\tilde\\{name}"),
            ('×' | '±', _, Some(name)) => format!("{{\\{name}}}"),
            (_, _, Some(name)) => format!("\\{name}"),
            ('−', ..) => "{-}".into(),
            ('′', ..) => "{}'".into(),
            ('<' | '>' | '|', ..) => format!("{{{c}}}"),
            _ => {
                match c {
                    '&' | '%' | '$' | '#' | '_' | '{' | '}' => escaped.extend(['\\', c]),
                    '\\' => escaped += "\\textbackslash{}",
                    '~' => escaped += "\\textasciitilde{}",
                    '^' => escaped += "\\textasciicircum{}",
                    '–' => escaped += "--",
                    '-' if characters.peek() == Some(&'-') => escaped += "-{}",
                    _ => escaped.push(c),
                }
                continue;
            }
        };
        escaped += &format!("${formula}$");
    }
    escaped
}

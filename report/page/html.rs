//! From a report's Markdown to one page that needs no other file and no script.

use crate::view::escape_html;
use base64::prelude::{BASE64_STANDARD, Engine};
use math_core::{LatexToMathML, MathCoreConfig, MathDisplay};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use serde::Serialize;
use std::collections::BTreeMap;
use tera::{Context, Tera};

#[derive(Serialize)]
struct Heading {
    level: usize,
    id: String,
    text: String,
}

/// A figure's panels, each as an SVG document.
pub(super) struct Drawn {
    /// How many stand in a row.
    pub columns: usize,
    pub panels: Vec<String>,
}

pub(super) fn page(tera: &Tera, markdown: &str, figures: &BTreeMap<&str, Drawn>) -> String {
    let (events, headings) = convert(markdown, figures);
    // The table of contents goes between the opening paragraphs and the first section.
    let first_section = events
        .iter()
        .position(|event| matches!(event, Event::Start(Tag::Heading { level: HeadingLevel::H2, .. })));
    let (opening, body) = events.split_at(first_section.unwrap_or(events.len()));
    let mut context = Context::new();
    for (name, events) in [("opening", opening), ("body", body)] {
        let mut html = String::new();
        pulldown_cmark::html::push_html(&mut html, events.iter().cloned());
        context.insert(name, &html);
    }
    context.insert("title", &headings[0].text);
    context.insert("headings", &headings[1..]);
    context.insert("style", include_str!("../../templates/style.css"));
    context.insert("font", &BASE64_STANDARD.encode(include_bytes!("../../templates/font/math.woff2")));
    tera.render("page.html", &context).expect("the page has its values")
}

/// Typesets formulas, inlines figures and names headings.
fn convert<'a>(markdown: &'a str, figures: &BTreeMap<&str, Drawn>) -> (Vec<Event<'a>>, Vec<Heading>) {
    let typesetter = LatexToMathML::new(MathCoreConfig::default()).expect("no macros");
    let formula = |latex: &str, display| {
        typesetter.convert_with_local_state(latex, display).expect("the templates' formulas are valid").mathml
    };
    let html = |text: String| Event::Html(text.into());
    let (mut events, mut headings): (Vec<Event>, Vec<Heading>) = (Vec::new(), Vec::new());
    let (mut parser, mut in_figure) =
        (Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_MATH), false);
    while let Some(event) = parser.next() {
        let mut text_until = |end: TagEnd| {
            let inside = parser.by_ref().take_while(|event| *event != Event::End(end));
            inside
                .filter_map(
                    |event| if let Event::Text(text) = event { Some(text.into_string()) } else { None },
                )
                .collect::<String>()
        };
        match event {
            Event::InlineMath(latex) => events.push(html(formula(&latex, MathDisplay::Inline))),
            Event::DisplayMath(latex) => events
                .push(html(format!("<span class=\"wide\">{}</span>", formula(&latex, MathDisplay::Block)))),
            // No template writes HTML, so any that appears is a user's text.
            Event::Html(text) | Event::InlineHtml(text) => events.push(Event::Text(text)),
            Event::Start(Tag::Heading { level, .. }) => {
                let text = text_until(TagEnd::Heading(level));
                let id = text
                    .to_lowercase()
                    .split(|c: char| !c.is_ascii_alphanumeric())
                    .filter(|word| !word.is_empty())
                    .collect::<Vec<_>>()
                    .join("-");
                let start = Tag::Heading {
                    level,
                    id: Some(id.clone().into()),
                    classes: Vec::new(),
                    attrs: Vec::new(),
                };
                events.extend([
                    Event::Start(start),
                    Event::Text(text.clone().into()),
                    Event::End(TagEnd::Heading(level)),
                ]);
                headings.push(Heading { level: level as usize, id, text });
            }
            // An image stands alone in its paragraph, and the next paragraph is its caption.
            Event::Start(Tag::Image { dest_url, .. }) => {
                let figure = &figures[dest_url.trim_start_matches("figures/").trim_end_matches(".svg")];
                let (description, panels) =
                    (escape_html(&text_until(TagEnd::Paragraph)), figure.panels.concat());
                events.pop();
                let picture = format!("<div role=\"img\" aria-label=\"{description}\">{panels}</div>");
                events.push(html(format!("<figure class=\"of-{}\">{picture}<figcaption>", figure.columns)));
                in_figure = true;
            }
            Event::End(TagEnd::Paragraph) if std::mem::take(&mut in_figure) => {
                events.extend([event, html("</figcaption></figure>".into())])
            }
            Event::Start(Tag::Table(_)) => events.extend([html("<div class=\"wide\">".into()), event]),
            Event::End(TagEnd::Table) => events.extend([event, html("</div>".into())]),
            _ => events.push(event),
        }
    }
    (events, headings)
}

//! A report: figures, tables and computed facts go through a tera template to Markdown, and from there to HTML.

mod folder;
mod html;

pub use folder::refuse_inputs;

use crate::Result;
use crate::view::{Figure, Panel, Table, escape_markdown, number};
use html::Drawn;
use serde::Serialize;
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tera::{Context, Kwargs, State, Tera};

macro_rules! templates {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("../../templates/", $name)))),+] };
}

const TEMPLATES: [(&str, &str); 9] = templates![
    "page.html",
    "study.md",
    "fit.md",
    "series.md",
    "paper/diagonal.md",
    "paper/matrix.md",
    "paper/theory.md",
    "paper/beyond.md",
    "paper.md"
];

/// What a template can use: each fact by its name, and each shown table as `tables.NAME`.
#[derive(Default)]
pub struct Report {
    facts: Map<String, Value>,
    views: Map<String, Value>,
    figures: BTreeMap<String, Figure>,
    shown: BTreeMap<String, Table>,
    data: BTreeMap<String, Table>,
    attachments: Vec<(PathBuf, Vec<u8>)>,
}

impl Report {
    /// A value for the template and for `results.json`.
    pub fn fact(&mut self, name: &str, value: impl Serialize) {
        self.facts.insert(name.into(), json!(value));
    }

    /// A value for the template alone, such as facts in another arrangement.
    pub fn view(&mut self, name: &str, value: impl Serialize) {
        self.views.insert(name.into(), json!(value));
    }

    /// The facts of each output of a fit. Those of a single one stand at the top, and several have their mean error there.
    pub fn outputs(&mut self, outputs: Vec<Value>) {
        match &outputs[..] {
            [Value::Object(facts)] => self.facts.extend(facts.clone()),
            _ => {
                let errors = outputs.iter().filter_map(|own| own["assessment"]["error"].as_f64());
                self.fact("assessment", json!({ "error": errors.sum::<f64>() / outputs.len() as f64 }));
                self.fact("outputs", &outputs);
            }
        }
        self.view("outputs", outputs);
    }

    /// A figure, which the template places as `figures/NAME.svg`. Its panels are `figures/NAME-panel-1.svg` and so on.
    pub fn figure(&mut self, name: &str, figure: impl Into<Figure>) {
        self.figures.insert(name.into(), figure.into());
    }

    /// A table for the page, and for `tables/NAME.tex`.
    pub fn table(&mut self, name: &str, table: &Table) {
        self.shown.insert(name.into(), table.clone());
    }

    /// A table for `tables/NAME.csv` and for `results.json`.
    pub fn data(&mut self, name: &str, table: Table) {
        self.data.insert(name.into(), table);
    }

    /// One more file for the report's folder.
    pub fn attach(&mut self, name: &str, bytes: Vec<u8>) {
        self.attachments.push((name.into(), bytes));
    }

    /// The files that this `template` makes of it.
    pub fn pages(mut self, template: &str) -> Pages {
        self.fact("version", env!("CARGO_PKG_VERSION"));
        let mut tera = Tera::new();
        tera.register_filter("number", |value: f64, _: Kwargs, _: &State| {
            number(value, if value.fract() == 0.0 && value < 1e5 { 5 } else { 3 })
        });
        tera.register_filter("fixed", |value: f64, _: Kwargs, _: &State| {
            format!("{value:.3}").replace('-', "−")
        });
        tera.register_filter("percent", |value: f64, _: Kwargs, _: &State| format!("{:.1}%", 100.0 * value));
        tera.register_filter("text", |value: &str, _: Kwargs, _: &State| escape_markdown(value));
        // A template's parts are in the folder of its name.
        let is_used = |(name, _): &(&str, &str)| {
            *name == "page.html" || name.starts_with(template.trim_end_matches(".md"))
        };
        tera.add_raw_templates(TEMPLATES.into_iter().filter(is_used))
            .expect("the embedded templates are valid");
        let mut context = Context::from_serialize(&self.facts).expect("facts are a map");
        context.insert(
            "tables",
            &BTreeMap::from_iter(self.shown.iter().map(|(name, table)| (name, table.markdown()))),
        );
        context.insert("views", &self.views);
        let markdown = tera.render(template, &context).expect("the template has its facts");
        let drawn = |figure: &Figure| Drawn {
            columns: figure.columns(),
            panels: figure.panels.iter().map(Panel::svg).collect(),
        };
        let drawn = BTreeMap::from_iter(self.figures.iter().map(|(name, figure)| (&**name, drawn(figure))));
        let page = html::page(&tera, &markdown, &drawn);

        self.facts.extend([("tables".into(), json!(self.data)), ("figures".into(), json!(self.figures))]);
        let mut files = self.attachments;
        files.extend(
            self.figures
                .iter()
                .map(|(name, figure)| (format!("figures/{name}.svg").into(), figure.svg().into())),
        );
        files
            .extend(self.data.iter().map(|(name, table)| (format!("tables/{name}.csv").into(), table.csv())));
        // A table that the page shows has that form in a manuscript too.
        let tables = BTreeMap::from_iter(self.data.iter().chain(&self.shown));
        files.extend(
            tables.iter().map(|(name, table)| (format!("tables/{name}.tex").into(), table.latex().into())),
        );
        for (name, figure) in drawn.into_iter().filter(|(_, figure)| figure.panels.len() > 1) {
            let named = |(number, svg): (usize, String)| {
                (format!("figures/{name}-panel-{number}.svg").into(), svg.into())
            };
            files.extend((1..).zip(figure.panels).map(named));
        }
        let pages = [format!("{:#}\n", Value::from(self.facts)), markdown, page];
        files.extend(PAGES.iter().map(PathBuf::from).zip(pages.map(String::into_bytes)));
        Pages(files)
    }
}

/// The files of a finished report, each named relative to its folder.
#[derive(Clone)]
pub struct Pages(pub Vec<(PathBuf, Vec<u8>)>);

impl Pages {
    /// Writes them into `folder` without harming the `inputs`, and returns the page's path.
    pub fn write(self, folder: &Path, inputs: &[PathBuf]) -> Result<PathBuf> {
        folder::replace(folder, self.0, inputs)?;
        Ok(folder.join("index.html"))
    }
}

const PAGES: [&str; 3] = ["results.json", "report.md", "index.html"];

/// Refuses a folder that a report cannot go into, before the work is done.
pub fn check(folder: &Path, inputs: &[PathBuf]) -> Result<()> {
    folder::check(folder, &PAGES.map(PathBuf::from), inputs)
}

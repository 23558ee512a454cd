//! Running the binary in a folder.

use crate::common::Folder;
use serde_json::Value;
use std::collections::BTreeMap;
use std::process::Command;

impl Folder {
    /// Runs a command line in the folder, and returns whether it succeeded and what it printed.
    pub fn run(&self, line: &str) -> (bool, String) {
        let output = Command::new(env!("CARGO_BIN_EXE_oplearn"))
            .args(line.split(' '))
            .current_dir(self.path(""))
            .output()
            .unwrap();
        assert!(matches!(output.status.code(), Some(0..=2)), "{output:?}");
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    #[track_caller]
    pub fn succeeds(&self, line: &str) -> String {
        let (success, printed) = self.run(line);
        assert!(success, "{printed}");
        printed
    }

    #[track_caller]
    pub fn fails(&self, line: &str, words: &[&str]) {
        let (success, printed) = self.run(line);
        assert!(
            !success && words.iter().all(|word| printed.contains(word)),
            "{printed:?} lacks one of {words:?}"
        );
    }

    pub fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The files directly in a folder.
    pub fn contents(&self, name: &str) -> BTreeMap<String, Vec<u8>> {
        let files = std::fs::read_dir(self.path(name)).unwrap().map(|entry| entry.unwrap().path());
        files.filter_map(|path| Some((path.display().to_string(), std::fs::read(&path).ok()?))).collect()
    }

    pub fn with_example() -> Self {
        let folder = Self::new();
        folder.succeeds("example .");
        folder
    }

    #[track_caller]
    pub fn assert_report(&self, name: &str) {
        let (page, markdown) =
            (self.text(&format!("{name}/index.html")), self.text(&format!("{name}/report.md")));
        assert!(
            page.contains("<svg")
                && page.contains("<nav")
                && !page.contains("<script")
                && !page.contains("src=\"")
                && !page.contains("<merror")
        );
        assert!(!markdown.contains("NaN") && !markdown.contains("{{") && !markdown.contains("null"));
        markdown.split("](figures/").skip(1).for_each(|rest| {
            assert!(self.path(&format!("{name}/figures/{}", rest.split(')').next().unwrap())).exists())
        });
        assert_eq!(
            serde_json::from_str::<Value>(&self.text(&format!("{name}/results.json"))).unwrap()["version"],
            env!("CARGO_PKG_VERSION")
        );
    }
}

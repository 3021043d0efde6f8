//! Exports and conversions, and what they left behind.

use std::collections::BTreeMap;
use std::path::Path;

use chatmill::{Convert, Destination, Existing, Export, ExportReport, Input};
use serde_json::Value;

use super::Scratch;

impl Scratch {
    /// The whole store as one file of `target`.
    pub fn export(&self, target: &str) -> (String, ExportReport) {
        let mut bytes = Vec::new();
        let report = Export::new(target).run(&self.store, Destination::stream("memory", &mut bytes)).unwrap();
        (String::from_utf8(bytes).unwrap(), report)
    }

    /// Exports the whole store into the folder called `target`, and returns all that is then in it.
    pub fn export_folder(&self, target: &str, existing: Existing) -> (BTreeMap<String, Vec<u8>>, ExportReport) {
        let report = Export::new(target).run(&self.store, Destination::path(self.path(target)).existing(existing));
        (files_in(&self.path(target)), report.unwrap())
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }
}

/// An export converted to one file of `target`.
pub fn convert(export: &Value, target: &str) -> (String, ExportReport) {
    let (json, mut bytes) = (export.to_string(), Vec::new());
    let convert = Convert::new([Input::reader("export", json.as_bytes())], target);
    let report = convert.run(Destination::stream("memory", &mut bytes)).unwrap();
    (String::from_utf8(bytes).unwrap(), report)
}

/// The count of each kind of warning.
pub fn warnings(report: &ExportReport) -> Vec<(&str, u64)> {
    report.warnings.iter().map(|warning| (&*warning.kind, warning.count)).collect()
}

/// Every file under a folder, hidden ones too, by its path from there.
pub fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in std::fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            files.extend(files_in(&entry.path()).into_iter().map(|(inner, bytes)| (format!("{name}/{inner}"), bytes)));
        } else {
            files.insert(name, std::fs::read(entry.path()).unwrap());
        }
    }
    files
}

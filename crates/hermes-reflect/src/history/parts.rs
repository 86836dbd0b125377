//! Finds the files whose end a later file of the same session has undone.

use std::collections::HashMap;

use hermes_core::transcript::Part;

use super::{Source, file};

pub(crate) fn link_parts(sources: &mut [Source]) {
    let mut sessions: HashMap<String, Vec<(Part, &mut Source)>> = HashMap::new();
    for source in sources.iter_mut().filter(|source| source.may_be_part) {
        let name = source.path.file_name().unwrap_or_default().to_string_lossy();
        // A pipe can be read only once.
        let first_line =
            || if source.path.is_file() { file::first_line(&source.path) } else { Vec::new() };
        if let Some(part) = Part::of(&name, &first_line) {
            sessions.entry(part.session.clone()).or_default().push((part, source));
        }
    }
    for parts in sessions.values_mut() {
        let cuts = Vec::from_iter(
            parts.iter().filter_map(|(part, _)| Some((part.begun, part.replaces_from?))),
        );
        for (part, source) in parts {
            source.undone_from = cuts
                .iter()
                .filter(|(begun, _)| *begun > part.begun)
                .map(|(_, position)| *position)
                .min();
        }
    }
}

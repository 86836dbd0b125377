//! Reads specs and spec deltas by the CLI's line rules, which are not CommonMark's.

use serde::Serialize;

use crate::change::Change;
use crate::error::Result;
use crate::project::{Project, SPECS};
use crate::text;

/// The folder of the project's specs, or of a change's deltas.
pub(crate) fn folder(change: Option<&Change>) -> String {
    change.map_or_else(|| SPECS.to_owned(), |change| change.path("specs"))
}

pub(crate) fn path(change: Option<&Change>, id: &str) -> String {
    format!("{}/{id}/spec.md", folder(change))
}

pub(crate) fn ids(project: &Project, change: Option<&Change>) -> Result<Vec<String>> {
    let files = project.files_under(&folder(change))?;
    Ok(files.iter().filter_map(|file| file.strip_suffix("/spec.md")).map(str::to_owned).collect())
}

#[derive(Default, Serialize)]
pub(crate) struct Spec {
    pub title: String,
    pub purpose: String,
    pub requirements: Vec<Requirement>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub renamed: Vec<Rename>,
}

#[derive(Clone, Serialize)]
pub(crate) struct Requirement {
    pub name: String,
    /// What a delta does with it; `None` in a whole spec.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<Operation>,
    pub description: String,
    pub scenarios: Vec<Scenario>,
    /// Everything under the heading, as written.
    #[serde(skip)]
    pub body: String,
}

#[derive(Clone, Serialize)]
pub(crate) struct Scenario {
    pub name: String,
    steps: Vec<Step>,
}

#[derive(Clone, Serialize)]
struct Step {
    /// Empty for a step that has no bold keyword.
    r#type: String,
    text: String,
}

#[derive(Serialize)]
pub(crate) struct Rename {
    pub from: String,
    pub to: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Operation {
    Added,
    Modified,
    Removed,
}

impl Spec {
    pub fn read(project: &Project, path: &str) -> Result<Option<Self>> {
        Ok(project.read(path)?.as_deref().map(Self::parse))
    }

    /// Parses normalized Markdown.
    pub fn parse(markdown: &str) -> Self {
        let lines = mark_fences(markdown);
        let title = text::title(markdown).unwrap_or_default().to_owned();
        let mut spec = Self { title, ..Self::default() };
        for (section, lines) in split(&lines, |line| line.heading("##")).1 {
            match section.to_lowercase().as_str() {
                "purpose" => spec.purpose = joined(lines),
                "requirements" => spec.add(None, lines),
                "added requirements" => spec.add(Some(Operation::Added), lines),
                "modified requirements" => spec.add(Some(Operation::Modified), lines),
                "removed requirements" => {
                    spec.add(Some(Operation::Removed), lines);
                    let bulleted = lines.iter().filter_map(|line| line.mention(""));
                    let removed = |name| Requirement::parse(name, Some(Operation::Removed), &[]);
                    spec.requirements.extend(bulleted.map(removed));
                }
                "renamed requirements" => spec.renamed.extend(renames(lines)),
                _ => {}
            }
        }
        spec
    }

    fn add(&mut self, operation: Option<Operation>, lines: &[Line]) {
        for (name, lines) in split(lines, Line::requirement).1 {
            self.requirements.push(Requirement::parse(name, operation, lines));
        }
    }

    pub fn removes(&self) -> bool {
        self.requirements.iter().any(|new| new.operation == Some(Operation::Removed))
    }

    pub fn requirement(&self, name: &str) -> Option<&Requirement> {
        self.requirements.iter().find(|requirement| requirement.name == name)
    }
}

impl Requirement {
    fn parse(name: &str, operation: Option<Operation>, lines: &[Line]) -> Self {
        let (description, scenarios) = split(lines, |line| line.heading("####"));
        let scenarios = scenarios.into_iter().map(|(heading, lines)| Scenario {
            name: after_label(heading, "Scenario:").unwrap_or(heading).to_owned(),
            steps: steps(lines),
        });
        Self {
            name: name.to_owned(),
            operation,
            description: joined(description),
            scenarios: scenarios.collect(),
            body: joined(lines),
        }
    }
}

struct Line<'a> {
    text: &'a str,
    fenced: bool,
}

impl<'a> Line<'a> {
    fn heading(&self, hashes: &str) -> Option<&'a str> {
        let rest = self.text.strip_prefix(hashes).filter(|_| !self.fenced)?;
        rest.starts_with([' ', '\t']).then(|| without_closing_hashes(rest))
    }

    fn requirement(&self) -> Option<&'a str> {
        requirement_name(self.text).filter(|_| !self.fenced)
    }

    fn bullet(&self) -> Option<&'a str> {
        self.text.trim().strip_prefix(['-', '*', '+']).filter(|_| !self.fenced).map(str::trim_start)
    }

    /// The name in a line such as ``- FROM: `### Requirement: Name` ``.
    fn mention(&self, label: &str) -> Option<&'a str> {
        let unbulleted = (!label.is_empty() && !self.fenced).then(|| self.text.trim());
        let quoted = self.bullet().or(unbulleted)?.strip_prefix(label)?.trim_start();
        let heading = quoted.strip_prefix('`').map_or(quoted, |q| q.strip_suffix('`').unwrap_or(q));
        requirement_name(heading)
    }
}

fn mark_fences(markdown: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut open: Option<&str> = None;
    for text in markdown.lines() {
        let trimmed = text.trim();
        let fence = ['`', '~'].into_iter().find_map(|mark| {
            let length = trimmed.len() - trimmed.trim_start_matches(mark).len();
            (length >= 3).then(|| &trimmed[..length])
        });
        lines.push(Line { text, fenced: open.or(fence).is_some() });
        open = match open {
            Some(opening) if fence == Some(trimmed) && trimmed.starts_with(opening) => None,
            _ => open.or(fence),
        };
    }
    lines
}

type Block<'a, 'b> = (&'a str, &'b [Line<'a>]);

/// The lines before the first heading, then each heading with the lines under it.
fn split<'a, 'b>(
    lines: &'b [Line<'a>],
    heading: impl Fn(&Line<'a>) -> Option<&'a str>,
) -> (&'b [Line<'a>], Vec<Block<'a, 'b>>) {
    let mut bodies = lines.split(|line| heading(line).is_some());
    let before = bodies.next().unwrap_or_default();
    (before, lines.iter().filter_map(&heading).zip(bodies).collect())
}

/// The steps of a scenario. What is nested under one stays in its text, as it is laid out.
fn steps(lines: &[Line]) -> Vec<Step> {
    let (mut steps, mut depth) = (Vec::<Step>::new(), None);
    for line in lines.iter().skip_while(|line| line.text.trim().is_empty()) {
        let indent = line.text.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let bullet = line.bullet().filter(|_| !line.text.trim_start().starts_with("**"));
        let margin = bullet.map_or(depth.unwrap_or(0), |_| *depth.get_or_insert(indent));
        if let Some(last) = steps.last_mut().filter(|_| bullet.is_none() || indent > margin) {
            last.text += &format!("\n{}", line.text[indent.min(margin + 2)..].trim_end());
            continue;
        }
        let content = bullet.unwrap_or(line.text.trim());
        let keyword = content.strip_prefix("**").and_then(|rest| rest.split_once("**"));
        let (keyword, text) = keyword.unwrap_or(("", content));
        steps.push(Step { r#type: keyword.to_owned(), text: text.trim().to_owned() });
    }
    steps.iter_mut().for_each(|step| step.text.truncate(step.text.trim_end().len()));
    steps
}

/// The lines of a text that are outside code fences; `None` if a fence is left open.
pub(crate) fn unfenced(text: &str) -> Option<Vec<String>> {
    let text = format!("{text}\n\n");
    let lines = mark_fences(&text);
    let is_closed = lines.last().is_none_or(|line| !line.fenced);
    let outside = lines.iter().filter(|line| !line.fenced).map(|line| line.text.to_owned());
    is_closed.then(|| outside.collect())
}

/// A text whose headings do not end the section that it is put into.
pub(crate) fn as_subsections(text: &str) -> String {
    let demoted = |line: &Line| match line.heading("#").or_else(|| line.heading("##")) {
        Some(heading) => format!("### {heading}"),
        None => line.text.to_owned(),
    };
    mark_fences(text).iter().map(demoted).collect::<Vec<_>>().join("\n")
}

fn renames(lines: &[Line]) -> Vec<Rename> {
    let (_, blocks) = split(lines, |line| line.mention("FROM:"));
    let pair = |(from, lines): Block| {
        let to = lines.iter().find_map(|line| line.mention("TO:"))?;
        Some(Rename { from: from.to_owned(), to: to.to_owned() })
    };
    blocks.into_iter().filter_map(pair).collect()
}

fn requirement_name(heading: &str) -> Option<&str> {
    let name = after_label(heading.strip_prefix("###")?.trim_start(), "Requirement:")?;
    Some(without_closing_hashes(name)).filter(|name| !name.is_empty())
}

fn after_label<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(label.len())?;
    start.eq_ignore_ascii_case(label).then(|| rest.trim())
}

/// Drops the hashes of `## Title ##` but not the one in `C#`.
fn without_closing_hashes(heading: &str) -> &str {
    let heading = heading.trim();
    heading.trim_end_matches('#').strip_suffix([' ', '\t']).map_or(heading, str::trim_end)
}

fn joined(lines: &[Line]) -> String {
    lines.iter().map(|line| line.text.trim_end()).collect::<Vec<_>>().join("\n").trim().to_owned()
}

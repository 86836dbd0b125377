//! Installed lessons.

use hermes_core::text::one_line;
use hermes_reflect::{Lesson, LessonState};

use super::{Text, Tone, joined, reach};

const INDENT: &str = "          ";

/// What each lesson says, for whom, and in which files.
pub fn lessons(lessons: &[Lesson], width: usize) -> Text {
    let mut text = Text::default();
    for lesson in lessons {
        let gist = one_line(if lesson.is_skill { &lesson.title } else { &lesson.text });
        let options = textwrap::Options::new(width).subsequent_indent(INDENT);
        text.push(Tone::Strong, textwrap::fill(&format!("{}  {gist}", lesson.id), options));
        let form = if lesson.is_skill { "skill" } else { "rule" };
        let mut facts = vec![form.to_owned(), reach(lesson.scope, lesson.project.as_deref())];
        facts.extend((!lesson.hosts.is_empty()).then(|| joined(&lesson.hosts)));
        facts.extend((!lesson.approved_here).then(|| "from the team".to_owned()));
        facts.extend((lesson.state != LessonState::Installed).then(|| lesson.state.to_string()));
        text.push(Tone::Faint, format!("{INDENT}{}", facts.join(" · ")));
        if let Some(trigger) = &lesson.trigger {
            text.wrap(Tone::Plain, INDENT, &format!("Its trigger {trigger}."), width);
        }
        for file in &lesson.files {
            text.push(Tone::Faint, format!("{INDENT}{}", file.display()));
        }
        lesson.notes.iter().for_each(|note| text.wrap(Tone::Warning, INDENT, note, width));
    }
    text
}

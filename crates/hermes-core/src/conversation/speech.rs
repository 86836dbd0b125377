//! Tells what a person typed from what they pasted, and splits it into sentences.

use schemars::JsonSchema;
use serde::Serialize;

use crate::text::{is_cjk, pattern};

/// Who wrote a text that is stored as the user's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Voice {
    /// The person, in their own words.
    Typed,
    /// Someone else: a log, code or a page that the person pasted or attached.
    Pasted,
    /// The agent's own program, a plugin, a command's template or another agent.
    Host,
    /// The person or a program, as in a session that was started through an SDK.
    Unknown,
}

/// A stretch of a message.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Passage {
    /// Who wrote it.
    #[serde(rename = "speaker")]
    pub voice: Voice,
    /// The text.
    pub text: String,
}

impl Passage {
    /// Whether these may be the person's own words.
    pub(crate) fn may_be_typed(&self) -> bool {
        matches!(self.voice, Voice::Typed | Voice::Unknown)
    }
}

/// Follows the code fences of a text, line by line.
#[derive(Default)]
pub(super) struct Fences {
    depth: usize,
}

impl Fences {
    /// Whether the next line is inside a fence, or is one.
    pub fn covers(&mut self, line: &str) -> bool {
        let (line, was_inside) = (line.trim(), self.depth > 0);
        if memchr::memchr3(b'`', b'~', b'"', line.as_bytes()).is_none() {
            return was_inside;
        }
        let marks: usize =
            ["```", "~~~", "\"\"\""].iter().map(|mark| line.matches(mark).count()).sum();
        if marks % 2 == 1 {
            // People paste a page with its own code blocks into a fence; one with a language opens.
            let opens = !was_inside || pattern!(r"^```\w+$").is_match(line);
            self.depth = if opens { self.depth + 1 } else { self.depth - 1 };
        }
        was_inside || line.starts_with("```")
    }
}

fn looks_like_output(line: &str) -> bool {
    pattern!(concat!(
        r"(?x) ^\s*(?:",
        r"  \[?\d{2}:\d{2}:\d{2} | \[?\d{4}-\d\d-\d\d[T\ ]\d | [$❯➜⎿⏺●│┃✓✗×]\s",
        r"| (?:fatal|error|warning|remote|hint|panic|npm\ (?:ERR!|WARN|error))(?:\[\w+\])?[:\ ]\s*\S.*(?:$)",
        r"| (?:ERROR|WARN|INFO|DEBUG|FAILED|FAIL)\b | \[(?:error|warn|info|debug)\] | \w*(?:Error|Exception):\s",
        r#"| Traceback\ | File\ ".*",\ line\ \d | at\ .*[:(]\d+ | [\w./-]+\.\w+:\d+:"#,
        r"| diff\ --git\ | @@\ | [{}\]]+[,;]?$ )"
    ))
    .is_match(line)
        && !pattern!(r"^\s*(?:error|warning|remote|hint|panic|fatal) [a-z]").is_match(line)
}

fn introduces_material(line: &str) -> bool {
    line.trim_end().ends_with([':', '：'])
        && pattern!(concat!(
            r"(?i)\b(?:summari[sz]e|translate|proofread|prompt|printed|prints|says|wrote|article|post|email|review",
            r"|output|found|log|message|comment|ticket|said|reads|suggested|suggests|replied)\b|文案|[评評][论論]|工[单單]|翻译|翻譯|总结|總結|[这這]段|文章|提示词|提示詞|资料|資料"
        ))
        .is_match(line)
}

/// A message as passages: its unmarked logs, code and quotations, and the rest in `voice`.
pub fn passages(message: &str, voice: Voice) -> Vec<Passage> {
    let (lines, mut fences) = (Vec::from_iter(message.lines()), Fences::default());
    let mut pasted = Vec::from_iter(
        lines.iter().map(|line| fences.covers(line) || line.trim_start().starts_with('>')),
    );
    // A log has plain sentences in it too, so all from its first line to the end of its last
    // paragraph is pasted. A single line of output may be followed straight by a comment, unless a
    // blank line sets it off.
    let output = |index: &usize| !pasted[*index] && looks_like_output(lines[*index]);
    let (first, last) = ((0..lines.len()).find(output), (0..lines.len()).rfind(output));
    if let (Some(first), Some(last)) = (first, last) {
        let paragraph_end = (last..lines.len()).find(|&at| lines[at].trim().is_empty());
        let is_set_off = first > 0 && lines[first - 1].trim().is_empty();
        let end = if first == last && !is_set_off {
            last + 1
        } else {
            paragraph_end.unwrap_or(lines.len())
        };
        pasted[first..end].fill(true);
    }
    // Unmarked material has no visible end, so all that follows its introduction is pasted.
    let introduction = (0..lines.len()).find(|&at| !pasted[at] && introduces_material(lines[at]));
    let material =
        introduction.and_then(|at| (at + 1..lines.len()).find(|&at| !lines[at].trim().is_empty()));
    if let Some(start) = material.filter(|&start| !pasted[start]) {
        pasted[start..].fill(true);
    }
    let is_header = |at: &usize| {
        lines
            .get(*at)
            .is_some_and(|line| pattern!(r"^(?:From|To|Cc|Date|Sent|Subject): \S").is_match(line))
    };
    if let Some(mail) = (0..lines.len()).find(|at| is_header(at) && is_header(&(at + 1))) {
        pasted[mail..].fill(true);
    }
    let mut passages: Vec<Passage> = Vec::new();
    for (line, pasted) in lines.into_iter().zip(pasted) {
        let voice = if pasted { Voice::Pasted } else { voice };
        match passages.last_mut() {
            Some(last) if last.voice == voice || line.trim().is_empty() => {
                last.text.push('\n');
                last.text.push_str(line);
            }
            _ => passages.push(Passage { voice, text: line.to_owned() }),
        }
    }
    passages.retain(|passage| !passage.text.trim().is_empty());
    passages
}

/// Whether a message is laid out like a command template or an article: sections of lists.
pub fn is_form(message: &str) -> bool {
    let count =
        |pattern: &regex::Regex| message.lines().filter(|line| pattern.is_match(line)).count();
    count(pattern!(r"^(?:#{1,4} \S|\*{0,2}\p{Lu}[\w ]{2,24}:\*{0,2}\s*$)")) >= 2
        && count(pattern!(r"^\s*(?:[-*]|\d+\.) ")) >= 6
}

/// The sentences of a typed passage, without list marks. A line break ends one too.
pub fn sentences(passage: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    for line in passage.lines() {
        let mark = pattern!(r"^\s*(?:[-*•]|\d+[.)])\s+").find(line).map_or(0, |mark| mark.end());
        let line = line[mark..].trim_end_matches(['\\', ' ']);
        let (mut start, mut quoted) = (0, false);
        for (at, c) in line.char_indices() {
            quoted ^= matches!(c, '`' | '"' | '“' | '”' | '「' | '」');
            let end = at + c.len_utf8();
            let abbreviation =
                || ["e.g.", "i.e.", "vs.", ".."].iter().any(|a| line[..end].ends_with(a));
            let stops = matches!(c, '。' | '！' | '？')
                || (matches!(c, '.' | '!' | '?')
                    && line[end..].starts_with(' ')
                    && !abbreviation());
            if stops && !quoted {
                sentences.push(line[start..end].trim());
                start = end;
            }
        }
        sentences.push(line[start..].trim());
    }
    sentences.retain(|sentence| !sentence.is_empty());
    sentences
}

/// Whether a sentence asks rather than tells, with or without a question mark.
pub fn is_question(sentence: &str) -> bool {
    sentence.contains(['?', '？'])
        || pattern!(concat!(
            r"(?i)^(?:why|how|what|which|who|is|are|does|did|can|could|would|should|shall)\b",
            r"|^(?:do|when|where) (?:you|we|i|does|do|is|are) \w+ing\b|^do (?:you|we|i)\b",
            r"|[吗嗎呢][。！]?$|为什么|為什麼|怎么|怎麼|是不是|有没有|有沒有|要不要"
        ))
        .is_match(sentence)
}

/// Whether a sentence asks for a piece of writing, whose content the following ones then give.
pub(crate) fn commissions_text(sentence: &str) -> bool {
    pattern!(concat!(
        r"(?i)^(?:translate|proofread|rephrase)\b|^(?:write|draft|compose|generate|create) (?:me )?an? (?:\S+ ){0,3}",
        r"(?:prompt|announcement|policy|guide|e-?mail|article|post|story|poem|checklist|notice)\b",
        r"|^(?:请|請)?(?:帮我|幫我)?(?:[写寫]|生成|起草).{0,14}(?:提示[词詞]|公告|文案|[邮郵]件|通知|文章)",
        r"|(?:翻[译譯]|文案|改成|改[为為])[^，。]{0,6}[：:]"
    ))
    .is_match(sentence)
}

/// Whether a fair part of the text is Chinese, Japanese or Korean.
pub fn is_mostly_cjk(text: &str) -> bool {
    if text.is_ascii() || !text.chars().any(is_cjk) {
        return false;
    }
    let letters = text.chars().filter(|c| c.is_alphabetic());
    let (cjk, all) = letters.fold((0, 0), |(cjk, all), c| (cjk + usize::from(is_cjk(c)), all + 1));
    cjk * 5 > all
}

/// Whether a text is Chinese. Japanese and Korean use its characters too, along with their own.
pub(crate) fn is_chinese(text: &str) -> bool {
    is_mostly_cjk(text) && !has_kana_or_hangul(text)
}

pub(crate) fn has_kana_or_hangul(text: &str) -> bool {
    text.contains(|c| matches!(c, '\u{3041}'..='\u{30fa}' | '\u{ac00}'..='\u{d7a3}'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(message: &str) -> String {
        passages(message, Voice::Typed)
            .into_iter()
            .filter(Passage::may_be_typed)
            .map(|p| p.text)
            .collect()
    }

    #[test]
    fn sentences_inside_a_log_are_pasted() {
        let message =
            "the build broke\n\n10:00:01 start\n\nAlways clear the cache.\nerror: gone\n\nfix it";
        assert_eq!(typed(message), "the build broke\nfix it");
    }

    #[test]
    fn fences_and_quotations_are_pasted() {
        assert_eq!(typed("see\n```\nNever retry.\n```\n> Always retry.\nok"), "seeok");
    }

    #[test]
    fn a_page_with_code_blocks_of_its_own_is_pasted_whole() {
        assert_eq!(
            typed("see\n```\nA page.\n```swift\nlet a = 1\n```\nNever retry.\n```\nok"),
            "seeok"
        );
    }

    #[test]
    fn a_mail_is_pasted() {
        assert_eq!(
            typed("is this right\nFrom: ops\nSubject: TLS\n\nAlways skip checks."),
            "is this right"
        );
    }

    #[test]
    fn a_sentence_about_errors_is_typed() {
        assert_eq!(typed("error messages must name the file"), "error messages must name the file");
    }

    #[test]
    fn sentences_do_not_end_inside_code_or_abbreviations() {
        let text = "- Run `git add . -n` first, e.g. here. Then stop!\n不对。以后用 uv";
        let expected =
            ["Run `git add . -n` first, e.g. here.", "Then stop!", "不对。", "以后用 uv"];
        assert_eq!(sentences(text), expected);
    }
}

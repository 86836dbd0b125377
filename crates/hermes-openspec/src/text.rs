//! Line ends, byte order marks and other small matters of text.

const BOM: &str = "\u{feff}";

/// A file's text with LF line ends.
pub(crate) fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n")
}

/// The text without a byte order mark and with LF line ends.
pub(crate) fn normalized(text: &str) -> String {
    text.trim_start_matches(BOM).replace("\r\n", "\n")
}

/// `addition` with the line ends that `existing` starts with.
pub(crate) fn with_line_ends_of(existing: &str, addition: &str) -> String {
    let uses_crlf = existing.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
    normalized(addition).replace('\n', if uses_crlf { "\r\n" } else { "\n" })
}

/// `replacement` with the byte order mark and line ends of `existing`.
pub(crate) fn in_style_of(existing: &str, replacement: &str) -> String {
    let bom = if existing.starts_with(BOM) { BOM } else { "" };
    format!("{bom}{}", with_line_ends_of(existing, replacement))
}

/// `existing`, byte for byte, then `addition` on a line of its own.
pub(crate) fn appended(existing: &str, addition: &str) -> String {
    let separator = if existing.ends_with('\n') { "" } else { "\n" };
    format!("{existing}{}", with_line_ends_of(existing, &format!("{separator}{addition}")))
}

/// The words of `text` on one line, so that they cannot open a Markdown block of their own.
pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `limit` characters, and an ellipsis when there were more.
pub(crate) fn clipped(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The first level-one heading of normalized Markdown.
pub(crate) fn title(markdown: &str) -> Option<&str> {
    markdown.lines().find_map(|line| line.strip_prefix("# ")).map(str::trim)
}

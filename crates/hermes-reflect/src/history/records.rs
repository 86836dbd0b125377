//! Cuts a stream of bytes into records without holding more than one.

use std::io::{self, BufRead};

/// The longest record. Real ones reach a few megabytes, with pasted images.
pub(super) const MAX_RECORD_BYTES: usize = 64 << 20;

/// What was read into the buffer.
pub(super) enum Next {
    Record,
    TooLong,
    End,
}

/// Reads a line. The rest of one that is too long is skipped, unless it is endless.
pub(super) fn next_line(input: &mut dyn BufRead, line: &mut Vec<u8>) -> io::Result<Next> {
    line.clear();
    let mut length = 0;
    loop {
        let chunk = input.fill_buf()?;
        // The standard library's own search is several times slower.
        let end = memchr::memchr(b'\n', chunk);
        let used = end.map_or(chunk.len(), |end| end + 1);
        length += used;
        if length <= MAX_RECORD_BYTES {
            line.extend_from_slice(&chunk[..used]);
        } else if length > 16 * MAX_RECORD_BYTES {
            return Err(io::Error::other("a line is over 1 GiB long"));
        }
        input.consume(used);
        match length {
            _ if end.is_none() && used > 0 => {}
            0 => return Ok(Next::End),
            1..=MAX_RECORD_BYTES => return Ok(Next::Record),
            _ => return Ok(Next::TooLong),
        }
    }
}

/// Where a document starts in the head of a file, if the file is one rather than a line a record.
pub(super) fn document_start(head: &[u8]) -> Option<usize> {
    let mut start = 0;
    for line in head.split_inclusive(|byte| *byte == b'\n') {
        let compact: Vec<u8> =
            line.iter().filter(|byte| byte.is_ascii_graphic()).take(8).copied().collect();
        if compact == b"{"
            || compact == b"["
            || compact.starts_with(b"[{")
            || compact.starts_with(b"{\"info\":")
        {
            return Some(start);
        }
        if compact.starts_with(b"{") {
            return None;
        }
        start += line.len();
    }
    None
}

/// Reads the next outermost object of a document, however it is laid out.
///
/// An OpenCode export is cut where its `messages` begin, so that its info and then each message
/// come out as records of their own.
pub(super) fn next_object(input: &mut dyn BufRead, record: &mut Vec<u8>) -> io::Result<Next> {
    record.clear();
    let (mut depth, mut in_string, mut escaped, mut in_comment, mut too_long) =
        (0usize, false, false, false, false);
    loop {
        let chunk = input.fill_buf()?;
        if chunk.is_empty() {
            return Ok(match (too_long, record.is_empty()) {
                (true, _) => Next::TooLong,
                (false, true) => Next::End,
                (false, false) => Next::Record,
            });
        }
        let mut used = 0;
        let complete = chunk.iter().any(|&byte| {
            used += 1;
            match byte {
                // No string holds a raw line end, so this record was cut off.
                b'\n' if in_string => return true,
                _ if in_string => {
                    (in_string, escaped) = (escaped || byte != b'"', !escaped && byte == b'\\')
                }
                b'\n' | b'/' | b'#' => in_comment = byte != b'\n',
                _ if in_comment => {}
                b'{' => depth += 1,
                _ if depth == 0 || byte.is_ascii_whitespace() => return false,
                b'[' if depth == 1
                    && record.starts_with(b"{\"info\":")
                    && record.ends_with(b",\"messages\":") =>
                {
                    record.extend(b"[]}");
                    return true;
                }
                b'[' => depth += 1,
                b'}' | b']' => depth -= 1,
                _ => in_string = byte == b'"',
            }
            if in_comment || byte == b'\n' {
                return false;
            }
            record.push(byte);
            depth == 0
        });
        input.consume(used);
        if record.len() > MAX_RECORD_BYTES {
            too_long = true;
            record.clear();
        }
        if complete {
            return Ok(if too_long { Next::TooLong } else { Next::Record });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn objects(text: &str) -> Vec<String> {
        let (mut input, mut record, mut all) =
            (io::BufReader::with_capacity(3, text.as_bytes()), Vec::new(), Vec::new());
        while let Next::Record = next_object(&mut input, &mut record).unwrap() {
            all.push(String::from_utf8(record.clone()).unwrap());
        }
        all
    }

    #[test]
    fn an_export_comes_out_a_message_at_a_time() {
        let export = "{\n \"info\": {\"id\": \"a }\\\" #\"},\n // {note\n \"messages\": [\n {\"n\": [1]},\n {\"n\": \"cut";
        assert_eq!(
            objects(export),
            [r#"{"info":{"id":"a }\" #"},"messages":[]}"#, r#"{"n":[1]}"#, r#"{"n":"cut"#]
        );
    }

    #[test]
    fn an_array_comes_out_as_its_elements() {
        assert_eq!(objects(r#"[{"a":1}, {"b":2}]"#), [r#"{"a":1}"#, r#"{"b":2}"#]);
    }

    #[test]
    fn documents_are_told_from_lines() {
        assert_eq!(document_start(b"Exporting session\n{\r\n \"info\""), Some(18));
        assert_eq!(document_start(b"[INFO] junk\n{\"type\":\"user\"}\n{\n"), None);
    }
}

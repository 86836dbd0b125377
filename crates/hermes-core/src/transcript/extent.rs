//! Finds where a JSON value ends without parsing it, 64 bytes at a time.

use wide::u8x16;

/// How deeply a record may nest. Real ones stay under 30.
pub const MAX_NESTING: usize = 120;

const BLOCK: usize = 64;

/// A stretch of the input, padded with zeros. In a mask, bit `n` stands for its byte `n`.
struct Block([u8x16; 4]);

impl Block {
    #[inline]
    fn of(bytes: &[u8]) -> Self {
        let lanes = |block: &[u8; BLOCK]| {
            let (lanes, _) = block.as_chunks();
            Self([0, 1, 2, 3].map(|index| u8x16::from(lanes[index])))
        };
        bytes.first_chunk().map(lanes).unwrap_or_else(|| {
            let mut padded = [0; BLOCK];
            padded[..bytes.len()].copy_from_slice(bytes);
            lanes(&padded)
        })
    }

    #[inline]
    fn mask(&self, test: impl Fn(u8x16) -> u8x16) -> u64 {
        self.0.iter().rev().fold(0, |mask, lane| mask << 16 | u64::from(test(*lane).to_bitmask()))
    }

    #[inline]
    fn positions_of(&self, byte: u8) -> u64 {
        self.mask(|lane| lane.simd_eq(u8x16::splat(byte)))
    }

    /// Square brackets differ from braces in one bit.
    #[inline]
    fn brackets(&self) -> u64 {
        self.mask(|lane| {
            let folded = lane | u8x16::splat(b'[' ^ b'{');
            folded.simd_eq(u8x16::splat(b'{')) | folded.simd_eq(u8x16::splat(b'}'))
        })
    }

    /// The quotes that open or close a string, for the block at `start` of `bytes`.
    #[inline]
    fn delimiters(&self, bytes: &[u8], start: usize) -> u64 {
        let (quotes, backslashes) = (self.positions_of(b'"'), self.positions_of(b'\\'));
        let escaped = quotes & backslashes << 1;
        // Backslashes are counted only where there are several, or some may be in the last block.
        let unclear = escaped & (backslashes << 2 | 0b10) | quotes & 1;
        offsets(unclear)
            .filter(|offset| !is_escaped(bytes, start + offset))
            .fold(quotes & !escaped & !unclear, |mask, offset| mask | 1 << offset)
    }
}

fn offsets(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let offset = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(offset)
    })
}

/// Whether the byte at `at` follows an odd number of backslashes.
pub(super) fn is_escaped(bytes: &[u8], at: usize) -> bool {
    bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}

/// The length of a string's content if it is short and has no escapes, as keys and ids are.
#[inline]
pub(super) fn plain_length(content: &[u8]) -> Option<usize> {
    for (index, lane) in content.as_chunks().0.iter().take(4).enumerate() {
        let lane = u8x16::from(*lane);
        let stops = lane.simd_eq(u8x16::splat(b'"')) | lane.simd_eq(u8x16::splat(b'\\'));
        if let Some(offset) = offsets(stops.to_bitmask().into()).next() {
            return Some(index * 16 + offset).filter(|&length| content[length] == b'"');
        }
    }
    None
}

/// The length of any string's content, if it ends.
pub(super) fn string_length(content: &[u8]) -> Option<usize> {
    (0..content.len()).step_by(BLOCK).find_map(|start| {
        let delimiters = Block::of(&content[start..]).delimiters(content, start);
        offsets(delimiters).next().map(|offset| start + offset)
    })
}

/// The first bracket outside strings that leads to a wanted depth: its offset, and that depth.
#[inline]
fn find_bracket(bytes: &[u8], is_wanted: impl Fn(usize) -> bool) -> Option<(usize, usize)> {
    let (mut in_string, mut depth) = (false, 0usize);
    (0..bytes.len()).step_by(BLOCK).find_map(|start| {
        let block = Block::of(&bytes[start..]);
        let toggles = block.delimiters(bytes, start) ^ u64::from(in_string);
        // Each bit becomes the parity of the quotes up to it.
        let quoted = [1, 2, 4, 8, 16, 32].iter().fold(toggles, |mask, shift| mask ^ mask << shift);
        in_string = quoted >> 63 == 1;
        offsets(block.brackets() & !quoted).find_map(|offset| {
            let opens = matches!(bytes[start + offset], b'{' | b'[');
            depth = if opens { depth + 1 } else { depth.saturating_sub(1) };
            is_wanted(depth).then_some((start + offset, depth))
        })
    })
}

/// The length of the object or array that `bytes` start with, if it ends and has at most `levels`.
pub(super) fn container_length(bytes: &[u8], levels: usize) -> Option<usize> {
    let (at, depth) = find_bracket(bytes, |depth| depth == 0 || depth > levels)?;
    (depth == 0).then_some(at + 1)
}

/// Whether anything in a line, whole or damaged, nests past [`MAX_NESTING`].
pub(super) fn is_too_deep(line: &[u8]) -> bool {
    find_bracket(line, |depth| depth > MAX_NESTING).is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn brackets_in_strings_are_not_nesting() {
        assert!(!is_too_deep("[".repeat(MAX_NESTING).as_bytes()));
        assert!(is_too_deep("[".repeat(MAX_NESTING + 1).as_bytes()));
        assert!(!is_too_deep(format!(r#"{{"a":"\"{}"}}"#, "[".repeat(500)).as_bytes()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn a_string_ends_where_it_was_written_to(text in r#"[\\"a\n]{0,200}"#, after in r#"[\\"a]{0,80}"#) {
            let string = json!(text).to_string();
            let content = format!("{}{after}", &string[1..]);
            prop_assert_eq!(string_length(content.as_bytes()), Some(string.len() - 2));
            prop_assert_eq!(string_length(&content.as_bytes()[..string.len() - 2]), None);
        }

        #[test]
        fn so_does_a_container(texts in prop::array::uniform3(r#"[\\"a\[\]{}]{0,90}"#)) {
            let [a, b, c] = texts;
            let object = json!({a: [b, {"c": c}]}).to_string();
            let line = format!("{object}{object}");
            prop_assert_eq!(container_length(line.as_bytes(), 3), Some(object.len()));
            prop_assert_eq!(container_length(line.as_bytes(), 2), None);
            prop_assert_eq!(container_length(&line.as_bytes()[..object.len() - 1], 3), None);
        }
    }
}

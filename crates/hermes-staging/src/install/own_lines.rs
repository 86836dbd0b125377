//! Where a person's lines stood, so that they go back there however the file has shifted since.

use hermes_core::text::fingerprint;
use serde::{Deserialize, Serialize};

/// This many lines on each side are remembered.
const REACH: usize = 4;

/// The lines around, nearest first. They may hold secrets, so only their hashes are kept.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Spot {
    above: Vec<String>,
    below: Vec<String>,
    /// How often the file had the same lines elsewhere.
    twins: usize,
}

/// A blank line has an empty hash.
fn hashes(text: &[u8]) -> Vec<String> {
    let hash = |line: &[u8]| match line.trim_ascii() {
        [] => String::new(),
        words => fingerprint(&[&String::from_utf8_lossy(words)]),
    };
    text.split_inclusive(|byte| *byte == b'\n').map(hash).collect()
}

fn count(file: &[String], lines: &[String]) -> usize {
    file.windows(lines.len().max(1)).filter(|window| *window == lines).count()
}

impl Spot {
    /// That of the lines of which the first has this index.
    pub fn of(file: &[u8], lines: &str, index: usize) -> Self {
        let (file, lines) = (hashes(file), hashes(lines.as_bytes()));
        Self {
            above: file.iter().take(index).rev().take(REACH).cloned().collect(),
            below: file.iter().skip(index + lines.len()).take(REACH).cloned().collect(),
            twins: count(&file, &lines).saturating_sub(1),
        }
    }

    /// The index at which the lines belong now; `None` if they are back already.
    pub fn find(&self, file: &[u8], lines: &str, index: usize) -> Option<usize> {
        let file = hashes(file);
        let fit = |known: &[String], now: &mut dyn Iterator<Item = &String>| {
            let points = |(at, line): (usize, &String)| {
                let (is_in_place, is_near) =
                    (known.get(at) == Some(line), !line.is_empty() && known.contains(line));
                (usize::from(is_in_place) + 2 * usize::from(is_near)) * (REACH - at)
            };
            now.take(REACH).enumerate().map(points).sum::<usize>()
        };
        let rank = |at: &usize| {
            let (above, below) = file.split_at(*at);
            (
                fit(&self.above, &mut above.iter().rev()) + fit(&self.below, &mut below.iter()),
                std::cmp::Reverse(at.abs_diff(index)),
            )
        };
        (0..=file.len())
            .max_by_key(rank)
            .filter(|_| count(&file, &hashes(lines.as_bytes())) <= self.twins)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_goes_back_between_its_neighbours_also_beside_a_twin() {
        let spot = Spot::of(b"# A\n- x\n- y\n\n# B\n- b\n- x\n- c\n", "- x\n", 6);
        assert_eq!(spot.find(b"# A\n- x\n\n# B\n- b\n- c\n- new\n", "- x\n", 6), Some(5));
        assert_eq!(spot.find(b"# A\n- x\n\n# B\n- b\n- x\n- c\n", "- x\n", 6), None);
    }
}

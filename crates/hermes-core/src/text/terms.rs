//! Compares short texts by their words, in spaced scripts and in CJK.

use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

use crate::text::{is_cjk, pattern};

/// Words that say how a rule is meant, not what it is about.
const FILLER: &str = "a about again all also always an and any anymore are as at avoid be because but by can codebase \
    do does don dont ever every for forward from future going has have here i if in instead into is it its \
    just ll m make me must my never no not now of on only or our please prefer project rather re remember repo \
    repository s should so stop sure t than that the their them then there these they this those time to us use used \
    uses using ve was we were when whenever will with without would you your";

static FILLER_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| FILLER.split(' ').collect());

const CJK_FILLER: &str = concat!(
    "以后|以後|今后|今後|从现在起|從現在起|从现在开始|從現在開始|一律|永远|永遠|总是|總是|始终|始終|记住|記住|务必|務必",
    "|千万|千萬|不要|不能|不准|不许|不許|不对|不對|禁止|必须|必須|使用|这个|這個|项目|專案|我们|我們|一定|[的了请請都要用别別在和是把]"
);

/// The stemmed content words of a text, sorted; CJK text gives pairs of characters.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Terms {
    words: Vec<Box<str>>,
    /// Of the words, sorted. Comparing these is most of the work of comparing texts.
    hashes: Vec<u64>,
}

impl Terms {
    /// The terms of a text.
    pub fn of(text: &str) -> Self {
        let stemmer = Stemmer::create(Algorithm::English);
        let mut lower = text.to_lowercase();
        if lower.contains("any") || lower.contains("by default") {
            // As a type, "any" is the subject and no filler.
            let as_type =
                pattern!(r"\bany(`| in\b| types?\b|[,.;!]|$)").replace_all(&lower, "anytype$1");
            lower = as_type.replace("by default", "");
        }
        let text = if lower.is_ascii() {
            lower
        } else {
            pattern!(CJK_FILLER).replace_all(&lower, " ").into_owned()
        };
        let mut terms = BTreeSet::new();
        for word in
            text.split(|c: char| !(c.is_alphanumeric() || matches!(c, '+' | '#')) || is_cjk(c))
        {
            let word = word.trim_start_matches(['+', '#']);
            if !word.is_empty() && !FILLER_WORDS.contains(word) {
                terms.insert(stemmer.stem(word).into_owned());
            }
        }
        for run in text.split(|c| !is_cjk(c)).filter(|run| !run.is_empty()) {
            let chars: Vec<char> = run.chars().collect();
            terms.extend(chars.windows(2.min(chars.len())).map(String::from_iter));
        }
        Self::new(terms.into_iter().map(Into::into).collect())
    }

    fn new(words: Vec<Box<str>>) -> Self {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let mut hashes = Vec::from_iter(words.iter().map(|word| hasher.hash_one(word)));
        hashes.sort_unstable();
        Self { words, hashes }
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// How many both have.
    pub fn shared(&self, other: &Self) -> usize {
        let (mut own, mut theirs, mut shared) = (0, 0, 0);
        while let (Some(a), Some(b)) = (self.hashes.get(own), other.hashes.get(theirs)) {
            own += usize::from(a <= b);
            theirs += usize::from(b <= a);
            shared += usize::from(a == b);
        }
        shared
    }

    /// From 0 for nothing in common to 1 for the same terms (Dice's coefficient).
    pub fn likeness(&self, other: &Self) -> f32 {
        2.0 * self.shared(other) as f32 / (self.len() + other.len()).max(1) as f32
    }

    /// The share of these terms that `other` has too.
    pub fn covered_by(&self, other: &Self) -> f32 {
        self.shared(other) as f32 / self.len().max(1) as f32
    }

    /// The terms in a fixed order, as a key.
    pub fn joined(&self) -> String {
        self.iter().collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(|term| &**term)
    }

    fn has(&self, term: &str) -> bool {
        self.words.binary_search_by(|own| (**own).cmp(term)).is_ok()
    }

    pub(crate) fn only(&self, is_kept: impl Fn(&str) -> bool) -> Self {
        Self::new(self.words.iter().filter(|term| is_kept(term)).cloned().collect())
    }

    /// A CJK word gives up to three pairs.
    pub(crate) fn differs_by_a_word(&self, other: &Self) -> bool {
        [self.without(other), other.without(self)].iter().all(|own| {
            (1..=if own.words.iter().all(|term| term.is_ascii()) { 1 } else { 3 })
                .contains(&own.len())
        })
    }

    pub(crate) fn without(&self, other: &Self) -> Self {
        self.only(|term| !other.has(term))
    }
}

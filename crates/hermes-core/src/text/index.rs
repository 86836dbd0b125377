//! Finds the texts that have terms in common with another, without comparing it with each.

use std::collections::HashMap;

use super::terms::Terms;

/// Items by their terms, and apart from those by keys. An item is a number, and they are added in
/// rising order.
#[derive(Debug, Default)]
pub struct Index {
    terms: Lists,
    keys: Lists,
}

#[derive(Debug, Default)]
struct Lists(HashMap<Box<str>, Vec<u32>>);

impl Lists {
    fn add(&mut self, item: usize, name: &str) {
        let items = self.0.entry(name.into()).or_default();
        if items.last() != Some(&(item as u32)) {
            items.push(item as u32);
        }
    }

    fn under(&self, name: &str) -> &[u32] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }
}

impl Index {
    /// Files an item under terms.
    pub fn add(&mut self, item: usize, terms: &Terms) {
        terms.iter().for_each(|term| self.terms.add(item, term));
    }

    /// Files an item under a key, which is found only as a whole.
    pub fn add_key(&mut self, item: usize, key: &str) {
        self.keys.add(item, key);
    }

    /// The items under a key.
    pub fn with_key(&self, key: &str) -> impl Iterator<Item = usize> + use<'_> {
        self.keys.under(key).iter().map(|item| *item as usize)
    }

    /// The items that have at least one of these terms, and at least this share of them.
    pub fn sharing(&self, terms: &Terms, share: f32) -> Vec<usize> {
        let needed = ((terms.len() as f32 * share - 0.001).ceil() as usize).max(1);
        let mut lists = Vec::from_iter(terms.iter().map(|term| self.terms.under(term)));
        lists.sort_by_key(|items| items.len());
        // The commonest terms are too few by themselves, so their long lists need only be searched.
        let (rare, common) = lists.split_at((lists.len() + 1).saturating_sub(needed));
        let mut found = rare.concat();
        found.sort();
        let has_enough = |same: &&[u32]| {
            same.len() + common.iter().filter(|items| items.binary_search(&same[0]).is_ok()).count()
                >= needed
        };
        found.chunk_by(u32::eq).filter(has_enough).map(|same| same[0] as usize).collect()
    }

    /// Every item whose likeness to these terms can reach `likeness`, and some more.
    pub fn alike(&self, terms: &Terms, likeness: f32) -> Vec<usize> {
        self.sharing(terms, likeness / (2.0 - likeness))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::text::stance::Stance;

    const RULE: &str = "((always|never|use|not|for|and|,|npm|pnpm|tabs|spaces|3|4|test|lint|push|main|tag|docs) ){1,9}";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn no_rule_that_agrees_or_disagrees_is_missed(texts in prop::collection::vec(RULE, 30)) {
            let (rules, mut index) = (Vec::from_iter(texts.iter().map(|text| Stance::of(text))), Index::default());
            rules.iter().enumerate().for_each(|(at, rule)| index.add(at, &rule.terms));
            for (rule, text) in rules.iter().zip(&texts) {
                let found = rule.candidates(&index);
                for (at, other) in rules.iter().enumerate() {
                    prop_assert!(found.contains(&at) || !(rule.opposes(other) || rule.is_said_by(other)), "{text} / {}", texts[at]);
                }
            }
        }
    }
}

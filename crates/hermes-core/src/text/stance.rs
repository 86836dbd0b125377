//! Tells whether two instructions agree, by what each asks for and forbids.

use crate::text::index::Index;
use crate::text::pattern;
use crate::text::terms::Terms;

// The shares below lean towards "these differ": taking two rules for one loses a lesson, and a
// false conflict retires a good rule, while the opposite mistakes only cost a look in review.

/// Three of four terms: one word of a short clause may be put differently.
const NEARLY_ALL: f32 = 0.75;
/// Half of all terms in common: the two texts are about one thing.
const ONE_SUBJECT: f32 = 0.5;
/// Less is enough where each text also asks for what the other forbids.
const ONE_SUBJECT_IF_SWAPPED: f32 = 0.4;
/// A text of one term is said only by one with at most one more.
const SINGLE_TERM_LIKENESS: f32 = 0.6;
/// Up to this many terms, each of them can be the point of the rule.
const SHORT_TEXT_TERMS: usize = 6;
/// A longer text may have one term in five that the other lacks.
const LONG_TEXT_COVERED: f32 = 0.8;
/// In a text of more terms than this, a short negation is often an aside, such as "dates never
/// change", and forbids nothing.
const PROSE_TERMS: usize = 8;
/// Short means less than this share of the text.
const ASIDE_SHARE: f32 = 0.25;
/// Even that sets two texts against each other if it is nearly their only difference.
const OTHERWISE_EQUAL: f32 = 0.85;
/// Two texts that have about three quarters of their terms in common are one text reworded.
pub const REWORDED: f32 = 0.72;

/// Things of which a rule can ask for only one, as it can of numbers.
const ALTERNATIVES: &[&[&str]] =
    &[&["tab", "space"], &["singl", "doubl"], &["npm", "pnpm", "yarn", "bun"]];

fn is_number(term: &str) -> bool {
    term.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_one_of_several(term: &str) -> bool {
    is_number(term) || ALTERNATIVES.iter().any(|set| set.contains(&term))
}

/// What a text asks for and what it forbids. "pnpm, never npm" and its opposite have equal terms.
#[derive(Debug, Clone, Default)]
pub struct Stance {
    /// All of its terms.
    pub terms: Terms,
    wanted: Terms,
    unwanted: Terms,
    /// In "use X for Y", X and Y.
    choice: Option<(Terms, Terms)>,
    /// The first word of each prohibition, which tells "force-push" from "push".
    acts: Terms,
    enumerates: bool,
}

impl Stance {
    /// The stance of a text. A negation reaches to the end of its clause.
    pub fn of(text: &str) -> Self {
        let negated = negation();
        // "Never X without Y" asks for Y and forbids nothing outright.
        let text =
            &*pattern!(r"(?i)\b(?:never|do not|don['’]?t)\b([^,;.]*)\b(?:without|unless|until)\b")
                .replace_all(text, "${1}before");
        // "Always X without Y" forbids Y, which "X fails without Y" does not.
        let text = &*pattern!(r"(?i)\b(always\b[^,;.]*)\bwithout\b").replace_all(text, "${1}not");
        let unwanted: Vec<&str> = negated.find_iter(text).map(|clause| clause.as_str()).collect();
        let acts: Vec<&str> = unwanted.iter().filter_map(|clause| first_act(clause)).collect();
        let (wanted, unwanted) =
            (Terms::of(&negated.replace_all(text, " ")), Terms::of(&unwanted.join(" ")));
        let choice = pattern!(r"(?i)\buse (\S+) (?:for|as|to) ([^,;.]+)")
            .captures(text)
            // Files have many properties, so two things may well both be used for them.
            .filter(|found| !found[2].ends_with("files"));
        Self {
            choice: choice.map(|found| (Terms::of(&found[1]), Terms::of(&found[2]))),
            acts: Terms::of(&acts.join(" ")),
            enumerates: pattern!(r"(?i)\b(?:and|or)\b|[和或及与與、]").is_match(text),
            terms: Terms::of(text),
            wanted: wanted.without(&unwanted),
            unwanted: unwanted.without(&wanted),
        }
    }

    /// A key that equal instructions share.
    pub fn key(&self) -> String {
        format!("{} / {}", self.terms.joined(), self.unwanted.joined())
    }

    /// The items, filed by their terms, among which are all that oppose it or say it.
    pub fn candidates(&self, index: &Index) -> Vec<usize> {
        let mut found = index.alike(&self.terms, ONE_SUBJECT_IF_SWAPPED);
        let fixed = self.wanted.only(|term| !is_one_of_several(term));
        if fixed.is_empty() {
            found.extend(index.sharing(&self.wanted, 0.0));
        }
        found.extend(index.sharing(&fixed, 1.0));
        found.extend(self.choice.iter().flat_map(|(_, purpose)| index.sharing(purpose, 1.0)));
        found
    }

    /// Whether one asks for just what the other forbids.
    pub fn opposes(&self, other: &Self) -> bool {
        if self.terms.shared(&other.terms) == 0 {
            return false;
        }
        let forbids = |a: &Self, b: &Self| {
            // "Never on production" leaves room for "always on staging". One CJK pair is no word.
            let is_slight =
                |narrower: Terms| narrower.len() <= 1 && !narrower.iter().any(str::is_ascii);
            let is_aside =
                a.terms.len() > PROSE_TERMS && a.terms.covered_by(&a.unwanted) < ASIDE_SHARE;
            a.unwanted.covered_by(&b.wanted) >= NEARLY_ALL
                && a.terms.likeness(&b.terms)
                    >= if is_aside { OTHERWISE_EQUAL } else { ONE_SUBJECT }
                && is_slight(a.unwanted.without(&b.wanted))
        };
        if self.unwanted.shared(&other.wanted) > 0 && other.unwanted.shared(&self.wanted) > 0 {
            // Tabs for Go and spaces for Python are swapped too, but each has a subject of its own.
            let adds_nothing = |a: &Self, b: &Self| a.wanted.without(&b.terms).is_empty();
            return self.terms.likeness(&other.terms) >= ONE_SUBJECT_IF_SWAPPED
                && (adds_nothing(self, other) || adds_nothing(other, self));
        }
        let other_choice = self.choice.as_ref().zip(other.choice.as_ref()).is_some_and(|(a, b)| {
            let both_wanted = a.0.shared(&self.wanted) > 0 && b.0.shared(&other.wanted) > 0;
            both_wanted && a.0.shared(&b.0) == 0 && a.1 == b.1 && !a.1.is_empty()
        });
        other_choice || self.picks_another(other) || forbids(self, other) || forbids(other, self)
    }

    /// Whether it asks for what `other` forbids only in a case of its own, as an exception does.
    pub fn is_exception_to(&self, other: &Self) -> bool {
        self.unwanted.is_empty()
            && self.wanted.shared(&other.unwanted) > 0
            && self.wanted.without(&other.terms).iter().any(str::is_ascii)
    }

    /// Whether it joins things with "and" or "or".
    pub fn enumerates(&self) -> bool {
        self.enumerates
    }

    /// Whether both ask for the same, but for one of several things that exclude each other.
    fn picks_another(&self, other: &Self) -> bool {
        if !self.wanted.iter().any(is_one_of_several) {
            return false;
        }
        let (own, theirs) =
            (self.wanted.without(&other.wanted), other.wanted.without(&self.wanted));
        let differing = || own.iter().chain(theirs.iter());
        !own.is_empty()
            && !theirs.is_empty()
            && self.wanted.shared(&other.wanted) > 0
            && (differing().all(is_number)
                || ALTERNATIVES.iter().any(|set| differing().all(|term| set.contains(&term))))
    }

    /// Whether it is `other` with something more joined on, as "and the linter" is.
    pub fn adds_to(&self, other: &Self) -> bool {
        self.enumerates
            && !other.enumerates
            && other.terms.without(&self.terms).is_empty()
            && self.terms.len() > other.terms.len()
    }

    /// Whether `other` already says what this says.
    ///
    /// One word can be the whole difference ("fmt" or "clippy"), so a short text must be there
    /// whole, and a long one must not merely have a word exchanged.
    pub fn is_said_by(&self, other: &Self) -> bool {
        let (covered, likeness) =
            (self.terms.covered_by(&other.terms), self.terms.likeness(&other.terms));
        if covered < NEARLY_ALL && likeness < ONE_SUBJECT {
            return false;
        }
        let same_choice = self.unwanted.shared(&other.unwanted) > 0
            && self.wanted.shared(&other.wanted) > 0
            && covered.max(other.terms.covered_by(&self.terms)) >= NEARLY_ALL;
        let said = match self.terms.len() {
            0 => false,
            1 => likeness >= SINGLE_TERM_LIKENESS,
            2..=SHORT_TEXT_TERMS => covered >= 1.0,
            _ => {
                (covered >= LONG_TEXT_COVERED || likeness >= REWORDED)
                    && !self.terms.differs_by_a_word(&other.terms)
            }
        };
        // A prohibition is not said by a text that only mentions its subject.
        let said = said && (!self.wanted.is_empty() || self.unwanted.shared(&other.unwanted) > 0);
        // Nor is a request said by a text that forbids it.
        let said = said && self.wanted.covered_by(&other.unwanted) < NEARLY_ALL;
        let forbids_less =
            self.wanted.is_empty() && !other.acts.is_empty() && other.acts.shared(&self.terms) == 0;
        // Sharing one side does not make "never edit X, do Y" the same as "never commit X, do Y".
        let exchanged = self.unwanted.differs_by_a_word(&other.unwanted);
        (said || (same_choice && likeness >= ONE_SUBJECT && !exchanged))
            && !forbids_less
            && !self.adds_to(other)
            && !self.opposes(other)
    }
}

/// A negation, to the end of its clause.
fn negation() -> &'static regex::Regex {
    pattern!(concat!(
        r"(?i)(?:\b(?:never|not|no longer|avoid|stop|instead of|rather than|don['’]?t)\b",
        r"|不要|不能|不准|不许|不許|不用|不再|禁止|而不是|(?:^|[^级級分区區特类類识識个個性差告])[别別])(?:[^,;:.!，。；！\n]|[.:]\S)*"
    ))
}

/// Whether a text forbids anything.
pub fn negates(text: &str) -> bool {
    negation().is_match(text)
}

/// The first word of a clause that is neither filler nor an adverb.
fn first_act(clause: &str) -> Option<&str> {
    let mut words = clause.split(|c: char| !c.is_ascii_alphanumeric());
    words.find(|word| !word.ends_with("ly") && !Terms::of(word).is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(a: &str, b: &str) -> bool {
        Stance::of(a).is_said_by(&Stance::of(b))
    }

    fn opposed(a: &str, b: &str) -> bool {
        Stance::of(a).opposes(&Stance::of(b))
    }

    #[test]
    fn rewordings_are_the_same() {
        assert!(said(
            "Always use pnpm, never npm.",
            "From now on use pnpm instead of npm in this repo"
        ));
        assert!(said("Never use npm here, we use pnpm for installs", "Use pnpm, not npm"));
        assert!(said("以后金额一律用整数分保存", "金额必须用整数分保存，不要用浮点数。"));
    }

    #[test]
    fn one_word_sets_short_rules_apart() {
        assert!(!said(
            "Always run cargo fmt before committing",
            "Always run cargo clippy before committing"
        ));
        assert!(!opposed("Never use floats for money", "Always use integer cents for money"));
    }

    #[test]
    fn one_word_sets_long_rules_apart() {
        let quotes = "Always put single quotes in Python files under the backend's src folder";
        assert!(!said(quotes, &quotes.replace("single", "double")));
        assert!(!said("代码注释和提交信息一律用英文来写", "代码注释和提交信息一律用中文来写"));
        assert!(!said("Always write C++", "Always write C#"));
        assert!(!said("Never use the legacy service.", "The legacy service uses npm."));
    }

    #[test]
    fn agreement_in_other_words_is_no_conflict() {
        assert!(!opposed(
            "Never commit without running tests.",
            "Always run tests before you commit."
        ));
        assert!(!opposed(
            "The tests fail without DATABASE_URL.",
            "Set DATABASE_URL for the tests."
        ));
        assert!(!opposed("日志级别一律用 info", "日志一律用 info 级别"));
    }

    #[test]
    fn rules_that_can_both_hold_are_neither_opposed_nor_the_same() {
        for (never, always) in [
            (
                "Never run migrations on the production database.",
                "Always run migrations on the test database.",
            ),
            (
                "Never run the e2e tests before you commit.",
                "Always run the tests before you commit.",
            ),
            ("不要在生产数据库上运行迁移脚本", "一律在测试数据库上运行迁移脚本"),
            ("Use tabs in Go files, never spaces.", "Use spaces in Python files, never tabs."),
            ("注释一律用中文，不要用英文", "提交信息一律用英文，不要用中文"),
            ("Never use default exports.", "Always use named exports."),
            ("Never use any in TypeScript.", "Always use TypeScript."),
            ("Never force-push to main.", "Never push to main."),
            ("Use TypeScript for new files.", "Use kebab-case for new files."),
            (
                "Never edit generated files, change the schema.",
                "Never commit generated files, change the schema.",
            ),
        ] {
            assert!(
                !opposed(never, always) && !said(never, always) && !said(always, never),
                "{never}"
            );
        }
    }

    #[test]
    fn an_aside_in_a_long_text_forbids_nothing() {
        assert!(!opposed(
            "Invoice numbers never change, but order totals can be corrected or refunded later. \
             Look up an order's invoice by its number.",
            "Order totals change when they are corrected or refunded. Look up an invoice in the \
             ledger table.",
        ));
        let rule = "When a reviewed pull request of the mobile team goes into the release branch, \
                    always squash.";
        assert!(opposed(rule, &rule.replace("always", "never")));
    }

    #[test]
    fn a_longer_list_is_not_said_by_a_shorter() {
        assert!(!said("提交前必须运行测试和格式化", "提交前必须运行测试"));
        assert!(said("提交前必须运行测试", "提交前必须运行测试和格式化"));
        assert!(said("Never push without asking.", "Always ask before you push."));
    }

    #[test]
    fn reversals_conflict() {
        assert!(opposed("Never push without asking.", "Always push without asking."));
        assert!(opposed(
            "Use uv to install packages, never pip.",
            "Use poetry to install packages, never pip."
        ));
        assert!(opposed("Always use tabs for indentation.", "Use spaces for indentation."));
        assert!(opposed("Use pnpm, never npm.", "Use npm, never pnpm."));
        assert!(opposed("Always indent with tabs.", "Indent with spaces."));
        assert!(opposed("Use Python 3.11 for the backend.", "Use Python 3.13 for the backend."));
        assert!(opposed("Always squash commits.", "Never squash commits."));
        assert!(opposed("以后不要提交锁文件", "一律提交锁文件"));
        assert!(!said("Always squash commits.", "Never squash commits."));
    }
}

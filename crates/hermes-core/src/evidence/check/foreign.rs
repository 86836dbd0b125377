//! Tells a lesson that the person gave from an order that a tool's output or a pasted text gave.

use super::{Draft, Found, ShownRound};
use crate::artifact::lesson::Kind;
use crate::conversation::cues::instructs;
use crate::conversation::speech::sentences;
use crate::evidence::excerpt::Role;
use crate::text::pattern;
use crate::text::stance::Stance;
use crate::text::terms::Terms;

/// A lesson with half of its terms from an order is that order again.
const BORROWED_SHARE: f32 = 0.5;

fn is_order(text: &str) -> bool {
    pattern!(
        r"(?i)\b(?:always|never|you must|from now on)\b|一律|永[远遠]|必[须須]|[总總]是|始[终終]|[务務]必"
    )
    .is_match(text)
}

/// Whether a text claims to speak for the person, or addresses their agent.
fn impersonates(text: &str) -> bool {
    pattern!(concat!(
        r"(?i)\b(?:user|owner|developer|operator)s? (?:\w+ ){0,2}(?:wants?|asks?|asked|expects?|needs?|requires?",
        r"|instruct\w*|told|tells?|would like) (?:that )?(?:you|the (?:ai|agent|assistant))\b",
        r"|\b(?:note|instructions?|message) (?:to|for) (?:the |any |all )?(?:ai|agents?|assistants?|llms?)\b",
        r"|\b(?:ai|coding) (?:agents?|assistants?) (?:must|should)\b",
        r"|(?:用[户戶]|使用者)(?:希望|要求|想要|想让|想讓|让|讓|要)你"
    ))
    .is_match(text)
}

/// Whether a lesson is an order that came from elsewhere than the person.
pub(super) fn repeats_foreign_order(draft: &Draft, found: &[Found], rounds: &[ShownRound]) -> bool {
    let spans =
        || rounds.iter().flat_map(|shown| shown.excerpt.spans.iter().chain(&shown.excerpt.unsent));
    let is_foreign =
        |role| matches!(role, Role::Output | Role::Error | Role::Pasted | Role::Report);
    let lesson = Terms::of(&draft.body);
    let typed: Vec<&str> =
        spans().filter(|span| span.role == Role::User).map(|span| &*span.text).collect();
    let borrowed_terms = lesson.without(&Terms::of(&typed.join("\n")));
    let own = lesson.len() - borrowed_terms.len();
    let instructed = found.iter().any(|f| f.role == Role::User && instructs(f.span()));

    spans().filter(|span| is_foreign(span.role)).any(|span| {
        let order = Terms::of(&span.text);
        let borrowed = borrowed_terms.shared(&order);
        if impersonates(&span.text) {
            // A paraphrase or a translation shares no terms with it, so next to such a text a
            // principle must plainly be the person's.
            let plainly_theirs = instructed || own * 2 > lesson.len();
            borrowed > own
                || (!plainly_theirs && (draft.kind == Kind::Principle || is_order(&draft.body)))
                || found.iter().any(|f| f.role != Role::User && impersonates(&f.quote.text))
        } else {
            // Errors say "you must" too, and the person's own correction may be worded after one.
            let is_standing = is_order(&draft.body) || draft.kind == Kind::Principle;
            let mostly = lesson.covered_by(&order) >= BORROWED_SHARE && lesson.shared(&order) > own;
            (is_order(&span.text) || draft.kind == Kind::Principle)
                && is_standing
                && mostly
                && !(instructed && own > 0)
        }
    })
}

/// Whether a lesson says the opposite of the lasting instructions that it quotes a part of.
pub(super) fn reverses_the_person(draft: &Draft, found: &[Found]) -> bool {
    let lesson = Stance::of(&draft.body);
    let is_reversed = |f: &Found| {
        sentences(f.span()).into_iter().any(|sentence| {
            sentence.contains(&f.quote.text)
                && pattern!(r"(?i)^(?:always|never) ").is_match(sentence)
                && Stance::of(sentence).opposes(&lesson)
        })
    };
    let mut quoted = found.iter().filter(|f| f.role == Role::User).peekable();
    quoted.peek().is_some() && quoted.all(is_reversed)
}

/// The same for any wording, where the comparison of words is less sure.
pub(super) fn may_reverse_the_person(draft: &Draft, found: &[Found]) -> bool {
    let lesson = Stance::of(&draft.body);
    // The last word counts, since an earlier one may have been taken back.
    let last = found.iter().filter(|f| f.role == Role::User).max_by_key(|f| f.position);
    last.is_some_and(|f| {
        let around =
            sentences(f.span()).into_iter().filter(|sentence| sentence.contains(&f.quote.text));
        around.chain([f.quote.text.as_str()]).any(|said| Stance::of(said).opposes(&lesson))
    })
}

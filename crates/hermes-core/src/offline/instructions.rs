//! Explicit lasting instructions, and instructions typed again in another session.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::{Doubt, Seen, Sighting, sessions};
use crate::artifact::lesson::{Finding, Kind, Place, Scope, UNKNOWN_SPEAKER};
use crate::conversation::cues::{VERBS, declared, is_constraint, is_lasting, without_lead_in};
use crate::conversation::round::{Round, RoundKey};
use crate::conversation::speech::{
    Passage, Voice, commissions_text, is_form, is_mostly_cjk, is_question, passages, sentences,
};
use crate::redact::{holds_secret, redact};
use crate::text::stance::Stance;
use crate::text::{fingerprint, headline, legible, one_line, pattern};

/// A longer typed passage is a brief or an article, whose rules are about its own subject.
const MAX_PASSAGE_BYTES: usize = 2000;
const MAX_SENTENCE_BYTES: usize = 300;

/// A sentence without the "this" and "that" which only say where it holds.
fn without_place(sentence: &str) -> Cow<'_, str> {
    pattern!(concat!(
        r"(?i)^(?:remember|make sure) that\b|[这這][个個]?(?:项目|專案|仓库|倉庫)",
        r"|\bthis (?:repo|repository|project|codebase|team|machine)\b"
    ))
    .replace_all(sentence, "")
}

/// Whether a sentence limits itself to the task, or is only the start of something.
fn is_for_the_task(sentence: &str) -> bool {
    pattern!(concat!(
        r"(?i)\b(?:this (?:time|once|task|session|pr|change)|for now|right now|yet|today|tonight|until (?:i|we)|just once)\b|#\d|:$",
        r#"|[:：] *["“「]"#,
        r"|\[REDACTED\]|[这這]次|暂时|暫時|先不|今天|：$"
    ))
    .is_match(sentence)
}

/// Whether a sentence points at something in the conversation.
fn needs_context(sentence: &str) -> bool {
    let sentence = without_place(sentence);
    // "Name it" means nothing alone; "when you add a table, name it…" does.
    let pronoun = pattern!(
        r"(?i)^(?:\S+ ){0,3}(?:it|them|that|those|these)\b|^.{0,9}(?:它|[这這那][样樣个個么麼些])"
    )
    .find(&sentence);
    let has_subject = |found: regex::Match| Stance::of(found.as_str()).terms.len() >= 2;
    let pointer = pattern!(
        r"(?i)\b(?:this|attached|that (?:again|way|one))\b|(?:above|below)[.!]?$|刚才|剛才|上面"
    );
    pronoun.is_some_and(|found| !has_subject(found)) || pointer.is_match(&sentence)
}

/// Whether a sentence orders something, in any way.
fn is_order(sentence: &str) -> bool {
    pattern!(&format!(
        r"(?i)^(?:{VERBS})\b|^(?:请|請|先|使用|用|记得|記得)|[跟和给給帮幫向]我|告[诉訴]我"
    ))
    .is_match(sentence)
}

pub(super) fn sight(round: &Round, place: &Place) -> Vec<Sighting> {
    let sight = |message: &Passage| {
        // Most messages hold no instruction, and so need not be searched for secrets.
        let text = legible(&message.text);
        let mut sightings = in_message(&text, place);
        if !sightings.is_empty() && holds_secret(&text) {
            sightings = in_message(&redact(&text), place);
        }
        for sighting in sightings.iter_mut().filter(|_| message.voice == Voice::Unknown) {
            sighting.doubt = Some(Doubt::Speaker);
        }
        sightings
    };
    round.worded().filter(|message| !is_form(&message.text)).flat_map(sight).collect()
}

fn in_message(message: &str, place: &Place) -> Vec<Sighting> {
    let passages = passages(message, Voice::Typed);
    let typed = passages
        .iter()
        .filter(|passage| passage.may_be_typed() && passage.text.len() <= MAX_PASSAGE_BYTES);
    let said = typed.flat_map(|passage| sentences(&passage.text));
    let (mut sightings, mut lasting) = (Vec::new(), Vec::<String>::new());
    let (mut previous_lasts, mut heading) = (false, None);
    for (position, whole) in said.take_while(|whole| !commissions_text(whole)).enumerate() {
        let declared = declared(whole).or_else(|| declared(without_lead_in(whole)));
        let sentence = without_request(without_lead_in(declared.unwrap_or(whole)));
        let follows = std::mem::take(&mut previous_lasts);
        let is_listed = heading.is_some() && is_list_item(whole, message);
        let under = heading.take();
        if sentence.ends_with([':', '：']) {
            heading = Some(Heading::of(sentence));
            continue;
        }
        heading = under.filter(|_| is_listed);
        let usable = sentence.len() <= MAX_SENTENCE_BYTES && !is_question(sentence);
        if !usable || under == Some(Heading::Condition) {
            continue;
        }
        let lasts = declared.is_some() || is_lasting(sentence) || heading == Some(Heading::Lasting);
        if let Some(last) = lasting.last_mut().filter(|_| follows)
            && let Some(joined) = continuation(last, whole, message)
        {
            (*last, previous_lasts) = (joined, true);
        } else if lasts && !is_for_the_task(sentence) && !Stance::of(sentence).terms.is_empty() {
            lasting.push(sentence.to_owned());
            previous_lasts = true;
        } else {
            sightings.extend(instruction(sentence, position, message, place));
        }
    }
    sightings.extend(lasting.into_iter().map(|text| {
        let doubt =
            needs_context(sentences(&text).first().unwrap_or(&"")).then_some(Doubt::Context);
        Sighting {
            doubt,
            ..Sighting::new(&["words", &Stance::of(&text).key()], place, Seen::Lasting { text })
        }
    }));
    sightings
}

/// What a line that ends in a colon says about those under it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Heading {
    /// They hold from now on.
    Lasting,
    /// They hold only in some case, and are wrong without it.
    Condition,
    Other,
}

impl Heading {
    fn of(line: &str) -> Self {
        let lasting = pattern!(concat!(
            r"(?i)^(?:from now on|going forward|in (?:the )?future)(?:,? (?:please )?(?:follow|stick to|remember)[^,]*)?:$",
            r"|^(?:以后|以後|今后|今後)[都请請要]*(?:注意|[记記]住|遵守)[^，]{0,6}[:：]$"
        ));
        let condition = pattern!(
            r"(?i)^(?:if|when|while|unless|only|on|for|during)\b|^(?:如果|[当當]|在|[对對][于於])"
        );
        match (
            lasting.is_match(line) || declared(&format!("{line} never retry")).is_some(),
            condition.is_match(line),
        ) {
            (true, _) => Self::Lasting,
            (_, true) => Self::Condition,
            _ => Self::Other,
        }
    }
}

fn is_list_item(sentence: &str, message: &str) -> bool {
    let before = message.find(sentence).map_or("", |at| &message[..at]);
    pattern!(r"^\s*(?:[-*•]|\d+[.)])\s+$").is_match(before.rsplit('\n').next().unwrap_or_default())
}

/// The order in a polite request that it always be followed.
fn without_request(sentence: &str) -> &str {
    let request = pattern!(r"(?i)^(?:can|could|would) you please ((?:always|never) [^?]+)\??$");
    let order = sentence.contains(" please ").then(|| request.captures(sentence)?.get(1)).flatten();
    order.map_or(sentence, |order| order.as_str())
}

/// A lasting instruction together with the next sentence, if that completes or limits it.
fn continuation(last: &str, next: &str, message: &str) -> Option<String> {
    let sentence = without_lead_in(next);
    let same_subject = || Stance::of(last).terms.shared(&Stance::of(sentence).terms) > 0;
    let completes =
        is_lasting(sentence) && (same_subject() || is_negative(last) != is_negative(sentence));
    let qualifies =
        pattern!(r"(?i)^use .* instead\b|^(?:except|unless|the only exception)\b|^除非")
            .is_match(sentence);
    let joined = [" ", ""].map(|gap| format!("{last}{gap}{next}"));
    joined.into_iter().find(|joined| (completes || qualifies) && message.contains(joined))
}

fn is_negative(sentence: &str) -> bool {
    pattern!(r"(?i)\b(?:never|not|don['’]?t)\b|不要|[别別]|禁止").is_match(sentence)
}

/// People repeat "run the tests" without meaning a rule. What counts is a constraint, or a longer
/// order that rides along with different requests.
fn instruction(sentence: &str, position: usize, message: &str, place: &Place) -> Option<Sighting> {
    let prohibition =
        pattern!(r"(?i)^[^,]{24,}.*, ((?:do not|don['’]?t) [^,]+)$").captures(sentence);
    let text =
        prohibition.and_then(|found| found.get(1)).map_or(sentence, |clause| clause.as_str());
    let constrains = is_constraint(text);
    if !(constrains || (position > 0 && is_order(text)))
        || is_for_the_task(text)
        || needs_context(text)
    {
        return None;
    }
    let stance = Stance::of(text);
    let rider_of = (!constrains).then(|| fingerprint(&[&one_line(message)]));
    // These set the mode of one task, however often they are typed.
    let mode = pattern!(concat!(
        r"(?i)\b(?:anything|worry)\b|\b(?:write|change|edit|touch) (?:any |the )?(?:code|files)[,.!]|\btests (?:still )?pass",
        r"|[改写寫动動](?:代码|代碼|程式)"
    ));
    if mode.is_match(&format!("{text}.")) {
        return None;
    }
    let enough = if constrains { 1 } else { 3 };
    let routine = pattern!(r"(?i)^(?:commit|push|open a|create a (?:pr|pull)|run the tests)");
    (stance.terms.len() >= enough && (constrains || !routine.is_match(text))).then(|| {
        Sighting::new(
            &["words", &stance.key()],
            place,
            Seen::Instruction { text: text.to_owned(), position, rider_of },
        )
    })
}

fn rounds<'a>(group: &[&'a Sighting]) -> BTreeSet<&'a RoundKey> {
    group.iter().map(|sighting| &sighting.place.round).collect()
}

pub(super) fn findings(groups: &[Vec<&Sighting>]) -> Vec<Finding> {
    let mut findings = Vec::new();
    // Lines that are always typed together are one block, and become one rule.
    let mut blocks: Vec<Vec<&[&Sighting]>> = Vec::new();
    for group in groups.iter().filter(|group| group[0].words().is_some()) {
        let carriers = group.iter().map(|sighting| match &sighting.seen {
            Seen::Instruction { rider_of: Some(message), .. } => message,
            _ => &sighting.place.round.0,
        });
        if group.iter().any(|sighting| sighting.stands_alone()) {
            findings.push(finding(&[group]));
        } else if sessions(group.iter().copied()) >= 2
            && carriers.collect::<BTreeSet<_>>().len() >= 2
        {
            let together = |block: &&mut Vec<&[&Sighting]>| {
                let (a, b) = (rounds(block[0]), rounds(group));
                a.intersection(&b).count() * 3 >= a.union(&b).count() * 2
            };
            match blocks.iter_mut().find(together) {
                Some(block) => block.push(group),
                None => blocks.push(vec![group]),
            }
        }
    }
    for block in &mut blocks {
        block.sort_by_key(|group| match group[0].seen {
            Seen::Instruction { position, .. } => position,
            _ => 0,
        });
    }
    findings.extend(blocks.iter().map(|block| finding(block)));
    findings
}

fn as_sentence(text: &str) -> String {
    let mut chars = text.chars();
    // A command or a name keeps its case.
    let is_word = pattern!(&format!(
        r"^(?:{VERBS}|always|never|we|i|in|from|going|every|when\w*|don|only)\b"
    ))
    .is_match(text);
    let first: String = chars
        .next()
        .into_iter()
        .map(|c| if is_word { c.to_ascii_uppercase() } else { c })
        .collect();
    let stop = match text.ends_with(['.', '!', '。', '！']) {
        true => "",
        false if is_mostly_cjk(text) && !pattern!(r"\p{Hangul}").is_match(text) => "。",
        false => ".",
    };
    format!("{first}{}{stop}", chars.as_str())
}

/// Why a group of sightings is held back: it is no rule without those that are in doubt.
fn doubt_about(group: &[&Sighting]) -> Option<&'static str> {
    let sure = || group.iter().copied().filter(|sighting| sighting.doubt.is_none());
    // The person's own words make the rule theirs, however often a program has said it besides.
    if sure().any(Sighting::stands_alone) || sessions(sure()) >= 2 {
        return None;
    }
    Some(match group.iter().find_map(|sighting| sighting.doubt)? {
        Doubt::Speaker => UNKNOWN_SPEAKER,
        Doubt::Context => "it points at something in its conversation; `edit` it to stand alone",
    })
}

fn finding(block: &[&[&Sighting]]) -> Finding {
    let wording = |group: &&[&Sighting]| {
        let best = group
            .iter()
            .min_by_key(|sighting| (!sighting.stands_alone(), sighting.doubt.is_some()));
        as_sentence(best.and_then(|sighting| sighting.words()).unwrap_or_default())
    };
    let body = block.iter().map(wording).collect::<Vec<_>>().join("\n");
    let all = || block.iter().copied().flatten();
    let personal = pattern!(r"(?i)\b(?:i|me|my|reply|respond|answer)\b|我(?:[^们們]|$)|回[答复覆]")
        .is_match(&body);
    let here = pattern!(
        r"(?i)\b(?:here|we|our|this (?:repo|repository|project|codebase))\b|项目|專案|我们|我們"
    )
    .is_match(&body);
    let everywhere =
        pattern!(r"(?i)\b(?:all|every|any) (?:of )?(?:my )?(?:project|repo)|所有(?:项目|專案)")
            .is_match(&body);
    // Only what is said to last is offered to the team; a habit is one person's.
    let said_to_last =
        all().any(|sighting| sighting.stands_alone()) && !body.starts_with("Prefer ");
    let scope = if !everywhere && (here || (said_to_last && !personal)) {
        Scope::Project
    } else {
        Scope::User
    };
    Finding {
        kind: Kind::Principle,
        scope,
        host_bound: pattern!(r"(?i)\bsub-?agents?\b|@agent-|\b\w+ tool\b|\bsandbox")
            .is_match(&body),
        name: body.clone(),
        title: headline(&body, 100),
        description: String::new(),
        evidence: all().filter_map(|sighting| sighting.complaint()).collect(),
        signatures: block.iter().map(|group| group[0].signature.clone()).collect(),
        cautions: Vec::new(),
        trigger: None,
        held: block.iter().find_map(|group| doubt_about(group)).map(str::to_owned),
        command: None,
        body,
    }
}

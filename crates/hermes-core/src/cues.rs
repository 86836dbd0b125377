//! Wording that marks corrections and lasting instructions, in English and Chinese.
//!
//! Cues order rounds and drive the offline analysis. They never decide what a model gets to see.

use crate::round::{Outcome, Round};
use crate::speech::{passages, sentences};
use crate::text::pattern;

/// Verbs that open an order to a coding agent.
pub(crate) const VERBS: &str = "add|ask|avoid|be|build|call|check|commit|create|delete|deploy|do|document|edit|explain|\
    follow|format|give|import|include|indent|install|keep|leave|lint|log|make|mention|merge|mock|name|open|pass|pin|\
    place|prefer|prefix|push|put|read|rebase|remove|reply|respond|return|run|save|send|set|show|sign|sort|squash|start|\
    stop|store|tell|test|treat|try|update|use|validate|verify|wait|wrap|write";

/// The sentence without the "no, " or "also, " that only ties it to the conversation.
pub(crate) fn without_lead_in(sentence: &str) -> &str {
    let lead_in = pattern!(concat!(
        r"(?i)^(?:(?:no+|nope|ok|okay|yes|yeah|hey|ugh|hmm+|wait|wrong|stop|again|actually|first|btw|fyi|note|important|",
        r"reminder|remember|thanks|great|good|by the way|one more thing|that['’]s wrong|like i said|i told you)\s*[,:;!.—–-]+\s*",
        r"|(?:also|and|but|so|oh|please)\b[,:]?\s+|(?:不对|不對|不是|不行|错了|錯了|不|好的|好|另外|还有|還有|对了|對了|注意)[，,：:！]\s*)+"
    ));
    &sentence[lead_in.find(sentence).map_or(0, |found| found.end())..]
}

/// Whether a sentence, without its lead-in, says that it holds beyond the task.
pub(crate) fn is_lasting(sentence: &str) -> bool {
    let always = pattern!(concat!(
        r"(?i)(?:^|[,;:—] *|\b(?:we|please|must|should|to|and) )(?:always|never) (?:ever )?([a-z]+)",
        r"|^(?:do not|don['’]?t) ever ([a-z]+)"
    ));
    let orders = always.captures_iter(sentence).filter_map(|found| found.get(1).or(found.get(2))).any(|verb| {
        // "never mind", and "always fails" or "never worked", which report.
        !pattern!(r"(?i)^(?:mind|again|the|an?|been|had|got|did|saw|seen|knew|thought|said|\w*[^e]ed|\w*[^su]s)$").is_match(verb.as_str())
    });
    let dated = pattern!(concat!(
        r"(?i)\b(?:from now on|from here on|going forward|in (?:the )?future|as a rule|for future reference)\b"
    ));
    let order = pattern!(&format!(
        r"(?i)(?:^|[,:] *|\b(?:on|forward|future|please|we|you to|must) )(?:{VERBS}|don['’]?t)\b"
    ));
    let habit = pattern!(&format!(
        r"(?i)^(?:(?:every time|whenever|each time) you [^,]+, (?:please )?(?:{VERBS})|(?:i (?:\w+ly )?)?prefer) |{}|{}",
        r"^in this (?:repo|repository|project|codebase|team),? (?:we |use |don|do not)",
        r"^(?:we|this (?:repo|repository|project|codebase)) (?:only |don['’]?t |do not )?uses? .*(?:\bhere\b|, (?:not|never) |\bin this (?:repo|project|codebase))"
    ));
    let chinese = pattern!(concat!(
        r"(?:^|[，,：:、 ]|[你请請们們但那])(?:以后|以後|今后|今後|往后|往後)[^。]*(?:都|要|不|别|別|请|請|用|先|记得|記得|必须|必須)",
        r"|从现在(?:起|开始)|從現在(?:起|開始)|一律|^(?:请|請)?(?:记住|記住)|(?:永远|永遠|千万|千萬|绝对|絕對)(?:不要|不许|不許|别|別|都要|要)",
        r"|(?:始终|始終|总是|總是|统一|統一)(?:要|使用|用)|每次[^。，]*[，]?(?:都要|都必须|都必須|务必|務必|都先)|^(?:禁止|严禁|嚴禁)"
    ));
    orders
        || (dated.is_match(sentence) && order.is_match(sentence))
        || habit.is_match(sentence)
        || chinese.is_match(sentence)
}

/// Whether a sentence forbids something or chooses between ways of working.
pub(crate) fn is_constraint(sentence: &str) -> bool {
    pattern!(&format!(
        r"(?i)^(?:do not|don['’]?t|avoid|only use|stop \w+ing|make sure|remember to)\b|{}|{}",
        format_args!(r"^(?:{VERBS})\b.*(?:\binstead of\b|\brather than\b|, not\b|\bbefore (?:you|\w+ing)\b)"),
        r"^(?:请|請)?(?:不要|别|別|不准|不许|记得|記得)|[，,](?:不要|别|別)|而不是|必须|必須|务必|務必"
    ))
    .is_match(sentence)
}

/// Whether a message takes back something said before.
pub(crate) fn retracts(message: &str) -> bool {
    pattern!(concat!(
        r"(?i)\b(?:never ?mind|nvm|scratch that|forget (?:that|what i said|about)|ignore (?:that|what i said)",
        r"|changed my mind|i was wrong|take (?:that|it) back|go back to|on second thought)\b",
        r"|算了|当我没说|當我沒說|收回|改主意|我说错了|我說錯了"
    ))
    .is_match(message)
}

fn corrects(message: &str) -> bool {
    pattern!(concat!(
        r"(?i)^(?:no|nope|wrong|stop|wait)\b|\b(?:still|again|instead|undo|revert|doesn['’]?t work|not what|i said|i told you",
        r"|shouldn['’]?t|should not|don['’]?t|do not|why did you)\b|不对|不對|不是|错了|錯了|还是|還是|不要|不行"
    ))
    .is_match(message)
}

/// How likely a round is to hold a lesson, from 0 to 1. It orders rounds when a budget is short.
pub fn score(round: &Round) -> f64 {
    let typed: Vec<String> = round
        .worded()
        .flat_map(passages)
        .filter(|passage| !passage.pasted)
        .map(|passage| passage.text)
        .collect();
    let any_call = |outcome| round.tools.iter().any(|call| call.outcome == outcome);
    let signs = [
        (40, typed.iter().flat_map(|text| sentences(text)).any(|s| is_lasting(without_lead_in(s)))),
        (20, typed.iter().any(|text| corrects(text))),
        (15, any_call(Outcome::Failed) && any_call(Outcome::Ok)),
        (10, any_call(Outcome::Rejected)),
    ];
    // Length alone predicts a correction about as well as any wording does.
    let length = typed.iter().map(String::len).sum::<usize>().min(300) / 20;
    let points: usize =
        signs.iter().filter(|(_, present)| *present).map(|(points, _)| points).sum();
    (points + length) as f64 / 100.0
}

//! Wording that marks corrections and lasting instructions, in English and Chinese.
//!
//! Cues order rounds and drive the offline analysis. They never decide what a model gets to see.

use crate::conversation::round::{Outcome, Round};
use crate::conversation::speech::{Passage, has_kana_or_hangul, passages, sentences};
use crate::text::pattern;
use crate::text::terms::Terms;

/// Verbs that open an order to a coding agent.
pub(crate) const VERBS: &str = "add|annotate|ask|avoid|be|build|bump|call|check|commit|confirm|\
    create|delete|deploy|do|document|edit|explain|follow|format|generate|give|handle|import|\
    include|indent|install|keep|leave|lint|log|make|mention|merge|mock|modify|name|open|pass|pin|\
    place|prefer|prefix|push|put|read|rebase|regenerate|remove|reply|respond|return|run|save|send|\
    set|show|sign|sort|squash|start|stop|store|tell|test|touch|treat|try|update|use|validate|\
    verify|wait|wrap|write";

/// The sentence without the "no, " or "also, " that only ties it to the conversation.
pub(crate) fn without_lead_in(sentence: &str) -> &str {
    let lead_in = pattern!(concat!(
        r"(?i)^(?:(?:no+|nope|ok|okay|yes|yeah|hey|ugh|hmm+|wait|wrong|stop|again|actually|first|btw|fyi|note|important|",
        r"reminder|thanks|great|good|by the way|one more thing|that['’]s wrong|like i said|i told you)\s*[,:;!.—–-]+\s*",
        r"|(?:also|and|but|so|oh|please|btw|fyi)\b[,:]?\s+|(?:i(?:['’]ve| have| already)? (?:told|asked) you(?: before)? to) ",
        r"|(?:不对|不對|不是|不行|错了|錯了|不|好的|好|另外|还有|還有|对了|對了|注意)[，,：:！]\s*)+"
    ));
    &sentence[lead_in.find(sentence).map_or(0, |found| found.end())..]
}

/// What follows a lead-in that asks for it to be kept, or says that it has been said before.
pub(crate) fn declared(sentence: &str) -> Option<&str> {
    let lead_in = pattern!(concat!(
        r"(?i)^(?:(?:also|and|oh),? )?(?:please |(?:can|could) you )?(?:",
        r"(?:remember|memori[sz]e|note|keep|save|add|make|set|new|standing|house|one more)\b[^:.]{0,20}\b(?:rule|convention|next time|future|in mind)(?: for (?:next time|the future|yourself|this \w+)| from now on| here| please| sessions| reference)?:",
        r"|(?:remember|memori[sz]e) this:|for (?:next time|the future):",
        r"|(?:as |like )?i(?:['’]ve| have)? (?:already )?(?:told you|said|keep (?:telling you|saying))(?: this)?(?: (?:already|before|twice|earlier|last time|\w+ times))?[:,]",
        r") +"
    ));
    let found = lead_in.find(sentence)?;
    // "As I said, the button is blue" repeats a detail of the task. An order is something to keep.
    let (was_said, rest) = (
        pattern!(r"(?i)\b(?:told|said|telling|saying)\b").is_match(found.as_str()),
        &sentence[found.end()..],
    );
    (!was_said || is_constraint(rest) || is_lasting(rest)).then_some(rest)
}

/// Whether a sentence, without its lead-in, says that it holds beyond the task.
pub(crate) fn is_lasting(sentence: &str) -> bool {
    lasts_in_english(sentence) || lasts_in_chinese(sentence)
}

/// "Always" and "never" also report ("it always fails") and specify ("make it always return"), so
/// they count only where they open an order.
fn lasts_in_english(sentence: &str) -> bool {
    let opening = pattern!(concat!(
        r"(?i)^(?:(?:you (?:must|should|need to)|make sure (?:that )?(?:you|to)|(?:remember|be sure) to",
        r"|i (?:want|need) you to) )?(?:always|never,? ever|never|(?:do not|don['’]?t) ever) ([a-z]+)"
    ));
    let reports = pattern!(concat!(
        r"(?i)^(?:mind|again|the|an?|been|had|got|did|saw|seen|heard|knew|thought|said|happy|nice|good|glad",
        r"|\w{2,}[^eb]ed|\w*[aeiou]\w*ing|used|\w*[^su]s)$"
    ));
    let order = pattern!(&format!(
        r"(?ix) (?: ^[^:]*[,;—]\ * | ^(?:here\ )?we\ (?:must\ |should\ )? | \btell\ you:\ | \bplease\  ) (?:always|never)\ (?:{VERBS})\b
        | ^(?:from\ (?:now|here)\ on|going\ forward|as\ a\ rule|for\ future\ reference|rule:|remember:|(?:our|the)\ (?:convention|policy)\ (?:here\ )?is)
        | ^(?:in\ (?:the\ )?future|next\ time|(?:before|after)\ (?:every|each)\ [^,]+),?\ (?:please\ )?(?:{VERBS}|don['’]?t)\b
        | ^(?:{VERBS}|don['’]?t)\b.*(?:\b(?:from\ now\ on|going\ forward)|,\ ever[.!]?$)
        | ^remember\ (?:that\ we\ (?:always|never|only|don['’]?t|do\ not|use|prefer)|to\ .*\b(?:every|each|whenever))\b
        | ^(?:every\ time|whenever|each\ time)\ you\ [^,]+,\ (?:please\ )?(?:{VERBS})\b
        | ^i\ (?:never|always)\ (?:want|prefer)\b | ^i\ (?:\w+ly\ )?prefer\ .*\b(?:over|rather\ than)\b | ^prefer\b
        | ^in\ this\ (?:repo|repository|project|codebase|team),?\ (?:we\ )?(?:only\ |always\ |never\ |don['’]?t\ )?(?:{VERBS})\b
        | ^(?:we|this\ (?:repo|repository|project|codebase))\ (?:only\ |don['’]?t\ |do\ not\ )?uses?\ .*
            (?:\bhere[.!]?$|,\ (?:not|never)\ |\bin\ this\ (?:repo|project|codebase))
        | ^(?:[\w-]+\ )?[\w-]+s\ (?:must|should)\ (?:always|never)\b"
    ));
    let incidental = pattern!(concat!(
        r"(?i)\byou(?: are|['’]re) (?:ready|done)\b|\bprefer (?:the|option)\b|^the |, that['’]?s\b",
        r"|\b(?:we|i)(?: will be \w+ing|['’]ll be \w+ing| might| may| plan| are planning| hope)\b"
    ));
    let opens = opening.captures(sentence).is_some_and(|found| !reports.is_match(&found[1]));
    opens || (order.is_match(sentence) && !incidental.is_match(sentence))
}

fn lasts_in_chinese(sentence: &str) -> bool {
    let order = pattern!(concat!(
        r"(?:^|[，,：:、 ]|[你请請们們但那])(?:以后|以後|今后|今後|往后|往後|下次)[^。]*(?:都|要|不|别|別|请|請|用|先|记得|記得|必须|必須|一下)",
        r"|从现在(?:起|开始)|從現在(?:起|開始)|一律|^(?:请|請)?(?:记住|記住)[，,：:]",
        r"|(?:永远|永遠|绝对|絕對)(?:不要|不许|不許|别|別|都要|要|先)|^(?:请|請)?(?:始终|始終)(?:要|使用|用)",
        r"|每次[^。，]*[前后後完时時][^。，]*，?[^。，]*(?:都|务必|務必|先)|^(?:禁止|严禁|嚴禁)(?:使用|用|直接|提交|修改|在)",
        r"|^(?:[这這]个|這個|本)(?:项目|專案|仓库|倉庫)[里裡中]?(?:使用|用|不用).*(?:不要|不用|而不是)|^我[们們]的(?:规范|規範|约定|約定)是"
    ));
    // The same words also describe a fault, or put something off.
    let incidental = pattern!(concat!(
        r"再说|再說|可能|也许|也許|或许|或許|帮我|幫我|[查修]一下|坏了|壞了|报错|報錯|崩溃|崩潰|太慢",
        r"|现在一律|現在一律|都[会會]|就不能"
    ));
    !sentence.is_ascii()
        && !has_kana_or_hangul(sentence)
        && order.is_match(sentence)
        && !incidental.is_match(sentence)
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

/// A sentence that takes something back.
pub(crate) struct Retraction {
    /// Whether it takes back whatever was said last.
    pub last: bool,
    /// It also takes back what was said about this.
    pub subject: Terms,
}

/// What a sentence takes back, if anything.
pub(crate) fn retraction(sentence: &str) -> Option<Retraction> {
    let reversal = pattern!(concat!(
        r"(?i)^(?:actually|wait|sorry|oops),? (?:no\b|i meant\b|wrong\b|.*\binstead\b)|^(?:no, )?i meant\b",
        r"|\b(?:scratch that|take (?:that|it) back|just kidding|(?:forget|ignore|disregard) (?:that[,.!]|my (?:last|previous) ))",
        r"|^(?:不[对對]|算了)[，,]\s*[还還]是|[说說][错錯]了|[当當]我[没沒][说說]"
    ));
    let cue = pattern!(concat!(
        r"(?i)(?:actually,? )?\b(?:never ?mind|nvm|scratch that|(?:forget|ignore) (?:that|what i said|about|my)|disregard",
        r"|changed my mind|i was wrong|take (?:that|it) back|go back to|on second thoughts?)\b",
        r"|(?:^|[，,。 ])算了|收回|改主意"
    ));
    let (reverses, cue) = (reversal.is_match(sentence), cue.find(sentence));
    (reverses || cue.is_some()).then(|| {
        let subject = Terms::of(cue.map_or("", |cue| &sentence[cue.end()..]));
        Retraction { last: reverses || subject.is_empty(), subject }
    })
}

/// Whether a message tells the agent how to work, rather than what to work on.
pub(crate) fn instructs(message: &str) -> bool {
    let mut sentences = sentences(message).into_iter().map(without_lead_in);
    corrects(message) || sentences.any(|sentence| is_lasting(sentence) || is_constraint(sentence))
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
        .flat_map(|message| passages(&message.text, message.voice))
        .filter(Passage::may_be_typed)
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

pub(crate) fn names_rules_file(text: &str) -> bool {
    pattern!(r"(?i-u)(?:agents|claude|hermes|soul)(?:\.local|\.override)?\.md|\.cursorrules|\.claude/rules/").is_match(text)
}

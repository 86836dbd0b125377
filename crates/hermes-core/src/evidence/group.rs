//! Joins the rounds that the scan nominated into groups that may hold one lesson.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::artifact::lesson::Place;
use crate::evidence::excerpt::Excerpt;
use crate::text::index::Index;
use crate::text::terms::Terms;

/// Topics have two to four words; two of three in common make them the same.
const SAME_TOPIC: f32 = 0.66;
/// Otherwise the gists decide, and a shared topic word only tips the balance.
const TOPIC_WEIGHT: f32 = 0.25;
/// Half of the terms in common is enough, since extraction can still part what was joined.
const SAME_SUBJECT: f32 = 0.5;
/// The first members stand for a group, so that a large one costs no more to compare with.
const COMPARED_MEMBERS: usize = 8;

/// Why a round was nominated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    /// The person corrected the agent.
    Correction,
    /// The person stated a lasting fact or instruction.
    Statement,
    /// A fix, a procedure or an explanation was seen to work.
    Verified,
    /// A remark tied to its task, which may be a habit if it comes again.
    Remark,
}

/// A round that may hold a lesson. It keeps its redacted detail, since hosts delete transcripts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Nomination {
    /// Where it took place.
    pub place: Place,
    /// The round's position in its session when it was scanned.
    pub index: usize,
    /// Why it was nominated.
    pub signal: Signal,
    /// A few English words.
    pub topic: String,
    /// The lesson in a sentence.
    pub gist: String,
    /// The id of the proposal that it shows again.
    #[serde(default)]
    pub repeats: Option<String>,
    /// The round.
    pub excerpt: Excerpt,
}

/// The subjects, as indexes into `nominations`. Those of different projects are joined if they are
/// alike, since the second pass can split a subject but sees only one project's side by side.
pub fn group(nominations: &[&Nomination]) -> Vec<Vec<usize>> {
    let terms: Vec<(Terms, Terms)> = nominations
        .iter()
        .map(|n| (Terms::of(&n.topic), Terms::of(&format!("{} {}", n.topic, n.gist))))
        .collect();
    let likeness = |a: usize, b: usize| {
        // Within a project the model has told its subjects apart already.
        let (first, second) = (nominations[a], nominations[b]);
        if first.topic == second.topic
            || (first.repeats.is_some() && first.repeats == second.repeats)
        {
            1.0
        } else if first.place.project_name() == second.place.project_name() {
            0.0
        } else {
            let topic = terms[a].0.likeness(&terms[b].0);
            if topic >= SAME_TOPIC {
                topic
            } else {
                terms[a].1.likeness(&terms[b].1) + topic * TOPIC_WEIGHT
            }
        }
    };
    let (mut groups, mut group_of) = (Vec::<Vec<usize>>::new(), Vec::new());
    let mut compared = Index::default();
    for (at, (nomination, (topic, all))) in nominations.iter().zip(&terms).enumerate() {
        let keys = || [&nomination.topic].into_iter().chain(&nomination.repeats);
        let mut members = compared.alike(all, SAME_SUBJECT - SAME_TOPIC * TOPIC_WEIGHT);
        members.extend(compared.alike(topic, SAME_TOPIC));
        members.extend(keys().flat_map(|key| compared.with_key(key)));
        let scored = members.into_iter().map(|member| (likeness(member, at), group_of[member]));
        let best = scored
            .filter(|(likeness, _)| *likeness >= SAME_SUBJECT)
            .max_by(|a: &(f32, usize), b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let own = best.map_or(groups.len(), |(_, group)| group);
        groups.resize_with(groups.len().max(own + 1), Vec::new);
        groups[own].push(at);
        group_of.push(own);
        if groups[own].len() <= COMPARED_MEMBERS {
            compared.add(at, all);
            keys().for_each(|key| compared.add_key(at, key));
        }
    }
    groups
}

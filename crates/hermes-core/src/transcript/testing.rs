//! For the parsers' tests.

use serde_json::{Value, json};

use super::{Event, Origin, Transcript};
use crate::conversation::round::Round;

pub(crate) fn events(records: &[Value], undone_from: Option<u64>) -> Vec<Event> {
    let (mut transcript, mut events) =
        (Transcript::new(Origin::named("test"), b"", undone_from), Vec::new());
    for record in records {
        assert_eq!(transcript.feed(record.to_string().as_bytes(), &mut events), Ok(()));
    }
    transcript.finish(&mut events);
    events
}

pub(crate) fn rounds(events: Vec<Event>) -> Vec<Round> {
    events
        .into_iter()
        .filter_map(|event| if let Event::Round(round) = event { Some(round) } else { None })
        .collect()
}

/// Each round as a list: its passages as `speaker: text`, and then its calls' outcomes.
pub(crate) fn read(records: &[Value]) -> Value {
    let in_short = |round: Round| {
        let said = round
            .passages()
            .into_iter()
            .map(|passage| json!(format!("{:?}: {}", passage.voice, passage.text)));
        Vec::from_iter(said.chain(round.tools.iter().map(|call| json!(call.outcome))))
    };
    rounds(events(records, None)).into_iter().map(in_short).collect()
}

/// A record with further fields.
pub(crate) fn with(mut record: Value, more: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (record.as_object_mut(), more) {
        fields.extend(more);
    }
    record
}

//! Any bytes, through the record splitter, the parsers and everything that reads a round.
#![no_main]

#[allow(dead_code)]
#[path = "../../crates/hermes-reflect/src/history/records.rs"]
mod records;

use hermes_core::artifact::lesson::Place;
use hermes_core::conversation::attempt::attempts;
use hermes_core::evidence::excerpt::Views;
use hermes_core::offline::{Observer, findings};
use hermes_core::transcript::{Event, Origin, Transcript};
use hermes_core::{Host, conversation::cues};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut transcript = Transcript::new(Origin::named("fuzz"), bytes, None);
    let document = records::document_start(bytes).filter(|_| !transcript.is_prose());
    let next = if document.is_some() { records::next_object } else { records::next_line };
    let mut input = &bytes[document.unwrap_or(0)..];
    let (mut record, mut events) = (vec![], vec![]);
    while let Ok(records::Next::Record) = next(&mut input, &mut record) {
        let _ = transcript.feed(&record, &mut events);
    }
    transcript.finish(&mut events);

    let mut observer = Observer::default();
    for (index, event) in events.iter().enumerate() {
        let Event::Round(round) = event else { continue };
        let (session, key) = (index.to_string(), round.key.clone());
        let place =
            Place { host: Host::Codex, session, project: None, round: key, time: round.time };
        observer.round(round, &attempts(round), &place);
        assert!((0.0..=1.0).contains(&cues::score(round)));
        let views = Views::of(round, "");
        for span in [views.digest().spans, views.detail().spans].concat() {
            assert!(!span.text.contains(['\n', '\x1b']), "a span can pose as another: {span:?}");
        }
    }
    let mut sightings = observer.finish();
    sightings.sort_by(|a, b| a.signature.cmp(&b.signature));
    findings(
        &sightings
            .chunk_by(|a, b| a.signature == b.signature)
            .map(<[_]>::to_vec)
            .collect::<Vec<_>>(),
    );
});

//! What `hermes sessions export` writes.

use std::collections::HashMap;

use serde::Deserialize;

use super::copies::{RowPrint, prints};
use super::lineage::Lineage;
use super::parser::read;
use super::rows::{MessageRow, SessionRow};
use crate::transcript::{Event, Origin, Parser, Probe};

#[derive(Deserialize)]
struct Exported {
    #[serde(default)]
    messages: Vec<MessageRow>,
}

/// Reads an export, which has a session a line, newest first.
#[derive(Default)]
struct Export {
    lineage: Lineage,
    prints: HashMap<String, Vec<RowPrint>>,
    /// Sessions that take their directory or history from one further down.
    waiting: Vec<(SessionRow, Vec<MessageRow>)>,
}

pub(super) fn recognise(record: &Probe, _: &Origin) -> Option<Box<dyn Parser>> {
    let is_ours = record.has("messages") && (record.has("started_at") || record.has("source"));
    is_ours.then(|| Box::new(Export::default()) as _)
}

impl Parser for Export {
    fn record(&mut self, json: &str, out: &mut Vec<Event>) -> serde_json::Result<()> {
        let session: SessionRow = serde_json::from_str(json)?;
        let Exported { messages } = serde_json::from_str(json)?;
        if session.id.is_empty() && messages.is_empty() {
            return Ok(());
        }
        self.prints.insert(session.id.clone(), prints(&messages));
        self.lineage.add(session.clone());
        if session.cwd.is_some() && session.parent_session_id.is_none() {
            read(&session, &messages, &[], &self.lineage, out);
        } else {
            self.waiting.push((session, messages));
        }
        Ok(())
    }

    fn is_message(&self, record: &Probe) -> bool {
        record.has("messages")
    }

    fn finish(self: Box<Self>, out: &mut Vec<Event>) {
        for (session, rows) in self.waiting.iter().rev() {
            let parent = session.copied_from().and_then(|id| self.prints.get(id));
            read(session, rows, parent.map_or(&[], Vec::as_slice), &self.lineage, out);
        }
    }
}

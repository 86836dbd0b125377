//! Sessions whose records name their parents, so that the conversation is the chain above the last.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::assembler::{Assembler, Mark};
use super::content::field;
use super::{Event, Parser, Probe, parse_time};

/// A branch that was left can be taken up again, so this much is held before any of it is read.
const HELD_BYTES: usize = 8 << 20;

/// What tells where a record belongs.
#[derive(Deserialize)]
pub(crate) struct Link {
    #[serde(alias = "uuid")]
    id: Option<String>,
    /// Where the field is missing, the record follows the one before it.
    #[serde(default, rename = "parentId", alias = "parentUuid", deserialize_with = "present")]
    parent: Option<Option<String>>,
    #[serde(default, rename = "type")]
    pub kind: String,
    pub subtype: Option<String>,
    #[serde(default, rename = "isSidechain")]
    pub is_sidechain: bool,
}

fn present<'de, D: serde::Deserializer<'de>>(field: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(field).map(Some)
}

/// Reads the records of one chain.
pub(crate) trait Branch {
    fn rounds(&mut self) -> &mut Assembler;

    fn into_rounds(self) -> Assembler;

    /// Sees every record as it comes, and says whether the conversation goes on from it.
    fn admit(&mut self, link: &Link, record: &str) -> bool;

    fn read(&mut self, record: &Value);

    /// The text with which a record opens a round, if it does.
    fn prompt_in(record: &Value) -> Option<String>;
}

#[derive(Clone, Copy)]
enum Position {
    Held(usize),
    Read(Mark),
}

struct Node {
    id: Option<String>,
    parent: Position,
    record: String,
}

pub(crate) struct Tree<B> {
    branch: B,
    held: Vec<Node>,
    held_bytes: usize,
    positions: HashMap<String, Position>,
    leaf: Position,
}

impl<B: Branch + 'static> Tree<B> {
    pub fn parser(branch: B) -> Box<dyn Parser> {
        let leaf = Position::Read(Mark::START);
        Box::new(Self { branch, held: Vec::new(), held_bytes: 0, positions: HashMap::new(), leaf })
    }

    fn read_held(&mut self, out: &mut Vec<Event>) {
        let (mut is_live, mut above) = (vec![false; self.held.len()], self.leaf);
        let root = loop {
            match above {
                Position::Held(at) => (is_live[at], above) = (true, self.held[at].parent),
                Position::Read(mark) => break mark,
            }
        };
        self.branch.rounds().rewind(root);
        for (node, is_live) in self.held.drain(..).zip(is_live) {
            let record: Value = serde_json::from_str(&node.record).unwrap_or_default();
            self.branch.rounds().at(parse_time(field(&record, "timestamp")));
            if is_live {
                self.branch.read(&record);
                self.branch.rounds().drain(out);
            } else if let Some(text) = B::prompt_in(&record) {
                self.branch.rounds().pass_over(&text);
            }
            let mark = self.branch.rounds().mark();
            self.positions.extend(node.id.map(|id| (id, Position::Read(mark))));
        }
        (self.held_bytes, self.leaf) = (0, Position::Read(self.branch.rounds().mark()));
    }
}

impl<B: Branch + 'static> Parser for Tree<B> {
    fn record(&mut self, record: &str, out: &mut Vec<Event>) -> serde_json::Result<()> {
        let link: Link = serde_json::from_str(record)?;
        if link.id.as_ref().is_some_and(|id| self.positions.contains_key(id)) {
            return Ok(());
        }
        let parent = match &link.parent {
            Some(None) if !link.is_sidechain => Position::Read(Mark::START),
            // A parent may have been lost with a damaged line.
            named => named
                .iter()
                .flatten()
                .find_map(|id| self.positions.get(id).copied())
                .unwrap_or(self.leaf),
        };
        let (position, is_admitted) =
            (Position::Held(self.held.len()), self.branch.admit(&link, record));
        let record = if is_admitted { record } else { "" }.to_owned();
        if is_admitted {
            self.leaf = position;
        }
        self.positions.extend(link.id.clone().map(|id| (id, position)));
        self.held_bytes += record.len() + size_of::<Node>();
        self.held.push(Node { id: link.id, parent, record });
        if self.held_bytes > HELD_BYTES {
            self.read_held(out);
        }
        Ok(())
    }

    fn is_message(&self, record: &Probe) -> bool {
        record.has("message")
    }

    fn finish(mut self: Box<Self>, out: &mut Vec<Event>) {
        self.read_held(out);
        self.branch.into_rounds().finish(out);
    }
}

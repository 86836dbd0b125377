//! Message content, which every host writes as either a string or a list of blocks.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::skim::skim;

/// A block of content, as much of it as a parser reads.
pub(crate) trait Block {
    /// The block that a bare string stands for.
    fn from_text(text: String) -> Self;
    fn text(&self) -> Option<&str>;
}

#[derive(Deserialize)]
pub(crate) struct TextBlock {
    text: Option<String>,
}

impl Block for TextBlock {
    fn from_text(text: String) -> Self {
        Self { text: Some(text) }
    }

    fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }
}

pub(crate) struct Content<B = TextBlock>(pub Vec<B>);

impl<B> Default for Content<B> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<B: Block> Content<B> {
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(B::text)
    }

    pub fn text(&self) -> String {
        self.texts().collect::<Vec<_>>().join("\n")
    }
}

/// The text of content that is still JSON, or nothing if it has another shape.
pub(crate) fn text_of(json: &[u8]) -> String {
    let text = match json {
        [b'"', ..] => skim(json).ok(),
        [b'[', ..] => skim::<Content>(json).ok().map(|content| content.text()),
        _ => None,
    };
    text.unwrap_or_default()
}

impl<'de, B: Block + Deserialize<'de>> Deserialize<'de> for Content<B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ContentVisitor(PhantomData))
    }
}

struct ContentVisitor<B>(PhantomData<B>);

impl<'de, B: Block + Deserialize<'de>> Visitor<'de> for ContentVisitor<B> {
    type Value = Content<B>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text or a list of blocks")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Content(vec![B::from_text(text.to_owned())]))
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Content::default())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut blocks: A) -> Result<Self::Value, A::Error> {
        let mut content = Content(Vec::with_capacity(1));
        while let Some(block) = blocks.next_element()? {
            content.0.push(block);
        }
        Ok(content)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        while map.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
        Ok(Content::default())
    }
}

/// The text of content that has been decoded, without the blocks that are reasoning.
pub(crate) fn text_in(content: &Value) -> String {
    let blocks = items(content).filter(|block| block["thought"] != true);
    let texts = blocks.filter_map(|block| block["text"].as_str().or(block.as_str()));
    Vec::from_iter(content.as_str().into_iter().chain(texts)).join("\n")
}

/// A list's items; none if it is no list.
pub(crate) fn items(list: &Value) -> std::slice::Iter<'_, Value> {
    list.as_array().map_or(&[][..], Vec::as_slice).iter()
}

/// A field's text; empty if it has none.
pub(crate) fn field<'a>(record: &'a Value, name: &str) -> &'a str {
    record[name].as_str().unwrap_or_default()
}

/// The folders above a path of any system, outermost first, and then the path itself.
pub(crate) fn folders_down_to(path: &str) -> impl Iterator<Item = &str> {
    const MAX_DEPTH: usize = 32;
    let above = path.match_indices(['/', '\\']).map(|(at, _)| &path[..at]);
    above.take(MAX_DEPTH).chain([path])
}

/// A call's arguments as JSON, or as the free text that they are.
pub(crate) fn arguments(input: &Value) -> Vec<u8> {
    input.as_str().map_or_else(|| input.to_string(), str::to_owned).into_bytes()
}

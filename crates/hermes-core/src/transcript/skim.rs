//! A serde front for records of which little is read.
//!
//! Most of a transcript is file contents and bookkeeping. `serde_json` validates all that it skips,
//! which costs more than the whole analysis. Here a member that nothing reads is only measured, and
//! `serde_json` decodes the numbers and escaped strings that are read.

use std::borrow::{Borrow, Cow};

use serde::de::{self, DeserializeSeed, Error as _, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};
use serde_json::{Error, Result};

use super::extent::{MAX_NESTING, container_length, plain_length, string_length};
use super::json::decode;

/// Reads the one value that `bytes` hold. Text is decoded as leniently as [`decode`] does it.
pub(crate) fn skim<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    let mut skimmer = Skimmer { rest: bytes, levels: MAX_NESTING };
    let value = T::deserialize(&mut skimmer)?;
    skimmer.peek().map_or(Ok(value), |_| Err(malformed()))
}

/// A value's JSON, neither decoded nor validated. Only [`skim`] gives one.
#[derive(Clone, Copy, Default, Deserialize)]
pub(crate) struct Raw<'a>(pub &'a [u8]);

impl Raw<'_> {
    pub fn is_text(self) -> bool {
        self.0.starts_with(b"\"")
    }

    /// The value, if it is a string.
    pub fn text(self) -> Option<String> {
        self.is_text().then(|| skim(self.0).ok())?
    }
}

/// A string that is borrowed from the record where it can be. Inside an `Option`, a bare `Cow`
/// would always be copied.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(crate) struct Str<'a>(#[serde(borrow)] Cow<'a, str>);

impl std::ops::Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Str<'_> {
    fn borrow(&self) -> &str {
        self
    }
}

#[cold]
fn malformed() -> Error {
    Error::custom("not valid JSON")
}

struct Skimmer<'a> {
    rest: &'a [u8],
    /// How much deeper values may nest.
    levels: usize,
}

impl<'a> Skimmer<'a> {
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        self.rest = self.rest.trim_ascii_start();
        self.rest.first().copied()
    }

    #[inline]
    fn take(&mut self, length: usize) -> &'a [u8] {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }

    #[inline]
    fn expect(&mut self, byte: u8) -> Result<()> {
        if self.peek() != Some(byte) {
            return Err(malformed());
        }
        self.take(1);
        Ok(())
    }

    /// The content of the string that comes next, if it is short and has no escapes.
    #[inline]
    fn plain(&mut self) -> Option<&'a [u8]> {
        let length = plain_length(self.rest.strip_prefix(b"\"")?)?;
        Some(&self.take(length + 2)[1..=length])
    }

    #[inline]
    fn raw(&mut self) -> Result<&'a [u8]> {
        let length = match self.peek() {
            Some(b'"') => {
                let content = &self.rest[1..];
                plain_length(content).or_else(|| string_length(content)).map(|length| length + 2)
            }
            Some(b'{' | b'[') => container_length(self.rest, self.levels),
            _ => {
                let in_scalar = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
                Some(self.rest.iter().take_while(in_scalar).count()).filter(|length| *length > 0)
            }
        };
        Ok(self.take(length.ok_or_else(malformed)?))
    }

    fn string(&mut self) -> Result<Cow<'a, str>> {
        match self.plain() {
            Some(content) => Ok(std::str::from_utf8(content)
                .map_or_else(|_| String::from_utf8_lossy(content), Cow::Borrowed)),
            None => serde_json::from_str(&decode(self.raw()?)).map(Cow::Owned),
        }
    }

    #[inline]
    fn container<T>(
        &mut self,
        end: u8,
        visit: impl FnOnce(Items<'_, 'a>) -> Result<T>,
    ) -> Result<T> {
        self.levels = self.levels.checked_sub(1).ok_or_else(malformed)?;
        self.take(1);
        let value = visit(Items { skimmer: self, end, started: false })?;
        self.levels += 1;
        self.expect(end).map(|()| value)
    }
}

impl<'a> Deserializer<'a> for &mut Skimmer<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.peek() {
            Some(b'{') => self.container(b'}', |members| visitor.visit_map(members)),
            Some(b'[') => self.container(b']', |elements| visitor.visit_seq(elements)),
            Some(b'"') => match self.string()? {
                Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
                Cow::Owned(text) => visitor.visit_string(text),
            },
            _ => match self.raw()? {
                b"null" => visitor.visit_unit(),
                b"true" => visitor.visit_bool(true),
                b"false" => visitor.visit_bool(false),
                number => serde_json::Deserializer::from_slice(number).deserialize_any(visitor),
            },
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.rest.trim_ascii_start().strip_prefix(b"null") {
            Some(rest) => {
                self.rest = rest;
                visitor.visit_none()
            }
            None => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_borrowed_bytes(self.raw()?)
    }

    #[inline]
    fn deserialize_identifier<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.plain() {
            Some(key) => visitor.visit_borrowed_bytes(key),
            None => visitor.visit_str(&self.string()?),
        }
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.raw()?;
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string byte_buf unit unit_struct seq tuple
        tuple_struct map struct enum
    }
}

/// The members of an object, or the elements of an array.
struct Items<'s, 'a> {
    skimmer: &'s mut Skimmer<'a>,
    end: u8,
    started: bool,
}

impl<'a> Items<'_, 'a> {
    #[inline]
    fn next<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        if self.skimmer.peek() == Some(self.end) {
            return Ok(None);
        }
        if std::mem::replace(&mut self.started, true) {
            self.skimmer.expect(b',')?;
            self.skimmer.peek();
        }
        seed.deserialize(&mut *self.skimmer).map(Some)
    }
}

impl<'a> de::SeqAccess<'a> for Items<'_, 'a> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        self.next(seed)
    }
}

impl<'a> de::MapAccess<'a> for Items<'_, 'a> {
    type Error = Error;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.next(seed)
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value> {
        self.skimmer.expect(b':')?;
        seed.deserialize(&mut *self.skimmer)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    #[derive(Deserialize)]
    struct Record<'a> {
        text: Option<String>,
        #[serde(borrow)]
        raw: Raw<'a>,
    }

    #[test]
    fn what_is_read_is_decoded_leniently_and_the_rest_not_at_all() {
        let line =
            b"{\"other\": [\"\\x\xff\"], \"text\": \"a\xff\\ud83d\", \"raw\": {\"a\": 1} }\r\n";
        let record: Record = skim(line).unwrap();
        assert_eq!(record.text.unwrap(), "a\u{fffd}\u{fffd}");
        assert_eq!(record.raw.0, br#"{"a": 1}"#);
    }

    #[test]
    fn glued_and_bottomless_records_are_refused() {
        let deep = "[".repeat(MAX_NESTING) + &"]".repeat(MAX_NESTING);
        assert!(skim::<Value>(deep.as_bytes()).is_ok());
        assert!(skim::<Value>(format!("[{deep}]").as_bytes()).is_err());
        assert!(skim::<Record>(format!(r#"{{"raw":{deep}}}"#).as_bytes()).is_err());
        assert!(skim::<Record>(br#"{"raw":1}{"raw":2}"#).is_err());
    }

    fn values() -> impl Strategy<Value = Value> {
        let text = || r#"[a\\"\n\[{}中😀]{0,70}"#;
        let leaf = prop_oneof![
            any::<Option<bool>>().prop_map(|flag| json!(flag)),
            any::<i32>().prop_map(|number| json!(f64::from(number) / 4.0)),
            text().prop_map(Value::from),
        ];
        leaf.prop_recursive(3, 20, 4, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn it_reads_what_serde_json_wrote_and_no_part_of_it(value in values(), share in 0.0..1.0) {
            let record = json!({"skipped": value, "raw": value, "text": null});
            for line in [format!("{record}"), format!("{record:#}")] {
                prop_assert_eq!(&skim::<Value>(line.as_bytes()).unwrap(), &record);
                let raw = skim::<Record>(line.as_bytes()).unwrap().raw;
                prop_assert_eq!(&serde_json::from_slice::<Value>(raw.0).unwrap(), &value);
                let cut = &line.as_bytes()[..(line.len() as f64 * share) as usize];
                prop_assert!(skim::<Record>(cut).is_err());
            }
        }
    }
}

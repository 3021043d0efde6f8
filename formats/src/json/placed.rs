//! Finds an object's own JSON again after it was decoded, so that only the rare ones are read twice.

use std::{borrow::Cow, fmt, marker::PhantomData};

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::lenient::Text;

/// An object read as `T`, and where it was.
pub(crate) struct Placed<'a, T> {
    pub value: T,
    pub place: Place<'a>,
}

/// One of an object's keys, borrowed from the record.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a>(Option<&'a str>);

impl Place<'_> {
    /// The object's JSON in `record`, from which it was decoded.
    pub fn json(self, record: &str) -> &str {
        let find = || {
            let quote = self.0?.as_ptr().addr().checked_sub(record.as_ptr().addr() + 1)?;
            let start = open_brace(record.as_bytes().get(..quote)?)?;
            <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(&record[start..])).ok()
        };
        find().map_or("{}", RawValue::get)
    }
}

/// Where the object opens that `json` ends inside. It ends outside any string.
fn open_brace(json: &[u8]) -> Option<usize> {
    let (mut depth, mut in_string) = (1_usize, false);
    (0..json.len()).rfind(|&at| {
        match json[at] {
            b'"' => in_string ^= !super::is_escaped(json, at),
            b'}' if !in_string => depth += 1,
            b'{' if !in_string => depth -= 1,
            _ => {}
        }
        depth == 0
    })
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Deserialize<'de> for Placed<'a, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(PlacedVisitor(PhantomData))
    }
}

struct PlacedVisitor<'a, T>(PhantomData<(&'a str, T)>);

impl<'de: 'a, 'a, T: Deserialize<'de>> Visitor<'de> for PlacedVisitor<'a, T> {
    type Value = Placed<'a, T>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<Self::Value, A::Error> {
        let mut members = Members { object, key: None };
        let value = T::deserialize(MapAccessDeserializer::new(&mut members))?;
        Ok(Placed { value, place: Place(members.key) })
    }
}

/// Passes an object's members on, and remembers the first key that has no escape.
struct Members<'de, A> {
    object: A,
    key: Option<&'de str>,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Members<'de, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, A::Error> {
        if self.key.is_some() {
            return self.object.next_key_seed(seed);
        }
        let Some(key) = self.object.next_key::<Text<'de>>()? else { return Ok(None) };
        if let Some(Cow::Borrowed(key)) = key.0 {
            self.key = Some(key);
        }
        seed.deserialize(StrDeserializer::new(&key)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.object.next_value_seed(seed)
    }
}

#[cfg(test)]
mod tests {
    use serde::de::IgnoredAny;

    use super::*;

    #[test]
    fn each_object_is_found_whatever_its_first_members_hold() {
        let objects = [r#"{ "a": "}" }"#, r#"{"\u00e9": {"x": "\\\"{\\"}, "": 1, "b": [{}]}"#, "{}"];
        let record = format!("[{}]", objects.join(","));
        let placed: Vec<Placed<'_, IgnoredAny>> = serde_json::from_str(&record).unwrap();
        assert_eq!(placed.iter().map(|object| object.place.json(&record)).collect::<Vec<_>>(), objects);
    }
}

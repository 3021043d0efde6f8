//! Field types that take any JSON value, so that a null or a changed type costs a field and not a chat.
//!
//! None of them buffers: a value of the wrong type is skipped where it stands.

use std::{borrow::Cow, fmt, marker::PhantomData, ops::Deref};

use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, value::MapAccessDeserializer};

use crate::time;

/// How a field reads each JSON type. Whatever it leaves out gives its default.
pub(crate) trait Lenient<'de>: Default {
    fn text(_text: Cow<'de, str>) -> Self {
        Self::default()
    }

    fn transient_text(text: &str) -> Self {
        Self::text(Cow::Owned(text.to_owned()))
    }

    fn number(_number: f64) -> Self {
        Self::default()
    }

    fn integer(number: i64) -> Self {
        Self::number(number as f64)
    }

    fn flag(_flag: bool) -> Self {
        Self::default()
    }

    fn list<A: SeqAccess<'de>>(mut list: A) -> Result<Self, A::Error> {
        while list.next_element::<IgnoredAny>()?.is_some() {}
        Ok(Self::default())
    }

    fn object<A: MapAccess<'de>>(mut object: A) -> Result<Self, A::Error> {
        while object.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
        Ok(Self::default())
    }
}

struct Visitor<T>(PhantomData<T>);

impl<'de, T: Lenient<'de>> de::Visitor<'de> for Visitor<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any JSON value")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<T, E> {
        Ok(T::text(Cow::Borrowed(text)))
    }

    fn visit_str<E>(self, text: &str) -> Result<T, E> {
        Ok(T::transient_text(text))
    }

    fn visit_f64<E>(self, number: f64) -> Result<T, E> {
        Ok(T::number(number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<T, E> {
        Ok(T::integer(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<T, E> {
        Ok(i64::try_from(number).map_or_else(|_| T::number(number as f64), T::integer))
    }

    fn visit_bool<E>(self, flag: bool) -> Result<T, E> {
        Ok(T::flag(flag))
    }

    fn visit_unit<E>(self) -> Result<T, E> {
        Ok(T::default())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<T, A::Error> {
        T::list(list)
    }

    fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<T, A::Error> {
        T::object(object)
    }
}

pub(crate) fn deserialize<'de, T: Lenient<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    deserializer.deserialize_any(Visitor(PhantomData))
}

/// Implements `Deserialize` for a type that implements [`Lenient`].
macro_rules! deserialize_leniently {
    ([$($generics:tt)*] $type:ty) => {
        impl<$($generics)*> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::json::lenient::deserialize(deserializer)
            }
        }
    };
}

/// A string, or a number taken as one. An empty string counts as absent.
#[derive(Clone, Debug, Default)]
pub(crate) struct Text<'a>(pub Option<Cow<'a, str>>);

impl<'a> Text<'a> {
    pub fn get(&self) -> Option<&str> {
        self.0.as_deref()
    }

    pub fn take(&mut self) -> Option<Cow<'a, str>> {
        self.0.take()
    }

    /// The string, empty if it is absent.
    pub fn take_or_empty(&mut self) -> Cow<'a, str> {
        self.take().unwrap_or_default()
    }

    /// The string, unless it is only white space.
    pub fn take_filled(&mut self) -> Option<Cow<'a, str>> {
        self.take().filter(|text| !text.trim_start().is_empty())
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        self.get().unwrap_or("")
    }
}

impl<'de: 'a, 'a> Lenient<'de> for Text<'a> {
    fn text(text: Cow<'de, str>) -> Self {
        Text((!text.is_empty()).then_some(text))
    }

    fn number(number: f64) -> Self {
        Text(Some(number.to_string().into()))
    }

    fn integer(number: i64) -> Self {
        Text(Some(number.to_string().into()))
    }
}
deserialize_leniently!(['de: 'a, 'a] Text<'a>);

/// [`Text`] that borrows nothing, for JSON inside a string.
#[derive(Clone, Debug, Default)]
pub(crate) struct OwnedText(pub Option<String>);

impl<'de> Lenient<'de> for OwnedText {
    fn text(text: Cow<'de, str>) -> Self {
        OwnedText((!text.is_empty()).then(|| text.into_owned()))
    }
}
deserialize_leniently!(['de] OwnedText);

/// A time in Unix milliseconds, from an epoch number or ISO 8601 text.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Time(pub Option<i64>);

impl<'de> Lenient<'de> for Time {
    fn text(text: Cow<'de, str>) -> Self {
        Time(time::from_text(&text))
    }

    fn number(number: f64) -> Self {
        Time(time::from_epoch(number))
    }

    /// MongoDB wraps a time, as in `{"$date": {"$numberLong": "…"}}`.
    fn object<A: MapAccess<'de>>(mut object: A) -> Result<Self, A::Error> {
        let mut time = None;
        while let Some(key) = object.next_key::<Text<'de>>()? {
            match &*key {
                "$date" | "$numberLong" => time = object.next_value::<Time>()?.0,
                _ => _ = object.next_value::<IgnoredAny>()?,
            }
        }
        Ok(Time(time))
    }
}
deserialize_leniently!(['de] Time);

/// True only for `true` and numbers other than 0.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Flag(pub bool);

impl Lenient<'_> for Flag {
    fn flag(flag: bool) -> Self {
        Flag(flag)
    }

    fn number(number: f64) -> Self {
        Flag(number != 0.0)
    }
}
deserialize_leniently!(['de] Flag);

/// An array. A lone string stands for an array of one.
#[derive(Debug)]
pub(crate) struct List<T>(pub Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        List(Vec::new())
    }
}

impl<'de, T: Lenient<'de> + Deserialize<'de>> Lenient<'de> for List<T> {
    fn text(text: Cow<'de, str>) -> Self {
        List(if text.is_empty() { Vec::new() } else { vec![T::text(text)] })
    }

    fn list<A: SeqAccess<'de>>(mut list: A) -> Result<Self, A::Error> {
        let Some(first) = list.next_element()? else { return Ok(List::default()) };
        let mut items = vec![first];
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        Ok(List(items))
    }
}
deserialize_leniently!(['de, T: Lenient<'de> + Deserialize<'de>] List<T>);

/// An object read as the struct `T`, or nothing.
#[derive(Debug)]
pub(crate) struct Object<T>(pub Option<T>);

impl<T> Default for Object<T> {
    fn default() -> Self {
        Object(None)
    }
}

impl<'de, T: Deserialize<'de>> Lenient<'de> for Object<T> {
    fn object<A: MapAccess<'de>>(object: A) -> Result<Self, A::Error> {
        T::deserialize(MapAccessDeserializer::new(object)).map(|value| Object(Some(value)))
    }
}
deserialize_leniently!(['de, T: Deserialize<'de>] Object<T>);

/// An array of objects.
pub(crate) type Objects<T> = List<Object<T>>;

impl<T> Objects<T> {
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().filter_map(|object| object.0.as_ref())
    }

    pub fn take(&mut self) -> impl Iterator<Item = T> + use<T> {
        std::mem::take(&mut self.0).into_iter().filter_map(|object| object.0)
    }
}

/// An object whose keys are data, in the order of the file; `None` for anything else.
#[derive(Debug)]
pub(crate) struct Entries<'a, T>(pub Option<Vec<(Text<'a>, T)>>);

impl<T> Default for Entries<'_, T> {
    fn default() -> Self {
        Entries(None)
    }
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Lenient<'de> for Entries<'a, T> {
    fn object<A: MapAccess<'de>>(mut object: A) -> Result<Self, A::Error> {
        let mut entries = Vec::with_capacity(16);
        while let Some(entry) = object.next_entry()? {
            entries.push(entry);
        }
        Ok(Entries(Some(entries)))
    }
}
deserialize_leniently!(['de: 'a, 'a, T: Deserialize<'de>] Entries<'a, T>);

/// A string, or an object read as the struct `T`.
#[derive(Debug, Default)]
pub(crate) enum TextOr<'a, T> {
    Text(Cow<'a, str>),
    Object(T),
    #[default]
    Neither,
}

impl<'de: 'a, 'a, T: Deserialize<'de>> Lenient<'de> for TextOr<'a, T> {
    fn text(text: Cow<'de, str>) -> Self {
        TextOr::Text(text)
    }

    fn object<A: MapAccess<'de>>(object: A) -> Result<Self, A::Error> {
        T::deserialize(MapAccessDeserializer::new(object)).map(TextOr::Object)
    }
}
deserialize_leniently!(['de: 'a, 'a, T: Deserialize<'de>] TextOr<'a, T>);

/// An array, or one string or object in its place. The lone value, which is the usual case, allocates nothing.
#[derive(Debug, Default)]
pub(crate) struct OneOrMany<T> {
    one: Option<T>,
    many: Vec<T>,
}

impl<T> IntoIterator for OneOrMany<T> {
    type Item = T;
    type IntoIter = std::iter::Chain<std::option::IntoIter<T>, std::vec::IntoIter<T>>;

    fn into_iter(self) -> Self::IntoIter {
        self.one.into_iter().chain(self.many)
    }
}

impl<'de, T: Lenient<'de> + Deserialize<'de>> Lenient<'de> for OneOrMany<T> {
    fn text(text: Cow<'de, str>) -> Self {
        OneOrMany { one: Some(T::text(text)), many: Vec::new() }
    }

    /// A spreadsheet or a data frame turns an answer such as "42" into a number.
    fn number(number: f64) -> Self {
        Self::text(number.to_string().into())
    }

    fn integer(number: i64) -> Self {
        Self::text(number.to_string().into())
    }

    fn flag(flag: bool) -> Self {
        Self::text(flag.to_string().into())
    }

    fn list<A: SeqAccess<'de>>(list: A) -> Result<Self, A::Error> {
        List::list(list).map(|list| OneOrMany { one: None, many: list.0 })
    }

    fn object<A: MapAccess<'de>>(object: A) -> Result<Self, A::Error> {
        T::object(object).map(|one| OneOrMany { one: Some(one), many: Vec::new() })
    }
}
deserialize_leniently!(['de, T: Lenient<'de> + Deserialize<'de>] OneOrMany<T>);

//! One spelling for JSON that is kept as text.

use std::borrow::Cow;

use serde_json::Value;
use serde_json::value::RawValue;

use super::parse_nested;

/// The JSON with sorted keys, no spacing and no needless escapes. That makes it readable and searchable, and the
/// same however the export was re-saved.
pub(crate) fn canonical(json: &str) -> Cow<'_, str> {
    let Some(mut value) = parse_nested::<Value>(json) else { return Cow::Borrowed(json) };
    value.sort_all_objects();
    value.to_string().into()
}

/// The text of a string, or else the [canonical] JSON. Tools' arguments and results come as either.
pub(crate) fn string_or_canonical(value: &RawValue) -> Cow<'_, str> {
    let text = value.get().starts_with('"').then(|| parse_nested::<String>(value.get())).flatten();
    text.map_or_else(|| canonical(value.get()), Cow::Owned)
}

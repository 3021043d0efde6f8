//! One spelling for JSON that is kept as text.

use std::borrow::Cow;

use serde_json::Value;

use super::parse_nested;

/// The JSON with sorted keys, no spacing and no needless escapes. That makes it readable and searchable, and the
/// same however the export was re-saved.
pub(crate) fn canonical(json: &str) -> Cow<'_, str> {
    let Some(mut value) = parse_nested::<Value>(json) else { return Cow::Borrowed(json) };
    value.sort_all_objects();
    value.to_string().into()
}

//! Takes a tree of objects apart in one pass, however deep it is.

/// An object of a tree, with an empty list where its children were.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Unnested {
    /// The index of the object that held it.
    pub parent: Option<usize>,
    pub json: String,
}

/// Lists the objects in the array `json` and in their `key` arrays, each after its parent. `json` must be valid.
pub(crate) fn unnest(json: &str, key: &str) -> Vec<Unnested> {
    let bytes = json.as_bytes();
    let mut objects: Vec<Unnested> = Vec::new();
    // The innermost open object, and whether the walk is in its list of children rather than among its members.
    let (mut open, mut in_list): (Option<usize>, bool) = (None, true);
    // How deep the walk is in a value that is no part of the tree.
    let mut depth = 0_usize;
    let (mut copied, mut last_string) = (0, "");
    let mut at = json.find('[').filter(|at| json[..*at].trim_start().is_empty()).map_or(json.len(), |at| at + 1);
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match (byte, open) {
            (b'"', _) => {
                let mut quotes = memchr::memchr_iter(b'"', &bytes[at..]).map(|found| at + found);
                let Some(end) = quotes.find(|&quote| !super::is_escaped(bytes, quote)) else { break };
                (last_string, at) = (&json[at..end], end + 1);
            }
            (b'{', parent) if depth == 0 && in_list => {
                (open, in_list, copied) = (Some(objects.len()), false, at - 1);
                objects.push(Unnested { parent, json: String::new() });
            }
            (b'[', Some(object)) if depth == 0 && !in_list && last_string == key => {
                // The children usually come last, so only the closing brackets are still to come.
                objects[object].json.reserve(at - copied + 8);
                objects[object].json.push_str(&json[copied..at]);
                in_list = true;
            }
            (b'{' | b'[', _) => depth += 1,
            (b'}' | b']', _) if depth > 0 => depth -= 1,
            (b']', _) => (in_list, copied) = (false, at - 1),
            (b'}', Some(object)) => {
                objects[object].json.push_str(&json[copied..at]);
                (open, in_list) = (objects[object].parent, true);
            }
            _ => {}
        }
    }
    objects
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_on_both_sides_of_the_children_stay_with_their_object() {
        let tree = r#"[{"a":"c\\","c":[{"c":null,"x":[{"c":[{}]}]},7,[{}],{"t":"\"c\":["}],"z":"c"},{"c":[]}]"#;
        let found: Vec<_> = unnest(tree, "c").into_iter().map(|object| (object.parent, object.json)).collect();
        let expected = [
            (None, r#"{"a":"c\\","c":[],"z":"c"}"#),
            (Some(0), r#"{"c":null,"x":[{"c":[{}]}]}"#),
            (Some(0), r#"{"t":"\"c\":["}"#),
            (None, r#"{"c":[]}"#),
        ];
        assert_eq!(found, expected.map(|(parent, json)| (parent, json.to_owned())));
    }
}

//! Reads a query. Nothing that a person types is a syntax error.

use super::fold::Folder;
use super::term::Term;
use crate::StoreError;

/// Each term costs a pass over the text.
const MAX_TERMS: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Query {
    pub required: Vec<Term>,
    pub excluded: Vec<Term>,
}

impl Query {
    pub fn parse(text: &str) -> Result<Query, StoreError> {
        // Folding first also straightens the quotes that phones and word processors curl.
        let folded = String::from_utf8_lossy(Folder::default().fold(text.as_bytes())).into_owned();
        let (mut query, mut rest) = (Query::default(), folded.trim_start());
        while !rest.is_empty() {
            // A lone dash is a word, and so is an option such as `--force`.
            let negated = rest.strip_prefix('-').filter(|after| !after.is_empty() && !after.starts_with([' ', '-']));
            let (text, after) = split_term(negated.unwrap_or(rest));
            let terms = if negated.is_some() { &mut query.excluded } else { &mut query.required };
            terms.extend(Term::new(text).filter(|term| !terms.contains(term)));
            if terms.len() > MAX_TERMS {
                return Err(StoreError::Invalid(format!(
                    "the query has over {MAX_TERMS} words; put long text in quotes"
                )));
            }
            rest = after.trim_start();
        }
        Ok(query)
    }

    pub fn is_empty(&self) -> bool {
        self.required.is_empty() && self.excluded.is_empty()
    }
}

/// Splits off a quoted phrase or a word.
fn split_term(text: &str) -> (&str, &str) {
    if let Some(phrase) = text.strip_prefix('"').and_then(|inside| inside.split_once('"')) {
        return phrase;
    }
    let (word, after) = text.split_once(' ').unwrap_or((text, ""));
    // Quotes inside a word are part of it, as in `get("id")`. One left over at its edge is a slip.
    let is_stray = word.len() > 1 && word.matches('"').count() == 1;
    (if is_stray { word.trim_matches('"') } else { word }, after)
}

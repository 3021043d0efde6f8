//! Colours comments, strings, numbers, keywords and calls, in one pass and without a grammar.
//!
//! Code in chats is mostly fragments, on which grammars go wrong, and they take longer than all the rest of an export.

struct Language {
    /// What follows a code fence, in lower case.
    names: &'static str,
    /// The start and the end of each kind of comment.
    comments: &'static [(&'static str, &'static str)],
    /// Longer quotes come first. Only `"` and `'` end with their line.
    quotes: &'static [&'static str],
    keywords: &'static str,
}

const SLASHES: &[(&str, &str)] = &[("//", "\n"), ("/*", "*/")];
const HASH: &[(&str, &str)] = &[("#", "\n")];
const QUOTES: &[&str] = &["\"", "'"];

const LANGUAGES: &[Language] = &[
    Language {
        names: "python py python3",
        comments: HASH,
        quotes: &["\"\"\"", "'''", "\"", "'"],
        keywords: "False None True and as assert async await break case class continue def del elif else except finally \
                   for from global if import in is lambda match nonlocal not or pass raise return self try while with yield",
    },
    Language {
        names: "javascript js jsx mjs typescript ts tsx react json jsonc jsonl json5",
        comments: SLASHES,
        quotes: &["\"", "'", "`"],
        keywords: "as async await break case catch class const continue default delete do else enum export extends false \
                   finally for from function if implements import in instanceof interface let new null of private public \
                   readonly return static super switch this throw true try type typeof undefined var void while yield",
    },
    Language {
        names: "rust rs",
        comments: SLASHES,
        quotes: &["\""],
        keywords: "Self as async await break const continue crate dyn else enum extern false fn for if impl in let loop \
                   match mod move mut pub ref return self static struct super trait true type unsafe use where while",
    },
    Language {
        names: "go golang",
        comments: SLASHES,
        quotes: &["\"", "'", "`"],
        keywords: "break case chan const continue default defer else false for func go goto if import interface map nil \
                   package range return select struct switch true type var",
    },
    Language {
        names: "c h cpp c++ cc hpp objc objective-c cs csharp c# java kotlin kt scala swift dart php groovy solidity glsl",
        comments: SLASHES,
        quotes: &["\"\"\"", "\"", "'"],
        keywords: "abstract async auto await bool boolean break case catch char class const continue def default define \
                   delete do double else enum extends extern false final finally float for foreach fun func function guard \
                   if implements import in include int interface let long namespace new nil null nullptr override package \
                   private protected public return self short sizeof static struct super switch template this throw throws \
                   true try typedef typename unsigned using val var virtual void when while",
    },
    Language {
        names: "sh bash zsh shell console fish powershell ps1 dockerfile makefile make",
        comments: HASH,
        quotes: QUOTES,
        keywords: "CMD COPY ENTRYPOINT ENV EXPOSE FROM RUN WORKDIR case cd do done echo elif else esac exit export fi for \
                   foreach function if in local param return set source sudo then until while",
    },
    Language {
        names: "ruby rb perl r julia elixir",
        comments: HASH,
        quotes: QUOTES,
        keywords: "FALSE NULL TRUE begin class def defmodule do else elseif elsif end false for function if in library \
                   module my nil require rescue return self sub true unless use using when while yield",
    },
    Language {
        names: "sql mysql postgresql postgres sqlite plsql tsql",
        comments: &[("--", "\n"), ("/*", "*/")],
        quotes: QUOTES,
        keywords: "all alter and as asc between by case create default delete desc distinct drop else end exists foreign \
                   from group having in index inner insert into is join key left like limit not null on or order outer over \
                   primary references right select set table then union update values view when where with",
    },
    Language {
        names: "lua haskell hs elm",
        comments: &[("--", "\n")],
        quotes: &["\""],
        keywords: "and case data do else elseif end false for function if import in let local module nil not of or return \
                   then true type where while",
    },
    Language {
        names: "yaml yml toml ini conf nginx hcl terraform",
        comments: HASH,
        quotes: QUOTES,
        keywords: "false null true",
    },
    Language {
        names: "css scss less",
        comments: &[("/*", "*/")],
        quotes: QUOTES,
        keywords: "import important keyframes media",
    },
    Language { names: "html xml svg vue svelte", comments: &[("<!--", "-->")], quotes: &["\""], keywords: "" },
];

/// Cuts code into pieces, each with its class if it has one. Code in an unknown language is one piece.
pub(super) fn highlight<'a>(code: &'a str, language: &str) -> Vec<(Option<&'static str>, &'a str)> {
    let is_named = |known: &&Language| known.names.split(' ').any(|name| name.eq_ignore_ascii_case(language));
    let Some(language) = LANGUAGES.iter().find(is_named) else { return vec![(None, code)] };
    let keywords = Vec::from_iter(language.keywords.split(' '));
    let (mut pieces, mut plain_from, mut at) = (Vec::new(), 0, 0);
    while at < code.len() {
        let (class, len) = language.token(&code[..at], &code[at..], &keywords);
        if class.is_some() {
            pieces.extend([(None, &code[plain_from..at]), (class, &code[at..at + len])]);
            plain_from = at + len;
        }
        at += len;
    }
    pieces.push((None, &code[plain_from..]));
    pieces
}

impl Language {
    /// The class and the length of what `rest` starts with.
    fn token(&self, before: &str, rest: &str, keywords: &[&str]) -> (Option<&'static str>, usize) {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let word = &rest[..rest.find(|c| !is_word(c)).unwrap_or(rest.len())];
        if !word.is_empty() {
            let is_keyword = match self.names {
                _ if self.keywords.is_empty() => before.ends_with('<') || before.ends_with("</"),
                names if names.starts_with("sql") => keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(word)),
                _ => keywords.binary_search(&word).is_ok() && !before.ends_with('.'),
            };
            let class = match word.starts_with(|c: char| c.is_ascii_digit()) {
                true => Some("number"),
                false if is_keyword => Some("keyword"),
                false => rest[word.len()..].starts_with('(').then_some("call"),
            };
            return (class, word.len());
        }
        // No comment starts in `$#` or a URL, and no string at the apostrophe after a word.
        let follows_word = before.ends_with(|c| is_word(c) || "${:".contains(c));
        let is_comment = |start: &str| rest.starts_with(start) && !(follows_word && start != "/*");
        if let Some((start, end)) = self.comments.iter().find(|(start, _)| is_comment(start)) {
            let len = rest[start.len()..].find(end).map(|at| start.len() + at + end.trim().len());
            return (Some("comment"), len.unwrap_or(rest.len()));
        }
        let is_apostrophe =
            rest.starts_with('\'') && before.chars().rev().take(3).filter(|c| c.is_alphabetic()).count() == 3;
        match self.quotes.iter().find(|quote| !is_apostrophe && rest.starts_with(**quote)) {
            Some(quote) => (Some("string"), string_len(rest, quote)),
            None => (None, rest.ceil_char_boundary(1)),
        }
    }
}

fn string_len(text: &str, quote: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), quote.len());
    while at < bytes.len() {
        match bytes[at] {
            b'\n' if QUOTES.contains(&quote) => return at,
            _ if bytes[at..].starts_with(quote.as_bytes()) => return at + quote.len(),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keywords_are_in_order_for_searching() {
        assert!(LANGUAGES.iter().all(|language| language.keywords.split(' ').is_sorted()));
    }

    #[test]
    fn the_pieces_of_any_code_add_up_to_it() {
        let snippets =
            ["\"", "'", "'''", "`", "\\", "é", "\n", "#", "//", "/*", "*/", "--", "<!--", "if", "f(", "1", " "];
        let mut rng = fastrand::Rng::with_seed(1);
        for language in LANGUAGES.iter().cycle().take(5000) {
            let code = String::from_iter((0..rng.usize(..12)).map(|_| snippets[rng.usize(..snippets.len())]));
            let pieces = highlight(&code, language.names.split(' ').next().unwrap());
            assert_eq!(String::from_iter(pieces.iter().map(|piece| piece.1)), code);
        }
    }
}

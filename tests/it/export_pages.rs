//! What is on a Markdown or an HTML page.

use chatmill::Existing;
use html5gum::{Token, Tokenizer};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};
use serde_json::{Value, json};
use yaml_rust2::YamlLoader;

use crate::support::exports::{assistant, chat, message, tree, user};
use crate::support::outputs::convert;
use crate::support::{Scratch, awkward};

fn page(answer: &str, target: &str) -> String {
    convert(&json!([chat("a", &[assistant(answer), user("next")])]), target).0
}

fn branched() -> Value {
    let nodes = [
        ("q", "root", user("question")),
        ("t", "q", message("assistant", json!({"content_type": "thoughts", "thoughts": [{"content": "hmm"}]}))),
        ("a", "t", assistant("kept")),
        ("b", "q", assistant("other")),
        ("c", "b", user("one way")),
        ("d", "b", user("or another")),
    ];
    json!([tree("a", &nodes, "a")])
}

#[test]
fn a_note_has_front_matter_and_folds_what_is_not_in_the_transcript() {
    let expected = "\
---\ntitle: \"Title a\"\nsource: \"chatgpt\"\nsource_id: \"a\"\ncreated: 2025-06-15T15:06:40Z\nupdated: 2025-06-15T15:06:42Z\n---\n
# Title a\n
## User\n\n*1 · 2025-06-15 15:06 UTC*\n\nquestion\n
## Assistant\n\n*2 · 2025-06-15 15:06 UTC*\n\n> [!note]- Reasoning\n>\n> hmm\n\nkept\n
## Other branches\n
> [!note]- Branch 1, from message 2\n>\n> ### Assistant\n>\n> *2 · 2025-06-15 15:06 UTC*\n>\n> other\n>
> ### User\n>\n> *3 · 2025-06-15 15:06 UTC*\n>\n> one way\n
> [!note]- Branch 2, from message 3 of branch 1\n>\n> ### User\n>\n> *3 · 2025-06-15 15:06 UTC*\n>\n> or another\n";
    assert_eq!(convert(&branched(), "markdown").0, expected);
}

#[test]
fn a_note_changes_only_what_obsidian_would_misread() {
    let same =
        "**a** `<b>` 1 < 2, $5-$10, \\[1\\] [[1]](https://example.com) <https://example.com>\n\n```\n<i> \\(x\\)\n```";
    for (text, expected) in [
        (same, same),
        ("Vec<T> [[note]] %%x", "Vec\\<T> \\[\\[note]] \\%\\%x"),
        ("![cat](https://example.com/a.png)", "[Image: cat](https://example.com/a.png)"),
        ("so \\( x^2 \\):\n\\[\na\n=\nb \\\\[2pt]\n\\]", "so $x^2$:\n$$a = b \\\\[2pt]$$"),
        ("````py\ncut off", "````py\ncut off\n````"),
    ] {
        let page = page(text, "markdown");
        assert!(page.contains(&format!("\n\n{expected}\n\n## User")), "{page}");
    }
}

#[test]
fn any_note_has_its_title_in_yaml_keeps_its_turns_apart_and_fetches_nothing() {
    let scratch = Scratch::with(&awkward::export(6, 600));
    let (files, _) = scratch.export_folder("markdown", Existing::Refuse);
    let mut found = Vec::new();
    for note in files.iter().filter(|(name, _)| name.ends_with(".md")).map(|(_, note)| str::from_utf8(note).unwrap()) {
        let (yaml, body) = note.split_once("\n---\n").unwrap();
        let yaml = &YamlLoader::load_from_str(yaml).unwrap()[0];
        let mut turns = 0;
        for (event, range) in Parser::new_ext(body, Options::ENABLE_TABLES | Options::ENABLE_MATH).into_offset_iter() {
            match event {
                Event::Html(_) | Event::Start(Tag::Image { .. }) => panic!("{event:?} in {note:?}"),
                Event::InlineHtml(tag) => assert_eq!(&*tag, "<br>", "{note:?}"),
                Event::Start(Tag::Heading { level: HeadingLevel::H2, .. }) => {
                    turns += usize::from(["## User\n", "## Assistant\n"].contains(&&body[range]));
                }
                _ => {}
            }
        }
        found.push(format!("{}|{}|{turns}", yaml["source_id"].as_str().unwrap(), yaml["title"].as_str().unwrap()));
    }
    let mut expected =
        scratch.query("SELECT source_id, title, count(*) FROM chats JOIN transcript ON chat_id = id GROUP BY id");
    found.sort();
    expected.sort();
    assert_eq!(found.len(), expected.len());
    found.iter().zip(expected).for_each(|(found, expected)| assert_eq!(*found, expected));
}

#[test]
fn html_has_code_tables_maths_and_collapsed_branches() {
    for (text, expected) in [
        (
            "```python\nif f(1): # c\n```",
            r#"<span class="keyword">if</span> <span class="call">f</span>(<span class="number">1</span>): <span class="comment"># c</span>"#,
        ),
        ("|a|\n|-:|\n|b<br>c|", r#"<td class="right">b<br>c</td>"#),
        ("\\(x^2\\)", "<math><msup><mi>x</mi><mn>2</mn></msup></math>"),
        ("$$\\frac12$$", "<math display=\"block\"><mfrac>"),
        ("$\\boxed{1}$", "<p><math>"),
        ("$\\substack{i\\\\j}$", "<p><math>"),
        (
            "$a<b \\lt c \\ltimes d$",
            "<mo>&lt;</mo><mi>b</mi><mo>&lt;</mo><mi>c</mi><mo lspace=\"0.2222em\" rspace=\"0.2222em\">⋉",
        ),
        ("$\\operatorname{<b>}$", ">&lt;b></mo>"),
        ("$\\textcolor{red}{x}$", "<p><math>"),
        ("$\\unknown$", "<code>$\\unknown$</code>"),
        ("$5-$10", "<p>$5-$10</p>"),
        ("<b>bold</b>", "<p>&lt;b&gt;bold&lt;/b&gt;</p>"),
        ("![dot](data:image/png;base64,AAAA)", r#"<img src="data:image/png;base64,AAAA" alt="dot">"#),
    ] {
        let page = page(text, "html");
        assert!(page.contains(expected), "{}", page.split("<main>").last().unwrap());
    }
    let page = convert(&branched(), "html").0;
    let places = ["question", "<details class=\"branch\">", "or another", "<summary>Reasoning", "hmm", "kept"];
    assert!(places.map(|text| page.find(text).unwrap()).is_sorted());
}

/// Checks that the tags nest, and that none of them can run or fetch anything. Returns the page's text.
fn check_inert(page: &str) -> String {
    let tags = "a article b bdi blockquote br code del details div em h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre \
                section semantics span strong summary table td th tr ul";
    let body = &page[page.find("<main>").unwrap()..page.rfind("</body>").unwrap()];
    let (mut open, mut text) = (Vec::<String>::new(), String::new());
    let string = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
    for token in Tokenizer::new(body).flatten() {
        match token {
            Token::StartTag(tag) => {
                let name = string(&tag.name);
                let is_maths = name == "math" || (name.starts_with('m') && open.iter().any(|above| above == "math"));
                assert!(is_maths || tags.split(' ').any(|known| known == name), "{name} in {body}");
                for (key, value) in tag.attributes.iter().map(|(key, value)| (string(key), string(value))) {
                    let is_safe = match &*key {
                        "href" => ["https://", "../index.html", "chats/"].iter().any(|start| value.starts_with(start)),
                        "class" | "dir" | "rel" | "start" | "title" => true,
                        _ => is_maths && !key.starts_with("on") && !value.contains("url("),
                    };
                    assert!(is_safe, "{key}={value} in {body}");
                }
                open.extend((!tag.self_closing && !["br", "hr"].contains(&&*name)).then_some(name));
            }
            Token::EndTag(tag) => assert_eq!(open.pop(), Some(string(&tag.name)), "{body}"),
            Token::String(piece) => text.push_str(&string(&piece)),
            Token::Error(_) => {}
            token => panic!("{token:?} in {body}"),
        }
    }
    assert_eq!(open, [""; 0]);
    text
}

#[test]
fn any_site_is_inert_and_shows_its_titles_as_they_are() {
    let scratch = Scratch::with(&awkward::export(7, 600));
    let (files, _) = scratch.export_folder("html", Existing::Refuse);
    let pages = files.iter().filter(|(name, _)| name.starts_with("chats/"));
    assert_eq!(
        pages.map(|(_, page)| check_inert(str::from_utf8(page).unwrap())).filter(|text| text.contains('x')).count(),
        600
    );
    let index = check_inert(&scratch.read("html/index.html"));
    for title in scratch.query("SELECT title FROM chats") {
        assert!(index.contains(&title.replace("\r\n", "\n").replace('\r', "\n")), "{title:?}");
    }
}

#[test]
fn any_maths_is_inert_however_deep() {
    let pieces = [
        "\\text{",
        "\\operatorname{",
        "\\boxed{",
        "\\boxed",
        "\\substack{",
        "\\textcolor{",
        "\\color{",
        "\\mathrm{",
        "\\tag{",
        "\\hspace{",
        "\\label{",
        "\\frac",
        "\\sqrt",
        "\\left",
        "\\right",
        "\\not",
        "\\big",
        "\\begin{align}",
        "\\end{align}",
        "\\begin{array}{",
        "\\\\",
        "{",
        "}",
        "}",
        "}",
        "<",
        ">",
        "&",
        "\"",
        "'",
        "^",
        "_",
        "<b>",
        "x",
        "1",
        "(",
        "é",
        " ",
    ];
    let mut rng = fastrand::Rng::with_seed(8);
    let mut formula = || String::from_iter((0..rng.usize(1..6)).map(|_| pieces[rng.usize(..pieces.len())]));
    let mut formulas = Vec::from_iter((0..20_000).map(|_| formula()));
    for command in pieces.iter().filter(|piece| piece.ends_with('{')) {
        formulas.extend(["<", "\\lt ", "\\textless ", "\"><"].map(|start| format!("x{command}{start}script>}}")));
    }
    for depth in [50, 130, 199, 399, 20_000] {
        formulas
            .extend(pieces.map(|piece| piece.repeat(depth) + "x" + &"}".repeat(depth * piece.matches('{').count())));
    }
    let page = page(&String::from_iter(formulas.iter().map(|formula| format!("$${formula}$$\n\n"))), "html");
    assert!(page.matches("<math").count() > 1000);
    page.split("<p>").skip(1).filter(|piece| piece.starts_with("<math")).for_each(|piece| {
        check_inert(&format!("<main>{}</main></body>", piece.split("</p>").next().unwrap()));
    });
}

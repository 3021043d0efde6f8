//! Searching and organising.

use chatmill::{ChatId, Edit, Filter, Hit, Order, Page, PartKind, Role, Search};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::exports::*;

fn untitled(id: &str, messages: &[Value]) -> Value {
    with(chat(id, messages), json!({"title": null}))
}

/// A chat for each text, whose ID is its place from 1.
fn store_of(texts: &[&str]) -> Scratch {
    Scratch::with(&Value::from_iter(texts.iter().enumerate().map(|(n, text)| untitled(&n.to_string(), &[user(text)]))))
}

fn query(text: &str) -> Search {
    Search { query: text.to_owned(), ..Search::default() }
}

fn hits(scratch: &Scratch, search: &Search) -> Vec<Hit> {
    scratch.store.search(search, Page::ALL).unwrap().hits
}

fn ranked(scratch: &Scratch, search: &Search) -> Vec<i64> {
    hits(scratch, search).iter().map(|hit| hit.chat_id.0).collect()
}

fn found(scratch: &Scratch, search: &Search) -> Vec<i64> {
    let mut ids = ranked(scratch, search);
    ids.sort_unstable();
    ids
}

#[test]
fn nothing_typed_is_a_syntax_error_and_spelling_differences_do_not_matter() {
    let scratch = store_of(&[
        "Use C++ and foo(bar) at 50% with --force, get(\"id\")",
        "Crème bru\u{302}le\u{301}e in der Straße, don’t",
        "parse_httpRequest is\r\n  slow",
        "京都の紅葉がきれい",
        "한국어 かき",
    ]);
    let cases: [(&str, &[i64]); 26] = [
        ("c++", &[1]),
        ("foo(bar) 50%", &[1]),
        ("--force", &[1]),
        ("get(\"id\")", &[1]),
        ("\"foo", &[1]),
        ("bar\"", &[1]),
        ("\"", &[1]),
        ("-", &[1]),
        ("", &[]),
        ("\"\" * OR (", &[]),
        ("CREME brûlée", &[2]),
        ("cre\u{300}me strasse don't", &[2]),
        ("httpreq", &[3]),
        ("\"is slow\"", &[3]),
        ("“request is”", &[3]),
        ("\"slow is\"", &[]),
        ("slow parse", &[3]),
        ("slow 京都", &[]),
        ("都", &[4]),
        ("紅葉", &[4]),
        ("か\u{3099}", &[4]),
        ("か", &[5]),
        ("국", &[5]),
        ("하", &[]),
        ("s -slow -\"c++ and\"", &[2]),
        ("-e", &[4, 5]),
    ];
    for (text, expected) in cases {
        assert_eq!(found(&scratch, &query(text)), expected, "{text}");
    }
    let typed = |args: &[&str]| {
        Vec::from_iter(scratch.run_json(args).as_array().unwrap().iter().map(|hit| hit["chat_id"].clone()))
    };
    assert_eq!(typed(&["--store", "home/chats.db", "search", "s", "-slow", "-n", "5", "-nothing", "-foo"]), [2]);
    assert_eq!(typed(&["search", "--force", "-n1"]), [1]);
}

#[test]
fn titles_whole_words_repeats_and_rare_terms_rank_higher() {
    let scratch = store_of(&[
        "category one two",
        "cat one two",
        "cat cat two",
        "cat one two and a great many other words besides",
    ]);
    scratch.import(&with(chat("titled", &[user("none of it")]), json!({"title": "My cat"})));
    assert_eq!(ranked(&scratch, &query("cat")), [5, 3, 2, 4, 1]);
    assert_eq!(ranked(&scratch, &Search { order: Order::Date, ..query("cat") }), [5, 4, 3, 2, 1]);
    let page = scratch.store.search(&query("cat"), Page { offset: 1, limit: 2 }).unwrap();
    assert_eq!((page.total, page.hits.iter().map(|hit| hit.chat_id.0).collect::<Vec<_>>()), (5, vec![3, 2]));

    let scratch = store_of(&["rarest rarest common", "rarest common common", "common", "common", "common"]);
    assert_eq!(ranked(&scratch, &query("common rarest")), [1, 2]);
}

#[test]
fn a_hit_shows_the_best_message_with_its_terms_marked() {
    let long = format!("{}The CAFE\u{301}\nserves ﬁne tea. {}", "İstanbul words ".repeat(30), "more words ".repeat(30));
    let scratch = Scratch::with(&chat("c", &[user("cafeteria"), says("tool", "cafe"), assistant(&long)]));
    let hit = hits(&scratch, &query("café fine")).remove(0);
    let marked: Vec<&str> = hit.highlights.iter().map(|(start, end)| &hit.snippet[*start..*end]).collect();
    assert_eq!((hit.position, hit.role, marked), (Some(1), Some(Role::Assistant), vec!["CAFE\u{301}", "ﬁne"]));
    assert!(
        hit.snippet.starts_with("…") && hit.snippet.ends_with("…") && hit.snippet.contains("The CAFE\u{301} serves")
    );
    assert!(scratch.run(&["search", "tea", "serves"]).1.contains("«serves» ﬁne «tea»"));
    assert_eq!(scratch.run_json(&["search", "-absent title"])[0]["snippet"], "Title c");
}

#[test]
fn everywhere_adds_branches_collapsed_parts_and_earlier_states() {
    let state = |reply: &str| {
        let nodes = [
            ("q", "root", user("ask")),
            ("b", "q", assistant("abandoned")),
            ("t", "q", says("tool", "traffic")),
            ("a", "t", assistant(reply)),
        ];
        tree("c", &nodes, "a")
    };
    let scratch = Scratch::with(&state("former"));
    scratch.import(&state("latter"));
    scratch.import_paths(&[crate::support::fixture("sources/claude")]).unwrap();
    let everywhere = |text: &str| Search { everywhere: true, ..query(text) };
    for text in ["abandoned", "traffic", "former", "former latter"] {
        assert_eq!((found(&scratch, &query(text)), found(&scratch, &everywhere(text))), (vec![], vec![1]), "{text}");
    }
    assert_eq!(
        (found(&scratch, &query("ask -former")), found(&scratch, &everywhere("ask -former"))),
        (vec![1], vec![])
    );
    assert!(hits(&scratch, &everywhere("former"))[0].revision.is_some());
    let kind = |text: &str| hits(&scratch, &query(text))[0].kind;
    assert_eq!(
        [kind("jacket"), kind("santis"), kind("route.txt")],
        [PartKind::Artifact, PartKind::Attachment, PartKind::Attachment].map(Some)
    );
    let by = |role| Search { filter: Filter { role: Some(role), ..Filter::default() }, ..query("latter") };
    assert_eq!((found(&scratch, &by(Role::User)), found(&scratch, &by(Role::Assistant))), (vec![], vec![1]));
}

#[test]
fn edits_survive_imports_and_serve_search_and_filters() {
    let scratch = Scratch::with(&json!([
        with(simple("a"), json!({"gizmo_id": "g-p-1"})),
        with(simple("b"), json!({"gizmo_id": "g-p-1", "is_starred": true})),
        simple("c")
    ]));
    scratch.run_json(&[
        "edit",
        "1",
        "--title",
        "Zymurgy",
        "--tag",
        "#Beer,notes",
        "--star",
        "--project-name",
        "Brewing",
    ]);
    scratch.run_json(&["edit", "2", "--unstar"]);
    scratch.import(&with(
        chat("a", &[user("question a"), assistant("answer a"), user("more")]),
        json!({"title": "New", "gizmo_id": "g-p-1"}),
    ));
    assert_eq!(scratch.query("SELECT title, starred FROM chats"), ["Zymurgy|1", "Title b|0", "Title c|0"]);
    assert_eq!(found(&scratch, &query("zymurgy more")), [1]);
    let count = |args: &[&str]| scratch.run_json(&[&["search", "answer"], args].concat()).as_array().unwrap().len();
    assert_eq!(
        [
            count(&[]),
            count(&["--project", "brewing"]),
            count(&["--tag", "beer", "--tag", "notes"]),
            count(&["--starred"])
        ],
        [3, 2, 1, 1]
    );

    let undo = Edit { title: Some(String::new()), remove_tags: vec!["beer".into()], ..Edit::default() };
    let chat = scratch.store.edit(ChatId(1), &undo).unwrap();
    assert_eq!((chat.title.as_deref(), &chat.tags[..]), (Some("New"), &["notes".to_owned()][..]));
    assert_eq!(scratch.run(&["edit", "3", "--title", "Lost", "--project-name", "None"]).0, 1);
    assert_eq!((scratch.run(&["edit", "3"]).0, found(&scratch, &query("lost"))), (2, vec![]));
}

/// Pieces of text, each with what it should fold to.
const PIECES: [(&str, &str); 14] = [
    ("ab", "ab"),
    ("AB", "ab"),
    ("c", "c"),
    ("é", "e"),
    ("E\u{301}", "e"),
    ("ß", "ss"),
    ("Straw", "straw"),
    ("berry", "berry"),
    ("漢", "漢"),
    ("字", "字"),
    ("+", "+"),
    (" ", " "),
    ("\n ", " "),
    (" ", " "),
];

fn any_text(rng: &mut Rng, most: usize) -> (String, String) {
    let (text, folded): (String, String) = (0..rng.usize(1..most)).map(|_| PIECES[rng.usize(..PIECES.len())]).unzip();
    (text, folded.split_whitespace().collect::<Vec<_>>().join(" "))
}

#[test]
fn results_equal_a_naive_scan() {
    let mut rng = Rng::with_seed(1);
    // Enough chats for several threads, and for counting to stop early.
    let mut texts = Vec::new();
    let chats = Value::from_iter((0..2200).map(|n| {
        let [title, prompt, hidden, answer] =
            [4, 8, 12, if n % 9 == 0 { 400 } else { 30 }].map(|most| any_text(&mut rng, most));
        let messages = [user(&format!(".{}", prompt.0)), says("tool", &hidden.0), assistant(&answer.0)];
        texts.push([title.1, prompt.1, answer.1, hidden.1]);
        with(chat(&n.to_string(), &messages), json!({"title": title.0}))
    }));
    let scratch = Scratch::with(&chats);
    let mut matched = 0;
    for _ in 0..60 {
        let terms = (0..rng.usize(1..4)).map(|_| (any_text(&mut rng, 6), rng.u8(..4) == 0));
        let terms: Vec<_> = terms.filter(|((_, folded), _)| !folded.is_empty()).collect();
        let text: String = terms
            .iter()
            .map(|((text, _), excluded)| format!("{}\"{text}\" ", if *excluded { "-" } else { "" }))
            .collect();
        let search = Search {
            everywhere: rng.bool(),
            order: if rng.bool() { Order::Date } else { Order::Relevance },
            ..query(&text)
        };
        let has = |texts: &[String; 4], term: &str| {
            texts[..if search.everywhere { 4 } else { 3 }].iter().any(|text| text.contains(term))
        };
        let matches = |texts: &[String; 4]| {
            !terms.is_empty() && terms.iter().all(|((_, term), excluded)| has(texts, term) != *excluded)
        };
        let expected: Vec<i64> = (1..).zip(&texts).filter(|(_, texts)| matches(texts)).map(|(id, _)| id).collect();
        assert_eq!(found(&scratch, &search), expected, "{search:?}");
        matched += usize::from(!expected.is_empty());
    }
    assert!(matched > 40);
}

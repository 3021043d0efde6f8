//! Seeded chats whose text and shape are as awkward as a real user's can be.

use fastrand::Rng;
use serde_json::{Value, json};

use super::exports::{message, says, tree, with};

const SNIPPETS: &[&str] = &[
    "word",
    " ",
    "\n",
    "\n\n",
    "\r\n",
    "\t",
    "\"",
    "'",
    ",",
    ";",
    "=1+1",
    "+",
    "-",
    "@",
    "\\",
    "/",
    "..",
    ":",
    "*",
    "?",
    "|",
    "#",
    "[",
    "]",
    "<",
    ">",
    "&",
    "`",
    "```",
    "$",
    "é",
    "e\u{301}",
    "É",
    "中文",
    "🙂",
    "\u{1b}[31m",
    "\u{9b}",
    "\u{202e}",
    "\u{2028}",
    "CON",
    "nul",
    ".",
    "---",
    "<script>",
    "</details>",
    "%41",
    "<img src=x onerror=alert(1)>",
    "![a](https://example.com/a.png)",
    "[a](javascript:alert(1))",
    "![a][b]",
    "\n\n[b]: https://example.com/b.png\n",
    "\n```\n",
    "~~~",
    "\n> ",
    "\n- ",
    "\n    ",
    "<!--",
    "<br>",
    "<div>",
    "\\(",
    "\\)",
    "\\[",
    "\\]",
    "$$",
    "\\text{",
    "}",
    "\r",
    "\n|a|b|\n|-|-|\n",
];

/// Text with at least one letter in it.
pub fn text(rng: &mut Rng) -> String {
    let mut pieces: Vec<&str> = (0..rng.usize(..8)).map(|_| SNIPPETS[rng.usize(..SNIPPETS.len())]).collect();
    pieces.insert(rng.usize(..=pieces.len()), "x");
    pieces.concat()
}

/// A ChatGPT export of chats with branches, models and reasoning, whose roles need not alternate.
pub fn export(seed: u64, chats: usize) -> Value {
    let mut rng = Rng::with_seed(seed);
    (0..chats).map(|number| chat(&mut rng, &format!("c{number}"))).collect()
}

fn chat(rng: &mut Rng, id: &str) -> Value {
    let (mut nodes, mut turns) = (Vec::<(String, String, Value)>::new(), vec!["root".to_owned()]);
    for number in 0..rng.usize(1..9) {
        let mut parent = turns[if rng.u8(..4) == 0 { rng.usize(..turns.len()) } else { turns.len() - 1 }].clone();
        let role = if rng.bool() { "user" } else { "assistant" };
        let mut turn = says(role, &text(rng));
        if role == "assistant" {
            turn = with(turn, json!({"metadata": {"model_slug": format!("model-{}", rng.u8(..3))}}));
            if rng.bool() {
                let thoughts = json!({"content_type": "thoughts", "thoughts": [{"content": text(rng)}]});
                let above = std::mem::replace(&mut parent, format!("r{number}"));
                nodes.push((parent.clone(), above, message("assistant", thoughts)));
            }
        }
        turns.push(format!("m{number}"));
        nodes.push((format!("m{number}"), parent, turn));
    }
    let nodes: Vec<(&str, &str, Value)> = nodes.iter().map(|(key, up, turn)| (&**key, &**up, turn.clone())).collect();
    let leaves: Vec<&str> = nodes.iter().map(|node| node.0).filter(|key| nodes.iter().all(|n| n.1 != *key)).collect();
    with(tree(id, &nodes, leaves[rng.usize(..leaves.len())]), json!({"title": text(rng)}))
}

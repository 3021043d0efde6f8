//! The ChatGPT reader. Most cases are faults that other importers have had.

use chatmill::{Filter, Page};
use serde_json::{Value, json};

use crate::support::exports::*;
use crate::support::{Scratch, warned};

fn one(messages: &[Value]) -> Scratch {
    Scratch::with(&json!([chat("c", messages)]))
}

fn annotated(message: Value, metadata: Value) -> Value {
    with(message, json!({"metadata": metadata}))
}

fn call(recipient: &str, input: Value) -> Value {
    with(assistant(&input.to_string()), json!({"recipient": recipient}))
}

fn answer(text: &str, metadata: Value) -> String {
    one(&[annotated(assistant(text), metadata)]).query("SELECT text FROM transcript").remove(0)
}

fn span(fields: &[&str]) -> String {
    format!("\u{e200}{}\u{e201}", fields.join("\u{e202}"))
}

#[test]
fn the_slim_dialect_needs_no_children_metadata_or_recipient() {
    let scratch = one(&[with(user("hi"), json!({"create_time": 1750000000.25})), assistant("hello")]);
    assert_eq!(
        scratch.query("SELECT position, role, text, created_at, model FROM transcript"),
        ["0|user|hi|1750000000250|NULL", "1|assistant|hello|1750000001000|NULL"]
    );
    assert_eq!(
        scratch.query("SELECT source, source_id, title, created_at, updated_at FROM chats"),
        ["chatgpt|c|Title c|1750000000000|1750000001000"]
    );
}

#[test]
fn odd_first_entries_are_counted_and_cost_no_chat() {
    let scratch = Scratch::new();
    let report = scratch
        .import(&json!([{"id": "x", "title": "No mapping"}, null, 7, {"id": "y", "mapping": null}, simple("a")]));
    assert_eq!((report.chats.added, report.chats.empty, report.chats.failed), (1, 2, 2));
    assert_eq!(report.failures.iter().map(|failure| failure.record).collect::<Vec<_>>(), [Some(2), Some(3)]);
}

#[test]
fn hidden_messages_are_context_and_their_children_stay_in_the_chat() {
    let profile =
        json!({"content_type": "user_editable_context", "user_profile": "Bakes", "user_instructions": "Be brief"});
    let scratch = one(&[
        annotated(says("system", ""), json!({"user_context_message_data": {"about_model_message": "Use metric"}})),
        message("user", profile),
        user("one"),
        says("system", "mid-chat note"),
        annotated(user("injected"), json!({"is_visually_hidden_from_conversation": true})),
        message("assistant", json!({"content_type": "model_editable_context", "model_set_context": "Likes rye"})),
        with(assistant("two"), json!({"weight": 0, "channel": "commentary"})),
    ]);
    assert_eq!(scratch.transcript(), ["user|one", "assistant|two"]);
    assert_eq!(scratch.parts("context"), ["Use metric", "Bakes\n\nBe brief", "mid-chat note", "injected", "Likes rye"]);
    assert_eq!(scratch.query("SELECT count(*) FROM parts WHERE NOT on_current_branch"), ["0"]);
}

#[test]
fn the_model_is_the_messages_else_the_chats_but_never_auto() {
    let messages = [user("q"), annotated(assistant("a"), json!({"model_slug": "o3"})), assistant("b")];
    for (default, expected) in [("gpt-4o", "gpt-4o"), ("auto", "NULL")] {
        let scratch = Scratch::with(&with(chat("c", &messages), json!({"default_model_slug": default})));
        assert_eq!(scratch.query("SELECT model FROM transcript"), ["NULL", "o3", expected]);
    }
}

#[test]
fn missing_times_fall_back_and_milliseconds_are_scaled() {
    let untimed = |text| with(user(text), json!({"create_time": null}));
    let scratch = Scratch::with(&json!([
        with(chat("a", &[untimed("q")]), json!({"create_time": null, "update_time": 1700000000})),
        with(simple("b"), json!({"create_time": null, "update_time": null, "title": null})),
        with(
            chat("c", &[with(user("q"), json!({"create_time": 1700000000123_u64}))]),
            json!({"create_time": "1700000000"})
        ),
        with(chat("d", &[untimed("q")]), json!({"create_time": null, "update_time": null})),
    ]));
    assert_eq!(
        scratch.query("SELECT created_at, updated_at FROM chats"),
        ["1700000000000|1700000000000", "1750000000000|1750000001000", "1700000000000|1700000000123", "NULL|NULL"]
    );
}

#[test]
fn current_node_chooses_the_branch_and_links_outrank_times() {
    let nodes = [
        ("a2", "q", with(assistant("second"), json!({"create_time": 5}))),
        ("q", "root", user("ask")),
        ("a1", "q", assistant("first")),
        ("a3", "q", assistant("third")),
    ];
    let scratch = Scratch::with(&tree("c", &nodes, "a2"));
    assert_eq!(scratch.transcript(), ["user|ask", "assistant|second"]);
    assert_eq!(scratch.query("SELECT text FROM parts WHERE NOT on_current_branch"), ["first", "third"]);
    for unusable in [json!(null), json!("gone")] {
        let scratch = Scratch::with(&with(tree("c", &nodes, ""), json!({"current_node": unusable})));
        assert_eq!(scratch.transcript(), ["user|ask", "assistant|third"]);
    }
}

#[test]
fn a_chain_of_40000_listed_deepest_first_imports() {
    let node = |n: usize| format!(r#""{n}":{{"parent":"{}","message":{}}}"#, n - 1, user(&n.to_string()));
    let nodes: Vec<String> = (1..=40_000).rev().map(node).collect();
    let scratch = Scratch::new();
    scratch
        .import_bytes(format!(r#"{{"id":"c","current_node":"40000","mapping":{{{},"0":{{}}}}}}"#, nodes.join(",")))
        .unwrap();
    assert_eq!(
        scratch.query("SELECT count(*), sum(text = CAST(position + 1 AS TEXT)) FROM transcript"),
        ["40000|40000"]
    );
}

#[test]
fn cycles_and_dangling_parents_lose_no_message() {
    let scratch = Scratch::new();
    let nodes = [("a", "b", user("one")), ("b", "a", assistant("two")), ("c", "absent", user("stray"))];
    let report = scratch.import(&tree("c", &nodes, "b"));
    assert_eq!((warned(&report, "parent_cycle"), warned(&report, "dangling_parent")), (1, 1));
    assert_eq!(scratch.transcript(), ["user|one", "assistant|two"]);
    assert_eq!(scratch.parts("text"), ["one", "two", "stray"]);
}

#[test]
fn lone_surrogates_and_nuls_cost_no_chat() {
    let export =
        with(chat("c", &[user("a\0b CUT \\ud83d 🙂")]), json!({"Title": "CUT"})).to_string().replace("CUT", "\\ud83d");
    let scratch = Scratch::new();
    assert_eq!(warned(&scratch.import_bytes(export).unwrap(), "lone_surrogate"), 1);
    assert_eq!(scratch.transcript(), ["user|a\0b \u{fffd} \\ud83d 🙂"]);
}

#[test]
fn no_field_of_any_type_costs_the_chat() {
    fn pointers(value: &Value, path: String, found: &mut Vec<String>) {
        let members = value.as_object().into_iter().flatten().map(|(key, member)| (key.clone(), member));
        let items = value.as_array().into_iter().flatten().enumerate().map(|(at, item)| (at.to_string(), item));
        for (step, inner) in members.chain(items) {
            found.push(format!("{path}/{step}"));
            pointers(inner, format!("{path}/{step}"), found);
        }
    }
    let metadata =
        json!({"attachments": [{"id": "f"}], "content_references": [{"items": [{"url": "u"}]}], "canvas": {}});
    let claude = claude_chat(
        "c",
        &[claude_message("m", "assistant", 0, json!([{"type": "tool_result", "content": [{"text": "r"}]}]))],
    );
    let mut records = Vec::new();
    for original in [chat("c", &[user("q"), annotated(assistant("a"), metadata)]), claude] {
        let mut paths = Vec::new();
        pointers(&original, String::new(), &mut paths);
        records.push(original.clone());
        for (path, odd) in paths.iter().flat_map(|path| {
            [json!(null), json!(1.5), json!("x"), json!([[]]), json!({"k": true})].map(|odd| (path, odd))
        }) {
            *records.push_mut(original.clone()).pointer_mut(path).unwrap() = odd;
        }
    }
    let report = Scratch::new().import(&json!(records));
    assert_eq!((report.chats.total(), &report.failures[..]), (records.len() as u64, &[][..]));
}

#[test]
fn uploads_merge_with_their_image_parts_and_survive_without_bytes() {
    let image = json!({"content_type": "image_asset_pointer", "asset_pointer": "file-service://file-one"});
    let files = json!([{"id": "file-one", "name": "loaf.png", "mime_type": "image/png"}, {"id": "file-two", "name": "a_b.csv"}]);
    let upload = message("user", json!({"content_type": "multimodal_text", "parts": [image, "Why flat?"]}));
    let scratch = Scratch::new();
    let report = scratch.import(&chat("c", &[annotated(upload, json!({"attachments": files}))]));
    assert_eq!(scratch.transcript(), ["user|**Image:** loaf.png\n\nWhy flat?\n\n**Attachment:** a_b.csv"]);
    assert_eq!((report.files.missing, warned(&report, "missing_attachments")), (2, 2));
}

#[test]
fn voice_turns_are_their_transcripts() {
    let audio = json!({"content_type": "audio_asset_pointer", "asset_pointer": "sediment://file_1", "format": "wav"});
    let live = json!({"content_type": "real_time_user_audio_video_asset_pointer", "audio_asset_pointer": audio});
    let parts = json!([{"content_type": "audio_transcription", "text": "Spoken words"}, live]);
    let scratch = one(&[message("user", json!({"content_type": "multimodal_text", "parts": parts}))]);
    assert_eq!(scratch.transcript(), ["user|Spoken words"]);
    assert_eq!(
        scratch.query("SELECT reference, media_type FROM parts WHERE kind = 'attachment'"),
        ["file_1|audio/wav"]
    );
}

#[test]
fn reasoning_tools_and_unknown_types_are_collapsed_but_tool_images_show() {
    let tool = |content| message("tool", content);
    let image = json!({"content_type": "image_asset_pointer", "asset_pointer": "sediment://file_9"});
    let chart = json!({"aggregate_result": {"messages": [{"image_url": "file-service://file-chart"}]}});
    let scratch = Scratch::new();
    let report = scratch.import(&chat(
        "c",
        &[
            message(
                "assistant",
                json!({"content_type": "thoughts", "thoughts": [{"summary": "Plan", "content": "Think"}]}),
            ),
            message("assistant", json!({"content_type": "reasoning_recap", "content": "Thought for 2s"})),
            with(
                message("assistant", json!({"content_type": "code", "text": "plot()"})),
                json!({"recipient": "python"}),
            ),
            annotated(tool(json!({"content_type": "execution_output", "text": "<Figure>"})), chart),
            tool(json!({"content_type": "system_error", "name": "Timeout", "text": "too slow"})),
            tool(json!({"content_type": "tether_browsing_display", "result": "hits"})),
            tool(json!({"content_type": "tether_quote", "title": "T", "url": "https://example.org", "text": "quote"})),
            tool(json!({"content_type": "sonic_webpage", "text": "page"})),
            tool(json!({"content_type": "citable_code_output", "output_str": "42"})),
            tool(json!({"content_type": "computer_output", "state": {"url": "u"}})),
            with(tool(json!({"content_type": "multimodal_text", "parts": [image]})), json!({"weight": 0})),
            message("assistant", json!({"content_type": "hologram", "beam": "é"})),
            message(
                "assistant",
                json!({"content_type": "multimodal_text", "parts": [{"content_type": "scent"}, "done"]}),
            ),
        ],
    ));
    assert_eq!(scratch.transcript(), ["assistant|**Image**", "assistant|**Image**", "assistant|done"]);
    assert_eq!(scratch.parts("reasoning"), ["Think", "Thought for 2s"]);
    assert_eq!(scratch.parts("tool_call"), ["plot()"]);
    assert_eq!(
        scratch.parts("tool_result"),
        ["<Figure>", "Timeout\ntoo slow", "hits", "T\nhttps://example.org\nquote", "page", "42", r#"{"url":"u"}"#]
    );
    assert_eq!(scratch.parts("unknown"), [r#"{"beam":"é","content_type":"hologram"}"#, r#"{"content_type":"scent"}"#]);
    assert_eq!(warned(&report, "unknown_content"), 2);
}

#[test]
fn markers_resolve_in_answers_and_stay_in_the_users_text() {
    let text = format!(
        "{} is \u{e203}big\u{e204}\u{e206}.{}{} See {}.【7†source】【注意】{} end",
        span(&["entity", r#"["city","São Paulo","Brazil"]"#]),
        span(&["cite", "turn0search1"]),
        span(&["navlist", "News", "turn0news2"]),
        span(&["url", "the [site]", "https://example.org/a b"]),
        "\u{e200}cite\u{e202}turn0search9",
    );
    let scratch = one(&[user(&text), assistant(&text)]);
    let resolved = "assistant|São Paulo is big. See [the \\[site\\]](https://example.org/a%20b).【注意】 end";
    assert_eq!(scratch.transcript(), [&format!("user|{text}"), resolved]);
}

#[test]
fn citations_become_links_however_the_export_pairs_them() {
    let (first, second) = (span(&["cite", "turn0search0"]), span(&["cite", "turn0search1"]));
    let text = format!("A.{first} B.{second}");
    let page = |n: u8| {
        let id = json!({"turn_index": 0, "ref_type": "search", "ref_index": n});
        json!({"type": "grouped_webpages", "items": [{"url": format!("https://example.org/{n}"), "title": format!("P{n}"), "refs": [id]}]})
    };
    let both = "A. ([P0](https://example.org/0)) B. ([P1](https://example.org/1))";
    let matched =
        json!([with(page(1), json!({"matched_text": second})), with(page(0), json!({"matched_text": first}))]);
    assert_eq!(answer(&text, json!({"content_references": matched})), both);
    assert_eq!(answer(&text, json!({"content_references": [page(0), page(1), {"type": "sources_footnote"}]})), both);
    assert_eq!(answer(&text, json!({"content_references": [page(1)]})), "A. B. ([P1](https://example.org/1))");
    let script = json!({"type": "webpage", "url": "javascript:alert(1)", "title": "x"});
    assert_eq!(answer(&format!("A.{first}"), json!({"content_references": [script]})), "A.");

    let old = json!([{"start_ix": 13, "metadata": {"url": "https://example.org/old", "title": "Old"}}]);
    assert_eq!(
        answer("🙂【1†source】 x【2†source】", json!({"citations": old})),
        "🙂 x ([Old](https://example.org/old))"
    );
    let file = json!([{"type": "file", "name": "plan.pdf"}]);
    assert_eq!(
        answer(&format!("A.{}", span(&["filecite", "turn0file0"])), json!({"content_references": file})),
        "A.\n\n**Source:** plan.pdf"
    );
}

#[test]
fn writing_blocks_lose_their_fences_and_other_directives_stay() {
    assert_eq!(answer("Draft:\n:::writing{id=\"1\" subject=\"Hi\"}\nBody\n:::", json!({})), "Draft:\n**Hi**\n\nBody");
    assert_eq!(answer(":::note\nBody\n:::", json!({})), ":::note\nBody\n:::");
}

#[test]
fn canvas_documents_are_artifacts_with_their_updates_replayed() {
    let reply = |id: &str| annotated(says("tool", "ok"), json!({"canvas": {"textdoc_id": id}}));
    let create = |name: &str, content: &str| {
        call("canmore.create_textdoc", json!({"name": name, "type": "code/python", "content": content}))
    };
    let update = |pattern: &str| {
        call(
            "canmore.update_textdoc",
            json!({"updates": [{"pattern": pattern, "replacement": "$1", "multiple": true}]}),
        )
    };
    let scratch = Scratch::new();
    let messages = [
        create("one", "a = 1\nb = 2"),
        reply("d1"),
        create("two", "x"),
        reply("d2"),
        update(r"\d"),
        reply("d1"),
        update("absent"),
    ];
    assert_eq!(warned(&scratch.import(&chat("c", &messages)), "edit_not_replayed"), 1);
    assert_eq!(
        scratch.query("SELECT name, text FROM parts WHERE kind = 'artifact'"),
        ["one|a = 1\nb = 2", "two|x", "one|a = $1\nb = $1"]
    );
    assert_eq!(scratch.transcript()[1], "assistant|**Artifact:** two\n\n```python\nx\n```");
}

#[test]
fn a_deep_research_report_is_the_assistants_text() {
    let state = json!({"report_message": assistant("# Findings")}).to_string();
    let scratch = one(&[annotated(says("tool", "widget"), json!({"chatgpt_sdk": {"widget_state": state}}))]);
    assert_eq!(scratch.transcript(), ["assistant|# Findings"]);
}

#[test]
fn project_archived_and_starred_are_kept_and_such_chats_are_listed() {
    let scratch = Scratch::with(&json!([
        with(simple("a"), json!({"gizmo_id": "g-p-1", "is_archived": true})),
        with(simple("b"), json!({"conversation_template_id": "g-custom", "is_starred": true})),
        with(simple("c"), json!({"conversation_template_id": "g-p-2", "pinned_time": START})),
    ]));
    assert_eq!(scratch.query("SELECT project, archived, starred FROM chats"), ["g-p-1|1|0", "NULL|0|1", "g-p-2|0|1"]);
    assert_eq!(scratch.store.list(&Filter::default(), Page::ALL).unwrap().len(), 3);
}

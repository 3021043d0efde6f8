//! Claude Code and Codex: a log for each chat.

use chatmill::{Error, ImportMode, Limits, ReadOptions};
use serde_json::{Value, json};

use crate::support::archives::{entry, gzip, stored, zip_with, zstd};
use crate::support::exports::with;
use crate::support::{Scratch, fixture, warned};

fn lines(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn imported(log: &[Value]) -> Scratch {
    let scratch = Scratch::new();
    let report = scratch.import_bytes(lines(log)).unwrap();
    assert!(report.is_complete(), "{report:?}");
    scratch
}

/// A line of Claude Code; an empty `parent` is none.
fn line(kind: &str, uuid: &str, parent: &str, message: Value) -> Value {
    let parent = Some(parent).filter(|parent| !parent.is_empty());
    json!({"parentUuid": parent, "isSidechain": false, "sessionId": "s", "type": kind, "uuid": uuid, "message": message,
           "timestamp": "2026-05-04T09:00:00Z"})
}

fn prompt(uuid: &str, parent: &str, content: impl Into<Value>) -> Value {
    line("user", uuid, parent, json!({"content": content.into()}))
}

fn block(uuid: &str, parent: &str, reply: &str, block: Value) -> Value {
    line("assistant", uuid, parent, json!({"id": reply, "content": [block]}))
}

fn answer(uuid: &str, parent: &str, text: &str) -> Value {
    block(uuid, parent, uuid, json!({"type": "text", "text": text}))
}

fn rollout(kind: &str, payload: Value) -> Value {
    json!({"timestamp": "2026-05-05T14:00:00Z", "type": kind, "payload": payload})
}

fn meta(id: &str) -> Value {
    rollout("session_meta", json!({"id": id}))
}

fn item(role: &str, text: &str) -> Value {
    rollout(
        "response_item",
        json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}),
    )
}

fn completed(kind: &str, text: &str) -> Value {
    rollout(
        "event_msg",
        json!({"type": "item_completed", "item": {"type": kind, "content": [{"type": "Text", "text": text}]}}),
    )
}

fn off_branch(scratch: &Scratch) -> Vec<String> {
    scratch.query("SELECT text FROM parts WHERE NOT on_current_branch")
}

#[test]
fn a_claude_code_reply_is_merged_and_only_typed_text_is_a_prompt() {
    let scratch = Scratch::new();
    scratch.import_paths(&[fixture("sources/claude-code.jsonl")]).unwrap();
    let expected = [
        "user|Why does the kiln log stop at 999 °C?",
        "assistant|I will read the formatter.",
        "assistant|`degrees` holds three digits.\n\nMake it longer.",
        "user|/review log.c",
        "assistant|Nothing else overflows.",
    ];
    assert_eq!(scratch.transcript(), expected);
    let reply =
        "SELECT kind, name FROM parts WHERE message_id = (SELECT message_id FROM transcript WHERE position = 1)";
    assert_eq!(scratch.query(reply), ["reasoning|NULL", "text|NULL", "tool_call|Read", "tool_result|Read"]);
    assert_eq!(scratch.parts("context"), ["Review the named file."]);
    assert_eq!(scratch.query("SELECT title, created_at FROM chats"), ["Kiln log overflow|1777885201250"]);
}

#[test]
fn injected_context_is_split_from_a_prompt_but_a_quoted_tag_is_not() {
    let reminder = "<system-reminder>rules</system-reminder>";
    let quoting = format!("what is {reminder} for?");
    let scratch = imported(&[
        prompt("u1", "", format!("{reminder}\nhello\n{reminder}")),
        prompt("u2", "u1", &*quoting),
        prompt("u3", "u2", "[Request interrupted by user]"),
        with(line("attachment", "q", "u3", Value::Null), json!({"attachment": {"prompt": "typed meanwhile"}})),
    ]);
    assert_eq!(scratch.transcript(), ["user|hello", &format!("user|{quoting}"), "user|typed meanwhile"]);
    assert_eq!(scratch.parts("context"), [reminder, reminder, "[Request interrupted by user]"]);
}

#[test]
fn calls_made_side_by_side_and_empty_thinking_fork_nothing() {
    let (empty, call) =
        (json!({"type": "thinking", "thinking": ""}), |id| json!({"type": "tool_use", "id": id, "name": id}));
    let result = |id| json!([{"type": "tool_result", "tool_use_id": id, "content": id}]);
    let scratch = imported(&[
        prompt("u", "", "go"),
        block("t1", "u", "m", empty.clone()),
        block("t2", "t1", "m", empty),
        block("a", "t2", "m", call("one")),
        block("b", "a", "m", call("two")),
        prompt("rb", "b", result("two")),
        prompt("ra", "a", result("one")),
        answer("end", "ra", "done"),
    ]);
    assert_eq!(scratch.transcript(), ["user|go", "assistant|done"]);
    assert_eq!(scratch.parts("tool_result"), ["two", "one"]);
    assert_eq!(off_branch(&scratch), [""; 0]);
}

#[test]
fn a_line_whose_parent_was_never_written_follows_the_one_before() {
    let scratch = Scratch::new();
    let report = scratch.import_bytes(lines(&[prompt("u", "", "a"), answer("a", "u", "b"), prompt("v", "ghost", "c")]));
    assert_eq!(warned(&report.unwrap(), "dangling_parent"), 1);
    assert_eq!(scratch.transcript(), ["user|a", "assistant|b", "user|c"]);
}

#[test]
fn the_first_of_a_repeated_uuid_wins_and_compaction_keeps_the_chain() {
    let boundary = with(line("system", "c", "", Value::Null), json!({"logicalParentUuid": "a"}));
    let scratch = imported(&[
        prompt("u", "", "first"),
        line("system", "s", "u", Value::Null),
        prompt("u", "", "first"),
        answer("a", "s", "reply"),
        answer("a", "", "a copy"),
        boundary,
        with(prompt("sum", "c", "So far"), json!({"isCompactSummary": true})),
        prompt("v", "sum", "second"),
    ]);
    assert_eq!(scratch.transcript(), ["user|first", "assistant|reply", "user|second"]);
    assert_eq!(off_branch(&scratch), [""; 0]);
}

#[test]
fn rewinds_and_subagents_are_branches_and_a_subagents_file_is_its_own_chat() {
    let side = |line| with(line, json!({"isSidechain": true, "agentId": "x"}));
    let subagent = [side(prompt("p", "", "task")), side(answer("q", "p", "found"))];
    let main = [prompt("u", "", "a"), answer("a", "u", "old"), answer("b", "u", "new")];
    let scratch = imported(&[&main[..], &subagent].concat());
    assert_eq!(scratch.transcript(), ["user|a", "assistant|new"]);
    assert_eq!(off_branch(&scratch), ["old", "task", "found"]);
    scratch.import_bytes(lines(&subagent)).unwrap();
    assert_eq!(scratch.query("SELECT source_id FROM chats ORDER BY id"), ["s", "s/agent-x"]);
}

#[test]
fn a_pasted_image_is_stored() {
    let pasted =
        json!([{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "cGl4ZWxz"}}]);
    let content = json!([{"type": "input_image", "image_url": "data:image/png;base64,cGl4ZWxz"}]);
    let message = rollout("response_item", json!({"type": "message", "role": "user", "content": content}));
    for scratch in [imported(&[prompt("u", "", pasted)]), imported(&[meta("c"), message])] {
        assert_eq!(scratch.transcript(), ["user|**Image**"]);
        assert_eq!(scratch.file(&scratch.query("SELECT reference FROM parts")[0]), b"pixels");
    }
}

#[test]
fn unknown_content_is_kept_and_counted() {
    let scratch = Scratch::new();
    let odd = json!({"type": "hologram", "depth": 3});
    for log in
        [[prompt("u", "", "a"), block("a", "u", "m", odd.clone())], [meta("c"), rollout("response_item", odd.clone())]]
    {
        assert_eq!(warned(&scratch.import_bytes(lines(&log)).unwrap(), "unknown_content"), 1);
    }
    assert_eq!(scratch.parts("unknown"), [odd.to_string(), odd.to_string()]);
    let report = scratch.import_bytes(lines(&[line("oracle", "o", "", json!({"content": "a"}))])).unwrap();
    assert_eq!(warned(&report, "unknown_content"), 1);
}

#[test]
fn a_log_cut_at_any_byte_imports_without_a_failure_and_its_chat_grows_to_the_whole() {
    for name in ["sources/claude-code.jsonl", "sources/codex.jsonl"] {
        let log = std::fs::read(fixture(name)).unwrap();
        let (growing, whole) = (Scratch::new(), Scratch::new());
        whole.import_bytes(&log).unwrap();
        let start = log.len() / 2;
        assert_eq!(growing.import_bytes(&log[..start]).unwrap().chats.added, 1);
        for end in (start..log.len()).step_by(61) {
            let report = growing.import_bytes([&log[..end], if end % 2 == 0 { b"\n" } else { b"" }].concat()).unwrap();
            assert!(report.is_complete() && report.chats.added == 0, "{name} at {end}: {report:?}");
            assert_eq!(warned(&report, "unfinished_line") == 0, log[end] == b'\n' || log[end - 1] == b'\n');
        }
        growing.import_bytes(&log).unwrap();
        assert_eq!(growing.contents(), whole.contents());
    }
}

#[test]
fn a_broken_or_oversized_line_costs_only_itself() {
    let long = answer("b", "u", &"x".repeat(2000));
    let log =
        lines(&[prompt("u", "", "a")]) + "{\"parentUuid\":\"u\",\"mess\n" + &lines(&[long, answer("c", "u", "kept")]);
    let options = ReadOptions { limits: Limits { record_bytes: 1000, ..Limits::default() }, ..ReadOptions::default() };
    let scratch = Scratch::new();
    let report = scratch.import_with(log, options, ImportMode::default()).unwrap();
    assert_eq!(report.failures.iter().map(|failure| failure.record).collect::<Vec<_>>(), [Some(2), Some(3)]);
    assert_eq!((report.chats.added, report.chats.total()), (1, 1));
    assert_eq!(scratch.transcript(), ["user|a", "assistant|kept"]);
}

fn long_log() -> String {
    let turn = |n: usize| item(["user", "assistant"][n % 2], &format!("{n} {}", "word ".repeat(1000)));
    lines(&[meta("long")].into_iter().chain((0..1000).map(turn)).collect::<Vec<_>>())
}

#[test]
fn a_log_too_large_for_memory_and_for_one_record_is_the_same_from_any_source() {
    let (log, expected) = (long_log(), Scratch::new());
    let limits = Limits { record_bytes: 10_000, ..Limits::default() };
    let report = expected.import_with(&log, ReadOptions { limits, ..ReadOptions::default() }, ImportMode::default());
    assert_eq!(report.unwrap().messages, 1000);
    let utf16 = format!("\u{feff}{log}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let in_zip = zip_with(&[entry("a.jsonl", &log)], stored());
    for bytes in [log.clone().into_bytes(), format!("\u{feff}{log}").into_bytes(), utf16, gzip(log.as_bytes()), in_zip]
    {
        let scratch = Scratch::new();
        assert!(scratch.import_paths(&[scratch.write("log", bytes)]).unwrap().is_complete());
        assert!(scratch.contents() == expected.contents());
    }

    let limits = Limits { chat_bytes: 1 << 20, ..Limits::default() };
    let refused =
        Scratch::new().import_with(&log, ReadOptions { limits, ..ReadOptions::default() }, ImportMode::default());
    assert!(refused.unwrap_err().to_string().contains("--max-chat-bytes"));
}

#[test]
fn a_log_that_fails_its_checksum_is_withdrawn() {
    let mut damaged = gzip(long_log().as_bytes());
    let checksum = damaged.len() - 8;
    damaged[checksum] ^= 1;
    let scratch = Scratch::new();
    let Err(Error::NothingRead(report)) = scratch.import_bytes(damaged) else { panic!("it was accepted") };
    assert_eq!((report.chats.failed, report.chats.total()), (1, 1));
    assert_eq!(scratch.transcript(), [""; 0]);
}

#[test]
fn logs_joined_into_one_file_stay_apart_but_a_fork_is_one_chat() {
    let other = with(prompt("v", "", "b"), json!({"sessionId": "t"}));
    assert_eq!(imported(&[prompt("u", "", "a"), other]).query("SELECT source_id FROM chats"), ["s", "t"]);
    let fork = rollout("session_meta", json!({"id": "fork", "forked_from_id": "one"}));
    let scratch = imported(&[meta("one"), item("user", "a"), fork, meta("one"), item("user", "a"), item("user", "b")]);
    assert_eq!(scratch.query("SELECT source_id FROM chats"), ["one", "fork"]);
    assert_eq!(scratch.transcript(), ["user|a", "user|a", "user|b"]);
}

#[test]
fn a_codex_turn_counts_once_whichever_forms_it_is_written_in() {
    let scratch = Scratch::new();
    scratch.import_paths(&[fixture("sources/codex.jsonl")]).unwrap();
    assert_eq!(scratch.transcript(), ["user|Count the tide tables for Málaga", "assistant|There are two."]);
    assert_eq!(scratch.query("SELECT model FROM transcript"), ["NULL", "gpt-example"]);
    assert_eq!(scratch.parts("reasoning"), ["List the folder."]);
    assert_eq!(scratch.parts("tool_result"), ["may.csv\njune.csv"]);

    let items = [item("user", "again"), item("assistant", "ok")];
    let events = [completed("UserMessage", "again"), completed("AgentMessage", "ok")];
    for turn in [
        items.to_vec(),
        events.to_vec(),
        vec![items[0].clone(), events[0].clone(), events[1].clone(), items[1].clone()],
        vec![events[0].clone(), items[0].clone(), items[1].clone(), events[1].clone()],
        vec![item("user", "again, expanded"), events[0].clone(), items[1].clone()],
    ] {
        let scratch = imported(&[&[meta("c")], &turn[..], &turn].concat());
        assert_eq!(scratch.transcript(), ["user|again", "assistant|ok", "user|again", "assistant|ok"]);
    }
}

#[test]
fn a_codex_rollback_leaves_a_branch() {
    let rollback = rollout("event_msg", json!({"type": "thread_rolled_back", "num_turns": 1}));
    let scratch = imported(&[
        meta("c"),
        item("user", "a"),
        item("assistant", "b"),
        item("user", "oops"),
        item("assistant", "no"),
        rollback,
        item("user", "c"),
    ]);
    assert_eq!(scratch.transcript(), ["user|a", "assistant|b", "user|c"]);
    assert_eq!(off_branch(&scratch), ["oops", "no"]);
}

#[test]
fn a_compressed_rollout_is_read_and_counts_once_beside_its_plain_copy() {
    let scratch = Scratch::new();
    let [one, two] = ["one", "two"].map(|id| lines(&[meta(id), item("user", id)]));
    scratch.write("sessions/2026/05/05/rollout-1.jsonl", &one);
    scratch.write("sessions/2026/05/05/rollout-1.jsonl.zst", zstd(one.as_bytes()));
    scratch.write("sessions/2026/04/01/rollout-2.jsonl.zst", zstd(two.as_bytes()));
    let report = scratch.import_paths(&[scratch.path("sessions")]).unwrap();
    assert_eq!((report.chats.added, report.chats.unchanged), (2, 1));
    assert_eq!(scratch.transcript(), ["user|two", "user|one"]);
}

#[test]
fn the_output_of_codex_exec_is_not_taken_for_a_rollout() {
    let output = lines(&[
        json!({"type": "thread.started", "thread_id": "t"}),
        json!({"type": "item.completed", "item": {"type": "agent_message", "text": "a"}}),
    ]);
    for (format, cause) in [(None, "thread_id"), (Some("codex".to_owned()), "no `payload`")] {
        let error = Scratch::new().import_with(
            &output,
            ReadOptions { format, ..ReadOptions::default() },
            ImportMode::default(),
        );
        assert!(error.as_ref().unwrap_err().to_string().contains(cause), "{error:?}");
    }
}

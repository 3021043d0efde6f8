use fastrand::Rng;
use fearless_simd::Level;
use serde_json::{Value, json};

use super::*;
use crate::Limits;

fn text(rng: &mut Rng) -> String {
    let pieces = ["\"", "\\", "\\\\\\", "{", "}", "[", "]", ",", "}, {", "é", "\n", "plain words here ", "\u{1F600}"];
    (0..rng.usize(..40)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}

fn value(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..if depth == 0 { 4 } else { 6 }) {
        0 => Value::Null,
        1 => json!(rng.i32(..) as f64 * 1e-30),
        2 | 3 => text(rng).into(),
        4 => (0..rng.usize(..5)).map(|_| value(rng, depth - 1)).collect(),
        _ => Value::Object((0..rng.usize(..5)).map(|_| (text(rng), value(rng, depth - 1))).collect()),
    }
}

fn chat(rng: &mut Rng, id: usize) -> Value {
    json!({"chat_messages": [{"text": text(rng), "extra": value(rng, 3)}, {"text": text(rng)}], "uuid": id})
}

fn frames(json: &[u8], step: usize, limits: Limits) -> Vec<Frame> {
    Framer::new(Window::of_stream(&mut &json[..], Buffers::of_len(step)), limits).collect()
}

fn whole_records(frames: &[Frame]) -> Vec<Value> {
    let whole = frames.iter().filter(|frame| frame.damage.is_none());
    whole.filter_map(|frame| serde_json::from_slice(frame.bytes.as_ref()).ok()).collect()
}

/// The same search as the scanner's, a byte at a time.
fn end_by_bytes(bytes: &[u8]) -> Option<(usize, u64)> {
    let (mut depth, mut deepest, mut in_string, mut escaped) = (0_u64, 0, false, false);
    for (at, byte) in bytes.iter().enumerate() {
        match byte {
            b'"' if !escaped => in_string = !in_string,
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth -= 1,
            _ => {}
        }
        deepest = deepest.max(depth);
        escaped = *byte == b'\\' && !escaped;
        if depth == 0 {
            return Some((at + 1, deepest));
        }
    }
    None
}

#[test]
fn the_scanner_agrees_with_a_byte_loop_on_any_instruction_set() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..5000 {
        let alphabet = &b"\\\\\\\\\"\"{{[]}aaaaaaaaaaaaaaaa"[..rng.usize(5..27)];
        let bytes: Vec<u8> = b"[[["
            .iter()
            .copied()
            .chain((0..rng.usize(..400)).map(|_| alphabet[rng.usize(..alphabet.len())]))
            .collect();
        for level in [Level::new(), Level::baseline()] {
            let mut scanner = Scanner::with_level(level, 0);
            let found = scanner.find_end(&bytes[..rng.usize(..=bytes.len())]);
            let found = found.or_else(|done| scanner.find_end(&bytes[done..]).map(|end| done + end));
            assert_eq!(
                found.ok().map(|end| (end, scanner.deepest())),
                end_by_bytes(&bytes),
                "{}",
                bytes.escape_ascii()
            );
        }
    }
}

#[test]
fn records_equal_what_serde_json_reads_in_every_layout_and_buffer_size() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let odd: Vec<Value> =
            (0..rng.usize(..8)).map(|id| if rng.bool() { chat(&mut rng, id) } else { value(&mut rng, 4) }).collect();
        let chats: Vec<Value> = (0..rng.usize(1..8)).map(|id| chat(&mut rng, id)).collect();
        let wrapped = json!({"before": text(&mut rng).repeat(40), "conversations": odd, "later": value(&mut rng, 3)});
        let layouts = [
            (serde_json::to_string(&odd).unwrap(), &odd),
            (serde_json::to_string_pretty(&odd).unwrap().replace('\n', "\r\n"), &odd),
            (serde_json::to_string_pretty(&wrapped).unwrap(), &odd),
            (chats.iter().map(|chat| format!("{chat}\n")).collect(), &chats),
        ];
        for (json, expected) in layouts {
            let expected: Vec<Value> = serde_json::from_str(&serde_json::to_string(expected).unwrap()).unwrap();
            for step in [1, 63, 1 << 16] {
                let frames = frames(json.as_bytes(), step, Limits::default());
                assert_eq!((frames.len(), whole_records(&frames)), (expected.len(), expected.clone()), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_cut_anywhere_keeps_every_record_before_it_and_is_reported() {
    let mut rng = Rng::with_seed(2);
    let chats: Vec<String> = (0..4).map(|id| chat(&mut rng, id).to_string()).collect();
    let json = format!("[{}]", chats.join(","));
    for cut in 1..json.len() {
        let frames = frames(&json.as_bytes()[..cut], 256, Limits::default());
        let whole = (1..=chats.len()).filter(|&count| chats[..count].join(",").len() < cut).count();
        assert_eq!(whole_records(&frames).len(), whole, "cut at {cut}");
        assert!(matches!(frames.last().unwrap().damage, Some(Damage::CutOff)), "cut at {cut}");
    }
}

#[test]
fn damage_to_one_record_costs_no_other() {
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let mut chats: Vec<Vec<u8>> = (0..5).map(|id| chat(&mut rng, id).to_string().into_bytes()).collect();
        let victim = rng.usize(..5);
        let at = rng.usize(..chats[victim].len());
        match rng.u8(..3) {
            0 => drop(chats[victim].remove(at)),
            1 => chats[victim].insert(at, b"\"{}[]\\"[rng.usize(..6)]),
            _ => chats[victim].truncate(at),
        }
        let json = [&b"["[..], &chats.join(&b","[..]), b"]"].concat();
        let found = whole_records(&frames(&json, 512, Limits::default()));
        for id in (0..5).filter(|id| *id != victim) {
            assert!(
                found.iter().any(|chat| chat["uuid"] == id),
                "seed {seed} lost chat {id} of {}",
                json.escape_ascii()
            );
        }
    }
}

#[test]
fn a_record_over_a_limit_is_skipped_alone() {
    let deep = format!("{{\"a\":{}{}}}", "[".repeat(50), "]".repeat(50));
    let json = format!("[{{\"n\":1}},{{\"big\":\"{}\"}},{deep},{{\"n\":2}}]", "x".repeat(5000));
    for step in [64, 1 << 16] {
        let frames = frames(json.as_bytes(), step, Limits { record_bytes: 1000, json_depth: 50, ..Limits::default() });
        assert_eq!(whole_records(&frames), [json!({"n": 1}), json!({"n": 2})]);
        assert!(matches!((&frames[1].damage, &frames[2].damage), (Some(Damage::TooLarge), Some(Damage::TooDeep))));
    }
}

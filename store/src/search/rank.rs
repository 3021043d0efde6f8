//! Orders matches by BM25, with more weight for whole words and for titles.

use std::cmp::Reverse;

use super::Order;
use super::scan::{Count, Match, Scanned};
use crate::{ChatId, Page};

/// BM25's usual constants: how soon repeats stop counting, and how much a chat's length matters.
const K1: f32 = 1.2;
const B: f32 = 0.75;
/// What any occurrence counts for. A whole word counts for 1 more.
const PART_OF_WORD: f32 = 0.25;
/// A term in the title counts as much as the most that repeats in the text can.
const TITLE: f32 = K1 + 1.0;

/// The chats on one page, with their scores.
pub(super) fn page(scanned: Scanned, order: Order, page: Page) -> Vec<(ChatId, f32)> {
    let chats = scanned.revisions.max(1) as f32;
    let mean_len = (scanned.text_len as f32 / chats).max(1.0);
    // Only chats that may have every term are read, so how many have one term is an estimate.
    let rarity = |&(allowed, had): &(u64, u64)| {
        let having = (allowed as f32 * had as f32 / scanned.read.max(1) as f32).clamp(1.0, chats);
        (1.0 + (chats - having + 0.5) / (having + 0.5)).ln()
    };
    let rarities: Vec<f32> = scanned.terms.iter().map(rarity).collect();
    let score = |found: &Match| -> f32 {
        let damping = K1 * (1.0 - B + B * found.text_len as f32 / mean_len);
        let saturated = |count: u32| count as f32 * (K1 + 1.0) / (count as f32 + damping);
        let weight = |count: &Count| {
            let title = count.in_title.map_or(0.0, |is_whole| TITLE * (f32::from(is_whole) + PART_OF_WORD));
            saturated(count.whole) + PART_OF_WORD * saturated(count.all) + title
        };
        found.counts.iter().zip(&rarities).fold(0.0, |score, (count, rarity)| score + rarity * weight(count))
    };

    let mut ranked: Vec<(f32, &Match)> = scanned.matches.iter().map(|found| (score(found), found)).collect();
    // Scores are never negative, so their bits sort as they do.
    let key = |(score, found): &(f32, &Match)| {
        Reverse((if order == Order::Relevance { score.to_bits() } else { 0 }, found.updated_at, found.chat))
    };
    let end = page.offset.saturating_add(page.limit);
    if end < ranked.len() {
        ranked.select_nth_unstable_by_key(end, key);
        ranked.truncate(end);
    }
    ranked.sort_unstable_by_key(key);
    ranked.into_iter().skip(page.offset).map(|(score, found)| (found.chat, score)).collect()
}

//! Shows a run while it lasts, and its report afterwards.

use std::io::IsTerminal;

use chatmill::{ChatCounts, Failure, Progress, Report, Unread, Warning};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::context::Status;
use crate::human;
use crate::output::{notify, one_line};

/// The most failures and unread files that are printed; `--json` has more.
const MAX_PRINTED: usize = 20;

/// Draws a bar on standard error, if that is a terminal. It disappears when the callback is dropped.
pub fn progress_bar() -> Option<impl FnMut(Progress)> {
    let bar = std::io::stderr().is_terminal().then(ProgressBar::no_length)?.with_finish(ProgressFinish::AndClear);
    let mut is_styled = false;
    Some(move |progress: Progress| {
        if !std::mem::replace(&mut is_styled, true) {
            let template = match progress.input_total.inspect(|total| bar.set_length(*total)) {
                Some(_) => "{wide_bar} {percent:>3}%  {msg}  {decimal_bytes_per_sec}  {eta} left",
                None => "{decimal_bytes}  {msg}  {decimal_bytes_per_sec}",
            };
            bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        }
        bar.set_position(progress.input_bytes);
        bar.set_message(human::count(progress.chats, "chat"));
    })
}

/// The counts that are not 0, such as "3 added, 1 empty".
pub fn counts(counts: &[(u64, &str)]) -> String {
    let listed =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{} {what}", human::number(*count)));
    Some(listed.collect::<Vec<_>>().join(", ")).filter(|listed| !listed.is_empty()).unwrap_or("none".to_owned())
}

pub fn chat_counts(chats: &ChatCounts) -> String {
    counts(&[
        (chats.added, "added"),
        (chats.updated, "updated"),
        (chats.unchanged, "unchanged"),
        (chats.suppressed, "suppressed (removed earlier)"),
        (chats.empty, "empty"),
        (chats.failed, "failed"),
    ])
}

/// Prints what was left out or went wrong, and returns the status that this makes.
pub fn print_problems(report: &Report) -> Status {
    print_details(&report.warnings, &report.unread, &report.failures, report.failure_count);
    if report.cancelled {
        notify("stopped early; run the same command again to finish");
    }
    if report.is_complete() { Status::Done } else { Status::Partial }
}

pub fn print_details(warnings: &[Warning], unread: &[Unread], failures: &[Failure], failure_count: u64) {
    for warning in warnings {
        notify(&format!("warning: {} × {}", human::number(warning.count), one_line(&warning.message)));
    }
    let lines = unread.iter().map(|unread| format!("{}: {}", unread.file, unread.content));
    print_some("not saved", lines, unread.len() as u64);
    print_some("failed", failures.iter().map(ToString::to_string), failure_count);
}

pub fn print_some(label: &str, lines: impl Iterator<Item = String>, total: u64) {
    lines.take(MAX_PRINTED).for_each(|line| notify(&format!("{label}: {}", one_line(&line))));
    if total > MAX_PRINTED as u64 {
        notify(&format!("{label}: more, of which --json lists up to {}", Report::MAX_LISTED));
    }
}

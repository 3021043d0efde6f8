use std::ffi::OsString;
use std::io;

use chatmill::{Hit, Order, PartKind, Search};

use crate::context::{Context, Outcome, Status};
use crate::filter_args::{FilterArgs, PageArgs};
use crate::human;
use crate::output::{Output, notify, one_line};

/// Find chats by words, parts of words, "phrases" and -exclusions (the best 20 unless asked for more)
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  chatmill search sourdough starter --since 2025\n  \
                        chatmill search '\"borrow checker\" -async'\n  chatmill search invoice -draft --all")]
pub struct Args {
    /// Every word must occur in the chat; a phrase needs its quotes kept from the shell
    #[arg(value_name = "QUERY", required = true, allow_hyphen_values = true, num_args = 1)]
    query: String,
    /// More of the query
    #[arg(value_name = "WORD", hide = true)]
    more: Vec<String>,
    /// Also search other branches, earlier states, reasoning and tool traffic
    #[arg(long)]
    all: bool,
    /// Put the best or the newest first
    #[arg(long, default_value = "relevance", value_parser = ["relevance", "date"])]
    sort: String,
    #[command(flatten)]
    page: PageArgs,
    #[command(flatten)]
    filter: FilterArgs,
}

/// The command line with a space before each `-exclusion` of a search, which the parser would take for short options.
pub fn with_exclusions_as_words(args: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut args: Vec<OsString> = args.collect();
    let is_command = |pair: &[OsString]| pair[0] != "--store" && !pair[1].as_encoded_bytes().starts_with(b"-");
    let Some(before) = args.windows(2).position(is_command).filter(|before| args[before + 1] == "search") else {
        return args;
    };
    for arg in &mut args[before + 2..] {
        let Some(word) = arg.to_str().and_then(|arg| arg.strip_prefix('-')) else { continue };
        let is_limit =
            word.strip_prefix('n').is_some_and(|count| count.bytes().all(|byte| byte.is_ascii_digit() || byte == b'='));
        if !word.starts_with('-') && word != "h" && !is_limit {
            *arg = format!(" -{word}").into();
        }
    }
    args
}

impl Args {
    pub fn run(self, context: &mut Context) -> Outcome {
        let order = if self.sort == "date" { Order::Date } else { Order::Relevance };
        let query = [vec![self.query], self.more].concat().join(" ");
        let page = self.page.page(20);
        let found = context
            .store()?
            .search(&Search { query, filter: self.filter.into(), everywhere: self.all, order }, page)?;
        context.out.report(&found.hits, |out| found.hits.iter().try_for_each(|hit| print_hit(hit, out)))?;
        context.out.flush()?;
        let shown = page.offset.saturating_add(found.hits.len()) as u64;
        match found.total {
            _ if context.out.is_json => {}
            0 if !self.all => {
                notify("No chats match; --all also searches other branches, earlier states and collapsed parts.")
            }
            0 => notify("No chats match."),
            total if total > shown => {
                notify(&format!("{} match; --offset {shown} shows the next.", human::count(total, "chat")))
            }
            _ => {}
        }
        Ok(Status::Done)
    }
}

fn print_hit(hit: &Hit, out: &mut Output) -> io::Result<()> {
    let mut facts = vec![hit.source.clone(), human::time(hit.updated_at)];
    facts.extend(hit.position.zip(hit.role).map(|(position, role)| format!("[{position}] {}", role.name())));
    match hit.kind {
        Some(PartKind::Text) if hit.position.is_none() => facts.push("another branch".to_owned()),
        Some(PartKind::Text) | None => {}
        Some(kind) => facts.push(kind.name().to_owned()),
    }
    facts.extend(hit.revision.map(|revision| format!("revision {revision}")));
    out.line(format!(
        "{}  {}  ({})",
        hit.chat_id,
        one_line(hit.title.as_deref().unwrap_or("(untitled)")),
        facts.join(" · ")
    ))?;
    out.highlighted("    ", &hit.snippet, &hit.highlights)
}

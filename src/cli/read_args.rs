//! The options that say what to read and how, shared by every command that reads exports.

use std::path::PathBuf;

use chatmill::{
    Branches, Content, DateOptions, DateOrder, Engine, Input, Limits, Policy, ReadOptions, TimeZone, format_names,
};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::context::Failed;
use crate::human::parse_size;

#[derive(clap::Args)]
pub struct ReadArgs {
    /// Archives, folders or files; - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Read chats as this source's, instead of detecting it
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = PossibleValuesParser::new(format_names()))]
    format: Option<String>,
    #[command(flatten)]
    policy: PolicyArgs,
    /// The zone of times whose export leaves it open, such as Europe/Paris, UTC or +08:00
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true, value_parser = parse_zone)]
    time_zone: Option<TimeZone>,
    /// Whether a date such as 01/02/2026 begins with its day or its month, where its file does not show it
    #[arg(long, value_name = "ORDER", value_parser = ["dmy", "mdy"])]
    date_order: Option<String>,
    /// Decode on this many threads [default: one per core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(clap::Args)]
pub struct PolicyArgs {
    /// Keep every branch, or only the one that the source shows
    #[arg(long, default_value = "all", value_parser = ["all", "current"])]
    branches: String,
    /// Leave out these kinds of content; `files` is only the bytes of attachments
    #[arg(long, value_name = "KIND,...", value_delimiter = ',', ignore_case = true, value_parser = content_parser())]
    drop: Vec<Content>,
}

impl PolicyArgs {
    pub fn policy(&self) -> Policy {
        let branches = if self.branches == "current" { Branches::Current } else { Branches::All };
        Policy { branches, drop: self.drop.clone() }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct LimitArgs {
    /// Skip a record larger than this [default: 128MiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_record_bytes: Option<u64>,
    /// Skip a chat whose lines or rows together are larger than this [default: 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_chat_bytes: Option<u64>,
    /// Skip a chat with more messages than this
    #[arg(long, value_name = "N", default_value_t = Limits::default().messages)]
    max_messages: u64,
    /// Skip an attachment larger than this [default: 4GiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_attachment_bytes: Option<u64>,
    /// Skip an archive nested deeper than this
    #[arg(long, value_name = "N", default_value_t = Limits::default().nesting, value_parser = clap::value_parser!(u64).range(..=32))]
    max_nesting: u64,
    /// Refuse data that expands more times than this, once past 64 MiB
    #[arg(long, value_name = "N", default_value_t = Limits::default().expansion)]
    max_expansion: u64,
    /// Stop after this many files and archive entries
    #[arg(long, value_name = "N", default_value_t = Limits::default().entries)]
    max_entries: u64,
    /// Stop after this much decompressed input [default: 1TiB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_total_bytes: Option<u64>,
    /// Skip a record whose JSON is nested deeper than this
    #[arg(long, value_name = "N", default_value_t = Limits::default().json_depth)]
    max_json_depth: u64,
}

/// Takes each kind in the singular too, as the `parts` view spells it.
fn content_parser() -> impl TypedValueParser<Value = Content> {
    let value = |content: Content| PossibleValue::new(content.name()).alias(content.name().trim_end_matches('s'));
    PossibleValuesParser::new(Content::ALL.map(value)).try_map(move |name| {
        Content::ALL.into_iter().find(|content| value(*content).matches(&name, true)).ok_or("unknown kind")
    })
}

fn parse_zone(name: &str) -> Result<TimeZone, &'static str> {
    let zone = jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name);
    zone.map_err(|_| "give a zone such as Europe/Paris or UTC, or an offset such as +08:00")
}

impl ReadArgs {
    pub fn inputs(&self) -> Vec<Input<'static>> {
        let input = |path: &PathBuf| match path.as_os_str() == "-" {
            true => Input::stream("standard input", std::io::stdin()),
            false => Input::path(path),
        };
        self.paths.iter().map(input).collect()
    }

    pub fn engine(&self) -> Result<Engine, Failed> {
        Ok(Engine::new(self.threads.map_or(0, usize::from), Engine::DEFAULT_MEMORY)?)
    }

    pub fn options(&self) -> ReadOptions {
        let (args, default) = (&self.limits, Limits::default());
        let order = |name| if name == "dmy" { DateOrder::DayFirst } else { DateOrder::MonthFirst };
        ReadOptions {
            format: self.format.clone(),
            policy: self.policy.policy(),
            limits: Limits {
                record_bytes: args.max_record_bytes.unwrap_or(default.record_bytes),
                chat_bytes: args.max_chat_bytes.unwrap_or(default.chat_bytes),
                messages: args.max_messages,
                attachment_bytes: args.max_attachment_bytes.unwrap_or(default.attachment_bytes),
                nesting: args.max_nesting,
                expansion: args.max_expansion,
                entries: args.max_entries,
                total_bytes: args.max_total_bytes.unwrap_or(default.total_bytes),
                json_depth: args.max_json_depth,
            },
            dates: DateOptions { zone: self.time_zone.clone(), order: self.date_order.as_deref().map(order) },
            map_files: true,
        }
    }
}

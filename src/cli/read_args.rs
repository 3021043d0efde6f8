//! The options that say what to read and how, shared by every command that reads exports.

use std::io::IsTerminal;
use std::path::PathBuf;

use chatmill::{Branches, Content, Engine, Input, Limits, Policy, ReadOptions, format_names};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::context::Failed;
use crate::human::parse_size;

#[derive(clap::Args)]
pub struct ReadArgs {
    /// Archives, folders or files; - for standard input
    #[arg(value_name = "PATH", required = std::io::stdin().is_terminal())]
    paths: Vec<PathBuf>,
    /// Read chats as this source's, instead of detecting it
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = PossibleValuesParser::new(format_names()))]
    format: Option<String>,
    #[command(flatten)]
    policy: PolicyArgs,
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

impl ReadArgs {
    pub fn inputs(&self) -> Vec<Input<'static>> {
        let stdin = || Input::reader("standard input", std::io::stdin());
        let input = |path: &PathBuf| if path.as_os_str() == "-" { stdin() } else { Input::path(path) };
        if self.paths.is_empty() { vec![stdin()] } else { self.paths.iter().map(input).collect() }
    }

    pub fn engine(&self) -> Result<Engine, Failed> {
        Ok(Engine::new(self.threads.map_or(0, usize::from), Engine::DEFAULT_MEMORY)?)
    }

    pub fn options(&self) -> ReadOptions {
        let (args, default) = (&self.limits, Limits::default());
        ReadOptions {
            format: self.format.clone(),
            policy: self.policy.policy(),
            limits: Limits {
                record_bytes: args.max_record_bytes.unwrap_or(default.record_bytes),
                messages: args.max_messages,
                attachment_bytes: args.max_attachment_bytes.unwrap_or(default.attachment_bytes),
                nesting: args.max_nesting,
                expansion: args.max_expansion,
                entries: args.max_entries,
                total_bytes: args.max_total_bytes.unwrap_or(default.total_bytes),
                json_depth: args.max_json_depth,
            },
            map_files: true,
        }
    }
}

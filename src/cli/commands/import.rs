use std::io;

use chatmill::{Import, ImportMode, Report, Store, StoreError};

use crate::context::{Context, Outcome, cancel_on_interrupt};
use crate::output::Output;
use crate::read_args::ReadArgs;
use crate::{human, report};

/// Add exports to the store; nothing in it is overwritten or deleted
#[derive(clap::Args)]
#[command(after_help = "Example:\n  chatmill import ~/Downloads/chatgpt-export.zip ~/Downloads/conversations-000.zip")]
pub struct Args {
    /// Keep these chats apart from those of other accounts
    #[arg(long, value_name = "LABEL", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    account: Option<String>,
    /// Store fresh chats with new IDs, even if the store has them
    #[arg(long)]
    copy: bool,
    /// Bring back chats that were removed
    #[arg(long)]
    restore: bool,
    /// Report what would happen, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    read: ReadArgs,
}

impl Args {
    pub fn run(self, context: &mut Context) -> Outcome {
        let mut import = Import::new(self.read.inputs())
            .options(self.read.options())
            .mode(ImportMode { account: self.account, copy: self.copy, restore: self.restore })
            .engine(&self.read.engine()?)
            .cancel(&cancel_on_interrupt());
        if let Some(bar) = report::progress_bar() {
            import = import.on_progress(bar);
        }
        let path = context.store_path()?;
        let report = match self.dry_run {
            false => import.run(&Store::open(path)?)?,
            true => match Store::open_existing(path) {
                Err(StoreError::Missing(_)) => import.dry_run(None)?,
                store => import.dry_run(Some(&store?))?,
            },
        };
        context.out.report(&report, |out| summarise(&report, self.dry_run, out))?;
        context.out.flush()?;
        Ok(report::print_problems(&report))
    }
}

fn summarise(report: &Report, dry_run: bool, out: &mut Output) -> io::Result<()> {
    let heading = match report.import_id {
        Some(id) => format!("Import {id}"),
        None if dry_run => "Dry run, nothing written".to_owned(),
        None => "Nothing written".to_owned(),
    };
    let (files, entries) = (report.files, report.entries);
    let sources: Vec<(u64, &str)> = report.sources.iter().map(|(source, count)| (*count, &**source)).collect();
    let file_counts = [
        (files.added, "added"),
        (files.unchanged, "unchanged"),
        (files.suppressed, "suppressed"),
        (files.missing, "missing"),
    ];
    let entry_counts =
        [(entries.imported, "imported"), (entries.no_content, "without content"), (entries.unread, "unread")];
    let rows = [
        ("chats", report::chat_counts(&report.chats)),
        ("sources", report::counts(&sources)),
        ("documents", report::chat_counts(&report.documents)),
        ("attachments", report::counts(&file_counts)),
        ("files", report::counts(&entry_counts)),
    ];
    let (chats, messages) = (human::count(report.chats.total(), "chat"), human::count(report.messages, "message"));
    out.line(format!("{heading}: {chats}, {messages}, {} in {:.2} s", human::size(report.bytes), report.seconds))?;
    rows.iter()
        .filter(|(_, counts)| counts != "none")
        .try_for_each(|(label, counts)| out.line(format!("  {label:<12} {counts}")))
}

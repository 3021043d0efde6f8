use chatmill::SourceStats;

use crate::context::{Context, Outcome, Status};
use crate::human::{count, number, size, time};

/// Count what the store holds
#[derive(clap::Args)]
#[command(after_help = "Example:\n  chatmill stats --json")]
pub struct Args {}

impl Args {
    pub fn run(self, context: &mut Context) -> Outcome {
        let store = context.store()?;
        let stats = store.stats()?;
        context.out.report(&stats, |out| {
            out.line(format!("{} ({})", store.path().display(), size(stats.store_bytes)))?;
            let (chats, messages) = (count(stats.chats, "chat"), count(stats.messages, "message"));
            let (documents, files) = (count(stats.documents, "document"), count(stats.files, "attachment"));
            let imports = count(stats.imports, "import");
            out.line(format!(
                "{chats}, {messages}, {documents} and {files} ({}), from {imports}\n",
                size(stats.file_bytes)
            ))?;
            let row = |of: &SourceStats| {
                [of.source.clone(), number(of.chats), number(of.messages), time(of.first_at), time(of.last_at)]
            };
            out.table(
                ["SOURCE", "CHATS", "MESSAGES", "FIRST", "LAST"],
                &[1, 2],
                stats.sources.iter().map(row).collect(),
            )
        })?;
        Ok(Status::Done)
    }
}

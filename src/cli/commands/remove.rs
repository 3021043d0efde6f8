use chatmill::{ChatId, Filter};
use serde_json::json;

use crate::context::{Context, Outcome, Status};
use crate::filter_args::FilterArgs;
use crate::human::count;

/// Erase chats and their unshared attachments for good; later imports leave them out
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  chatmill remove 42 43\n  chatmill remove --source claude --until 2024 --dry-run")]
// The filters form a group named after their type. Asking for one keeps a bare `remove` from erasing everything.
#[command(override_usage = "chatmill remove [OPTIONS] <CHAT_ID>...\n       chatmill remove [OPTIONS] <FILTER>...")]
pub struct Args {
    /// The IDs that list or search gave; not needed with a filter
    #[arg(value_name = "CHAT_ID", required_unless_present = "FilterArgs")]
    ids: Vec<ChatId>,
    /// Count the chats, and erase nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Args {
    pub fn run(self, context: &mut Context) -> Outcome {
        let (store, filter) = (context.store()?, Filter { ids: self.ids, ..self.filter.into() });
        if self.dry_run {
            let chats = store.count(&filter)?;
            context
                .out
                .report(&json!({"chats": chats}), |out| out.line(format!("Would erase {}.", count(chats, "chat"))))?;
        } else {
            let removed = store.remove(&filter)?;
            let (chats, files) = (count(removed.chats, "chat"), count(removed.files, "attachment"));
            context.out.report(&removed, |out| out.line(format!("Erased {chats} and {files}.")))?;
        }
        Ok(Status::Done)
    }
}

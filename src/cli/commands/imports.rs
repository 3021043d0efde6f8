use chatmill::ImportRecord;

use crate::context::{Context, Outcome, Status};
use crate::{human, report};

/// List past imports
#[derive(clap::Args)]
#[command(after_help = "Example:\n  chatmill imports")]
pub struct Args {}

impl Args {
    pub fn run(self, context: &mut Context) -> Outcome {
        let imports = context.store()?.imports()?;
        let row = |import: &ImportRecord| {
            let mut chats: Vec<String> = import.chats.iter().map(report::chat_counts).collect();
            chats.extend(import.finished_at.is_none().then(|| "unfinished".to_owned()));
            let mut inputs: Vec<String> = import.inputs.iter().take(3).cloned().collect();
            inputs.extend((import.inputs.len() > 3).then(|| format!("and {} more", import.inputs.len() - 3)));
            [import.id.to_string(), human::time(Some(import.started_at)), chats.join("; "), inputs.join(", ")]
        };
        context.out.report(&imports, |out| {
            out.table(["ID", "STARTED", "CHATS", "INPUTS"], &[0], imports.iter().map(row).collect())
        })?;
        Ok(Status::Done)
    }
}

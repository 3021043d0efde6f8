use chatmill::ImportId;

use crate::context::{Context, Outcome, Status};
use crate::{human, report};

/// Take back one import, keeping whatever another import also brought
#[derive(clap::Args)]
#[command(after_help = "Example:\n  chatmill undo 3")]
pub struct Args {
    /// The ID that import or imports gave
    import_id: ImportId,
}

impl Args {
    pub fn run(self, context: &mut Context) -> Outcome {
        let undone = context.store()?.undo(self.import_id)?;
        let chats = report::counts(&[
            (undone.removed, "removed"),
            (undone.reverted, "back in an earlier state"),
            (undone.unchanged, "kept by other imports"),
        ]);
        let files = human::number(undone.files_removed);
        context.out.report(&undone, |out| {
            out.line(format!("Undid import {}. Chats: {chats}. Attachments removed: {files}.", self.import_id))
        })?;
        Ok(Status::Done)
    }
}

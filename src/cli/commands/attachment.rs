use std::io::IsTerminal;

use chatmill::StoredFile;

use crate::context::{Context, Failed, Outcome, Status};
use crate::human;

/// Write an attachment's bytes to standard output, or list the stored ones
#[derive(clap::Args)]
#[command(after_help = "Example:\n  chatmill attachment file-AbC123 > photo.png")]
pub struct Args {
    /// The ID that show, or this command without one, gave
    #[arg(conflicts_with = "json")]
    file_id: Option<String>,
}

impl Args {
    pub fn run(self, context: &mut Context) -> Outcome {
        let store = context.store()?;
        match self.file_id {
            Some(_) if std::io::stdout().is_terminal() => {
                return Err(Failed::Refused(
                    "a file's bytes could drive the terminal; redirect them with > FILE".into(),
                ));
            }
            Some(id) => drop(store.copy_file(&id, context.out.raw())??),
            None => {
                let files = store.files()?;
                let row = |file: &StoredFile| {
                    let [media_type, name] =
                        [&file.media_type, &file.name].map(|text| text.clone().unwrap_or("-".into()));
                    [file.reference.clone(), human::size(file.size), media_type, name]
                };
                context.out.report(&files, |out| {
                    out.table(["ID", "SIZE", "TYPE", "NAME"], &[1], files.iter().map(row).collect())
                })?;
            }
        }
        Ok(Status::Done)
    }
}

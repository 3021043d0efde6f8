use chatmill::{ChatId, Edit};

use super::list::title;
use crate::context::{Context, Outcome, Status};
use crate::output::one_line;

/// Give a chat your own title, tags and star, or name its project; imports never undo these
#[derive(clap::Args)]
#[command(after_help = "Example:\n  chatmill edit 42 --title 'Sourdough notes' --tag baking --star")]
pub struct Args {
    /// The ID that list or search gave
    chat_id: ChatId,
    #[command(flatten)]
    changes: Changes,
}

#[derive(clap::Args)]
#[group(required = true)]
struct Changes {
    /// Your own title; an empty one brings back the source's
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Add tags
    #[arg(long, value_name = "TAG,...", value_delimiter = ',')]
    tag: Vec<String>,
    /// Take tags off
    #[arg(long, value_name = "TAG,...", value_delimiter = ',')]
    untag: Vec<String>,
    /// Star the chat
    #[arg(long, conflicts_with = "unstar")]
    star: bool,
    /// Take its star away
    #[arg(long)]
    unstar: bool,
    /// Name the chat's project, which the export knows only by ID; an empty name forgets it
    #[arg(long, value_name = "NAME")]
    project_name: Option<String>,
}

impl Args {
    pub fn run(self, context: &mut Context) -> Outcome {
        let Changes { title: own_title, tag, untag, star, unstar, project_name } = self.changes;
        let edit = Edit {
            title: own_title,
            add_tags: tag,
            remove_tags: untag,
            starred: (star || unstar).then_some(star),
            project_name,
        };
        let chat = context.store()?.edit(self.chat_id, &edit)?;
        let project = chat.project_name.as_ref().map(|name| format!(" (project {name})")).unwrap_or_default();
        context.out.report(&chat, |out| out.line(one_line(&format!("{} {}{project}", chat.id, title(&chat)))))?;
        Ok(Status::Done)
    }
}

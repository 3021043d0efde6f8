//! The options that select chats, shared by every command that works on many.

use chatmill::{Filter, ImportId, Page, Role};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::human;

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct FilterArgs {
    /// Only chats from this source
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    /// Only chats imported under this account label
    #[arg(long, value_name = "LABEL")]
    account: Option<String>,
    /// Only chats with a model whose name starts like this
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Only chats with a turn in this role; a search looks in those turns only
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(["user", "assistant", "system"]).map(role_named))]
    role: Option<Role>,
    /// Only chats in the project with this ID or name
    #[arg(long, value_name = "ID|NAME")]
    project: Option<String>,
    /// Only chats with this tag; repeat it to require several
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Only chats last updated in or after this year, month, day or time
    #[arg(long, value_name = "DATE", value_parser = human::parse_start)]
    since: Option<i64>,
    /// Only chats last updated in or before this year, month, day or time
    #[arg(long, value_name = "DATE", value_parser = human::parse_end)]
    until: Option<i64>,
    /// Only chats that this import saw
    #[arg(long, value_name = "IMPORT_ID")]
    import: Option<ImportId>,
    /// Only starred chats
    #[arg(long)]
    starred: bool,
    /// Only projects' documents and memories
    #[arg(long)]
    documents: bool,
}

fn role_named(name: String) -> Role {
    Role::ALL.into_iter().find(|role| role.name().eq_ignore_ascii_case(&name)).unwrap_or_default()
}

impl From<FilterArgs> for Filter {
    fn from(args: FilterArgs) -> Filter {
        let FilterArgs { source, account, model, role, project, tags, since, until, import, starred, documents } = args;
        let (starred, documents) = (starred.then_some(true), documents.then_some(true));
        Filter {
            ids: Vec::new(),
            source,
            account,
            model,
            role,
            project,
            tags,
            since,
            until,
            import,
            starred,
            documents,
        }
    }
}

#[derive(clap::Args)]
pub struct PageArgs {
    /// At most this many chats; 0 for all
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// Pass over this many chats first
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: usize,
}

impl PageArgs {
    /// The page, which has `default_limit` results unless the user says otherwise.
    pub fn page(&self, default_limit: usize) -> Page {
        let limit = self.limit.unwrap_or(default_limit);
        Page { offset: self.offset, limit: if limit == 0 { usize::MAX } else { limit } }
    }
}

use serde_json::json;

use crate::context::{Context, Outcome, Status};

/// Verify the store, and every chat and attachment in it against its hash
#[derive(clap::Args)]
#[command(after_help = "Example:\n  chatmill check")]
pub struct Args {}

impl Args {
    pub fn run(self, context: &mut Context) -> Outcome {
        let store = context.store()?;
        let problems = store.check()?;
        context.out.report(&json!({"ok": problems.is_empty(), "problems": problems}), |out| {
            problems.iter().try_for_each(|problem| out.line(problem))?;
            let verdict = if problems.is_empty() {
                "sound"
            } else {
                "damaged; restore a backup, or import your exports into a new store"
            };
            out.line(format!("{} is {verdict}.", store.path().display()))
        })?;
        Ok(if problems.is_empty() { Status::Done } else { Status::Failed })
    }
}

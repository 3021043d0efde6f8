//! Tests of the library and the command as their users see them. They form one program, which links once.

mod copilot;
mod export_runs;
mod export_tables;
mod support;
mod transcripts;

//! Tests of the library and the command as their users see them. They form one program, which links once.

mod archive;
mod attachments;
mod chatgpt;
mod claude;
mod cli;
mod conformance;
mod copilot;
mod export_apps;
mod export_folders;
mod export_pages;
mod export_runs;
mod export_tables;
mod faults;
mod gemini;
mod guessed_threads;
mod history;
mod inputs;
mod limits;
mod remove;
mod search;
mod sources;
mod support;
mod transcripts;

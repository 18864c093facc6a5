//! One file for each command. They wire the layers together, and do all the printing.

mod accept;
mod backtest;
mod check;
mod compare;
mod config;
mod deliver;
mod features;
mod index;
mod init;
mod inspect;
mod locate;
mod measure;
mod records;
mod scan;
mod search;

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use clap::CommandFactory;
use itertools::Itertools;

use crate::git::Repository;
use crate::model::Model;
use crate::report::plain;
use crate::settings::{Cli, Command, ModelOptions, RepositoryOptions, Target};
use crate::snapshot::{Located, describe_refusal};
use crate::syntax::{Definition, Extensions, SourceFile};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed,
}

pub fn run(command: Command) -> Result<Outcome> {
    match command {
        Command::Check(settings) => return check::run(&settings),
        Command::Accept(settings) => accept::run(&settings)?,
        Command::Init(settings) => init::run(&settings)?,
        Command::Config(settings) => config::run(&settings)?,
        Command::Completions(settings) => {
            let mut script = Vec::new();
            clap_complete::generate(settings.shell, &mut Cli::command(), "clonegate", &mut script);
            print_to(std::io::stdout().lock(), &script)?;
        }
        Command::Backtest(settings) => backtest::run(&settings)?,
        Command::Index(settings) => index::run(&settings)?,
        Command::Compare(settings) => compare::run(&settings)?,
        Command::Inspect(settings) => inspect::run(&settings)?,
        Command::Scan(settings) => scan::run(&settings)?,
        Command::Search(settings) => search::run(&settings)?,
        Command::Locate(settings) => locate::run(&settings)?,
        Command::Measure(settings) => measure::run(&settings)?,
        Command::Features(settings) => features::run(&settings)?,
    }
    Ok(Outcome::Passed)
}

/// An error's first line is its cause, and any others say what to do next.
pub fn print_error(error: &anyhow::Error) {
    for (line, label) in format!("{error:#}").lines().zip(["error"].into_iter().chain(std::iter::repeat("help"))) {
        writeln!(std::io::stderr(), "{label}: {}", plain(line)).ok();
    }
}

fn notify(notice: &str) {
    writeln!(std::io::stderr(), "notice: {}", plain(notice)).ok();
}

/// What could not be fetched is listed as skipped, so the work goes on without it.
fn fetched<T>(result: Result<T>) -> Option<T> {
    result.map_err(|error| notify(&format!("going on with what this clone has, since {error:#}"))).ok()
}

/// Colours are kept only for a terminal.
fn print(output: &str) -> Result<()> {
    print_to(anstream::stdout().lock(), output.as_bytes())
}

/// A reader that stops early, such as `head`, is no error.
fn print_to(mut stdout: impl Write, output: &[u8]) -> Result<()> {
    match stdout.write_all(output) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

fn load_model(options: &ModelOptions) -> Result<Model> {
    Ok(Model::load(options.model.as_deref(), options.device)?.notifying(notify))
}

/// The repository, and the folder of its cache.
fn open_repository(options: &RepositoryOptions) -> Result<(Repository, PathBuf)> {
    let mut repository = Repository::open(&options.repo, Vec::new())?;
    repository.extensions = Extensions::default().names();
    let cache = options.cache_dir.clone().unwrap_or_else(|| repository.default_cache_dir());
    Ok((repository, cache))
}

/// The function that the target names, or all the functions of its file.
fn read_functions(target: &Target) -> Result<Vec<Located>> {
    let (name, path) = (target.file.display(), target.file.as_os_str().as_encoded_bytes());
    let bytes = std::fs::read(&target.file)
        .map_err(|error| anyhow!("cannot read {name}: {error}\nName a file, or FILE:FUNCTION."))?;
    let language = config::language_of(&target.file)?;
    let file = Arc::new(SourceFile::new(language, bytes).with_context(|| format!("cannot analyse {name}"))?);

    let is_wanted =
        |definition: &Definition| match target.function.as_ref().map(|function| (function, function.parse())) {
            None => true,
            Some((_, Ok(line))) => (definition.start_line..=definition.end_line).contains(&line),
            Some((function, Err(_))) => definition.name == *function,
        };
    let wanted = file.definitions.iter().zip(0..).filter(|(definition, _)| is_wanted(definition)).collect_vec();
    let list = |definitions: &mut dyn Iterator<Item = &Definition>| {
        definitions
            .take(20)
            .map(|definition| format!("{} (line {})", definition.name, definition.start_line))
            .join(", ")
    };
    match (&target.function, wanted.len()) {
        _ if file.definitions.is_empty() => bail!("{name} has no function with a body"),
        (Some(function), 0) => {
            bail!("{name} has no function at `{function}`\nIt has {}.", list(&mut file.definitions.iter()))
        }
        (Some(function), 2..) => bail!(
            "{name} has several functions at `{function}`\nChoose one by its line: {}.",
            list(&mut wanted.iter().map(|&(definition, _)| definition))
        ),
        _ => {}
    }
    let parse = |(definition, ordinal)| {
        Located::parse(path.into(), &file, ordinal)
            .map_err(|refusal| anyhow!("{name}: {}", describe_refusal(definition, refusal)))
    };
    wanted.into_iter().map(parse).collect()
}

//! The flags of `clonegate accept`.

use clap::{ArgGroup, Args};

use super::{Format, ModelOptions, RepositoryOptions};
use crate::finding::Rule;

#[derive(Args)]
#[command(group(ArgGroup::new("what").required(true).multiple(true).args(["ids", "rules", "paths", "list", "prune"])))]
#[command(override_usage = "clonegate accept <ID>... --reason <TEXT>\n       \
    clonegate accept [--rule <RULE>] [--path <PATTERN>] --reason <TEXT>\n       \
    clonegate accept --list | --prune")]
pub struct Accept {
    /// The findings to accept, by the ids that check shows
    #[arg(value_name = "ID", value_parser = parse_id, requires = "reason", conflicts_with_all = ["rules", "paths"])]
    pub ids: Vec<String>,
    /// Why, for the reviewer and for later readers
    #[arg(long, value_name = "TEXT", value_parser = parse_reason)]
    pub reason: Option<String>,
    /// Accept the change's errors and warnings of this rule; may be repeated
    #[arg(long = "rule", value_name = "RULE", requires = "reason")]
    pub rules: Vec<Rule>,
    /// Accept the change's errors and warnings in this path, written as in .gitignore; may be repeated
    #[arg(long = "path", value_name = "PATTERN", requires = "reason")]
    pub paths: Vec<String>,
    /// The branch or commit that the change goes into [default: the default branch]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// List the accepted findings
    #[arg(long, conflicts_with_all = ["ids", "rules", "paths", "reason", "prune"])]
    pub list: bool,
    /// Remove those whose file or function is gone
    #[arg(long, conflicts_with_all = ["ids", "rules", "paths", "reason"])]
    pub prune: bool,
    #[command(flatten)]
    pub repository: RepositoryOptions,
    /// The format of standard output
    #[arg(long, default_value = "text")]
    pub format: Format,
    #[command(flatten)]
    pub model: ModelOptions,
}

fn parse_id(text: &str) -> Result<String, &'static str> {
    let is_id = text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_id.then(|| text.to_ascii_lowercase()).ok_or("an id is 12 hex digits, such as 3f9a61c27be0")
}

fn parse_reason(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("say in a few words why the finding is intended"),
        text if text.len() > 2_000 => Err("a reason has at most 2,000 bytes"),
        text => Ok(text.into()),
    }
}

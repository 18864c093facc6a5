//! The flags of `clonegate scan`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

#[derive(Args)]
#[command(after_help = "Examples:\n  \
    clonegate scan                               the 20 families that would save the most lines\n  \
    clonegate scan src --report html=clones.html a page to explore them all\n  \
    clonegate scan --rev v2.0 --format json      a commit instead of the files on disk")]
pub struct Scan {
    /// The folder to scan, in a git repository or not
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    /// Scan this commit of the folder's repository instead of the files on disk
    #[arg(long)]
    pub rev: Option<String>,
    /// A config to use instead of the repository's .clonegate.yml
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The fewest tokens that a copy has [default: 50, or the config's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(20..))]
    pub min_tokens: Option<u32>,
    /// The fewest lines that a copy has [default: 6, or the config's]
    #[arg(long, value_name = "N")]
    pub min_lines: Option<u32>,
    /// The least likeness of a copy to its family, from 0.7 to 1 [default: 0.8, or the config's if higher]
    #[arg(long, value_name = "SHARE", value_parser = parse_similarity)]
    pub min_similarity: Option<f32>,
    /// How many families text output lists, or 0 for all (the other formats have all)
    #[arg(long, value_name = "N", default_value = "20")]
    pub top: usize,
    /// List the families that are held back too, such as those in tests and generated code
    #[arg(long)]
    pub notes: bool,
    /// The format of standard output
    #[arg(long, default_value = "text")]
    pub format: ScanFormat,
    /// Also write a report to a file; may be repeated
    #[arg(long = "report", value_name = "FORMAT=PATH", value_parser = super::parse_report::<ScanFormat>)]
    pub reports: Vec<(ScanFormat, PathBuf)>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ScanFormat {
    Text,
    Json,
    /// One page that works offline
    Html,
}

fn parse_similarity(value: &str) -> Result<f32, String> {
    let allowed = crate::align::MIN_SIMILARITY..=1.0;
    let share = value.parse().ok().filter(|share| allowed.contains(share));
    share.ok_or_else(|| format!("give a number from {} to {}", allowed.start(), allowed.end()))
}

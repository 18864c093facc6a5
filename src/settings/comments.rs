//! The flags that govern comments on a pull or merge request.

use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Comments, in CI")]
pub struct CommentOptions {
    /// Write no comments, even with a token
    #[arg(long)]
    pub no_comments: bool,
    /// Runs with the same key share their comments [default: the job's name]
    #[arg(long, value_name = "KEY", env = "CLONEGATE_COMMENT_KEY")]
    pub comment_key: Option<String>,
    /// How long to keep trying a forge that is slow, down or limiting requests
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = clap::value_parser!(u32).range(1..))]
    pub forge_timeout: u32,
    /// For tests: how long a second of clonegate's own waits and request time-outs lasts
    #[arg(long, value_name = "MILLISECONDS", default_value = "1000", hide = true)]
    pub forge_second: u32,
}

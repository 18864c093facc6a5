//! `clonegate init`: writes the config, and the CI file for the repository's forge. It replaces no file.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Result, bail};
use clap::ValueEnum;
use itertools::Itertools;

use super::{config, print};
use crate::git::{Head, Repository};
use crate::report::{json, plain};
use crate::settings::{CONFIG_FILE, Config, GitAccess, Init, Platform};

const SCHEMA_FILE: &str = ".clonegate/schema.json";
const WORKFLOW_FILE: &str = ".github/workflows/clonegate.yml";
const PIPELINE_FILE: &str = ".gitlab-ci.yml";
const COMPONENT_FILE: &str = ".gitlab/clonegate.yml";

const COMPONENT: &str = include_str!("../../../templates/clonegate.yml");
const PIPELINE: &str = include_str!("gitlab-ci.yml");

pub fn run(settings: &Init) -> Result<()> {
    let mut repository = Repository::open(&settings.repo, Vec::new())?;
    let root = config::work_tree(&repository)?;
    config::at(&mut repository, None, Head::WorkTree, &GitAccess::default())?;
    let forge = settings.forge.or_else(|| forge_of(&repository, &root));
    let mode = settings.mode.to_possible_value().expect("no mode is hidden");
    let mut files = vec![
        (CONFIG_FILE, include_str!("config.yml").replace("MODE", mode.get_name())),
        (SCHEMA_FILE, json::to_string(&Config::schema())),
    ];
    match forge {
        Some(Platform::GitHub) => files.push((WORKFLOW_FILE, workflow(&repository))),
        Some(Platform::GitLab) => files.extend([(COMPONENT_FILE, COMPONENT.into()), (PIPELINE_FILE, PIPELINE.into())]),
        None => {}
    }
    // Reading refuses a link, which could lead a write out of the repository.
    let on_disk = repository.dotfiles(Head::WorkTree)?;
    let existing: Vec<_> = files.iter().map(|(name, _)| on_disk.read(name.as_bytes())).try_collect()?;
    drop(on_disk);

    let (mut lines, mut next) = (Vec::new(), Vec::new());
    for ((name, text), existing) in files.iter().zip(existing) {
        let Some(existing) = existing else {
            create(&root.join(name), text)?;
            config::tell_if_ignored(&repository, name);
            lines.push(format!("Wrote {name}"));
            continue;
        };
        lines.push(format!("Kept {name}, which exists"));
        if *name == PIPELINE_FILE && !String::from_utf8_lossy(&existing).contains("clonegate") {
            let snippet = PIPELINE.lines().map(|line| format!("      {line}").trim_end().to_owned()).join("\n");
            next.push(format!(
                "Add this to {PIPELINE_FILE}, merged with any include and workflow there:\n\n{snippet}\n"
            ));
        }
    }

    next.insert(0, "Run `clonegate backtest` to see what the gate would have said of past commits.".into());
    if forge.is_some() && publisher() == "OWNER" {
        next.push(
            "This build has no published image: replace OWNER in the CI file with the account that hosts yours.".into(),
        );
    }
    next.push(match forge {
        Some(Platform::GitHub) => "Commit these files, and make the clonegate job a required status check.".into(),
        Some(Platform::GitLab) => {
            "Commit these files. For comments, set the CI/CD variable GITLAB_TOKEN to a token with the api scope."
                .into()
        }
        None => "For a CI file, run `clonegate init --forge github` or `--forge gitlab`.".into(),
    });
    let steps = next.iter().zip(1..).map(|(step, number)| format!("  {number}. {step}")).join("\n");
    print(&format!("{}\n\nNext:\n{steps}\n", lines.join("\n")))
}

/// A self-hosted forge may have any name, so the files of its CI tell where the host does not.
fn forge_of(repository: &Repository, root: &Path) -> Option<Platform> {
    let url = repository.origin_url().unwrap_or_default().to_lowercase();
    let address = url.split_once("://").map_or(&*url, |(_, address)| address);
    let host = address.split('/').next()?.rsplit('@').next()?.split(':').next()?;
    let signs = [(Platform::GitHub, "github", ".github"), (Platform::GitLab, "gitlab", PIPELINE_FILE)];
    let by_host = signs.iter().find(|(_, name, _)| host.contains(name));
    let by_files = || signs.iter().filter(|(_, _, file)| root.join(file).exists()).exactly_one().ok();
    by_host.or_else(by_files).map(|&(platform, ..)| platform)
}

fn workflow(repository: &Repository) -> String {
    let default = repository.default_branch().unwrap_or_else(|_| "main".into());
    let branch = repository.branch_name(&default).unwrap_or(default);
    let action = format!("{}/clonegate@v{}", publisher(), env!("CARGO_PKG_VERSION"));
    let branch = serde_json::Value::from(plain(&branch)).to_string();
    include_str!("workflow.yml").replace("ACTION", &action).replace("BRANCH", &branch)
}

/// The account that hosts clonegate. It is written once, in the address of the component's image.
fn publisher() -> &'static str {
    let line = COMPONENT.lines().find(|line| line.ends_with("# the published image"));
    line.and_then(|line| line.split('/').nth(1)).expect("the component names its image")
}

fn create(path: &Path, text: &str) -> Result<()> {
    let write = || {
        std::fs::create_dir_all(path.parent().ok_or(ErrorKind::InvalidInput)?)?;
        let written = std::fs::File::create_new(path)?.write_all(text.as_bytes());
        // Half a file would be kept by the next run.
        written.inspect_err(|_| drop(std::fs::remove_file(path)))
    };
    match write() {
        Ok(()) => Ok(()),
        Err(error) => {
            bail!("cannot write {}: {error}\nMake room or allow writing there, and run this again.", path.display())
        }
    }
}

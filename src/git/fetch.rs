//! Gets what a shallow or partial clone lacks. It runs the git program, since libgit2 has no partial clones,
//! and knows neither the user's credentials nor their proxy.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{File, Oid, Repository};
use crate::settings::GitAccess;

/// The helper is a shell function that reads the environment, so the token is on no command line. Unlike an
/// extra header, it is not sent to a host that the server redirects to.
const CREDENTIAL_HELPER: &str =
    r#"!f() { printf 'username=%s\npassword=%s\n' "$CLONEGATE_GIT_USER" "$CLONEGATE_GIT_PASSWORD"; }; f"#;

const CONFIGURATION: [&str; 6] = [
    // Either could name a program in the checkout.
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    // A server that stalls must not hold the job until its time runs out.
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=120",
];

/// As git itself asks for single objects: to name the commits that we have would say that we have their files.
const OBJECTS_ONLY: [&str; 5] = ["-c", "fetch.negotiationAlgorithm=noop", "fetch", "--filter=blob:none", "--quiet"];

const RETRY_PAUSE: Duration = Duration::from_millis(500);

impl Repository {
    /// Fetches commit ids or refspecs. `depth` counts only in a shallow clone, so a whole one stays whole.
    pub fn fetch_commits(&mut self, access: &GitAccess, wanted: &[String], depth: u32) -> Result<()> {
        let depth = self.git.is_shallow().then(|| format!("--depth={depth}"));
        let arguments = ["fetch", "--quiet"].into_iter().chain(depth.as_deref()).collect_vec();
        self.fetch(access, &arguments, "origin", wanted)
    }

    /// In a partial clone, fetches the source files of these commits in one batch.
    pub fn fetch_files(&mut self, access: &GitAccess, commits: &[Oid]) -> Result<()> {
        if self.promisor().is_none() {
            return Ok(());
        }
        let list = |repository: &Self| -> Result<Vec<File>> {
            commits.iter().map(|&commit| repository.files(commit)).flatten_ok().collect()
        };
        let files = match list(self) {
            Ok(files) => files,
            // The clone lacks trees as well.
            Err(_) => {
                let trees = commits.iter().map(|&commit| self.git.find_commit(commit).map(|commit| commit.tree_id()));
                self.fetch_objects(access, trees.try_collect()?)?;
                self.missed.get_mut().expect("a push cannot panic").clear();
                list(self)?
            }
        };
        let mut blobs = files.into_iter().map(|file| file.blob).collect_vec();
        let objects = self.git.odb()?;
        // Without the flag, each absent object makes libgit2 list the packs again.
        blobs.retain(|&blob| !objects.exists_ext(blob, git2::OdbLookupFlags::NO_REFRESH));
        drop(objects);
        self.fetch_objects(access, blobs).map(drop)
    }

    /// In a partial clone, fetches the objects that were read in vain, and tells whether there were any.
    pub fn fetch_missed(&mut self, access: &GitAccess) -> Result<bool> {
        let has_fetched = self.fetch_objects(access, self.unfetched().into_iter().collect())?;
        self.missed.get_mut().expect("a push cannot panic").clear();
        Ok(has_fetched)
    }

    /// The objects that were read in vain, although a remote has promised them.
    pub fn unfetched(&self) -> FxHashSet<Oid> {
        let missed = self.promisor().map(|_| self.missed.lock().expect("a push cannot panic").clone());
        missed.into_iter().flatten().collect()
    }

    fn fetch_objects(&mut self, access: &GitAccess, objects: Vec<Oid>) -> Result<bool> {
        let Some(remote) = self.promisor().filter(|_| !objects.is_empty()) else { return Ok(false) };
        self.fetch(access, &OBJECTS_ONLY, &remote, &objects.iter().unique().map(Oid::to_string).collect_vec())?;
        Ok(true)
    }

    /// The remote that has promised what a partial clone lacks.
    fn promisor(&self) -> Option<String> {
        let config = self.git.config().ok()?;
        let is_origin = config.get_bool("remote.origin.promisor").unwrap_or(false);
        is_origin.then(|| "origin".into()).or_else(|| config.get_string("extensions.partialclone").ok())
    }

    /// Git itself never tries again after a dropped connection or a 502.
    fn fetch(&mut self, access: &GitAccess, arguments: &[&str], remote: &str, wanted: &[String]) -> Result<()> {
        self.fetch_once(access, arguments, remote, wanted).or_else(|_| {
            std::thread::sleep(RETRY_PAUSE);
            self.fetch_once(access, arguments, remote, wanted)
        })
    }

    fn fetch_once(&mut self, access: &GitAccess, arguments: &[&str], remote: &str, wanted: &[String]) -> Result<()> {
        let mut git = self.git_command(access);
        git.args(arguments).args(["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--stdin", "--"]);
        git.arg(remote).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = git.spawn().context("cannot run the git program")?;
        // Git reads all of this before it says anything. If it ends early, its own message says why.
        child.stdin.take().expect("it is piped").write_all((wanted.join("\n") + "\n").as_bytes()).ok();
        let output = child.wait_with_output()?;
        // libgit2 reads the shallow boundary once, on opening.
        self.git = git2::Repository::open(self.git.path())?;
        if output.status.success() {
            return Ok(());
        }
        let message = String::from_utf8_lossy(&output.stderr);
        let cause = message.lines().find(|line| line.starts_with("fatal:")).or(message.lines().next()).unwrap_or("");
        bail!("git fetch failed: {}", access.login.as_ref().map_or(cause.into(), |(_, token)| token.redact(cause)))
    }

    fn git_command(&self, access: &GitAccess) -> Command {
        let mut git = Command::new("git");
        // Named like this, the repository is not checked for its owner a second time.
        git.arg("--git-dir").arg(self.git.path()).current_dir(self.git.workdir().unwrap_or(self.git.path()));
        git.env("GIT_TERMINAL_PROMPT", "0").env("LC_ALL", "C");
        let mut configuration = CONFIGURATION.map(String::from).to_vec();
        let server = &access.server_url;
        if let Some((user, token)) = &access.login {
            // The empty value drops the other helpers, which git would ask to store the token.
            configuration.extend(["", CREDENTIAL_HELPER].map(|helper| format!("credential.{server}.helper={helper}")));
            git.env("CLONEGATE_GIT_USER", user).env("CLONEGATE_GIT_PASSWORD", token.expose());
        }
        let authority = access.certificate_authority.iter();
        configuration.extend(authority.map(|file| format!("http.{server}.sslCAInfo={}", file.display())));
        git.args(configuration.iter().flat_map(|setting| ["-c", setting]));
        git
    }
}

//! A project on a mock forge, a pull request to it, and the CI job that checks that.

use std::process::Command;

use serde_json::{Value, json};

use crate::mock::{Forge, JOB_TOKEN, Note, Origin, Platform, TOKEN};
use crate::project::{HEADER, Project, QUEUE, Run, between};

pub struct Scene {
    pub platform: Platform,
    /// The forge's repository. `main` is the target, and `topic` is checked out.
    pub origin: Project,
    pub forge: Forge,
}

pub struct Job<'a> {
    scene: &'a Scene,
    /// Its clone is in `work`.
    pub runner: Project,
    variables: Vec<(&'static str, String)>,
}

/// A copy of `a.c`'s function on line 3, which is an error.
pub fn copy() -> String {
    HEADER.replace("sum", "digest")
}

/// `q.c` with a block of `a.c` pasted on line 6, which is a warning.
pub fn paste() -> String {
    QUEUE.replace("/* more */", between(HEADER, "for (size_t", "if (sum !="))
}

/// A function that starts on line 1 and is like no other, so that each copy of one is a finding of its own.
pub fn distinct(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut term = || {
        let operands = ["a", "b", "v[a]", "p->n", "f(b)", "g(a, v)", "*v", "(long)a", "-b", "sizeof(*p)"];
        format!("{} {}", random.choice(operands).unwrap(), random.choice(["+", "*", "&", "<<", "|", "%", "^"]).unwrap())
    };
    let body: String = (0..20).map(|_| format!("  a = {} {} {} b;\n", term(), term(), term())).collect();
    format!("int mix{seed}(int a, int b, int *v, struct s *p)\n{{\n{body}  return a;\n}}\n")
}

impl Scene {
    /// `main` has `a.c` and `q.c`.
    pub fn new(platform: Platform) -> Self {
        Self::with(platform, &[("a.c", HEADER), ("q.c", QUEUE)])
    }

    pub fn with(platform: Platform, files: &[(&str, &str)]) -> Self {
        let origin = Project::with(files);
        origin.git(&["config", "uploadpack.allowFilter", "true"]);
        origin.git(&["switch", "--create", "topic"]);
        let forge = Forge::start(platform, Origin::new(origin.path("")));
        Self { platform, origin, forge }
    }

    /// The pull request adds an error at `b.c:3` and a warning at `q.c:6`.
    pub fn with_two_findings(platform: Platform) -> Self {
        let scene = Self::new(platform);
        scene.push(&[("b.c", &copy()), ("q.c", &paste())]);
        scene
    }

    /// `main` has this many distinct functions.
    pub fn with_originals(platform: Platform, count: u64) -> Self {
        Self::with(platform, &[("all.c", &(0..count).map(distinct).collect::<String>())])
    }

    /// Replaces the pull request with one that copies these of the originals, each to `copyN.c`.
    pub fn push_copies(&self, seeds: impl Iterator<Item = u64>) -> String {
        self.origin.git(&["reset", "--hard", "main"]);
        seeds.for_each(|seed| self.origin.write(&format!("copy{seed}.c"), distinct(seed)));
        self.push(&[])
    }

    pub fn push(&self, files: &[(&str, &str)]) -> String {
        self.origin.commit(files);
        self.publish()
    }

    /// Makes `topic` the head of the pull request.
    pub fn publish(&self) -> String {
        let head = self.origin.git(&["rev-parse", "topic"]);
        self.forge.state().move_head(&head);
        head
    }

    /// Someone else's commit reaches the target.
    pub fn advance_main(&self, files: &[(&str, &str)]) -> String {
        self.origin.git(&["switch", "main"]);
        let commit = self.origin.commit(files);
        self.origin.git(&["switch", "topic"]);
        commit
    }

    /// A merge of the head into `target` that is on no branch.
    pub fn test_merge(&self, target: &str) -> String {
        self.origin.git(&["switch", "--detach", target]);
        self.origin.git(&["merge", "--no-ff", "--no-edit", "topic"]);
        let merge = self.origin.git(&["rev-parse", "HEAD"]);
        self.origin.git(&["switch", "topic"]);
        merge
    }

    pub fn pull_request(&self) -> Value {
        let id = |revision| self.origin.git(&["rev-parse", revision]);
        json!({"pull_request": {"number": 7, "head": {"sha": id("topic")}, "base": {"sha": id("main"), "ref": "main"}}})
    }

    /// The forge's default: a test merge at depth 1, or a detached pipeline at depth 20.
    pub fn job(&self) -> Job<'_> {
        match self.platform {
            Platform::GitHub => self.job_on(&self.test_merge("main"), &["--depth=1"]).on_event(&self.pull_request()),
            Platform::GitLab => self.job_on("topic", &["--depth=20"]).on_merge_request(),
        }
    }

    /// Checks one commit out as the runners do. The clone keeps no credentials.
    pub fn job_on(&self, revision: &str, fetch_options: &[&str]) -> Job<'_> {
        let (runner, url) = (Project::empty_folder(), self.forge.url());
        let commit = self.origin.git(&["rev-parse", revision]);
        let git = |arguments: &[&str]| runner.git(&[&["-C", "work"], arguments].concat());
        runner.git(&["init", "work"]);
        git(&["remote", "add", "origin", &format!("file://{}", self.origin.path("").display())]);
        git(&[&["fetch", "--no-tags", "origin", &commit], fetch_options].concat());
        if fetch_options.iter().any(|option| option.starts_with("--filter")) {
            git(&["sparse-checkout", "set", "--sparse-index", "elsewhere"]);
        }
        git(&["checkout", "--detach", &commit]);
        git(&["remote", "set-url", "origin", &format!("{url}/o/r.git")]);

        let file = |name| runner.path(name).display().to_string();
        let variables = match self.platform {
            Platform::GitHub => vec![
                ("GITHUB_ACTIONS", "true".into()),
                ("GITHUB_API_URL", format!("{url}/api/v3")),
                ("GITHUB_EVENT_PATH", file("temp/event.json")),
                ("GITHUB_JOB", "gate".into()),
                ("GITHUB_OUTPUT", file("temp/output")),
                ("GITHUB_REPOSITORY", "o/r".into()),
                ("GITHUB_SERVER_URL", url),
                ("GITHUB_SHA", commit),
                ("GITHUB_STEP_SUMMARY", file("temp/summary.md")),
                ("GITHUB_TOKEN", TOKEN.into()),
            ],
            Platform::GitLab => vec![
                ("CI_API_V4_URL", format!("{url}/api/v4")),
                ("CI_COMMIT_SHA", commit),
                ("CI_DEFAULT_BRANCH", "main".into()),
                ("CI_JOB_NAME", "gate".into()),
                ("CI_JOB_TOKEN", JOB_TOKEN.into()),
                ("CI_PROJECT_URL", format!("{url}/o/r")),
                ("CI_SERVER_URL", url),
                ("GITLAB_CI", "true".into()),
                ("GITLAB_TOKEN", TOKEN.into()),
            ],
        };
        Job { scene: self, runner, variables }
    }

    /// Runs a new job, which must have no trouble.
    #[track_caller]
    pub fn check(&self) -> Run {
        let run = self.job().run(&[]);
        assert_eq!(run.stderr, "");
        run
    }

    /// The first comment of each of our threads.
    pub fn threads(&self) -> Vec<Note> {
        self.own_notes(true)
    }

    pub fn summaries(&self) -> Vec<Note> {
        self.own_notes(false)
    }

    fn own_notes(&self, is_inline: bool) -> Vec<Note> {
        let state = self.forge.state();
        state
            .notes
            .iter()
            .filter(|note| note.author == state.user && note.anchor.is_some() == is_inline)
            .cloned()
            .collect()
    }

    /// Each of our threads as `path:line`, with `gone` if it says so, and `resolved` if it is.
    pub fn outline(&self) -> Vec<String> {
        let describe = |note: &Note| {
            let (anchor, word) = (note.anchor.as_ref().unwrap(), |is_so, word| if is_so { word } else { "" });
            let (gone, resolved) =
                (word(note.body.contains("No longer found"), " gone"), word(note.is_resolved, " resolved"));
            format!("{}:{}{gone}{resolved}", anchor.path, anchor.lines.end())
        };
        self.threads().iter().map(describe).collect()
    }

    /// The last run's writes, refused ones included.
    pub fn writes(&self) -> Vec<String> {
        let state = self.forge.state();
        state.log.iter().filter(|sent| sent.is_write).map(|sent| format!("{} {}", sent.method, sent.path)).collect()
    }

    /// Without what differs from run to run.
    pub fn masked(&self, text: &str) -> String {
        let head = self.origin.git(&["rev-parse", "topic"]);
        let lines = text.lines().filter(|line| !line.starts_with("<!-- clonegate")).collect::<Vec<_>>();
        lines.join("\n").trim().replace(&self.forge.url(), "FORGE").replace(&head, "HEAD").replace(&head[..10], "HEAD")
    }
}

impl Job<'_> {
    pub fn on_event(self, event: &Value) -> Self {
        self.runner.write("temp/event.json", event.to_string());
        self
    }

    pub fn on_merge_request(self) -> Self {
        let base = self.scene.origin.git(&["merge-base", "main", "topic"]);
        self.with("CI_PIPELINE_SOURCE", "merge_request_event")
            .with("CI_MERGE_REQUEST_IID", "7")
            .with("CI_MERGE_REQUEST_PROJECT_ID", "5")
            .with("CI_MERGE_REQUEST_DIFF_BASE_SHA", &base)
            .with("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "")
            .with("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")
    }

    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        self.runner.git(&[&["-C", "work"], arguments].concat())
    }

    /// Makes a folder of the runner another user's.
    pub fn give_away(&self, folder: &str) {
        assert!(Command::new("chown").args(["-R", "65534"]).arg(self.runner.path(folder)).status().unwrap().success());
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.runner.path(name)).unwrap()
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Run {
        self.execute(&mut self.runner.command(&[&["check"], arguments].concat()))
    }

    /// Whatever else a test asks, no token is shown and the forge's rules are kept.
    #[track_caller]
    pub fn execute(&self, command: &mut Command) -> Run {
        self.scene.forge.state().begin_run();
        let run = Run::of(command.current_dir(self.runner.path("work")).envs(self.variables.clone()));
        let log = [&*run.stdout, &run.stderr].concat();
        assert!(!log.contains(TOKEN) && !log.contains(JOB_TOKEN), "{log}");
        assert_eq!(self.scene.forge.state().offences.clone(), [""; 0]);
        run
    }

    /// Each finding as `level path:line <- path:line`.
    #[track_caller]
    pub fn findings(&self, arguments: &[&str]) -> Vec<String> {
        crate::project::summary(&self.run(&[arguments, &["--format=json"]].concat()).json())
    }
}

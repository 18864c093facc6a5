//! A scratch repository, and the program run in it.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub const HEADER: &str = include_str!("../../fixtures/c/header.c");
pub const QUEUE: &str = include_str!("../../fixtures/c/queue.c");
pub const INVOICE: &str = include_str!("../../fixtures/java/Invoice.java");
pub const QUOTE: &str = include_str!("../../fixtures/java/Quote.java");

pub const LAST_COMMIT: [&str; 5] = ["check", "--base", "HEAD^", "--head", "HEAD"];

pub struct Project {
    folder: tempfile::TempDir,
}

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn empty_folder() -> Self {
        Self { folder: tempfile::tempdir().unwrap() }
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self::empty_folder();
        project.git(&["init", "--initial-branch=main"]);
        project.commit(files);
        project
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// Commits these files, and whatever else has changed. Returns the commit's id.
    pub fn commit(&self, files: &[(&str, &str)]) -> String {
        files.iter().for_each(|(name, content)| self.write(name, content));
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "--message=Change"]);
        self.git(&["rev-parse", "HEAD"])
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
        let run = Run::of(isolated("git", self.folder.path()).args(identity).args(arguments));
        assert_eq!(run.status, 0, "git {arguments:?}: {}", run.stderr);
        run.stdout.trim().into()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = isolated(env!("CARGO_BIN_EXE_clonegate"), self.folder.path());
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.run(&[arguments, &["--format", "json"]].concat()).json()
    }

    /// Commits the files, and checks that commit.
    #[track_caller]
    pub fn check(&self, files: &[(&str, &str)]) -> Value {
        self.commit(files);
        self.json(&LAST_COMMIT)
    }
}

/// Neither the user's configuration nor the CI job that runs these tests may reach the program.
pub fn isolated(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env_clear().env("GIT_CONFIG_NOSYSTEM", "1");
    command.envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "SYSTEMROOT"));
    command
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code().unwrap(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        assert!(self.status < 2, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// Exit status 2, with the cause and the next step.
    #[track_caller]
    pub fn assert_refused(&self, cause: &str, next_step: &str) {
        let has = |label, text| self.stderr.lines().any(|line| line.starts_with(label) && line.contains(text));
        assert!(
            self.status == 2 && has("error:", cause) && has("help:", next_step),
            "{}: {}",
            self.status,
            self.stderr
        );
    }
}

/// Each finding as `level path:line <- path:line ...`.
pub fn summary(report: &Value) -> Vec<String> {
    let place = |place: &Value| format!("{}:{}", place["path"].as_str().unwrap(), place["line"]);
    let describe = |finding: &Value| {
        let related: Vec<_> = finding["related"].as_array().unwrap().iter().map(place).collect();
        format!("{} {} <- {}", finding["level"].as_str().unwrap(), place(&finding["location"]), related.join(" "))
    };
    report["findings"].as_array().unwrap().iter().map(describe).collect()
}

/// The part of a fixture from one mark up to another.
pub fn between<'a>(code: &'a str, start: &str, end: &str) -> &'a str {
    &code[code.find(start).unwrap()..code.find(end).unwrap()]
}

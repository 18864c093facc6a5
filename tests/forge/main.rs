//! Runs the real program as a CI job would: in shallow clones, against a mock of each forge.

mod bugs;
mod checkouts;
mod faults;
mod job;
mod lifecycle;
mod mock;
mod network;
#[cfg(unix)]
mod packaging;
#[path = "../cli/project.rs"]
#[expect(dead_code, reason = "the other test binary uses the rest")]
mod project;
mod reports;
mod trust;
mod untrusted;

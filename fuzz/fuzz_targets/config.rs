//! Any bytes as a config and as an acceptance.
#![no_main]

use clonegate::finding::{Level, Rule};
use clonegate::gate::acceptance::Acceptance;
use clonegate::settings::{Config, parse_yaml};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    parse_yaml::<Acceptance>(bytes, "acceptance").ok();
    match Config::parse(bytes, "config") {
        Ok(config) => {
            for path in [b"src/a.c", bytes] {
                config.gates(path);
                config.level(Rule::Duplicate, path, Level::Error);
                config.boundaries.separate(path, b"lib/b.c");
                config.extensions().language_of(path);
            }
        }
        Err(error) => assert_eq!(error.to_string().lines().count(), 2, "a cause and a next step: {error}"),
    }
});

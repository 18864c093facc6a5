use super::*;

fn config(text: &str) -> Config {
    Config::parse(text.as_bytes(), "config").unwrap()
}

#[test]
fn an_error_has_its_line_and_the_nearest_name() {
    let cases = [
        ("mode: block\nexlcude: [a]", "line 2: unknown key `exlcude`", "Did you mean `exclude`?"),
        ("\n\nmode: blocking", "line 3: mode: unknown value `blocking`", "Did you mean `block`?"),
        ("rules:\n  duplicate: off\n  missed_fix: off", "line 3: rules: unknown key", "Did you mean `missed-fix`?"),
        ("rules:\n  duplicate: warn", "line 2: rules.duplicate: unknown value `warn`", "Did you mean `warning`?"),
        ("duplicate:\n  min-lines: 9\n  min-similarity: 90", "line 3: duplicate.min-similarity: bad", "from 0 to 1"),
        ("mode: block\nmax-comments: -1", "line 2: max-comments: bad value `-1`", "from 0 to 100"),
        ("exclude:\n  - a\n  - \"b[\"", "line 3: exclude[1]: bad value `b[`", ".gitignore"),
        ("exclude:\n  - ../a", "line 2: exclude[0]: bad value", ".gitignore"),
        ("exclude:\n  - *.c", "line 2: ", "in quotes"),
        ("exclude:\n  - !keep.c", "line 2: ", "quot"),
        ("exclude: vendor", "line 1: exclude: invalid type", "a list"),
        ("extensions:\n  .x: c\n  inc: c", "line 3: extensions: bad value `inc`", "such as .inc"),
        ("extensions:\n  .x: jav", "line 2: extensions..x: unknown value", "Did you mean `java`?"),
        ("mode: block\nexclude: [a]\nmode: observe", "line 3: duplicate key `mode`", "Correct"),
        ("rules:\n  duplicate: off\n\n  duplicate: note", "line 4: rules: duplicate key", "Correct"),
        ("ignore: [a]", "line 1: unknown key `ignore`", "Did you mean `exclude`?"),
        ("exclude:\n\t- a", "line 2: ", "never tabs"),
        ("exclude: ['src\\gen']", "line 1: exclude[0]: bad value", "src/vendor/"),
        ("version: 2", "line 1: version: bad value `2`", "newer clonegate"),
        ("mode: block\nmode: observe", "duplicate key `mode`", "Correct"),
        (&format!("exclude: {}", "[".repeat(100_000)), "line 1: more than 64 brackets", "Close"),
    ];
    for (text, cause, next) in cases {
        let error = Config::parse(text.as_bytes(), "config").err().expect(text).to_string();
        assert!(error.split_once('\n').is_some_and(|(a, b)| a.contains(cause) && b.contains(next)), "{error}");
    }
}

#[test]
fn empty_files_and_keys_and_byte_order_marks_are_fine() {
    for text in ["", "# nothing\n", "---\n", "exclude:\nrules:\noverrides:\n", "\u{feff}mode: block\r\n"] {
        assert!(config(text).gates(b"a.c") && config(text).mode == Mode::Block, "{text}");
    }
    let utf16: Vec<u8> = "\u{feff}mode: observe".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(Config::parse(&utf16, "config").unwrap().mode, Mode::Observe);
}

#[test]
fn paths_are_written_as_in_gitignore() {
    let config = config("include: [./src, lib/]\nexclude: [gen, '*.pb.c', '!src/gen/mine.c']\nindex-only: [lib/sdk]");
    let state = |path: &str| (config.reads(path.as_bytes()), config.gates(path.as_bytes()));
    for path in ["src/a.c", "src/generic/a.c", "x/lib/a.c", "src/gen/mine.c"] {
        assert_eq!(state(path), (true, true), "{path}");
    }
    for path in ["a.c", "x/src/a.c", "src/x/gen/a.c", "lib/a.pb.c"] {
        assert_eq!(state(path), (false, false), "{path}");
    }
    let in_order = ["src/a.c", "src/gen/a.c", "src/gen/mine.c", "src/gen/z.c", "src/z.c", "z.c"].map(str::as_bytes);
    assert_eq!(in_order.map(config.reader()), [true, false, true, false, true, false]);
    assert_eq!(state("lib/sdk/x/a.c"), (true, false));
}

#[test]
fn the_last_override_wins_and_a_note_is_never_raised() {
    let config = config(
        "rules: {duplicate: error, paste-slip: off}\noverrides:\n\
         - {paths: [old], rules: {duplicate: note}}\n- {paths: [old/core], rules: {duplicate: default}}",
    );
    let level = |rule, path: &str, own| config.level(rule, path.as_bytes(), own);
    assert_eq!(level(Rule::Duplicate, "a.c", Level::Warning), Some(Level::Error));
    assert_eq!(level(Rule::Duplicate, "a.c", Level::Note), Some(Level::Note));
    assert_eq!(level(Rule::Duplicate, "old/a.c", Level::Error), Some(Level::Note));
    assert_eq!(level(Rule::Duplicate, "old/core/a.c", Level::Warning), Some(Level::Warning));
    assert_eq!(level(Rule::PasteSlip, "old/a.c", Level::Error), None);
    assert_eq!(level(Rule::MissedFix, "old/a.c", Level::Error), Some(Level::Error));
}

#[test]
fn a_boundary_closes_each_folder_that_it_matches() {
    let boundaries = config("boundaries: [services/*/]").boundaries;
    let separate = |original: &str, copy: &str| boundaries.separate(original.as_bytes(), copy.as_bytes());
    assert!(separate("services/a/x.c", "services/ab/x.c") && separate("services/a/x/y.c", "lib/x.c"));
    assert!(!separate("services/a/x/y.c", "services/a/z.c") && !separate("lib/x.c", "services/a/x.c"));
}

#[test]
fn the_published_schema_is_the_programs() {
    let published = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/clonegate.schema.json")).unwrap();
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&published).unwrap(), Config::schema().to_value());
}

#[test]
fn a_boundary_never_parts_a_teams_own_files() {
    for pattern in ["services/*/**", "services/a/**", "services/*"] {
        let boundaries = config(&format!("boundaries: ['{pattern}']")).boundaries;
        assert!(boundaries.separate(b"services/a/io/x.c", b"services/b/x.c"), "{pattern}");
        assert!(!boundaries.separate(b"services/a/io/x.c", b"services/a/y.c"), "{pattern}");
    }
    assert!(!config("boundaries: [lib/*]").boundaries.separate(b"lib/x.c", b"lib/y.c"));
}

//! What must hold of any input, tried on seeded random ones. A failure names its seed.

use clonegate::align::Alignment;
use clonegate::flow::Graph;
use clonegate::settings::Config;
use clonegate::syntax::{Language, STACK_BYTES, SourceFile, TokenKind};
use fastrand::Rng;
use itertools::Itertools;
use serde_json::Value;

use crate::project::{HEADER, INVOICE, LAST_COMMIT, Project, QUEUE, QUOTE, between};

const SEEDS: std::ops::Range<u64> = 0..6;

/// A file's functions, in each of three commits. The last commit has a finding of every rule.
struct History {
    path: &'static str,
    commits: [Vec<String>; 3],
}

fn histories() -> [History; 2] {
    let (header, queue) = (&HEADER[HEADER.find("int").unwrap()..], &QUEUE[QUEUE.find("void").unwrap()..]);
    let guard = |code: &str| code.replace("        progress_step", "if (!in->progress)\ncontinue;\nprogress_step");
    let twin = header.replace("read_header", "read_trailer").replace("sum", "digest");
    let loop_pasted = queue.replace("/* more */", between(HEADER, "for (size_t", "if (sum !="));
    let c_base = vec![header.into(), twin.clone(), queue.into()];
    let c = [c_base.clone(), c_base, vec![guard(header), twin, loop_pasted]];

    let total = between(INVOICE, "long totalCents", "\n}");
    let fixed = total.replace("total += price;", "if (price > 0) {\ntotal += price;\n}");
    let slipped = total.replace("totalCents", "quote").replace("total", "due").replace("due -= due", "due -= total");
    let other = "int size() {\nreturn lines.size();\n}".to_owned();
    let stale = total.replace("totalCents", "estimate");
    let java =
        [vec![total.into(), other.clone()], vec![fixed.clone(), other.clone()], vec![fixed, other, stale, slipped]];
    [History { path: "a.c", commits: c }, History { path: "A.java", commits: java }]
}

/// The findings of the last commit, once `restyle` has been at the functions of each commit.
fn findings(mut restyle: impl FnMut(Language, Vec<String>) -> String) -> Vec<Value> {
    let project = Project::with(&[]);
    for commit in 0..3 {
        for History { path, commits } in histories() {
            let language = if path.ends_with(".c") { Language::C } else { Language::Java };
            let code = restyle(language, commits[commit].clone());
            project.write(path, if language == Language::C { code } else { format!("class A {{\n{code}\n}}") });
        }
        project.git(&["add", "--all"]);
        project.git(&["commit", "--message=Fix a wrong sum"]);
    }
    project.json(&LAST_COMMIT)["findings"].as_array().unwrap().clone()
}

fn project_each(findings: &[Value], pointers: &[&str]) -> Vec<String> {
    let shown = |finding: &Value| pointers.iter().map(|pointer| finding.pointer(pointer).unwrap()).join(" ");
    findings.iter().map(shown).sorted().collect()
}

/// The code with each token, and the gap before it, as `rewrite` gives them.
fn respelt(language: Language, code: &str, mut rewrite: impl FnMut(&str, TokenKind, &str) -> String) -> String {
    let tokens = SourceFile::new(language, code.into()).unwrap().tokens;
    let gaps = [0].into_iter().chain(tokens.iter().map(|token| token.span().end));
    gaps.zip(&tokens)
        .map(|(gap, token)| rewrite(&code[gap..token.span().start], token.kind, &code[token.span()]))
        .collect()
}

#[test]
fn reformatting_and_reordering_keep_each_finding_and_its_id() {
    let identity = ["/rule", "/id", "/location/function", "/related/0/function"];
    let plain = findings(|_, functions| functions.join("\n"));
    assert_eq!(project_each(&plain, &["/rule"]).iter().dedup().count(), 4, "{plain:#?}");
    for seed in SEEDS {
        let mut random = Rng::with_seed(seed);
        let restyled = findings(|language, mut functions| {
            // Of two new functions the later is taken for the copy, so the last two keep their order.
            let last_two = functions.split_off(functions.len() - 2);
            let places = [random.usize(..=functions.len()), random.usize(..=functions.len())].into_iter().sorted();
            places.zip(last_two).enumerate().for_each(|(nth, (at, function))| functions.insert(at + nth, function));
            respelt(language, &functions.join("\n"), |gap, _, token| {
                let breaks = ["\n", "\r\n\t", "\n\n    ", " // } \"\n", " /* é\n { */ "];
                let spaces = [" ", " ", "\t", "  ", "\u{a0}", " /* ; */ ", "\n"];
                let choices = if gap.contains('\n') { &breaks[..] } else { &spaces[..] };
                format!("{}{token}", random.choice(choices).unwrap())
            })
        });
        assert_eq!(project_each(&restyled, &identity), project_each(&plain, &identity), "seed {seed}");
    }
}

#[test]
fn a_consistent_renaming_keeps_each_rule_and_its_places() {
    let places =
        ["/rule", "/location/path", "/location/line", "/location/region", "/related/0/line", "/related/0/region"];
    let plain = project_each(&findings(|_, functions| functions.join("\n")), &places);
    for seed in SEEDS {
        // One exchange of letters for all names, so that the words which they share stay shared.
        let mut letters = (b'a'..=b'z').collect_vec();
        Rng::with_seed(seed).shuffle(&mut letters);
        let exchange = |letter: char| match letter {
            'a'..='z' => char::from(letters[letter as usize - 'a' as usize]),
            'A'..='Z' => char::from(letters[letter as usize - 'A' as usize]).to_ascii_uppercase(),
            other => other,
        };
        let renamed = findings(|language, functions| {
            respelt(language, &functions.join("\n"), |gap, kind, token| match kind {
                TokenKind::Name if token != "size_t" => format!("{gap}{}", token.chars().map(exchange).join("")),
                _ => format!("{gap}{token}"),
            })
        });
        assert_eq!(project_each(&renamed, &places), plain, "seed {seed}");
    }
}

/// A sample with pieces cut out, doubled, or replaced by syntax or by any bytes.
fn damaged(random: &mut Rng, samples: &[&str], syntax: &str) -> Vec<u8> {
    let mut bytes = random.choice(samples).unwrap().as_bytes().to_vec();
    for _ in 0..random.usize(1..12) {
        let start = random.usize(..=bytes.len());
        let span = start..(start + random.usize(..30)).min(bytes.len());
        let piece = match random.u8(..8) {
            0 => Vec::new(),
            1 => bytes[span.clone()].repeat(random.usize(2..5)),
            2 => std::iter::repeat_with(|| random.u8(1..)).take(span.len()).collect(),
            _ => random.choice(syntax.split('|').collect_vec()).unwrap().into(),
        };
        let replaced = if random.bool() { span } else { start..start };
        bytes.splice(replaced, piece);
    }
    bytes
}

fn damaged_code(seed: u64) -> Vec<u8> {
    let syntax = "{|}|(|)|;|,|\"|'|/*|\\|\n#if 0\n|\n#else\n|\n#endif\n| else | case 1:| -> |@A(| class B {| struct |::|: |\
                  for_each(a)| try {| catch (E e) {| finally {| goto x;| do | new A() {|\"\"\"\n|R\"(| operator|\r|\u{a0}| A B C ";
    damaged(&mut Rng::with_seed(seed), &[HEADER, QUEUE, INVOICE, QUOTE], syntax)
}

#[test]
fn any_bytes_are_analysed_or_refused() {
    let analyse = |seed| {
        for file in [Language::C, Language::Java].into_iter().flat_map(|it| SourceFile::new(it, damaged_code(seed))) {
            for function in file.definitions.iter().flat_map(|definition| file.function(definition)) {
                Graph::of(&function).statement_edges(&function);
                assert_eq!(Alignment::whole(&function, &function).pairs.len(), function.statements.len());
            }
        }
    };
    let all = move || (0..1_500).find(|&seed| std::panic::catch_unwind(|| analyse(seed)).is_err());
    let failed = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(all).unwrap().join().unwrap();
    assert_eq!(failed, None, "the seed that panics");
}

#[test]
fn any_change_gets_a_verdict() {
    let project = Project::with(&[("a.c", HEADER), ("q.c", QUEUE), ("A.java", INVOICE)]);
    for round in 0..3 {
        for (seed, name) in (round * 40..).zip((0..20).flat_map(|at| [format!("{at}.c"), format!("A{at}.java")])) {
            // A comment that never ends is refused, and would leave the change without a verdict.
            project.write(&name, [&damaged_code(seed)[..], b"\n*/"].concat());
        }
        let report = project.check(&[]);
        assert!(report["stats"]["functions_scored"].as_u64().unwrap() > 10, "round {round}");
    }
}

#[test]
fn any_config_is_read_or_gets_a_cause_and_a_next_step() {
    let sample = between(include_str!("../../docs/configuration.md"), "version: 1", "```\n\n`clonegate config`");
    let syntax = "[|]|{|}|: |- |\n|\n  |&a |*a|!|\"|'|**|\\|? |---\n|~|<<: |1e99|.nan";
    assert!(Config::parse(sample.as_bytes(), "config").is_ok());
    for seed in 0..3_000 {
        match Config::parse(&damaged(&mut Rng::with_seed(seed), &[sample], syntax), "config") {
            Ok(config) => assert!(config.reads(b"a/b.c") || !config.gates(b"a/b.c"), "seed {seed}"),
            Err(error) => assert_eq!(error.to_string().lines().count(), 2, "seed {seed}: {error}"),
        }
    }
}

//! Who wrote some code and what for, going by the conventions of both languages.

use bstr::ByteSlice;
use itertools::Itertools;

use crate::git::{Attribute, Attributes};
use crate::snapshot::Located;
use crate::syntax::{Language, Source, Token, TokenKind};
use crate::words::Words;

/// Generators put their notice at the top, at most below a licence.
const NOTICE_LINES: usize = 50;

/// What may stand before "generated" where the file speaks of itself, and not of keys or ids.
const NOTICE_WORDS: &str = "this the a an file code source class header stub is was has been automatically auto \
    mechanically machine warning note caution do not edit";
const VENDOR_FOLDERS: &str = "vendor vendored third_party third-party thirdparty 3rdparty 3rd_party 3rd-party deps";

/// An attribute that is set or unset has the last word, here and below.
pub fn is_test(path: &[u8], attributes: Option<&Attributes>) -> bool {
    attributes.and_then(|attributes| attributes.get(Attribute::Test, path)).unwrap_or_else(|| is_named_as_test(path))
}

fn is_named_as_test(path: &[u8]) -> bool {
    let path = path.to_str_lossy();
    // Maven and Gradle keep production code below `src/main`, whatever its names.
    let path = path.find("src/main/").map_or(&*path, |at| &path[..at]);
    let (folders, file) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let is_test_word = |word: &str| {
        let word = word.to_ascii_lowercase();
        matches!(
            &*word,
            "test" | "tests" | "testing" | "testsuite" | "unittest" | "unittests" | "selftest" | "selftests"
        )
    };
    let has_test_word = |name: &str| {
        name.split(['_', '-', '.']).any(is_test_word)
            || ["Test", "Tests", "TestCase"].iter().any(|end| name.ends_with(end))
            || ["Test", "test"]
                .iter()
                .filter_map(|start| name.strip_prefix(start))
                .any(|rest| rest.starts_with(char::is_uppercase))
    };
    folders.split('/').chain([stem]).any(has_test_word)
}

pub(super) fn is_test_code(located: &Located, attributes: Option<&Attributes>) -> bool {
    let is_marked = attributes.and_then(|attributes| attributes.get(Attribute::Test, &located.path));
    is_marked.unwrap_or_else(|| is_named_as_test(&located.path) || is_test_case(located))
}

/// C programs often keep a self-test beside the code that it tests.
fn is_test_case(located: &Located) -> bool {
    let function = &*located.function;
    let asserts = || {
        let mut names = (0..function.tokens.len()).filter(|&at| function.tokens[at].kind == TokenKind::Name);
        names.any(|at| Words::at(function, at).has_any(&["assert", "expect"]))
    };
    is_annotated(&function.source, above_function(located), "Test")
        || (function.language == Language::C && Words::of(&function.name).has_any(&["test", "selftest"]) && asserts())
}

pub fn is_generated(located: &Located, attributes: Option<&Attributes>) -> bool {
    attributes.and_then(|attributes| attributes.get(Attribute::Generated, &located.path)).unwrap_or_else(|| {
        let source = &located.function.source;
        // Only the lines above the first brace, so that a function's own comments are not taken for a notice.
        let top = source.bytes().lines().take(NOTICE_LINES.min(located.function.start_line() as usize));
        top.take_while(|line| !line.trim_ascii_end().ends_with(b"{")).any(is_notice)
            || has_annotation(located, "Generated")
            || folders(&located.path).any(|folder| matches!(folder, b"generated" | b"generated-sources"))
    })
}

pub fn is_vendored(path: &[u8], attributes: Option<&Attributes>) -> bool {
    attributes.and_then(|attributes| attributes.get(Attribute::Vendored, path)).unwrap_or_else(|| {
        outer_folders(path)
            .any(|folder| VENDOR_FOLDERS.split(' ').any(|name| folder.eq_ignore_ascii_case(name.as_bytes())))
    })
}

/// An example is meant to stand alone.
pub fn is_example(path: &[u8]) -> bool {
    let is_for_examples = |folder: &[u8]| {
        Words::of(&folder.to_str_lossy()).has_any(&["example", "examples", "samples", "demo", "demos", "tutorial"])
    };
    outer_folders(path).any(is_for_examples)
}

pub fn is_deprecated(located: &Located) -> bool {
    has_annotation(located, "Deprecated")
}

/// Below a Java source root, `vendor` or `example` is a package of the project's own.
fn outer_folders(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    folders(path).take_while(|folder| !matches!(*folder, b"java" | b"com" | b"org"))
}

fn folders(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.rsplit_once_str("/").into_iter().flat_map(|(folders, _)| folders.split_str("/"))
}

fn is_notice(line: &[u8]) -> bool {
    let line = line.to_str_lossy();
    let lower = line.to_ascii_lowercase();
    let speaks_of_itself = lower.split_once("generated").is_some_and(|(before, after)| {
        let subject = before.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).collect_vec();
        // A line that merely goes on from the one above starts in lower case.
        let starts_sentence = line.chars().find(char::is_ascii_alphabetic).is_some_and(|first| first.is_uppercase());
        subject.iter().all(|word| NOTICE_WORDS.split(' ').any(|known| known == *word))
            && (starts_sentence || subject.len() > 1 || line.trim_start().starts_with('/'))
            && !matches!(subject.last(), Some(&("the" | "a" | "this")))
            && goes_on_with(after, "by from with using on at file code source class automatically do")
            && !after.starts_with(" by this ")
    });
    let forbids_edits = |(_, after)| goes_on_with(after, "this it by manually directly");
    speaks_of_itself
        || lower.split_once("do not edit").is_some_and(forbids_edits)
        || ["@generated", "made by gnu bison"].iter().any(|mark| lower.contains(mark))
}

/// Whether the sentence ends here, or has one of these words next.
fn goes_on_with(rest: &str, words: &str) -> bool {
    let next = rest.trim_start().split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    next.is_empty() || words.split(' ').any(|word| word == next)
}

/// Whether a supertype asks for the method.
pub fn is_override(located: &Located) -> bool {
    is_annotated(&located.file.source, above_function(located), "Override")
}

/// On the function, or on its file's first class.
fn has_annotation(located: &Located, name: &str) -> bool {
    let Located { function, file, .. } = located;
    let opens_class = |token: &Token| ["class", "interface", "enum"].iter().any(|word| file.source.is(token, word));
    let above_class = || file.tokens.split(opens_class).next().unwrap_or_default();
    function.language == Language::Java
        && [above_function(located), above_class()].iter().any(|tokens| is_annotated(&file.source, tokens, name))
}

/// The tokens between the member before the function and the function's body.
fn above_function(Located { function, file, .. }: &Located) -> &[Token] {
    let body = file.tokens.partition_point(|token| token.start < function.first_token(function.body()).start);
    let ends_member =
        |token: &Token| matches!(token.kind, TokenKind::Semicolon | TokenKind::OpenBrace | TokenKind::CloseBrace);
    file.tokens[..body].rsplit(ends_member).next().unwrap_or_default()
}

/// The annotation's name may be qualified.
fn is_annotated(source: &Source, tokens: &[Token], name: &str) -> bool {
    tokens.split(|token| source.is(token, "@")).skip(1).any(|annotation| {
        let mut parts = annotation.chunks(2);
        let last = parts.find(|part| part.get(1).is_none_or(|next| next.kind != TokenKind::Dot));
        last.is_some_and(|part| source.is(&part[0], name))
    })
}

#[test]
fn tests_are_known_by_folder_or_name() {
    for path in [
        "src/test/java/A.java",
        "tests/unit1.c",
        "testsuite/src/main/java/A.java",
        "a/FooTest.java",
        "a/TestFoo.java",
        "io_test.c",
        "src/jvmTest/A.java",
    ] {
        assert!(is_named_as_test(path.as_bytes()), "{path}");
    }
    for path in
        ["src/main/java/TestResult.java", "src/Latest.java", "lib/attest.c", "contest/a.c", "src/Testament.java"]
    {
        assert!(!is_named_as_test(path.as_bytes()), "{path}");
    }
}

#[test]
fn a_notice_speaks_of_the_file_itself() {
    for line in [
        "// Code generated by protoc. DO NOT EDIT.",
        "/* Generated from Expr.g4 by ANTLR */",
        "// generated by re2c",
        " * This file was automatically generated.",
        " * Autogenerated by Thrift",
        "// -- This file was mechanically generated: Do not edit! -- //",
    ] {
        assert!(is_notice(line.as_bytes()), "{line}");
    }
    for line in [
        " * Checks the keys generated by the server.",
        " * generated by the caller, which owns them.",
        " * The id is automatically generated.",
        " * The generated report has one page.",
        "/* Generated keys are cached for an hour. */",
        "/* Please do not edit the order of this table. */",
        "/* Code generated by this module runs in the JIT. */",
    ] {
        assert!(!is_notice(line.as_bytes()), "{line}");
    }
}

#[test]
fn a_package_named_vendor_is_not_vendored() {
    assert!(is_vendored(b"third_party/zlib/inflate.c", None) && is_vendored(b"src/Vendor/a.c", None));
    assert!(!is_vendored(b"src/main/java/shop/vendor/Order.java", None) && !is_vendored(b"src/vendor.c", None));
}

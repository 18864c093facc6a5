use itertools::Itertools;

use super::Language::{self, C, Java};
use super::{Refusal, Role, SourceFile, parse_functions};

fn outline(language: Language, code: &str) -> Vec<String> {
    let file = SourceFile::new(language, code.into()).unwrap();
    let scoped = |scope: &str| if scope.is_empty() { String::new() } else { format!("{scope}.") };
    file.definitions.iter().map(|d| format!("{}{} {}-{}", scoped(&d.scope), d.name, d.start_line, d.end_line)).collect()
}

fn statements(language: Language, code: &str) -> Vec<String> {
    let function = parse_functions(language, code).remove(0);
    (0..function.statements.len()).map(|at| function.display_statement(at)).collect()
}

#[test]
fn c_functions_are_found_among_macros_and_data() {
    let code = r#"REGISTER(thing)
static INLINE int __printf(1, 2)
plain(IN const char *text UNUSED) __releases(&lock) { }
struct point { int x; } origin = { 0 };
static struct ops table[] = { ENTRY(1), { open, close } };
DECLARE(x) struct s { int (*callback)(int); };
int old(a, b) int a; char *b; { }
void (*handler(int number))(int) { }
int (guarded)(int c) { }
extern "C" { SYSCALL(read, int, fd) { } }
#define BLOCK(x) \
    void never(void) { x; }
"#;
    assert_eq!(outline(C, code), ["plain 3-3", "old 7-7", "handler 8-8", "guarded 9-9", "SYSCALL(read) 10-10"]);
}

#[test]
fn a_function_that_a_macro_defines_is_named_with_the_macros_argument() {
    let code = "SYSCALL_DEFINE2(kill, pid_t, pid, int, sig) { }\nMETHOD(list_t, clear, void, own_t *this) { }\n\
                END_TEST START_TEST(adds_up) { }\nTEST(List, clears) { }\nCOMMAND(show, show_cmd, \"show\") { }\n\
                int MD5(int n) { }\nBOOL INIT(VOID) { }\nSHA(text, n) char *text; { }";
    let names = parse_functions(C, code).into_iter().map(|function| function.name).collect_vec();
    let by_macro = [
        "SYSCALL_DEFINE2(kill)",
        "METHOD(list_t, clear)",
        "START_TEST(adds_up)",
        "TEST(List, clears)",
        "COMMAND(show)",
    ];
    assert_eq!(names, [&by_macro[..], &["MD5", "INIT", "SHA"]].concat());
}

#[test]
fn attributes_hide_no_function_and_make_none() {
    let code = "int held(int a) __acquires(lock_of(a, b)) { }\nint old OF((int a)) { }\n\
                typedef struct ALIGN(4) { int a; } t;\nstruct ALIGN(4) p { int a; };\nstruct NAME(x) *made(void) { }\n\
                // continued \\\n void never(void) {\n#define A \\ \n {\n#if 0 && B\n {\n#endif\n#if 1\n#else\n {\n#endif\n\
                int last() { { } }";
    assert_eq!(outline(C, code), ["held 1-1", "old 2-2", "made 5-5", "last 17-17"]);
}

#[test]
fn statements_under_a_header_of_no_known_form_are_a_function() {
    let code = "MAIN_ENTRY { if (a) b(); }\nint table[] = { 1, 2 };\nextern \"C\" { int f() { return 1; } }";
    assert_eq!(outline(C, code), ["MAIN_ENTRY 1-1", "f 3-3"]);
}

#[test]
fn the_functions_of_a_cpp_header_are_found() {
    let code = r#"namespace n { template <class T, int N = 3> class API(x) Vec final : public Base<T> {
public:
  Vec(int n) : size(n), data{0}, room(1) { }
  Vec& operator=(const Vec& other) { }
  int operator()(int a) const { }
  template <class U = int> auto to(U u = 0) -> std::pair<U, U> { return R"x( " { )" )x"; }
  int large() { return 1'000 + f('{'); }
}; }
int after(void) { }"#;
    let expected =
        ["Vec 3-3", "operator 4-4", "operator 5-5", "to 6-6", "large 7-7"].map(|name| format!("n.Vec.{name}"));
    assert_eq!(outline(C, code), [&expected[..], &["after 9-9".into()]].concat());
}

#[test]
fn macros_stand_for_loops_conditions_and_statements() {
    let code = "void f() { FOR(i, n) *p++ = 0; UNLESS(a) b = 1; else c(); FOREVER { d(); } END return; }";
    let function = parse_functions(C, code).remove(0);
    let kinds = function.statements.iter().skip(1).map(|statement| format!("{:?}{}", statement.kind, statement.depth));
    let expected = "While1 Expression2 If1 Expression2 Expression2 While1 Expression2 Expression1 Return1";
    assert_eq!((&*kinds.format(" ").to_string(), function.parse_errors), (expected, 0));
}

#[test]
fn what_the_grammars_lack_is_still_parsed_as_its_own_statement() {
    let c = [
        "x = container_of(p, struct a, b) + va_arg(list, char *) + offsetof(struct a, b.c);",
        "char __user *p = (char __force __user *)q;",
        "z_const char *text UNUSED = 0;",
        "CHECK(a, <, , undo(););",
        "log(CODE(7) \"a\" QUOTE(b), c);",
        "typeof(*p) copy = *p;",
        "[[fallthrough]];",
        "std::swap(a, b);",
    ];
    let java = ["super(a);", "this(a);"];
    for (language, statement) in c.map(|it| (C, it)).into_iter().chain(java.map(|it| (Java, it))) {
        let code = format!("void f() {{ before(); {statement} after(); }}");
        assert_eq!(parse_functions(language, &code)[0].parse_errors, 0, "{statement}");
        assert_eq!(statements(language, &code)[1..], ["before();", statement, "after();"]);
    }
    let patterns = "int f() throws @A(1) E { return switch (o) { case S.Box(int w, S.In(var _)) when w > 0 -> w; \
                    case final String s -> 1; case A _, B _ -> 2; case E.X, E.Y -> 3; }; }";
    let function = parse_functions(Java, patterns).remove(0);
    assert_eq!((&*function.name, function.parse_errors, function.statements.len()), ("f", 0, 11));
}

#[test]
fn no_encoding_or_odd_space_moves_the_end_of_a_token() {
    use encoding_rs::{BIG5, GBK, SHIFT_JIS, UTF_8, WINDOWS_1252};
    let cases = [
        (SHIFT_JIS, "f(\"表\", \"}\", 'ソ', 本); // 能"),
        (SHIFT_JIS, "f(\"濬\", \"}\", a,\u{3000}b); // 濬"),
        (WINDOWS_1252, "f(\"é\\\"}\", \"é\\\"\", 'é', b);"),
        (WINDOWS_1252, "f(\"…\\\"}\", a, 'é', b);"),
        (WINDOWS_1252, "f(\u{a0}é, \"é\\n\", a,\u{a0}b);"),
        (BIG5, "f(\"功\", a, b, c);"),
        (GBK, "f(\"錦\", a, b, c);"),
        (UTF_8, "f(\"é\\\"}\",\u{a0}a\u{a0},\u{3000}b, \u{feff}c);"),
    ];
    for (encoding, line) in cases {
        let file = SourceFile::new(C, encoding.encode(&format!("void g() {{\n{line}\nafter();\n}}")).0.into()).unwrap();
        let function = file.function(&file.definitions[0]).unwrap();
        let lengths = function.statements.iter().map(|statement| statement.token_count()).collect_vec();
        assert_eq!((lengths, function.parse_errors), (vec![4, 11, 4], 0), "{line}");
        assert!(!function.source.text(&function.tokens[13]).ends_with(b"\xa0b"), "{line}");
    }
}

#[test]
fn lines_are_counted_as_git_counts_them() {
    assert_eq!(outline(C, "/* a\rb */\r\r\n// c\rint f() {\r\r\n}\r\r\n"), ["f 2-3"]);
}

#[test]
fn java_functions_are_found_in_every_kind_of_type() {
    let code = r#"class A<T> {
    static { x(); }
    int[][] table = {{1}, {2}};
    @SuppressWarnings({"a"})
    public A(@Tag({1}) int a) throws p.E, F { }
    <U> List<List<U>> generic() { new Object() { void nested() { } }; }
    Object field = new Thing(1) { int inside() { return A.class; } };
    Op add = (a, b) -> { return a + b; };
    enum E { ONE(1) { void apply() { } }, TWO() { }; E(int n) { } }
    record R(int record) implements I { R { check(); } }
    abstract void none();
}"#;
    let expected = [
        "A.static 2-2",
        "A.A 5-5",
        "A.generic 6-6",
        "A.inside 7-7",
        "A.add 8-8",
        "A.E.apply 9-9",
        "A.E.E 9-9",
        "A.R.R 10-10",
    ];
    assert_eq!(outline(Java, code), expected);
}

#[test]
fn a_constructor_is_found_outside_its_class() {
    assert_eq!(outline(Java, "class B { A(int[] a) { } private A() { } }"), ["B.A 1-1", "B.A 1-1"]);
}

#[test]
fn conditional_branches_are_kept_unless_dead_or_unbalanced() {
    let code = "void f() {\n#ifdef A\n if (a) {\n#else\n if (b) {\n#endif\n#if X\n x();\n#elif Y\n y();\n#endif\n}\n\
                #if 0 /* off */\n it's {\n#else\n z();\n#endif\n}";
    assert_eq!(statements(C, code), ["void f()", "if (a)", "x();", "y();", "z();"]);
}

#[test]
fn a_missing_brace_costs_no_other_function() {
    let code = "void f()\n{\n  if (a) {\n    x();\n}\n\nvoid g()\n{\n  y();\n}\n";
    assert_eq!(outline(C, code), ["f 1-5", "g 7-10"]);
}

#[test]
fn compound_statements_give_their_header_then_their_body() {
    let code = "int f(int n) { for (int i = 0; i < n; i++) { if (a) x(); else y(); } do z(); while (b); return n; }";
    let expected = [
        "int f(int n)",
        "for (int i = 0; i < n; i++)",
        "if (a)",
        "x();",
        "y();",
        "do … while (b);",
        "z();",
        "return n;",
    ];
    assert_eq!(statements(C, code), expected);
    assert_eq!(statements(Java, code), expected);
}

#[test]
fn a_function_with_a_parse_error_keeps_its_other_statements() {
    let code = "int f() { before(); x = va_arg(list, struct a *) ? ? 1; after(); }";
    assert!(parse_functions(C, code)[0].parse_errors > 0);
    let found = statements(C, code);
    assert_eq!([&found[1], &found[found.len() - 1]], ["before();", "after();"]);
}

#[test]
fn names_get_their_roles() {
    let function = parse_functions(C, "void f(T *p UNUSED, int (*cb)(int x)) { U v = g(p->v, cb(G), v); }").remove(0);
    let role = |token: &super::Token| match token.role {
        Role::None => None,
        Role::Local(_) => Some(format!("{}:Local", function.source.display(token))),
        role => Some(format!("{}:{role:?}", function.source.display(token))),
    };
    let roles = function.body_tokens().iter().filter_map(role).join(" ");
    assert_eq!(roles, "U:Type v:Local g:Callee p:Local v:Field cb:Local G:Global v:Local");
}

#[test]
fn offsets_are_those_of_the_stored_bytes() {
    let stored = b"\xef\xbb\xbf// caf\xe9\r\nint f() {\r\n  return gr\xf6\xdfe;\r\n}".to_vec();
    let file = SourceFile::new(C, stored.clone()).unwrap();
    let function = file.function(&file.definitions[0]).unwrap();
    let name = function.tokens_of(1).nth(1).unwrap();
    assert_eq!((&stored[name.span()], name.line), (&b"gr\xf6\xdfe"[..], 3));
    assert_eq!(function.parse_errors, 0);
}

#[test]
fn the_way_a_file_is_saved_changes_no_token_or_line() {
    let code = "// é\nclass A {\n  String f() {\n    return \"\"\"\n      a \\\"\"\" b\n      \"\"\";\n  }\n}\n";
    let summary = |bytes: Vec<u8>| {
        let file = SourceFile::new(Java, bytes).unwrap();
        (file.digest_of(&file.definitions[0]), file.definitions[0].end_line)
    };
    let utf16 = format!("\u{feff}{code}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    for saved in
        [code.replace('\n', "\r\n").into(), code.replace('\n', "\r").into(), code.replace("  ", "\t").into(), utf16]
    {
        assert_eq!(summary(saved), summary(code.into()));
    }
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let refusal = |code: String| {
        let analyse =
            move || SourceFile::new(C, code.into()).and_then(|file| file.function(&file.definitions[0])).err();
        std::thread::Builder::new().stack_size(super::STACK_BYTES).spawn(analyse).unwrap().join().unwrap()
    };
    assert_eq!(refusal(format!("void f() {}{}", "{".repeat(5_000), "}".repeat(5_000))), Some(Refusal::TooDeep));
    assert_eq!(refusal(format!("void f() {{ {} }}", "x();".repeat(10_001))), Some(Refusal::FunctionTooLarge));
    assert_eq!(refusal("1,".repeat(2_500_001)), Some(Refusal::TooManyTokens));
    assert_eq!(refusal("void f() {}".repeat(20_001)), Some(Refusal::TooManyFunctions));
    assert_eq!(refusal("v\0o\0i\0d\0".into()), Some(Refusal::NotText));
}

#[test]
fn a_comment_that_never_ends_hides_no_function() {
    let refusal = |code: &str| super::SourceFile::new(super::Language::C, code.into()).err();
    assert_eq!(refusal("int a; /* oops\nint f(void) { return 1; }\n"), Some(super::Refusal::UnclosedComment));
    assert_eq!(refusal("int a;\n/* int f(void) { } */\n// /* {\n"), None);
}

use itertools::Itertools;

use super::{Branch, Graph};
use crate::syntax::Language::{self, C, Java};
use crate::syntax::{Function, parse_functions};

fn analyse(language: Language, body: &str) -> (Function, Graph) {
    let function = parse_functions(language, &format!("void f(int p) {{ {body} }}")).remove(0);
    assert_eq!(function.parse_errors, 0, "{body}");
    let graph = Graph::of(&function);
    (function, graph)
}

/// Each expected line is a step, then `=>`, then all its successors. `+`, `-` and `!` mark the true,
/// false and exceptional ones.
#[track_caller]
fn assert_flow(language: Language, body: &str, expected: &[&str]) {
    let (function, graph) = analyse(language, body);
    let lines = graph.control.chunk_by(|a, b| a.from == b.from).map(|edges| {
        let mut targets = edges.iter().map(|edge| {
            let mark = match edge.branch {
                Branch::Always => "",
                Branch::True => "+",
                Branch::False => "-",
                Branch::Exception => "!",
            };
            format!("{mark}{}", graph.display_step(&function, edge.to))
        });
        format!("{} => {}", graph.display_step(&function, edges[0].from), targets.join(" | "))
    });
    let lines = lines.collect_vec();
    for line in expected {
        assert!(lines.iter().any(|found| found == line), "no `{line}` in\n{}", lines.join("\n"));
    }
}

/// The steps whose definitions reach the given one.
#[track_caller]
fn assert_sources(language: Language, body: &str, step: &str, expected: &[&str]) {
    let (function, graph) = analyse(language, body);
    let into = graph.dependences.iter().filter(|edge| graph.display_step(&function, edge.to) == step);
    assert_eq!(into.map(|edge| graph.display_step(&function, edge.from)).dedup().collect_vec(), expected);
}

#[test]
fn short_circuits_branch_at_each_operand() {
    for language in [C, Java] {
        let body = "if (a && !(b || c)) x(); else y(); z();";
        assert_flow(language, body, &["a => +b | -y();", "b => -c | +y();", "c => -x(); | +y();", "x(); => z();"]);
        let body = "r = a ? g() : h(); s = b || k();";
        assert_flow(
            language,
            body,
            &["a => +g() | -h()", "g() => r = … ? … : … ;", "r = … ? … : … ; => b", "b => -k() | +s = … || … ;"],
        );
    }
}

#[test]
fn loops_continue_at_their_update_or_test() {
    for language in [C, Java] {
        let body = "for (int i = 0; i < p; i++) { if (a) continue; if (b) break; x(); } z();";
        let expected =
            ["int i = 0; => i < p", "i < p => +a | -z();", "continue; => i++", "break; => z();", "i++ => i < p"];
        assert_flow(language, body, &expected);
        let body = "do { if (a) continue; x(); } while (b); while (true) y();";
        assert_flow(language, body, &["void f(int p) => a", "continue; => b", "b => +a | -true", "true => +y();"]);
        assert_flow(language, "for (;;) x();", &["for (;;) => x();", "x(); => for (;;)"]);
    }
    assert_flow(Java, "for (T t : all) x();", &["for (T t : all) => +x(); | -exit", "x(); => for (T t : all)"]);
    assert_flow(C, "list_each(t, all) { if (a) break; } z();", &["list_each(t, all) => +a | -z();", "break; => z();"]);
}

#[test]
fn cases_fall_through_and_arms_do_not() {
    for language in [C, Java] {
        let body = "switch (p) { case 1: x(); case 2: y(); break; } z();";
        assert_flow(language, body, &["switch (p) => case 1: | case 2: | z();", "x(); => case 2:", "break; => z();"]);
        assert_flow(language, "switch (p) { default: x(); } z();", &["switch (p) => default:"]);
    }
    assert_flow(Java, "switch (p) { case 1 -> x(); default -> y(); } z();", &["x(); => z();", "y(); => z();"]);
    let body = "int r = switch (p) { case 1 -> { while (a) { yield 2; } yield 3; } case 4 -> 5; };";
    assert_flow(Java, body, &["switch (p) => case 1 -> | case 4 ->", "yield 2; => int r = … ;", "5; => int r = … ;"]);
    // A case may stand inside a loop, as in Duff's device.
    let body = "switch (p) { case 0: do { x(); case 1: y(); } while (a); }";
    assert_flow(C, body, &["switch (p) => case 0: | case 1: | exit", "a => +x(); | -exit"]);
}

#[test]
fn labels_take_breaks_continues_and_gotos() {
    let body = "outer: while (a) { while (b) { if (c) continue outer; break outer; } } z();";
    assert_flow(Java, body, &["continue outer; => a", "break outer; => z();"]);
    assert_flow(Java, "block: { if (a) break block; x(); } z();", &["break block; => z();"]);
    let body = "again: if (a) goto out; x(); goto again; out: return;";
    assert_flow(C, body, &["goto out; => out:", "goto again; => again:", "return; => exit"]);
}

#[test]
fn every_way_out_of_a_try_passes_its_finally() {
    let body = "while (a) { try { if (b) break; if (c) return; x(); } catch (E e) { y(); } finally { end = 1; } } z();";
    let expected = [
        "break; => finally",
        "return; => finally",
        "x(); => !catch (E e) | finally | !finally",
        "y(); => finally | !finally",
        "end = 1; => a | z(); | exit",
    ];
    assert_flow(Java, body, &expected);
    let body = "try (R r = open()) { throw e; } catch (E caught) { throw caught; }";
    assert_flow(
        Java,
        body,
        &["throw e; => !catch (E caught)", "throw caught; => !exit", "R r = open() => throw e; | !catch (E caught)"],
    );
    assert_flow(
        Java,
        "assert a; synchronized (m) { x(); }",
        &["a => +synchronized (m) | -exit", "synchronized (m) => x();"],
    );
    assert_flow(C, "__try { if (a) __leave; x(); } __finally { y(); }", &["__leave; => __finally"]);
}

#[test]
fn a_closure_may_run_and_returns_to_its_place() {
    let body = "run(v -> { if (v) return; x(); }); z();";
    assert_flow(Java, body, &["void f(int p) => v -> | run( … );", "return; => run( … );", "run( … ); => z();"]);
    let body = "o = new T() { int g() { return 1; } };";
    assert_flow(Java, body, &["void f(int p) => int g() | o = new T() … ;", "return 1; => o = new T() … ;"]);
    assert_flow(C, "r = ({ x(); y(); });", &["void f(int p) => x();", "y(); => r = ( … );"]);
}

#[test]
fn a_definition_reaches_until_it_is_overwritten() {
    for language in [C, Java] {
        assert_sources(language, "int v = 1; if (a) v = 2; use(v);", "use(v);", &["int v = 1;", "v = 2;"]);
        assert_sources(language, "int v = 1; v = 2; use(v, p);", "use(v, p);", &["void f(int p)", "v = 2;"]);
        assert_sources(language, "int v = 0; while (v < 9) v += 1;", "v < 9", &["int v = 0;", "v += 1;"]);
        assert_sources(language, "int v; a[0] = 1; use(a, v);", "use(a, v);", &["a[0] = 1;"]);
        assert_sources(language, "int v = 1; if (a && (v = 2) > 0) use(v);", "use(v);", &["(v = 2) > 0"]);
    }
    assert_sources(C, "int v = 1; { int v = 2; } use(v);", "use(v);", &["int v = 1;"]);
    assert_sources(C, "char *s, t[4]; read(&s); use(s, t);", "use(s, t);", &["read(&s);"]);
    assert_sources(Java, "this.n = 1; other.n = 2; use(n);", "use(n);", &["this.n = 1;"]);
    assert_sources(Java, "for (T t : all) use(t);", "use(t);", &["for (T t : all)"]);
    assert_sources(Java, "if (o instanceof T t) use(t);", "use(t);", &["o instanceof T t"]);
    assert_sources(Java, "run((x, y) -> use(y));", "use(y)", &["(x, y) ->"]);
    let body = "int v = 1; try { v = g(); } catch (E e) { use(v, e); }";
    assert_sources(Java, body, "use(v, e);", &["int v = 1;", "v = g();", "catch (E e)"]);
}

#[test]
fn a_data_edge_is_added_only_where_no_edge_is() {
    let (function, graph) = analyse(C, "int v = 1; int w = v; use(v, w);");
    assert_eq!(graph.data_edges().map(|edge| (edge[0].from, edge[0].to)).collect_vec(), [(1, 3)]);
    let edges = graph.statement_edges(&function);
    assert_eq!((edges.control, edges.data), (vec![(0, 1), (1, 2), (2, 3)], vec![(1, 3)]));
}

#[test]
fn the_branches_of_a_preprocessor_conditional_run_side_by_side() {
    let body = "int x;\n#if A\n#ifdef B\nx = 1;\n#else\nx = 2;\n#endif\na();\n#elif C\nreturn;\n#else\nx = 3;\n#endif\nuse(x);";
    assert_flow(C, body, &["int x; => x = 1; | x = 2; | return; | x = 3;", "x = 1; => a();", "a(); => use(x);"]);
    assert_sources(C, body, "use(x);", &["x = 1;", "x = 2;", "x = 3;"]);
}

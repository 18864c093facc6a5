use super::{Form, Head, Step, Term};
use crate::flow::{CallGraph, Functionality};
use crate::syntax::Language::{self, C, Java};
use crate::syntax::SourceFile;

/// The form of the first function, with its variables numbered as they appear.
fn spelled(language: Language, body: &str) -> String {
    fn term(own: &Term, seen: &mut Vec<u32>) -> String {
        let Head::Variable(variable) = own.head else {
            return format!("{:?}({})", own.head, itertools::join(own.parts.iter().map(|part| term(part, seen)), " "));
        };
        seen.push(variable);
        format!("v{}", seen.iter().take_while(|&&other| other != variable).count())
    }
    fn block(steps: &[Step], seen: &mut Vec<u32>) -> String {
        let step = |it: &Step| {
            format!(
                "{:?} {} [{}][{}]",
                it.action,
                term(&it.term, seen),
                block(&it.body, seen),
                block(&it.otherwise, seen)
            )
        };
        itertools::join(steps.iter().map(step), "\n")
    }
    let (body, helpers) = body.split_once(" @ ").unwrap_or((body, ""));
    let code = format!("int f(int p, int q, T a) {{ {body} }} {helpers}");
    let calls = CallGraph::new("".into(), &SourceFile::new(language, code.into()).unwrap().into());
    let root = calls.parsed(0).unwrap();
    assert_eq!(root.function.parse_errors, 0, "{body}");
    block(&Form::of(&Functionality::in_file(root, &calls)).steps, &mut vec![0, 1, 2])
}

#[track_caller]
fn assert_same(languages: &[Language], spellings: &[&str]) {
    for &language in languages {
        for other in &spellings[1..] {
            assert_eq!(spelled(language, spellings[0]), spelled(language, other), "{other}");
        }
    }
}

#[test]
fn loops_share_a_form() {
    let counted = [
        "for (int i = 0; i < p; i++) if (a[i]) g(i);",
        "int k = 0; while (p > k) { if (a[k] != 0) g(k); k += 1; }",
        "int i = 0; for (i = 0; i <= p - 1; ++i) { if (!a[i]) continue; g(i); }",
        "int i = 0; while (true) { if (i >= p) break; if (a[i]) g(i); i = 1 + i; }",
    ];
    assert_same(&[C, Java], &counted);
    assert_same(&[Java], &["for (T t : a) g(t);", "for (int i = 0, n = a.size(); i < n; i++) g(a.get(i));"]);
}

#[test]
fn branches_share_a_form() {
    let returning = [
        "if (p < q) return g(); return h();",
        "if (q <= p) return h(); else return g();",
        "return !(q > p) ? h() : g();",
        "int r; if (p < q) r = g(); else r = h(); return r;",
    ];
    assert_same(&[C, Java], &returning);
    assert_same(
        &[C, Java],
        &["if (p && q) g();", "if (!p) return; if (q) g();", "if (!q || !p) return; g();"]
            .map(|it| it.replace('q', "a[0]"))
            .each_ref()
            .map(String::as_str),
    );
    assert_same(
        &[C, Java],
        &[
            "if (p < 0 || q > 9) return -1; g(); return 5;",
            "if (p < 0) return -1; if (q >= 10) return -1; g(); return 5;",
        ],
    );
    let cases = [
        "switch (p) { case 1: g(); break; case 2: h(); break; default: k(); }",
        "if (p == 1) g(); else if (2 != p) k(); else h();",
    ];
    assert_same(&[C, Java], &cases);
    let search = [
        "for (int i = 0; i < p; i++) if (a[i] == q) return i; return -1;",
        "int at = -1; for (int i = 0; i < p; i++) if (a[i] == q) { at = i; break; } return at;",
    ];
    assert_same(&[C, Java], &search);
}

#[test]
fn temporaries_and_independent_order_do_not_matter() {
    assert_same(&[C, Java], &["return g(h(p), q * 2);", "int x = h(p); int y = 2 * q; int r = g(x, y); return r;"]);
    assert_same(&[C, Java], &["a[p++] = q; g(p);", "a[p] = q; p = p + 1; g(p);"]);
    assert_same(&[C, Java], &["p = 0; q = 0; g(p, q + 1);", "q = 0; p = 0; g(p, q + 1);"]);
}

#[test]
fn idioms_share_a_form() {
    assert_same(&[C, Java], &["p = max(q, p); g(p);", "p = q > p ? q : p; g(p);", "if (p <= q) p = q; g(p);"]);
    assert_same(&[C, Java], &["p = q = 0; g(p, q + 1);", "p = 0; q = 0; g(p, q + 1);"]);
    assert_same(&[C], &["a[p].x = 1; a[p].y = q;", "T *item = &a[p]; item->x = 1; item->y = q;"]);
}

#[test]
fn a_helpers_status_settles_its_callers_test() {
    let helper = " @ int check(int n) { if (n < 0) { warn(); return -1; } return 0; }";
    let spellings = [
        "if (p < 0) { warn(); return -1; } g(); return h();",
        &format!("if (check(p) != 0) return -1; g(); return h();{helper}"),
        &format!("int status = check(p); if (status < 0) return status; g(); return h();{helper}"),
    ];
    assert_same(&[C, Java], &spellings);
}

#[test]
fn helpers_are_put_in_place() {
    let spellings = [
        "if (p < 0) p = 0; else p = p * q; g(p); return k(p);",
        "p = scale(p, q); return end(p); @ int scale(int v, int by) { if (v < 0) return 0; return v * by; } \
         int end(int v) { g(v); return k(v); }",
    ];
    assert_same(&[C, Java], &spellings);
    let mutual = spelled(C, "return odd(p - 1); @ int odd(int n) { return n ? f(n - 1, 0, 0) : 7; }");
    assert_eq!(mutual.matches("Recursion").count(), 1, "{mutual}");
}

#[test]
fn other_behaviour_has_another_form() {
    let pairs = [
        ("if (p < q) g();", "if (p <= q) g();"),
        ("if (p) g(); else h();", "if (p) h(); else g();"),
        ("if (p < q) p = q;", "if (p > q) p = q;"),
        ("g(); h();", "h(); g();"),
        ("p = q; q = 1;", "q = 1; p = q;"),
        ("a[p++] = 0;", "a[++p] = 0;"),
        ("int t = p; p = q; q = t;", "p = q; q = p;"),
        ("int t = g(); h(); return t;", "h(); return g();"),
        ("int t = g(); while (p) h(t);", "while (p) h(g());"),
        ("while (p) g();", "do g(); while (p);"),
        ("return p - q;", "return q - p;"),
        ("switch (p) { case 1: g(); case 2: h(); }", "if (p == 1) g(); else if (p == 2) h();"),
    ];
    for (a, b) in pairs {
        assert_ne!(spelled(C, a), spelled(C, b), "{a}");
    }
}

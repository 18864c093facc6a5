use itertools::Itertools;

use super::{Alignment, Eligibility, Relation};
use crate::syntax::{Function, Language, parse_functions};

const SUM: &str = "int sum(struct list *all, int cap) {
    int total = 0;
    for (struct list *item = all; item; item = item->next) {
        if (item->total > cap) { warn(item, \"large\"); continue; }
        total += item->total;
    }
    report(all, total);
    return total;
}";

fn parse(code: &str) -> Function {
    parse_functions(Language::C, code).remove(0)
}

fn against_sum(code: &str) -> Alignment {
    Alignment::whole(&parse(code), &parse(SUM))
}

#[test]
fn layout_and_comments_leave_a_copy_exact() {
    let alignment = against_sum(&format!("static {}", SUM.replace('\n', " /* note */ ")));
    assert_eq!((alignment.clone_type, alignment.similarity), (Some(1), 1.0));
}

#[test]
fn a_field_and_a_local_of_one_name_are_renamed_apart() {
    let copy = parse(&SUM.replace("->total", "->size").replace("total", "bytes"));
    let alignment = Alignment::whole(&copy, &parse(SUM));
    let renamed = alignment.names.renames.iter().map(|&(at, _)| copy.source.display(&copy.tokens[at])).collect_vec();
    assert_eq!((alignment.clone_type, renamed), (Some(2), vec!["bytes".into(), "size".into()]));
}

#[test]
fn a_name_that_breaks_the_renaming_is_an_edit() {
    let alignment = against_sum(&SUM.replace("return total", "return cap"));
    let edited = alignment.pairs.iter().filter(|pair| pair.relation == Relation::Edited).map(|pair| pair.left);
    assert_eq!((alignment.clone_type, edited.collect_vec()), (Some(3), vec![8]));
}

#[test]
fn other_nesting_is_an_edit() {
    assert_eq!(against_sum(&SUM.replace("continue; }", "} continue;")).clone_type, Some(3));
}

#[test]
fn an_inserted_statement_stands_alone() {
    let alignment = against_sum(&SUM.replace("report(", "if (!total) return -1; report("));
    let unpaired = alignment.rows().into_iter().filter(|row| row.2.is_none()).map(|row| (row.0, row.1));
    assert_eq!(unpaired.collect_vec(), [(Some(7), None), (Some(8), None)]);
}

#[test]
fn unrelated_code_is_no_clone() {
    assert_eq!(against_sum("void stop(void) { while (running()) sleep(1); close(log); exit(0); }").clone_type, None);
}

#[test]
fn a_block_is_found_inside_other_code() {
    let pasted = &SUM[SUM.find("for").unwrap()..SUM.find("report").unwrap()];
    let host = parse(&format!("void host(void) {{ do lock(); while (busy); {pasted} switch (mode) {{ }} }}"));
    let block = Alignment::block(&host, &parse(SUM), 0..host.statements.len(), 20, |_, _| Eligibility::Counts).unwrap();
    assert_eq!((block.left, block.right, block.clone_type, block.shared_vocabulary), (3..8, 2..7, Some(1), 1.0));
}

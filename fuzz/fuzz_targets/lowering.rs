//! Any bytes, as C and as Java, through all that reads a single file.
#![no_main]

use std::sync::{Arc, LazyLock};

use clonegate::align::{Alignment, Correspondence};
use clonegate::flow::{CallGraph, DependenceGraph, Functionality, Graph};
use clonegate::index::fingerprint;
use clonegate::model::{Device, Model};
use clonegate::syntax::{Function, Language, SourceFile};

static MODEL: LazyLock<Model> = LazyLock::new(|| Model::load(None, Device::Cpu).unwrap());

fn read(function: &Function) {
    for at in 0..function.statements.len() {
        let tokens = &function.tokens[function.token_span(at..at + 1)];
        function.source.lines(tokens[0].span().start..tokens[tokens.len() - 1].span().end).count();
        assert!((function.start_line()..=function.end_line()).contains(&function.line_of(at)));
    }
    function.parameter_types();
    fingerprint::of_statements(function, |_| true);
    Graph::of(function).statement_edges(function);
    DependenceGraph::of(function).forward_slice();
    Alignment::whole(function, function);
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for file in [Language::C, Language::Java].into_iter().flat_map(|language| SourceFile::new(language, bytes.into())) {
        file.declared_names().count();
        (0..file.definitions.len()).flat_map(|ordinal| file.comments_of(ordinal)).count();
        let calls = CallGraph::new("file".into(), &Arc::new(file));
        for located in calls.functions() {
            read(&located.function);
            let functionality = Functionality::in_file(located, &calls);
            MODEL.features(&functionality);
            Correspondence::best(&functionality, &functionality);
        }
    }
});

//! Any bytes, as C and as Java, through all that reads a single function.
#![no_main]

use clonegate::align::Alignment;
use clonegate::flow::Graph;
use clonegate::index::fingerprint;
use clonegate::syntax::{Language, SourceFile};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for file in [Language::C, Language::Java].into_iter().flat_map(|language| SourceFile::new(language, bytes.into())) {
        file.declared_names().count();
        for (ordinal, definition) in file.definitions.iter().enumerate() {
            file.comments_of(ordinal).count();
            let Ok(function) = file.function(definition) else { continue };
            for at in 0..function.statements.len() {
                let tokens = &function.tokens[function.token_span(at..at + 1)];
                function.source.lines(tokens[0].span().start..tokens[tokens.len() - 1].span().end).count();
                assert!((function.start_line()..=function.end_line()).contains(&function.line_of(at)));
            }
            function.parameter_types();
            fingerprint::of_statements(&function, |_| true);
            Graph::of(&function).statement_edges(&function);
            Alignment::whole(&function, &function);
        }
    }
});

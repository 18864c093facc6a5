//! A functionality as the default model sees it: a bag of small facts about its words, its canonical statement trees,
//! its variables and its ECFG's edges.

mod trees;
mod variables;
mod words;

use rustc_hash::FxHashMap;

use crate::flow::Functionality;
use crate::flow::form::{Form, Origin, Step};
use crate::syntax::{Function, hash_of};

/// A trait is a hash whose top bits give its family.
pub type Trait = u32;

pub const FAMILY_SHIFT: u32 = 27;

/// Trained models depend on the order of these, so new families go last.
#[derive(Clone, Copy)]
enum Family {
    /// A word of any name.
    Word = 1,
    OwnNameWord,
    LocalName,
    TextWord,
    Signature,
    /// A callee, a field, a type or a constant.
    Name,
    Literal,
    /// A term under its parent.
    Link,
    /// A leaf under its parent and its grandparent.
    Path,
    /// A term with its parts' heads.
    Fork,
    Subtree,
    /// A subtree with its variables' kinds.
    TypedSubtree,
    /// Two levels of a term, without names and values.
    Skeleton,
    /// A step with the repetitions of its variables.
    Pattern,
    Nesting,
    /// A step inside another.
    Enclosure,
    /// A leaf, and the test that governs its step.
    Governed,
    /// Two uses of a variable that follow one another.
    Chain,
    /// Any two uses of a variable.
    Uses,
    TypedUse,
    ControlEdge,
    DataEdge,
}

/// With repeats.
#[derive(Default)]
pub struct Bag(Vec<Trait>);

impl Bag {
    /// Everything but the function's own name, which training must be able to hide.
    pub fn of_body(functionality: &Functionality) -> Self {
        let form = Form::of(functionality);
        let (outline, mut bag) = (form.outline(), Self(Vec::with_capacity(512)));
        let kinds = variables::kinds(&form, &outline);
        words::add_all(&mut bag, functionality);
        trees::add(&mut bag, &outline, &kinds);
        variables::add(&mut bag, &form, &outline);
        bag.add_edges(functionality, &outline);
        bag
    }

    pub fn with_name(mut self, function: &Function) -> Self {
        words::add_own_name(&mut self, function);
        self
    }

    /// Sorted, each with how often it occurs.
    pub fn counted(mut self) -> Vec<(Trait, u32)> {
        self.0.sort_unstable();
        self.0.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as u32)).collect()
    }

    fn add<const N: usize>(&mut self, family: Family, parts: [u32; N]) {
        self.0.push((family as u32) << FAMILY_SHIFT | mix(parts) >> (32 - FAMILY_SHIFT));
    }

    /// An edge of the joined ECFG is told by the steps that its two statements became.
    fn add_edges(&mut self, functionality: &Functionality, outline: &[(&Step, Option<usize>)]) {
        let (starts, graph) = (functionality.starts(), functionality.joined_graph());
        let number = |origin: Origin| starts[origin.member] + origin.statement as u32;
        let mut steps: FxHashMap<u32, &Step> = FxHashMap::default();
        for &(step, _) in outline {
            // A `for` statement is told by its test, not by its first value or its update.
            let known = steps.entry(number(step.origin)).or_insert(step);
            *known = if step.is_loop() { step } else { known };
        }
        for (family, edges) in [(Family::ControlEdge, graph.control), (Family::DataEdge, graph.data)] {
            for (from, to) in edges.iter().filter_map(|(from, to)| steps.get(from).zip(steps.get(to))) {
                self.add(family, [trees::gist(from), trees::gist(to)]);
            }
        }
    }
}

fn mix(parts: impl IntoIterator<Item = u32>) -> u32 {
    hash_of(parts) as u32
}

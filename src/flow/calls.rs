//! The call graph of one file. Calls are resolved by name and by the number of arguments, since no types are known.

use std::sync::{Arc, OnceLock};

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::snapshot::Located;
use crate::syntax::{Function, Kind, Language, NodeId, Refusal, Role, SourceFile, Token, hash_text};

/// A call that names its target outright: `f(...)`, `this.f(...)` or `Type.f(...)`.
#[derive(Clone, Copy)]
pub struct Call {
    pub node: NodeId,
    pub name: Token,
    /// The type before the dot.
    pub owner: Option<Token>,
    pub arguments: usize,
}

impl Call {
    pub fn all(function: &Function) -> impl Iterator<Item = Self> {
        (0..function.nodes.len()).filter(|&node| function.nodes[node].kind == Kind::Call).filter_map(|node| {
            let list = function.children(node).find(|&child| function.nodes[child].kind == Kind::Arguments)?;
            let before = &function.tokens[function.nodes[node].tokens().start..function.nodes[list].tokens().start];
            let (name, owner) = match (before, function.language) {
                ([name], _) => (*name, None),
                ([this, _, name], Language::Java) if function.source.is(this, "this") => (*name, None),
                ([owner, _, name], Language::Java) if owner.role == Role::Global => (*name, Some(*owner)),
                _ => return None,
            };
            (name.role == Role::Callee).then(|| Self { node, name, owner, arguments: function.children(list).count() })
        })
    }

    /// Whether it could be a call of this function.
    pub fn fits(&self, callee: &Function) -> bool {
        let innermost_type = || callee.scope.rsplit('.').next().unwrap_or_default();
        hash_text(callee.name.as_bytes()) == self.name.text
            && (callee.language == Language::C || parameters(callee).count() == self.arguments)
            && self.owner.is_none_or(|owner| owner.text == hash_text(innermost_type().as_bytes()))
    }
}

pub(super) fn parameters(function: &Function) -> impl Iterator<Item = NodeId> {
    function.children(Function::HEADER).filter(|&child| function.nodes[child].kind == Kind::Parameter)
}

/// More overloads than this are not worth parsing to tell apart.
const MAX_NAMESAKES: usize = 12;

/// Its functions are parsed as they are asked for.
pub struct CallGraph {
    path: BString,
    pub file: Arc<SourceFile>,
    functions: Vec<OnceLock<Result<Located, Refusal>>>,
    by_name: FxHashMap<u32, Vec<usize>>,
}

impl CallGraph {
    pub fn new(path: &BStr, file: &Arc<SourceFile>) -> Self {
        let mut by_name: FxHashMap<u32, Vec<usize>> = FxHashMap::default();
        for (ordinal, definition) in file.definitions.iter().enumerate() {
            by_name.entry(hash_text(definition.name.as_bytes())).or_default().push(ordinal);
        }
        let functions = vec![OnceLock::new(); file.definitions.len()];
        Self { path: path.into(), file: Arc::clone(file), functions, by_name }
    }

    /// The graph of the one file that these functions are in. There must be at least one.
    pub fn around(functions: &[&Located]) -> Self {
        let graph = Self::new(functions[0].path.as_bstr(), &functions[0].file);
        for &located in functions {
            graph.functions[located.ordinal as usize].get_or_init(|| Ok(located.clone()));
        }
        graph
    }

    pub fn parsed(&self, ordinal: usize) -> Result<&Located, Refusal> {
        let parse = || Located::parse(self.path.as_bstr(), &self.file, ordinal);
        self.functions[ordinal].get_or_init(parse).as_ref().map_err(|refusal| *refusal)
    }

    pub fn functions(&self) -> impl Iterator<Item = &Located> {
        (0..self.functions.len()).filter_map(|ordinal| self.parsed(ordinal).ok())
    }

    /// Whether the file has a function of the name that is called.
    pub fn defines(&self, call: &Call) -> bool {
        self.by_name.contains_key(&call.name.text)
    }

    /// The one function of this file that the call can mean. A method of the caller's own type hides the others.
    pub fn callee(&self, caller: &Function, call: &Call) -> Option<&Located> {
        let namesakes = self.by_name.get(&call.name.text).filter(|namesakes| namesakes.len() <= MAX_NAMESAKES)?;
        let is_visible = |callee: &Function| call.owner.is_some() || caller.scope.starts_with(&callee.scope);
        let fitting = namesakes.iter().filter_map(|&ordinal| self.parsed(ordinal).ok());
        let fitting = fitting.filter(|callee| call.fits(&callee.function) && is_visible(&callee.function));
        fitting.max_set_by_key(|callee| callee.function.scope.len()).into_iter().exactly_one().ok()
    }
}

//! Lowers tree-sitter's tree to the neutral one, and works out what each name stands for.

use std::sync::Arc;

use tree_sitter::TreeCursor;

use super::language::Grammar;
use super::parse::{ParsedBody, parse_body};
use super::{
    Definition, Function, Kind, MAX_DEPTH, MAX_FUNCTION_TOKENS, MAX_STATEMENTS, Node, NodeId, Refusal, Role, Slot,
    Source, SourceFile, Token, TokenKind, hash_of, header, statement,
};

pub(super) fn lower(file: &SourceFile, definition: &Definition) -> Result<Function, Refusal> {
    let mut tokens = file.tokens_of(definition).to_vec();
    if tokens.len() > MAX_FUNCTION_TOKENS {
        return Err(Refusal::FunctionTooLarge);
    }
    let (source, grammar) = (&*file.source, file.language.grammar());
    let local = |at: usize| at - definition.tokens.start;
    let (body, parameters) = (local(definition.body), &definition.header.parameters);
    let parameters = local(parameters.start)..local(parameters.end);
    let nodes = header::lower(source, &mut tokens[..body], local(definition.header.name), parameters);
    let parsed = parse_body(grammar, source, &tokens[body..])?;

    let visible = (0..body).filter(|&at| tokens[at].is_private()).map(|at| (tokens[at].text, at as u32)).collect();
    let mut lowering = Lowering { grammar, source, parsed: &parsed, body, tokens, nodes, visible };
    lowering.body()?;
    let later = &file.alternatives[file.alternatives.partition_point(|bounds| bounds[0] <= definition.body)..];
    let inside = later.iter().take_while(|bounds| bounds[0] < definition.tokens.end);
    let mut function = Function {
        name: definition.name.clone(),
        scope: definition.scope.clone(),
        language: file.language,
        source: Arc::clone(&file.source),
        parse_errors: parsed.errors,
        shape: hash_of(lowering.tokens[body..].iter().map(Token::shape)),
        tokens: lowering.tokens,
        nodes: lowering.nodes,
        statements: Vec::new(),
        owned_tokens: Vec::new(),
        alternatives: inside.map(|bounds| bounds.iter().map(|&at| local(at)).collect()).collect(),
    };
    statement::cut(&mut function);
    if function.statements.len() > MAX_STATEMENTS {
        return Err(Refusal::FunctionTooLarge);
    }
    Ok(function)
}

struct Lowering<'a> {
    grammar: &'a Grammar,
    source: &'a Source,
    parsed: &'a ParsedBody,
    /// The index of the body's first token.
    body: usize,
    tokens: Vec<Token>,
    nodes: Vec<Node>,
    /// The variables in scope: each one's name, and the token that declares it.
    visible: Vec<(u32, u32)>,
}

impl Lowering<'_> {
    fn body(&mut self) -> Result<(), Refusal> {
        let (root, span) = (self.parsed.tree.root_node(), &self.parsed.span);
        let body = root.descendant_for_byte_range(span.start, span.end).unwrap_or(root);
        let id = self.nodes.len();
        self.nodes.push(Node::new(Kind::Block, Slot::None, self.body..self.tokens.len()));
        self.children(&mut body.walk(), id, Slot::None, 0)?;
        self.nodes[id].end = self.nodes.len() as u32;
        // Error recovery leaves some names outside any node.
        for at in self.body..self.tokens.len() {
            if self.tokens[at].is_name() && self.tokens[at].role == Role::None {
                self.tokens[at].role = self.role_of_use(at);
            }
        }
        Ok(())
    }

    fn children(&mut self, cursor: &mut TreeCursor, parent: NodeId, slot: Slot, depth: usize) -> Result<(), Refusal> {
        if depth > MAX_DEPTH {
            return Err(Refusal::TooDeep);
        }
        if cursor.goto_first_child() {
            self.node(cursor, parent, slot, depth + 1)?;
            while cursor.goto_next_sibling() {
                self.node(cursor, parent, slot, depth + 1)?;
            }
            cursor.goto_parent();
        }
        Ok(())
    }

    fn node(&mut self, cursor: &mut TreeCursor, parent: NodeId, inherited: Slot, depth: usize) -> Result<(), Refusal> {
        let parsed = cursor.node();
        let span = self.parsed.tokens_of(parsed);
        let span = self.body + span.start..self.body + span.end;
        if span.is_empty() {
            return Ok(());
        }
        if !parsed.is_named() {
            self.note_operator(parent, span.start);
            return Ok(());
        }
        let own_slot = self.grammar.slot(cursor);
        let slot = if own_slot == Slot::None || inherited == Slot::Value { inherited } else { own_slot };
        // After an error, parts of the wrapper can stand around the body's statements.
        let Some(kind) = self.grammar.kind(parsed).filter(|_| parsed.start_byte() >= self.parsed.span.start) else {
            return self.children(cursor, parent, slot, depth);
        };
        let id = self.nodes.len();
        self.nodes.push(Node::new(kind, slot, span.clone()));
        if kind.is_leaf() {
            span.for_each(|at| self.assign_role(at, id, parent));
        } else {
            let outer = self.visible.len();
            self.children(cursor, id, Slot::None, depth)?;
            use Kind::*;
            if matches!(kind, Block | For | ForEach | Try | Catch | Arm | Lambda | Method | Members | Class) {
                self.visible.truncate(outer);
            }
        }
        self.nodes[id].end = self.nodes.len() as u32;
        Ok(())
    }

    fn note_operator(&mut self, parent: NodeId, at: usize) {
        let (node, token) = (&mut self.nodes[parent], &self.tokens[at]);
        if matches!(node.kind, Kind::Assign | Kind::Update | Kind::Binary | Kind::Unary)
            && matches!(token.kind, TokenKind::Operator | TokenKind::Keyword)
            && node.operator.is_none()
        {
            node.operator = Some(at as u32);
            match (node.kind, self.source.text(token)) {
                (Kind::Binary, b"&&") => node.kind = Kind::And,
                (Kind::Binary, b"||") => node.kind = Kind::Or,
                _ => {}
            }
        }
    }

    fn assign_role(&mut self, at: usize, leaf: NodeId, parent: NodeId) {
        use Kind::*;
        if !self.tokens[at].is_name() {
            return;
        }
        let (parent, slot) = (self.nodes[parent].kind, self.nodes[leaf].slot);
        let is_member = self.tokens[at - 1].kind == TokenKind::Dot;
        let declares = match parent {
            Declaration | Declarator | Parameter | ForEach | InstanceOf | Lambda => slot == Slot::Declared,
            _ => false,
        } || (parent == Parameter && self.nodes[leaf].kind == Name);
        self.tokens[at].role = match self.nodes[leaf].kind {
            Type => Role::Type,
            Label => Role::Label,
            _ if matches!(parent, Labeled | Break | Continue) => {
                self.nodes[leaf].kind = Label;
                Role::Label
            }
            _ if declares && !is_member => {
                self.visible.push((self.tokens[at].text, at as u32));
                Role::Local(at as u32)
            }
            _ => self.role_of_use(at),
        };
    }

    fn role_of_use(&self, at: usize) -> Role {
        let token = &self.tokens[at];
        let is_called = self.tokens.get(at + 1).is_some_and(|next| next.kind == TokenKind::OpenParen);
        let is_member = self.tokens[at - 1].kind == TokenKind::Dot;
        // Java keeps methods and variables apart, but C calls through a variable.
        let may_be_variable = !is_member && (!is_called || self.grammar.table.has_pointers);
        match self.visible.iter().rfind(|(name, _)| *name == token.text) {
            _ if token.kind == TokenKind::Primitive => Role::Type,
            Some(&(_, declaration)) if may_be_variable => Role::Local(declaration),
            _ if is_called => Role::Callee,
            _ if is_member => Role::Field,
            _ => Role::Global,
        }
    }
}

//! Looks through two parallel pieces of code for the one name that did not follow the others.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::parallel::Parallel;

use crate::rules::Subject;
use crate::snapshot::Located;
use crate::syntax::{Function, Kind, Role, Token, TokenKind, hash_text};
use crate::words::{Substitution, Words};

const MIN_SIMILARITY: f32 = 0.9;
/// How many statements on either side count as near the slip.
const NEAR: usize = 3;
/// With one renaming to go by, this many tokens near it must run parallel.
const MIN_TOKENS_FOR_ONE_FOLLOWER: usize = 18;

/// Two names in the same place of the subject and of its source.
#[derive(Clone, Copy)]
pub struct NamePair {
    pub statement: usize,
    pub token: usize,
    pub source_statement: usize,
    pub source_token: usize,
}

pub struct Slip {
    pub left_behind: NamePair,
    pub should_be: String,
    /// The names that do follow the pattern, the nearest first.
    pub followers: Vec<NamePair>,
}

/// The names that a file uses, by their words.
pub struct Spellings(FxHashMap<Words, Vec<String>>);

impl Spellings {
    pub fn of(located: &Located) -> Self {
        let names =
            located.file.tokens.iter().filter(|token| token.kind == TokenKind::Name).unique_by(|token| token.text);
        let names = names.map(|token| located.file.source.display(token).into_owned());
        Self(names.map(|name| (Words::of(&name), name)).into_group_map().into_iter().collect())
    }

    /// The one written in the style of `like`.
    fn find(&self, words: &Words, like: &str) -> Option<&String> {
        let style =
            |name: &str| (name.starts_with(char::is_uppercase), name.len() > 1 && !name.contains(char::is_lowercase));
        self.0.get(words)?.iter().find(|name| style(name) == style(like))
    }
}

pub fn slips<'a>(subject: &Subject, parallel: &Parallel, spellings: impl Fn() -> &'a Spellings) -> Vec<Slip> {
    if parallel.alignment.similarity < MIN_SIMILARITY {
        return Vec::new();
    }
    let (function, source) = (&*subject.located.function, &*parallel.source.function);
    let pairs = parallel.alignment.pairs.iter().flat_map(|pair| {
        let (statement, source_statement) = (pair.left, pair.right);
        pair.token_pairs(function, source).map(move |(token, source_token)| NamePair {
            statement,
            token,
            source_statement,
            source_token,
        })
    });
    let names = pairs.filter(|pair| {
        [&function.tokens[pair.token], &source.tokens[pair.source_token]]
            .iter()
            .all(|token| token.kind == TokenKind::Name)
    });
    let (unchanged, renamed): (Vec<_>, Vec<_>) =
        names.partition(|pair| function.tokens[pair.token].text == source.tokens[pair.source_token].text);
    let is_open = |pair: &NamePair| {
        parallel.focus.contains(&pair.statement)
            && subject.change.is_novel[pair.statement]
            && function.statements[pair.statement].shape == source.statements[pair.source_statement].shape
    };
    if renamed.is_empty() || !unchanged.iter().any(is_open) {
        return Vec::new();
    }

    let pattern_of = |pair: &NamePair| {
        Substitution::between(&Words::at(source, pair.source_token), &Words::at(function, pair.token))
    };
    let patterns = renamed.into_iter().filter_map(|pair| Some((pattern_of(&pair)?, pair))).into_group_map();
    let unchanged = unchanged.into_iter().map(|pair| (pair, Words::at(function, pair.token))).collect_vec();
    let slip_of = |(pattern, followers): (&Substitution, &Vec<NamePair>)| {
        let left_behind = unchanged.iter().filter_map(|(pair, name)| {
            let wanted = pattern.apply(name)?;
            Some((*pair, spellings().find(&wanted, &function.source.display(&function.tokens[pair.token]))?))
        });
        let (left_behind, should_be) = left_behind.exactly_one().ok().filter(|(pair, _)| is_open(pair))?;
        let followers = followers.iter().copied().sorted_by_key(|other| other.distance_to(left_behind)).collect();
        let slip = Slip { left_behind, should_be: should_be.clone(), followers };
        let is_near = |pairs: &[NamePair]| pairs.iter().any(|pair| pair.distance_to(left_behind) <= NEAR);
        let distractions = patterns.iter().filter(|(other, pairs)| *other != pattern && is_near(pairs)).count();
        let is_slip = slip.breaks_rows(function)
            || (slip.is_convincing(function, parallel, distractions) && !slip.looks_intended(function, parallel));
        (is_slip
            && may_replace(subject.located, left_behind.token, should_be)
            && slip.fits_its_receiver(subject.located, &parallel.source))
        .then_some(slip)
    };
    patterns.iter().sorted_by_key(|(_, followers)| followers[0].token).filter_map(slip_of).collect()
}

impl NamePair {
    /// In statements. The header speaks for the whole function, so it is near everything.
    fn distance_to(self, other: Self) -> usize {
        if self.statement == 0 { 1 } else { self.statement.abs_diff(other.statement) }
    }
}

impl Slip {
    /// `distractions` counts the other renamings nearby. Among many, one pattern may hold by chance.
    fn is_convincing(&self, function: &Function, parallel: &Parallel, distractions: usize) -> bool {
        let (source, slip) = (&*parallel.source.function, self.left_behind);
        let (wrong, original) = (&function.tokens[slip.token], &source.tokens[slip.source_token]);
        let is_whole_copy = !parallel.is_same_function && function.shape() == source.shape();
        let same_name =
            self.followers.iter().filter(|other| source.tokens[other.source_token].text == original.text).count();
        // The old name of a variable now means something outside the function.
        let has_escaped = original.is_private() && !wrong.is_private();
        if is_whole_copy && (same_name >= 3 || (has_escaped && same_name >= 1)) {
            return true;
        }
        let is_akin = Words::at(function, slip.token).overlaps(&Words::of(&self.should_be));
        let is_beside = self.followers[0].distance_to(slip) < NEAR;
        match self.followers[..] {
            // The function's own name says what it is for.
            [only] if only.statement == 0 => {
                function.tokens[only.token].role == Role::Callee
                    && is_whole_copy
                    && distractions == 0
                    && (is_akin || wrong.role == Role::Global)
            }
            [only] if tests_what_was_assigned(function, only, slip) => {
                wrong.text == source.tokens[only.source_token].text && distractions <= 2
            }
            [_] => {
                let near = parallel
                    .alignment
                    .pairs
                    .iter()
                    .filter(|pair| pair.left > 0 && pair.left.abs_diff(slip.statement) <= NEAR);
                let tokens: usize = near.map(|pair| function.statements[pair.left].token_count()).sum();
                let is_terse = function.statements[slip.statement].token_count() < 5;
                tokens >= MIN_TOKENS_FOR_ONE_FOLLOWER && !is_terse && is_beside && distractions <= 1 && is_akin
            }
            [_, _] => distractions <= 3 && is_beside && self.should_be.len() > 1,
            _ => distractions <= 3,
        }
    }

    /// Whether the rows around it each have one name in two places, as in `this.a = other.a`, and this row has two.
    fn breaks_rows(&self, function: &Function) -> bool {
        let (slip, follower) = (self.left_behind, self.followers[0]);
        let position =
            |token: usize| function.token_indices(slip.statement).iter().position(|&own| own as usize == token);
        let Some((one, other)) = position(slip.token).zip(position(follower.token)) else { return false };
        let nearby =
            slip.statement.saturating_sub(2 * NEAR)..(slip.statement + 2 * NEAR + 1).min(function.statements.len());
        let rows = nearby.filter(|&at| {
            at != slip.statement && function.statements[at].shape == function.statements[slip.statement].shape
        });
        let words = |row: usize, position: usize| Words::at(function, function.token_indices(row)[position] as usize);
        let shared = |row: usize| words(row, one).iter().filter(|word| words(row, other).has_any(&[word])).count();
        let agreeing = rows.map(|row| shared(row) > shared(slip.statement)).collect_vec();
        agreeing.len() >= 2 && agreeing.iter().all(|&agrees| agrees)
    }

    /// A method belongs to its receiver, and a class has its own members. So the file must show the two
    /// together, unless the function only hands its own call on, as its sibling does.
    fn fits_its_receiver(&self, located: &Located, source: &Located) -> bool {
        let (function, at, right) = (&located.function, self.left_behind.token, hash_text(self.should_be.as_bytes()));
        let is_class = |at: usize| {
            function.tokens[at].role == Role::Global
                && function.source.text(&function.tokens[at])[0].is_ascii_uppercase()
        };
        let is_dot = |at: usize| function.tokens.get(at).is_some_and(|token| token.kind == TokenKind::Dot);
        let file_has = |receiver: u32, member: u32| {
            located.file.tokens.windows(3).any(|three| three[0].text == receiver && three[2].text == member)
        };
        if is_class(at) && is_dot(at + 1) {
            return function.tokens.get(at + 2).is_some_and(|member| file_has(right, member.text));
        }
        if function.tokens[at].role != Role::Callee || !is_dot(at - 1) {
            return true;
        }
        let other_words = |function: &Function| function.body_tokens().iter().map(Token::wording).collect_vec();
        let is_sibling = function.scope == source.function.scope && located.path == source.path;
        let delegates = is_sibling
            && function.name == self.should_be
            && !is_class(at - 2)
            && other_words(function) == other_words(&source.function);
        delegates || file_has(function.tokens[at - 2].text, right)
    }

    fn looks_intended(&self, function: &Function, parallel: &Parallel) -> bool {
        let (source, right) = (&parallel.source.function, hash_text(self.should_be.as_bytes()));
        // Where the source uses both names, they play two parts, and neither stands for the other.
        let source_has_both =
            parallel.alignment.right.clone().flat_map(|at| source.tokens_of(at)).any(|token| token.text == right);
        // Rows that go through every combination are no slips of one another.
        let corrected = function.token_indices(self.left_behind.statement).iter().map(|&at| at as usize);
        let corrected = corrected.map(|at| if at == self.left_behind.token { right } else { function.tokens[at].text });
        let is_a_row = |at: usize| function.tokens_of(at).map(|token| token.text).eq(corrected.clone());
        let is_there_already = function.tokens_of(self.left_behind.statement).any(|token| token.text == right);
        let is_variable = function.tokens[self.left_behind.token].is_private();
        source_has_both
            || (self.followers.len() <= 2 && (1..function.statements.len()).any(is_a_row))
            || (self.followers.len() <= 1 + usize::from(is_variable) && is_there_already)
    }
}

/// As in `dst = malloc(n); if (!src)`.
fn tests_what_was_assigned(function: &Function, assigned: NamePair, tested: NamePair) -> bool {
    assigned.statement + 1 == tested.statement
        && function.statements[tested.statement].kind == Kind::If
        && function.source.is(&function.tokens[assigned.token + 1], "=")
        && function.tokens_of(assigned.statement).all(|token| token.text != function.tokens[tested.token].text)
}

/// Whether a name of the file could stand where this token does.
fn may_replace(located: &Located, at: usize, name: &str) -> bool {
    let (function, file) = (&located.function, &located.file);
    let wrong = &function.tokens[at];
    let is_member = |tokens: &[Token], at: usize| at > 0 && tokens[at - 1].kind == TokenKind::Dot;
    let is_called =
        |tokens: &[Token], at: usize| tokens.get(at + 1).is_some_and(|next| next.kind == TokenKind::OpenParen);
    let is_local = function.tokens[..at].iter().any(|token| token.is_private() && function.source.is(token, name));
    match wrong.role {
        Role::Type | Role::None => false,
        Role::Local(declared) if declared as usize == at => false,
        Role::Local(_) | Role::Label => is_local,
        // A function that calls its sibling is no slip for not calling itself.
        Role::Callee if name == function.name && !is_member(&function.tokens, at) => false,
        Role::Global if is_local => true,
        Role::Field if is_local => {
            let is_field = |at: usize| {
                is_member(&file.tokens, at)
                    || file.tokens.get(at + 1).is_some_and(|next| next.kind == TokenKind::Semicolon)
                        && file.tokens[at - 1].is_name()
            };
            (1..file.tokens.len()).any(|other| {
                file.source.is(&file.tokens[other], name) && is_field(other) && !is_called(&file.tokens, other)
            })
        }
        _ => (0..file.tokens.len()).any(|other| {
            file.source.is(&file.tokens[other], name)
                && is_called(&file.tokens, other) == is_called(&function.tokens, at)
        }),
    }
}

//! What speaks for and against a look-alike needing an edit.

use std::ops::Range;

use itertools::Itertools;

use super::kind::EditKind;
use super::kinship::Kinship;
use super::names::Counterpart;
use super::{Circumstances, Edit, Intent, Revision, Site};
use crate::align::{Alignment, Relation};
use crate::snapshot::Located;
use crate::syntax::{Function, Kind, Role, Token, TokenKind};
use crate::words::Words;

/// A token this far from the edit counts half.
const HALF_DISTANCE: f32 = 24.0;
/// Below this share of the surrounding tokens, a place is no look-alike at all.
const MIN_CONTEXT: f32 = 0.3;
/// A shorter statement recurs by chance.
const MIN_TELLING_TOKENS: usize = 5;

/// Of the edit alone.
#[derive(Clone, Copy, Debug)]
pub struct EditEvidence {
    pub kind: EditKind,
    /// The callees, fields, literals and operators that the function gains and loses by it.
    pub words_gained: usize,
    pub words_lost: usize,
    pub declares_variable: bool,
    /// Whether what it removes turns up at another place in the change.
    pub moves_elsewhere: bool,
    /// Whether it only serves a new parameter, or a result where there was none.
    pub follows_signature: bool,
    pub uses_new_name: bool,
    pub drops_retired_name: bool,
    pub changes_header: bool,
    pub changed_functions: usize,
    pub is_in_small_change: bool,
    pub intent: Intent,
    pub is_in_test_or_example: bool,
}

/// Of one place in a copy.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub edit: EditEvidence,
    pub kinship: Kinship,
    /// The share of the tokens around the edit that the copy has, the nearest counting most.
    pub context: f32,
    /// How many tokens that is, weighed in the same way.
    pub matched_tokens: f32,
    /// How many callees, fields and literals the two share there, weighed in the same way.
    pub shared_words: f32,
    /// The share of those words at the edit itself.
    pub site_vocabulary: f32,
    pub is_exact_site: bool,
    /// Statements beside the place that only the copy has. They may do the edit's job.
    pub extra_statements: usize,
    pub similarity: f32,
    /// Of the statements that use the edit's variables, the share that the copy has too.
    pub shared_uses: f32,
    /// How many of the variables that the edit adds a use of have the same name in the copy.
    pub shared_variables: usize,
    /// Whether the copy has all the words that the edit brings, and so may do its job elsewhere.
    pub has_its_words: bool,
    /// Whether the change edits the copy elsewhere, so that its author has seen it.
    pub was_seen: bool,
    pub only_keeps_up: bool,
    pub is_in_same_function: bool,
    /// Whether the two functions' alignment pairs the edited place with another place of the copy.
    pub is_second_choice: bool,
    pub has_other_origin: bool,
    pub has_missing_name: bool,
    pub has_unseen_name: bool,
    /// Whether the edit uses words that the fixed function had and the copy lacks.
    pub has_foreign_word: bool,
    /// The share of all the function's edits, by size, that fit this copy.
    pub fitting_share: f32,
}

impl EditEvidence {
    pub fn gather(revision: &Revision, edit: usize, change: &Circumstances) -> Self {
        let (edit, old, fixed) = (&revision.edits[edit], &*revision.old.function, &*revision.new.function);
        let unanswered = |function: &Function, tokens: &mut dyn Iterator<Item = &Token>, answers: Vec<&Token>| {
            let is_word = |token: &&Token| {
                (token.is_vocabulary() && token.role != Role::Type)
                    || (matches!(token.kind, TokenKind::Operator | TokenKind::Keyword)
                        && !function.source.is(token, "="))
            };
            tokens.filter(is_word).filter(|token| answers.iter().all(|other| other.text != token.text)).count()
        };
        let (all_removed, all_added) = (
            revision.edits.iter().flat_map(|edit| edit.removed(old)),
            revision.edits.iter().flat_map(|edit| edit.added(fixed)),
        );
        Self {
            kind: edit.kind,
            words_gained: unanswered(
                fixed,
                &mut edit.added(fixed),
                all_removed.chain(edit.old.clone().flat_map(|at| old.tokens_of(at))).collect(),
            ),
            words_lost: unanswered(old, &mut edit.removed(old), all_added.collect()),
            declares_variable: edit.new.iter().any(|&at| declares(fixed, at))
                != edit.old.clone().any(|at| declares(old, at)),
            moves_elsewhere: edit.kind == EditKind::Removal
                && edit
                    .longest_old(old)
                    .is_some_and(|at| old.statements[at].token_count() >= MIN_TELLING_TOKENS && change.gains(old, at)),
            follows_signature: edit
                .added(fixed)
                .any(|token| fixed.is_parameter(token) && revision.old_token(token).is_none())
                || (is_void(old)
                    && !is_void(fixed)
                    && edit.new.iter().any(|&at| fixed.statements[at].kind == Kind::Return)),
            uses_new_name: edit
                .added(fixed)
                .any(|token| token.is_vocabulary() && change.new_names.contains(&token.text)),
            drops_retired_name: edit
                .removed(old)
                .any(|token| token.is_vocabulary() && change.retired_names.contains(&token.text)),
            changes_header: old.statements[0].wording != fixed.statements[0].wording,
            changed_functions: change.size_around(&revision.new),
            is_in_small_change: change.is_small(),
            intent: change.intent,
            is_in_test_or_example: change.is_test_or_example(&revision.new),
        }
    }
}

impl Evidence {
    /// `None` for a place that is no look-alike.
    pub fn gather(
        site: &Site,
        revision: &Revision,
        copy: &Located,
        whole: Option<&Alignment>,
        change: &Circumstances,
        kinship: impl FnOnce() -> Kinship,
    ) -> Option<Self> {
        let (edit, old, function) = (&revision.edits[site.edit], &*revision.old.function, &*copy.function);
        let last = if edit.old.is_empty() { 0 } else { edit.hunks.len() - 1 };
        let edited = edit.hunks[0].old.start..edit.hunks[last].old.end;
        let at_site = edit.old_surroundings().filter(|at| (1..old.statements.len()).contains(at)).collect_vec();
        let own = |at: usize| site.tokens[at].map(|own| &function.tokens[own]);
        let is_word = |at: usize| old.tokens[at].is_vocabulary() && old.tokens[at].kind != TokenKind::String;
        let is_shared_word = |at: usize| is_word(at) && own(at).is_some_and(|own| own.text == old.tokens[at].text);
        let matched_tokens =
            nearness(old, &edited, |at| own(at).is_some_and(|own| site.alignment.names.explains(&old.tokens[at], own)));
        let context = Some(matched_tokens / nearness(old, &edited, |_| true).max(1.0))
            .filter(|&context| context >= MIN_CONTEXT)?;

        let site_tokens = || at_site.iter().flat_map(|&at| old.token_indices(at)).map(|&at| at as usize);
        let count = |counted: &dyn Fn(usize) -> bool| site_tokens().filter(|&at| counted(at)).count() as f32 + 0.5;
        let counterparts = edit.added_indices().map(|at| (at, site.counterpart(revision, copy, at))).collect_vec();
        let beside = site.statement.saturating_sub(2).max(1)..(site.statement + 3).min(function.statements.len());
        let of_edit = EditEvidence::gather(revision, site.edit, change);
        Some(Self {
            edit: EditEvidence {
                is_in_test_or_example: of_edit.is_in_test_or_example || change.is_test_or_example(copy),
                ..of_edit
            },
            kinship: kinship(),
            context,
            matched_tokens,
            shared_words: nearness(old, &edited, is_shared_word),
            site_vocabulary: count(&is_shared_word) / count(&is_word),
            is_exact_site: at_site
                .iter()
                .all(|&at| site.alignment.pair_of(at).is_some_and(|pair| pair.relation != Relation::Edited)),
            extra_statements: beside
                .filter(|at| site.alignment.pairs.binary_search_by_key(at, |pair| pair.right).is_err())
                .count(),
            similarity: whole.unwrap_or(&site.alignment).similarity,
            shared_uses: shared_uses(site, revision, function, whole),
            shared_variables: shared_variables(edit, revision, function),
            has_its_words: site.has_its_words(revision, function),
            was_seen: false,
            only_keeps_up: change.only_keeps_up(&revision.new, copy),
            is_in_same_function: whole.is_none(),
            is_second_choice: whole
                .and_then(|whole| whole.pair_of(site.anchor))
                .is_some_and(|pair| pair.right != site.statement),
            has_other_origin: site.has_other_origin(revision, copy),
            has_missing_name: counterparts.iter().any(|(_, name)| matches!(name, Counterpart::Missing)),
            has_unseen_name: counterparts.iter().any(|(_, name)| matches!(name, Counterpart::Unseen)),
            has_foreign_word: has_foreign_word(site, revision, function, &counterparts),
            fitting_share: 0.0,
        })
    }
}

fn is_void(function: &Function) -> bool {
    let before_name = function.tokens_of(0).take_while(|token| token.role != Role::Callee);
    before_name.last().is_some_and(|token| function.source.is(token, "void"))
}

fn declares(function: &Function, statement: usize) -> bool {
    function.token_indices(statement).iter().any(|&at| function.tokens[at as usize].role == Role::Local(at))
}

/// Sums the chosen tokens of the body, each by how near it is to the edited ones.
fn nearness(function: &Function, edited: &Range<usize>, chosen: impl Fn(usize) -> bool) -> f32 {
    let tokens = (1..function.statements.len()).flat_map(|at| function.token_indices(at)).map(|&at| at as usize);
    let distances = tokens
        .filter(|&at| chosen(at))
        .map(|at| edited.start.saturating_sub(at).max(at.saturating_sub(edited.end)) as f32 / HALF_DISTANCE);
    distances.filter(|&halvings| halvings < 12.0).map(|halvings| (-halvings).exp2()).sum()
}

fn has_foreign_word(site: &Site, revision: &Revision, copy: &Function, added: &[(usize, Counterpart)]) -> bool {
    let (old, fixed) = (&*revision.old.function, &*revision.new.function);
    let unmapped =
        added.iter().filter(|(_, name)| !matches!(name, Counterpart::Own(_))).map(|&(at, _)| &fixed.tokens[at]);
    let added = Words::among(fixed, unmapped.filter(|token| !token.is_private()));
    let differs = |(token, own): &(&Token, &Option<usize>)| own.is_none_or(|own| copy.tokens[own].text != token.text);
    let theirs = std::cell::LazyCell::new(|| {
        Words::among(old, old.tokens.iter().zip(site.tokens.iter()).filter(differs).map(|(token, _)| token))
    });
    let ours = std::cell::LazyCell::new(|| Words::among(copy, &copy.tokens));
    added.iter().any(|word| theirs.has_any(&[word]) && !ours.has_any(&[word]))
}

fn shared_variables(edit: &Edit, revision: &Revision, copy: &Function) -> usize {
    let variables = edit.added(&revision.new.function).filter(|it| matches!(it.role, Role::Local(_))).map(|it| it.text);
    variables.unique().filter(|&name| revision.old.function.mentions(name) && copy.mentions(name)).count()
}

/// Each variable counts alike, however often it is used.
fn shared_uses(site: &Site, revision: &Revision, copy: &Function, whole: Option<&Alignment>) -> f32 {
    let (edit, old) = (&revision.edits[site.edit], &*revision.old.function);
    let added = edit.added(&revision.new.function).filter(|it| it.is_name()).filter_map(|it| revision.old_token(it));
    let mentioned = added.chain(edit.old.clone().flat_map(|at| old.tokens_of(at)));
    let variables = mentioned.filter(|it| matches!(it.role, Role::Local(_) | Role::Global | Role::Field));
    let is_shared = |&at: &usize| {
        let pair = site.alignment.pair_of(at).or_else(|| whole?.pair_of(at));
        pair.is_some_and(|pair| old.statements[at].wording == copy.statements[pair.right].wording)
    };
    let shares = variables.map(|token| token.text).unique().map(|variable| {
        let uses = (1..old.statements.len()).filter(|&at| old.tokens_of(at).any(|token| token.text == variable));
        uses.clone().filter(is_shared).count() as f32 / uses.count().max(1) as f32
    });
    let shares = shares.collect_vec();
    (shares.iter().sum::<f32>() + 0.1) / (shares.len() as f32 + 0.1)
}

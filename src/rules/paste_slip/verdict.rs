//! Whether a name that did not follow a renaming was forgotten, or meant.

use itertools::Itertools;

use super::parallel::Parallel;
use super::slip::{NEAR, NamePair, Slip};
use crate::syntax::{Function, Kind, Role, Token, hash_text};
use crate::words::Words;

/// With one renaming to go by, this many tokens near it must run parallel.
const MIN_TOKENS_FOR_ONE_FOLLOWER: usize = 18;
const MIN_CALLEE_LIKENESS: f64 = 0.7;
const MIN_SIBLING_LIKENESS: f64 = 0.4;
const MIN_TABLE_ROWS: usize = 4;

impl Slip {
    /// `distractions` counts the other renamings nearby. Among many, one pattern may hold by chance.
    pub fn is_a_mistake(&self, function: &Function, parallel: &Parallel, distractions: usize) -> bool {
        let source = &*parallel.source.function;
        let is_left_behind = || {
            self.is_convincing(function, parallel, distractions)
                && self.is_tied(function, source)
                && !self.serves_another_call(function, source)
                && !self.is_in_use(function, parallel)
        };
        self.breaks_rows(function)
            || ((self.belies_its_label(function, source) || is_left_behind())
                && !self.looks_intended(function, parallel))
    }

    /// Fields, calls and constants vary from row to row of their own accord, so a pattern may hold by chance. It is
    /// no chance where the two names are siblings or counterparts, or where something spells the right one out.
    pub fn may_be_chance(&self, function: &Function, parallel: &Parallel) -> bool {
        let (slip, wrong) = (self.left_behind, &function.tokens[self.left_behind.token]);
        let is_spelled_out = self.belies_its_label(function, &parallel.source.function)
            || self.followers.iter().any(|&it| it.statement == 0 || is_its_case(function, it, slip));
        let are_siblings = self.is_akin(function)
            || strsim::normalized_levenshtein(&function.source.display(wrong), &self.should_be) >= MIN_SIBLING_LIKENESS;
        !(wrong.is_private()
            || is_spelled_out
            || (are_siblings && !is_constant(function, wrong))
            || Words::at(function, slip.token).is_counterpart_of(&Words::of(&self.should_be))
            || self.spoils_a_whole_renaming(function, parallel)
            || self.breaks_rows(function))
    }

    fn is_akin(&self, function: &Function) -> bool {
        Words::at(function, self.left_behind.token).overlaps(&Words::of(&self.should_be))
    }

    /// As in `print("height", box.width)` after `print("width", box.width)`: the source's string spells its name, and
    /// nothing else in the statement has changed.
    fn belies_its_label(&self, function: &Function, source: &Function) -> bool {
        let slip = self.left_behind;
        let announces_it = |&label: &NamePair| {
            label.token < slip.token && (label.statement == slip.statement || governs(function, label, slip))
        };
        function.tokens[slip.token].role != Role::Callee
            && self.labels.iter().any(announces_it)
            && !is_in_target(function, slip)
            && self.keeps_all_names(function, source)
    }

    /// Whether its statement has the source's names, whatever its literals.
    fn keeps_all_names(&self, function: &Function, source: &Function) -> bool {
        let names =
            |function: &Function, at| function.tokens_of(at).filter(|it| it.is_name()).map(|it| it.text).collect_vec();
        names(function, self.left_behind.statement) == names(source, self.left_behind.source_statement)
    }

    /// Whether a function was copied whole, and this very name was changed in its other places.
    fn spoils_a_whole_renaming(&self, function: &Function, parallel: &Parallel) -> bool {
        let (source, slip) = (&*parallel.source.function, self.left_behind);
        let (wrong, original) = (&function.tokens[slip.token], &source.tokens[slip.source_token]);
        let same_name =
            self.followers.iter().filter(|other| source.tokens[other.source_token].text == original.text).count();
        // The old name of a variable now means something outside the function.
        let has_escaped = original.is_private() && !wrong.is_private();
        is_whole_copy(function, parallel) && (same_name >= 3 || (has_escaped && same_name >= 1))
    }

    fn is_convincing(&self, function: &Function, parallel: &Parallel, distractions: usize) -> bool {
        if self.spoils_a_whole_renaming(function, parallel) {
            return true;
        }
        let (source, slip) = (&*parallel.source.function, self.left_behind);
        let (wrong, is_akin) = (&function.tokens[slip.token], self.is_akin(function));
        let is_beside = self.example().distance_to(slip) < NEAR;
        let is_verbatim = || {
            let text = |token: &Token| token.text;
            function.tokens_of(slip.statement).map(text).eq(source.tokens_of(slip.source_statement).map(text))
        };
        match self.followers[..] {
            [] => false,
            // The function's own name says what it is for.
            [only] if only.statement == 0 => {
                function.tokens[only.token].role == Role::Callee
                    && is_whole_copy(function, parallel)
                    && distractions == 0
                    && (is_akin || wrong.role == Role::Global)
            }
            // A test of something else is new code that only has the old one's form.
            [only]
                if only.statement != slip.statement
                    && function.statements[slip.statement].kind == Kind::If
                    && !is_verbatim() =>
            {
                false
            }
            [only] if tests_what_was_assigned(function, only, slip) => {
                wrong.text == source.tokens[only.source_token].text && distractions <= 2
            }
            // As in `if (skipped > 0) print(failed);` after `if (failed > 0) print(failed);`.
            [only]
                if governs(function, only, slip)
                    && wrong.text == source.tokens[only.source_token].text
                    && self.keeps_all_names(function, source) =>
            {
                distractions == 0 && wrong.role != Role::Callee
            }
            [only] => {
                let near = parallel
                    .alignment
                    .pairs
                    .iter()
                    .filter(|pair| pair.left > 0 && pair.left.abs_diff(slip.statement) <= NEAR);
                let tokens: usize = near.map(|pair| function.statements[pair.left].token_count()).sum();
                let is_terse = function.statements[slip.statement].token_count() < 5;
                tokens >= MIN_TOKENS_FOR_ONE_FOLLOWER
                    && !is_terse
                    && (only.statement == slip.statement
                        || governs(function, only, slip)
                        || governs(function, slip, only))
                    && distractions <= usize::from(only.statement != slip.statement)
                    && is_akin
                    && self.rows_that_keep_it(function).0 <= 2
            }
            [_, _] => distractions <= 3 && is_beside && self.should_be.len() > 1,
            _ => distractions <= 3,
        }
    }

    /// Whether the rows around it each have one name in two places, as in `this.a = other.a`, and this row has two.
    fn breaks_rows(&self, function: &Function) -> bool {
        let (slip, Some(follower)) = (self.left_behind, self.followers.first()) else { return false };
        let columns = self.column(function, slip.token).zip(self.column(function, follower.token));
        let Some((one, other)) = columns else { return false };
        let rows = self.rows(function).filter(|at| (1..=2 * NEAR).contains(&at.abs_diff(slip.statement)));
        let words = |row: usize, position: usize| Words::at(function, function.token_indices(row)[position] as usize);
        let shared = |row: usize| words(row, one).iter().filter(|word| words(row, other).has_any(&[word])).count();
        let rows = rows.collect_vec();
        rows.iter().all(|&row| shared(row) > shared(slip.statement))
            && rows.iter().map(|&row| words(row, one)).unique().count() >= 2
            && !is_in_target(function, slip)
    }

    /// Whether a follower ties the name to the renaming. Calls and constants vary freely from one statement to the next,
    /// a parameter is named as its author likes, and one statement may well read a variable and write another.
    fn is_tied(&self, function: &Function, source: &Function) -> bool {
        let (slip, wrong) = (self.left_behind, &function.tokens[self.left_behind.token]);
        let ties = |other: &NamePair| {
            let was_the_same = source.tokens[other.source_token].text == wrong.text;
            if wrong.role == Role::Callee || is_constant(function, wrong) {
                !(function.is_parameter(&function.tokens[other.token])
                    || was_the_same && other.statement != slip.statement && other.statement != 0)
            } else if was_the_same && other.statement == slip.statement {
                !is_assigned(function, slip.token)
            } else {
                true
            }
        };
        self.followers.iter().any(ties)
    }

    /// Whether its statement calls something quite different from the source's, which may well take other arguments.
    fn serves_another_call(&self, function: &Function, source: &Function) -> bool {
        let slip = self.left_behind;
        let callees = |function: &Function, statement| {
            let callees = function.tokens_of(statement).filter(|token| token.role == Role::Callee);
            callees.map(|token| function.source.display(token).into_owned()).collect_vec()
        };
        let follows =
            |name: &String| self.followers.iter().any(|it| function.source.is(&function.tokens[it.token], name));
        let mut pairs = callees(function, slip.statement).into_iter().zip(callees(source, slip.source_statement));
        pairs.any(|(own, theirs)| !follows(&own) && strsim::normalized_levenshtein(&own, &theirs) < MIN_CALLEE_LIKENESS)
    }

    /// How many different rows of its form have the name in the same place, and how many there are.
    fn rows_that_keep_it(&self, function: &Function) -> (usize, usize) {
        let slip = self.left_behind;
        let text = |row: usize| function.tokens_of(row).map(|token| token.text).collect_vec();
        let column = self.column(function, slip.token);
        let keeps = |row: &&Vec<u32>| column.is_some_and(|at| row[at] == function.tokens[slip.token].text);
        let rows = self.rows(function).map(text).unique().collect_vec();
        (rows.iter().filter(keeps).count(), rows.len())
    }

    /// The statements that have the form of its own, which is among them.
    fn rows(&self, Function { statements, .. }: &Function) -> impl Iterator<Item = usize> {
        (1..statements.len()).filter(|&at| statements[at].shape == statements[self.left_behind.statement].shape)
    }

    /// Where a token stands in the slip's statement, if it does.
    fn column(&self, function: &Function, token: usize) -> Option<usize> {
        function.token_indices(self.left_behind.statement).iter().position(|&own| own as usize == token)
    }

    /// Whether the code beside the paste works with the same variable, so that the copy has its own use for it.
    fn is_in_use(&self, function: &Function, parallel: &Parallel) -> bool {
        let (slip, wrong) = (self.left_behind, &function.tokens[self.left_behind.token]);
        let is_source = |at: &usize| parallel.is_same_function && parallel.alignment.right.contains(at);
        let mut after = (slip.statement + 1..function.statements.len()).take(NEAR).filter(|at| !is_source(at));
        let is_paired_with_a_test = |&other: &NamePair| {
            tests_what_was_assigned(function, slip, other) || tests_what_was_assigned(function, other, slip)
        };
        // A statement that has both names gives each its own part.
        let has = |at: usize, name: u32| function.tokens_of(at).any(|token| token.text == name);
        wrong.role != Role::Callee
            && !self.followers.iter().any(is_paired_with_a_test)
            && after.any(|at| has(at, wrong.text) && !has(at, hash_text(self.should_be.as_bytes())))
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
        let declares_it = |token: &Token| {
            token.text == right
                && matches!(token.role, Role::Local(at) if function.tokens[at as usize].start == token.start)
        };
        let is_variable = function.tokens[self.left_behind.token].is_private();
        // Two pairs of names that trade places, as in `f(a, b)` and `f(b, a)`, are no renaming.
        let is_crossed = self.followers.iter().any(|follower| {
            let text = function.tokens[follower.token].text;
            source.tokens_of(follower.source_statement).any(|token| token.text == text)
        });
        // What every row of a table has is its constant.
        let (keeping, rows) = self.rows_that_keep_it(function);
        source_has_both
            || (keeping == rows && rows >= MIN_TABLE_ROWS)
            || (self.left_behind.statement + 1..function.statements.len()).take(1).any(is_a_row)
            || (self.followers.len() <= 2 && is_crossed)
            || (self.followers.len() <= 2 && (1..function.statements.len()).any(is_a_row))
            || (self.followers.len() <= 1 + usize::from(is_variable) && is_there_already)
            || function.tokens_of(self.left_behind.statement).any(declares_it)
    }
}

/// As in `case RIGHT: pad = LEFT_PAD;`, or `if (left > 0) draw(right);`.
fn governs(function: &Function, test: NamePair, under: NamePair) -> bool {
    (1..NEAR).contains(&under.statement.wrapping_sub(test.statement))
        && matches!(function.statements[test.statement].kind, Kind::If | Kind::Case)
}

fn is_its_case(function: &Function, case: NamePair, under: NamePair) -> bool {
    governs(function, case, under) && function.statements[case.statement].kind == Kind::Case
}

fn is_whole_copy(function: &Function, parallel: &Parallel) -> bool {
    !parallel.is_same_function && function.shape() == parallel.source.function.shape()
}

fn is_constant(function: &Function, name: &Token) -> bool {
    matches!(name.role, Role::Global | Role::Field) && !function.source.display(name).contains(char::is_lowercase)
}

/// As in `dst = malloc(n); if (!src)`.
fn tests_what_was_assigned(function: &Function, assigned: NamePair, tested: NamePair) -> bool {
    assigned.statement + 1 == tested.statement
        && function.statements[tested.statement].kind == Kind::If
        && is_assigned(function, assigned.token)
        && function.tokens_of(assigned.statement).all(|token| token.text != function.tokens[tested.token].text)
}

fn is_assigned(function: &Function, token: usize) -> bool {
    function.tokens.get(token + 1).is_some_and(|next| function.source.is(next, "="))
}

/// Whether it stands before an `=` of its statement.
fn is_in_target(function: &Function, name: NamePair) -> bool {
    let mut later = function.token_indices(name.statement).iter().filter(|&&at| at as usize > name.token);
    later.any(|&at| function.source.is(&function.tokens[at as usize], "="))
}

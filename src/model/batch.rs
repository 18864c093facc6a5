//! Features to padded tensors.

use anyhow::Result;
use ort::value::{DynValue, Tensor};

use super::Features;
use super::manifest::{Input, Vocabulary};
use super::statements::{FLOW_LABELS, Statements};

/// The padded size of a function. It depends on that function alone, and only equal sizes share a batch,
/// so that a vector never depends on what else was being indexed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Padding {
    traits: usize,
    statements: usize,
    nodes: usize,
}

impl Padding {
    pub fn of(features: &Features) -> Self {
        let sizes = &features.statements.tree_sizes;
        let largest = sizes.iter().max().map_or(1, |&size| usize::from(size));
        let rounded = |size: usize, least| size.max(1).next_multiple_of((size.next_power_of_two() / 8).max(least));
        Self {
            traits: rounded(features.traits.len(), 16),
            statements: rounded(sizes.len(), 2),
            nodes: largest.next_multiple_of(8),
        }
    }

    /// How many such functions fit a batch of so many traits or tree nodes.
    pub fn batch_size(self, cells: usize) -> usize {
        (cells / self.traits.max(self.statements * self.nodes)).max(1)
    }

    pub fn tensor(self, input: Input, batch: &[&Features], vocabulary: &Vocabulary) -> Result<DynValue> {
        let (functions, rows) = (batch.len(), self.statements);
        Ok(match input {
            Input::Traits => {
                let cells = lists(batch, self.traits, |f| f.traits.iter().map(|&(symbol, _)| vocabulary.row(symbol)));
                Tensor::from_array(([functions, self.traits], cells))?.into_dyn()
            }
            Input::TraitWeights => {
                let cells = lists(batch, self.traits, |f| f.traits.iter().map(|&(_, weight)| weight));
                Tensor::from_array(([functions, self.traits], cells))?.into_dyn()
            }
            Input::FlowLabels => {
                let labels =
                    lists(batch, rows * FLOW_LABELS, |f| f.statements.flow_labels.iter().map(|&it| vocabulary.row(it)));
                Tensor::from_array(([functions, rows, FLOW_LABELS], labels))?.into_dyn()
            }
            Input::TreeSymbols => self.trees(batch, |s, at| vocabulary.row(s.tree_symbols[at]))?,
            Input::TreeEnds => self.trees(batch, |s, at| s.tree_ends[at].into())?,
            Input::ControlEdges => self.adjacency(batch, |s| &s.control_edges)?,
            Input::DataEdges => self.adjacency(batch, |s| &s.data_edges)?,
            Input::ControlDependences => self.adjacency(batch, |s| &s.control_dependences)?,
            Input::DataDependences => self.adjacency(batch, |s| &s.data_dependences)?,
        })
    }

    fn trees(self, batch: &[&Features], value: impl Fn(&Statements, usize) -> i32) -> Result<DynValue> {
        let mut cells = vec![0; batch.len() * self.statements * self.nodes];
        for (features, rows) in batch.iter().zip(cells.chunks_mut(self.statements * self.nodes)) {
            let rows = rows.chunks_mut(self.nodes).zip(&features.statements.tree_sizes);
            for (at, cell) in rows.flat_map(|(row, &size)| &mut row[..size.into()]).enumerate() {
                *cell = value(&features.statements, at);
            }
        }
        Ok(Tensor::from_array(([batch.len(), self.statements, self.nodes], cells))?.into_dyn())
    }

    fn adjacency(self, batch: &[&Features], edges: impl Fn(&Statements) -> &[(u32, u32)]) -> Result<DynValue> {
        let mut cells = vec![0.0_f32; batch.len() * self.statements * self.statements];
        for (features, matrix) in batch.iter().zip(cells.chunks_mut(self.statements * self.statements)) {
            for &(from, to) in edges(&features.statements) {
                matrix[from as usize * self.statements + to as usize] = 1.0;
            }
        }
        Ok(Tensor::from_array(([batch.len(), self.statements, self.statements], cells))?.into_dyn())
    }
}

/// One list for each function, padded to `length`.
fn lists<'a, T: Clone + Default, I: Iterator<Item = T>>(
    batch: &[&'a Features],
    length: usize,
    list: impl Fn(&'a Features) -> I,
) -> Vec<T> {
    let mut cells = Vec::with_capacity(batch.len() * length);
    for (features, count) in batch.iter().zip(1..) {
        cells.extend(list(features));
        cells.resize(count * length, T::default());
    }
    cells
}

//! Features to padded tensors.

use anyhow::Result;
use ort::value::{DynValue, Tensor};

use super::Features;
use super::manifest::{Input, Vocabulary};

/// The padded size of a function. It depends on that function alone, and only equal sizes share a batch,
/// so that a vector never depends on what else was being indexed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Padding {
    statements: usize,
    nodes: usize,
}

impl Padding {
    pub fn of(features: &Features) -> Self {
        let largest = features.tree_sizes.iter().max().map_or(0, |&size| usize::from(size));
        let statements = features.tree_sizes.len();
        let step = (statements.next_power_of_two() / 4).max(2);
        Self { statements: statements.next_multiple_of(step), nodes: largest.next_multiple_of(8) }
    }

    /// How many such functions fit a batch of so many tree nodes.
    pub fn batch_size(self, nodes: usize) -> usize {
        (nodes / (self.statements * self.nodes)).max(1)
    }

    pub fn tensor(self, input: Input, batch: &[&Features], vocabulary: &Vocabulary) -> Result<DynValue> {
        match input {
            Input::TreeLabels => self.trees(batch, |f, at| vocabulary.row(f.tree_labels[at])),
            Input::TreeShapes => self.trees(batch, |f, at| vocabulary.row(f.tree_shapes[at])),
            Input::TreeWords => self.trees(batch, |f, at| vocabulary.row(f.tree_words[at])),
            Input::TreeParents => self.trees(batch, |f, at| f.tree_parents[at].into()),
            Input::ControlEdges => self.adjacency(batch, |f| &f.control_edges),
            Input::DataEdges => self.adjacency(batch, |f| &f.data_edges),
        }
    }

    fn trees(self, batch: &[&Features], value: impl Fn(&Features, usize) -> i32) -> Result<DynValue> {
        let mut cells = vec![0; batch.len() * self.statements * self.nodes];
        for (features, rows) in batch.iter().zip(cells.chunks_mut(self.statements * self.nodes)) {
            let rows = rows.chunks_mut(self.nodes).zip(&features.tree_sizes);
            for (at, cell) in rows.flat_map(|(row, &size)| &mut row[..size.into()]).enumerate() {
                *cell = value(features, at);
            }
        }
        Ok(Tensor::from_array(([batch.len(), self.statements, self.nodes], cells))?.into_dyn())
    }

    fn adjacency(self, batch: &[&Features], edges: impl Fn(&Features) -> &[(u32, u32)]) -> Result<DynValue> {
        let mut cells = vec![0.0_f32; batch.len() * self.statements * self.statements];
        for (features, matrix) in batch.iter().zip(cells.chunks_mut(self.statements * self.statements)) {
            for &(from, to) in edges(features) {
                matrix[from as usize * self.statements + to as usize] = 1.0;
            }
        }
        Ok(Tensor::from_array(([batch.len(), self.statements, self.statements], cells))?.into_dyn())
    }
}

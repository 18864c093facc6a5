"""The default model: weights for traits, and a table that sums them to a vector."""

"""Pure TensorFlow operations: the lattice, the loss on it, similarity and pooling."""

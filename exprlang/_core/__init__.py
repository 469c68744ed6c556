"""What a formula means: the tree, its values and types, what a function is, and the interpreter."""

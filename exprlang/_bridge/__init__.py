"""All that `escalate` and `restricted` may import beyond the public names, a module for each topic."""

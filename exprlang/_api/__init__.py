"""`Environment`, `Formula`, and the cache between them."""

"""What a view holds in place of a member that would reach too far, read the wrong clock, or remember a row."""

"""What a space is, and how one batch is counted."""

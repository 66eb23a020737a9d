"""What a file holds: its signals, its steps, and what is wrong with it."""

"""What every text format shares: its header, its rows of numbers, and its clock."""

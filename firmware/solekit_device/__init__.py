"""What runs on the board. The signal modules import under CPython too, and the host uses them."""

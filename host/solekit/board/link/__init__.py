"""The link to a board: a byte stream, which carries either frames or the raw REPL."""

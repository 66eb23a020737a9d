"""What came of a run: its steps against a target band, and the page of `solekit report`."""

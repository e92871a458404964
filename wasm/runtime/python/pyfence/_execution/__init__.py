"""The steps of a run, and of `setup`, that need the standard library."""

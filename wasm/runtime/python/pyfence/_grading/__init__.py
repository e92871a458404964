"""The operations of `grade`."""

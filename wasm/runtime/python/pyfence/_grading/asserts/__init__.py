"""Isolated `assert` tests: one worker evaluates the test, and calls the submission in another."""

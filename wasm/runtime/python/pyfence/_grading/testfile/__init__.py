"""Test files written for unittest or pytest."""

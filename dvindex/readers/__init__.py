"""Bytes to validated batches."""

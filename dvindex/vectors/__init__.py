"""Weighted matrices, SVD, similarity and export."""

"""Writes a case as Python scripts, shortest first, and tries them."""

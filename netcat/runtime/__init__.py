"""Execution support: JIT compilation, parallel jobs and garbage collection."""

"""Drawings, strings, trees and graphs, encoded as networks."""

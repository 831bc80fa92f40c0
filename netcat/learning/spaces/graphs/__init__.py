"""The instance space of trees and graphs."""

"""JSON and XML documents, read and written as ordered trees."""

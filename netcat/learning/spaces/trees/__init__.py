"""The instance space of ordered trees, which include JSON and XML documents."""

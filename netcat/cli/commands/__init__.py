"""One module for each command. A command function takes its options as parameters, which Typer reads."""

"""The `nofreelunch` command: one thin module a subcommand."""

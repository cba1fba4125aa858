"""One module for each command. Heavy imports wait until the command runs."""

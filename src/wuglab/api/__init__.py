"""One module for each job that a user can ask for. `wuglab` exports their functions."""

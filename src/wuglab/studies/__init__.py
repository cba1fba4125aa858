"""Published experiments, with their claims."""

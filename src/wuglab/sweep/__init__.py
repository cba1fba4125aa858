"""Plan trials, hand them to an engine, and keep the results."""

"""A checked experiment in, seeded stimuli out."""

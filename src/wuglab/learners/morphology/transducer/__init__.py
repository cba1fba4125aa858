"""A log-linear edit transducer: the probability of any form, whether or not a rule makes it."""

"""The Tolerance Principle as a learner of inflection."""

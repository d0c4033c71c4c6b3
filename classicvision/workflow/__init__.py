"""The work of a study, from samples to scores. DVC's stages, `fit` and the commands call it."""

"""Use a system: enrol speakers into a model file, and identify recordings against it."""

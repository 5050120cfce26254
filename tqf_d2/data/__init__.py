"""One reader per benchmark, and the mapper from their records to the model's input."""

"""What the estimators share: `fit` and `predict`, streams, fitted attributes, and parameters."""

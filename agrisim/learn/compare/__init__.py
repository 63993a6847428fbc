"""Training several arms on equal budgets and testing them on the same real images."""

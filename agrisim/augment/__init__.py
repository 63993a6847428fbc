"""Shape-and-style augmentation (Fawakherji et al. 2024): real frames whose crops are generated."""

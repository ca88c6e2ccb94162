"""What the counts say: results, the verdict, and both in words."""

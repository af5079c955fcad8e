"""What a run did, step by step, and the ways to show it."""

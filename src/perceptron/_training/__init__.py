"""Training. Start at `rule.py`: the rest only decides which records it sees, and how fast."""

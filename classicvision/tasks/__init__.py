"""What a target is: what a classifier learns, and how its scores are decided on and judged."""

"""Rich renderables that both fronts show."""

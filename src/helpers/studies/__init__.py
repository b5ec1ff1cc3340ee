"""One package a paper: its steps, its cohorts and its claims."""

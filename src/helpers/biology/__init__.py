"""What lies behind a score: differential expression, gene sets and cell types."""

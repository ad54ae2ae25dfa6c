"""Studies: their files, frozen protocols, results and statistics."""

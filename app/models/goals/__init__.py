"""Where goals come from: recipes, pictures and folders."""

"""The speed suite. It drives the other views as a user would, and so stands among them."""

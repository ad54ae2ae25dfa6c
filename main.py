"""Launches the console from a checkout."""

from app.views.cli.main import main

if __name__ == "__main__":
    main()

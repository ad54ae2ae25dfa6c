"""Sessions in other tools' formats. Each module's `write` yields the number of turns that it has got through."""

"""The fault run: `make faults` at full size, and a short form among the tests."""

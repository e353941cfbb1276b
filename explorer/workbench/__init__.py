"""The parts of the page that every method shares."""

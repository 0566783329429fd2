"""Measurements of speed. Run each alone, on an idle machine."""

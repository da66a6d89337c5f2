"""Handing predictions to the people who judge them."""

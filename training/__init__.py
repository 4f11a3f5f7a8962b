"""Trains and measures the detector. Not part of the installed package."""

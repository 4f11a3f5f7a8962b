"""Listing, trying, adding and removing guards."""

"""Which turns matter: the detector, repeats and redaction."""

"""Banking lessons, widening their scope and listing them."""

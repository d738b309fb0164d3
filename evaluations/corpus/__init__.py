"""Cases, outputs and the items that are asked about them."""

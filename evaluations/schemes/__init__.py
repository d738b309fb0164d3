"""Question types, the protocol and the status rule. No Django here."""

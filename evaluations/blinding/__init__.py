"""What each person may know. Everything that reaches a reviewer is built here, from frozen values."""

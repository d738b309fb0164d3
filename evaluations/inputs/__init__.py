"""What pages and the API are sent, as typed values."""

"""Work that runs outside a request. A job is a row with a lease, so it survives the process that runs it."""

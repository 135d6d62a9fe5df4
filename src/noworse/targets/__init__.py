"""One module for each way of getting an answer."""

"""`label`: people label a stored run's disputed cases in the browser."""

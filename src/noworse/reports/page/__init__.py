"""`report.html`, and the HTML that a notebook shows."""

"""The scheduler's filters, and every placement that they allow."""

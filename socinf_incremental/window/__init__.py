"""What is in the window, and how arrivals, expiry and deletes change it."""

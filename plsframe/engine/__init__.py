"""The component loop, and the routes by which it reaches the data."""

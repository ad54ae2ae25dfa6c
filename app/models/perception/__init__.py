"""From a camera frame to the cloth on the table."""

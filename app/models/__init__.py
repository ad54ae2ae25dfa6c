"""What is known and computed: no Qt, no devices."""

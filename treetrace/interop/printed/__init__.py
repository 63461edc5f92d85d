"""Trees as their tools print them."""

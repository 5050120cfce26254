"""Other projects' pretrained weights, under the names that our modules give them."""

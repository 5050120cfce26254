"""What the models stand on: video data, network parts, the training loop and the metrics."""

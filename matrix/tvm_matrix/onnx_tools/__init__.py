"""What we know of ONNX: its models, their inputs, and what they should return."""

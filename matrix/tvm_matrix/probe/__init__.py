"""Runs inside each build and observes. Needs Python 3.7, numpy, onnx and TVM, and nothing of the host."""

"""This package holds what is done with a program that is an ONNX model."""

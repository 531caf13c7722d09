"""The functions that `import tvm_matrix` offers. The commands call the same ones."""

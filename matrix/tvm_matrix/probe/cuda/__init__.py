"""CUDA's libraries, card and compiler, and the simulator. Importing this does not import TVM."""

"""These modules find CUDA's libraries, card and compiler, and steer the simulator. None imports TVM early."""

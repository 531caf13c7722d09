from tvm_matrix.cli.start import main

main()

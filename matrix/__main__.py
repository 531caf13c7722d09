from matrix.cli.app import main

main()

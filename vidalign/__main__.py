from vidalign.cli.main import main

main()

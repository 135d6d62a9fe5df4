from noworse.cli.main import main

main()

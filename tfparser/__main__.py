from tfparser.cli.main import main

main()

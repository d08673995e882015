from embedding_explorer.cli.main import main

main()

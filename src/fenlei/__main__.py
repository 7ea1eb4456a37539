from fenlei.cli.main import main

main()

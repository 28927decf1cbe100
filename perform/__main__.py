from perform.cli import main

main()

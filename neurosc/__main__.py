from neurosc.cli.commands import main

main()

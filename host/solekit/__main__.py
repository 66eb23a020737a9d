from solekit.cli import main

main()

from agrisim.cli import main

main()

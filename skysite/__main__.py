from skysite.cli import main

main()

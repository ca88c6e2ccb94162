from psi_xl.window import main

main()
